// Plane rotations.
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

}  // namespace shoal::algo
