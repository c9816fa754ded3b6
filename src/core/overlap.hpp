// Whether strided arrays share memory. Bounding ranges would not do: the fields of an array of structures interleave
// without touching, and that is a layout users have.
#pragma once

#include "shoal/detail/array.hpp"

namespace shoal::detail {

/// The most axes an Array may have.
inline constexpr std::size_t max_rank = 64;

/// Exact, except that a search which grows too long ends in `true`.
bool overlaps(const Array& first, const Array& second);

/// False if each axis steps over everything that the axes with smaller strides span, which proves the elements
/// distinct.
bool may_overlap_itself(const Array& array);

}  // namespace shoal::detail
