// The cyclic Jacobi method for a tiny real symmetric matrix, scaled to size one.
#pragma once

#include "shoal/algo/lane/square.hpp"
#include "shoal/algo/scalar/rotation.hpp"

namespace shoal::algo {

/// Convergence is quadratic: a 3 x 3 matrix takes about four.
inline constexpr int max_jacobi_sweeps = 30;

namespace detail {

/// Where `coupled` is set, applies the rotation that makes b(q, p) zero, p < q. That entry is left for the caller.
///
/// The smaller angle has tan 2t = e / g, with e = b(q, p) and g half the gap in the diagonal. So
/// cos 2t = |g| / sqrt(g^2 + e^2), c^2 = (1 + cos 2t) / 2 and s = sin 2t / 2c: two rsqrt and no division.
template <Lane L, int N>
SHOAL_INLINE Rotation<L> annihilate(int p, int q, Mask<L> coupled, Square<L, N>& b) {
  const L e = select(coupled, b(q, p), L(0));
  const L gap = select(coupled, b(q, q) - b(p, p), L(1));
  const L twice_e = e + e;
  const L inverse_radius = rsqrt(mul_add(gap, gap, twice_e * twice_e));
  const L c_square = mul_add(abs(gap) * L(0.5), inverse_radius, L(0.5));
  const L inverse_c = rsqrt(c_square);
  const Rotation<L> g{c_square * inverse_c, select(gap < L(0), -e, e) * inverse_radius * inverse_c};
  const L tangent = g.s * inverse_c;
  b(p, p) = neg_mul_add(tangent, e, b(p, p));
  b(q, q) = mul_add(tangent, e, b(q, q));
  SHOAL_UNROLL
  for (int i = 0; i < N; ++i) {
    if (i != p && i != q) {
      rotate(g, i < p ? b(p, i) : b(i, p), i < q ? b(q, i) : b(i, q));
    }
  }
  return g;
}

}  // namespace detail

/// Diagonalises the lower triangle of b and returns where that converged. `Rotations` is one of rotations.hpp.
/// A matrix that is done sees only identities while the others of its Lane go on.
template <Lane L, int N, class Rotations>
SHOAL_INLINE Mask<L> jacobi(Square<L, N>& b, Rotations& rotations) {
  for (int sweeps = 1;; ++sweeps) {
    Mask<L> rotated = L(1) < L(0);
    SHOAL_UNROLL
    for (int p = 0; p < N; ++p) {
      SHOAL_UNROLL
      for (int q = p + 1; q < N; ++q) {
        const Mask<L> coupled = couples(b(q, p), b(p, p), b(q, q));
        if (any(coupled)) {
          rotations.add(p, q, detail::annihilate(p, q, coupled, b));
        }
        b(q, p) = L(0);
        rotated = rotated || coupled;
      }
    }
    if (!any(rotated) || sweeps == max_jacobi_sweeps) {
      rotations.flush();
      return !rotated;
    }
  }
}

}  // namespace shoal::algo
