// What becomes of the rotations of a QL iteration. `add(i, g)` stands for Z <- Z G on columns i and i + 1;
// Z is complete after `flush`.
#pragma once

#include "shoal/algo/lane/square.hpp"
#include "shoal/algo/scalar/rotation.hpp"

namespace shoal::algo {

/// For eigenvalues alone.
struct DiscardedRotations {
  template <Lane L>
  SHOAL_INLINE void add(int /*column*/, Rotation<L> /*g*/) {}
  SHOAL_INLINE void flush() {}
};

/// For a Z in registers, or small enough for the first-level cache.
template <Number S>
struct ImmediateRotations {
  SquareRef<S> z;

  SHOAL_INLINE void add(int column, Rotation<LaneOf<S>> g) {
    SHOAL_UNROLL
    for (int i = 0; i < z.n; ++i) {
      rotate(g, z(i, column), z(i, column + 1));
    }
  }
  SHOAL_INLINE void flush() {}
};

}  // namespace shoal::algo
