// Plane rotations, and the test for when a symmetric matrix, scaled to size one, needs no more of them.
#pragma once

#include "shoal/algo/number.hpp"

namespace shoal::algo {

template <Lane L>
struct Rotation {
  L c;
  L s;
};

/// (x, y) <- (c x - s y, s x + c y). With c = 1 and s = 0 it can change nothing but the sign of a zero.
template <Number S>
SHOAL_INLINE void rotate(Rotation<LaneOf<S>> g, S& x, S& y) {
  const S sx = x * g.s;
  x = neg_mul_add(y, g.s, x * g.c);
  y = mul_add(y, g.c, sx);
}

/// Whether the off-diagonal entry e is too large to drop. The test is relative to its neighbours, which keeps more
/// digits of small eigenvalues, and has a floor, which keeps e^2 from underflowing. It fails on NaN.
template <Lane L>
SHOAL_INLINE Mask<L> couples(L e, L d_above, L d_below) {
  using Limit = Limits<Real<L>>;
  return mul_add(abs(d_above) + abs(d_below), L(Limit::epsilon / 2), L(Limit::negligible)) < abs(e);
}

}  // namespace shoal::algo
