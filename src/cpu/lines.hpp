#pragma once

#include <cstddef>

namespace shoal::detail {

/// The bytes of an odd number of cache lines. Rows or columns that lie so far apart do not compete for a few sets.
constexpr std::size_t odd_lines(std::size_t bytes) { return ((bytes + 63) / 64 | 1) * 64; }

}  // namespace shoal::detail
