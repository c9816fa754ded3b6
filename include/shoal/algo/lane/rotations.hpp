// What becomes of the rotations of an iteration. `add(p, q, g)` stands for Z <- Z G on columns p < q;
// Z is complete after `flush`.
#pragma once

#include "shoal/algo/lane/square.hpp"
#include "shoal/algo/scalar/rotation.hpp"

namespace shoal::algo {

/// For eigenvalues alone.
struct DiscardedRotations {
  static constexpr bool kept = false;

  template <Lane L>
  SHOAL_INLINE void add(int /*p*/, int /*q*/, Rotation<L> /*g*/) {}
  SHOAL_INLINE void flush() {}
};

/// For a Z in registers, or small enough for the first-level cache.
template <Number S>
struct ImmediateRotations {
  static constexpr bool kept = true;

  SquareRef<S> z;

  SHOAL_INLINE void add(int p, int q, Rotation<LaneOf<S>> g) {
    SHOAL_UNROLL
    for (int i = 0; i < z.n; ++i) {
      rotate(g, z(i, p), z(i, q));
    }
  }
  SHOAL_INLINE void flush() {}
};

}  // namespace shoal::algo
