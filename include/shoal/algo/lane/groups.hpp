#pragma once

#include "shoal/algo/number.hpp"

namespace shoal::algo {

/// How many entries a loop that updates them should load before it stores any. A GPU thread issues in order and would
/// wait for each in turn; a CPU reorders them itself.
template <class S>
inline constexpr int loads_in_flight = !std::floating_point<LaneOf<S>> ? 1
                                       : sizeof(S) <= 8                ? 4
                                                                       : 2;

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
