#pragma once

#include "shoal/algo/portable.hpp"

namespace shoal::algo {

/// Calls `f.template operator()<Size>(first)` on groups of columns, or rows, that cover `begin` to `end`.
/// Those in a group share loads and comparisons.
template <int Group, class F>
SHOAL_INLINE void for_groups(int begin, int end, const F& f) {
  SHOAL_UNROLL
  for (int j = begin; j + Group <= end; j += Group) {
    f.template operator()<Group>(j);
  }
  if constexpr (Group > 1) {
    for_groups<Group / 2>(end - (end - begin) % Group, end, f);
  }
}

}  // namespace shoal::algo
