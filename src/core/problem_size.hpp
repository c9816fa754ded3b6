#pragma once

#include <algorithm>

#include "core/call.hpp"

namespace shoal::detail {

/// What the limits of routes apply to: n, or a product's longest side.
inline Index size_of(const Problem& problem) {
  return is_product(problem.operation) ? std::max({problem.n, problem.columns, problem.inner}) : problem.n;
}

}  // namespace shoal::detail
