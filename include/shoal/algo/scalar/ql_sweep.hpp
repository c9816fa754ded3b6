// The arithmetic of the shifted QL iteration on a real symmetric tridiagonal matrix T, scaled to size one.
// d[i] is T's diagonal, and e[i] couples rows i and i + 1.
#pragma once

#include "shoal/algo/scalar/rotation.hpp"

namespace shoal::algo {

/// Random matrices take about two.
inline constexpr int max_sweeps_per_row = 30;

/// Whether e is too large to drop. The test is relative to its neighbours, which keeps more digits of small
/// eigenvalues, and has a floor, which keeps e^2 from underflowing. It fails on NaN.
template <Lane L>
SHOAL_INLINE Mask<L> couples(L e, L d_above, L d_below) {
  using Limit = Limits<Real<L>>;
  return mul_add(abs(d_above) + abs(d_below), L(Limit::epsilon / 2), L(Limit::negligible)) < abs(e);
}

/// Wilkinson's shift: the eigenvalue of [top e; e next] nearer to `top`. The difference cancels, which saves a
/// division and is harmless: a shift that is off by epsilon times the gap still shrinks e by a factor epsilon.
template <Lane L>
SHOAL_INLINE L wilkinson_shift(L top, L e, L next) {
  const L half_gap = (next - top) * L(0.5);
  const L square = mul_add(half_gap, half_gap, e * e);
  return top + mul_add(select(half_gap < L(0), square, -square), rsqrt(square), half_gap);
}

/// One sweep T - shift = Q L, T <- L Q + shift over an unreduced block, from its last row up to its first.
///
/// Each rotation turns the pivot p of L against the coupling above it. The new diagonal follows from gamma = c p and
/// the invariance of the trace, so the shift is never subtracted from stored entries. Unlike a bulge chase this has
/// nothing that can underflow, and one pivot waits for the last through only a multiply-add, rsqrt and a product.
template <Lane L>
class QlSweep {
 public:
  /// What a step leaves in the lower of its two rows.
  struct Row {
    L d;
    L e;
  };

  SHOAL_INLINE QlSweep(L shift, L d_last) : shift_(shift), pivot_(d_last - shift), gamma_(pivot_) {}

  /// Takes in row i and returns the new row i + 1. Columns i and i + 1 of the eigenvectors then take `rotation()`.
  SHOAL_INLINE Row step(L d, L e) {
    const L e_square = e * e;
    const L length_square = mul_add(pivot_, pivot_, e_square);
    const L inverse_length = rsqrt(length_square);
    const L new_e = rotation_.s * length_square * inverse_length;
    const L new_pivot = neg_mul_add(rotation_.c, e_square, pivot_ * (d - shift_)) * inverse_length;
    rotation_ = {pivot_ * inverse_length, e * inverse_length};
    pivot_ = new_pivot;
    const L gamma_below = gamma_;
    gamma_ = rotation_.c * pivot_;
    return {gamma_below + (d - gamma_), new_e};
  }

  [[nodiscard]] SHOAL_INLINE Rotation<L> rotation() const { return rotation_; }

  /// The block's first row, once it has been taken in.
  [[nodiscard]] SHOAL_INLINE Row top() const { return {gamma_ + shift_, rotation_.s * pivot_}; }

  /// Undoes the steps since `before` for the matrices outside `keep`.
  SHOAL_INLINE void keep_where(Mask<L> keep, const QlSweep& before) {
    pivot_ = select(keep, pivot_, before.pivot_);
    gamma_ = select(keep, gamma_, before.gamma_);
    rotation_ = {select(keep, rotation_.c, L(1)), select(keep, rotation_.s, L(0))};
  }

 private:
  L shift_;
  L pivot_;
  L gamma_;
  Rotation<L> rotation_{L(1), L(0)};
};

}  // namespace shoal::algo
