// A LaneTeam is a group of threads that share the matrices of one Lane, in memory that all can reach. On the GPU it is
// some threads of a warp, with one matrix. On the CPU it is a single thread, with a pack of matrices.
#pragma once

#include "shoal/algo/number.hpp"

namespace shoal::algo {

/// The members are those of a SmallTeam (team.hpp), but the size need not be a constant.
template <class T, class L>
concept LaneTeam = Lane<L> && requires(T team, L x, Position<L> place) {
  { team.size + team.rank() } -> std::same_as<int>;
  team.sync();
  { team.sum(x) + team.max(x) } -> std::same_as<L>;
  { team.max(place) } -> std::same_as<Position<L>>;
  { team.lockstep_any(true) } -> std::same_as<bool>;
};

/// One thread on its own.
struct Solo {
  static constexpr int size = 1;

  SHOAL_INLINE static int rank() { return 0; }
  SHOAL_INLINE static void sync() {}
  SHOAL_INLINE static bool lockstep_any(bool vote) { return vote; }

  template <class T>
  SHOAL_INLINE static T sum(T x) {
    return x;
  }

  template <class T>
  SHOAL_INLINE static T max(T x) {
    return x;
  }
};

/// Whether the mask is set for any matrix in lockstep. Only a branch on this may have a collective inside.
template <class T, class M>
SHOAL_INLINE bool anywhere(T team, M mask) {
  return team.lockstep_any(any(mask));
}

/// Calls `f(i, mask)` for each value i <= highest that `place` has among the `wanted` matrices, which the mask picks.
/// This is how a pack reaches rows that differ from one matrix to the next. `f` must have no collective.
template <Lane L, class F>
SHOAL_INLINE void for_each_place(Position<L> place, Mask<L> wanted, [[maybe_unused]] int highest, F f) {
  if constexpr (std::is_integral_v<Position<L>>) {
    if (wanted) {
      f(place, true);
    }
  } else {
    for (int i = highest; any(wanted); --i) {
      const Mask<L> here = wanted && place == Position<L>(i);
      if (any(here)) {
        f(i, here);
      }
      wanted = wanted && !here;
    }
  }
}

}  // namespace shoal::algo
