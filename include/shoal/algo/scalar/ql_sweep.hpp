// The arithmetic of the shifted QL iteration on a real symmetric tridiagonal matrix T, scaled to size one.
// d[i] is T's diagonal, and e[i] couples rows i and i + 1.
#pragma once

#include "shoal/algo/scalar/rotation.hpp"

namespace shoal::algo {

/// Random matrices take about two.
inline constexpr int max_sweeps_per_row = 30;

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
  struct Row {
    L d;
    L e;
  };

  struct Step {
    Row below;             ///< The new row i + 1.
    Rotation<L> rotation;  ///< For columns i and i + 1 of the eigenvectors.
  };

  SHOAL_INLINE QlSweep(L shift, L d_last) : shift_(shift), pivot_(d_last - shift), gamma_(pivot_) {}

  /// Takes in row i where `inside` is set. Elsewhere the sweep stands still, the rotation is the identity and the
  /// returned row means nothing.
  SHOAL_INLINE Step step(Mask<L> inside, L d, L e) {
    const L e_square = e * e;
    const L length_square = mul_add(pivot_, pivot_, e_square);
    const L inverse_length = rsqrt(length_square);
    const L c = pivot_ * inverse_length;
    const L s = e * inverse_length;
    const L pivot = neg_mul_add(c_, e_square, pivot_ * (d - shift_)) * inverse_length;
    const L gamma = c * pivot;
    const Row below{gamma_ + (d - gamma), s_ * length_square * inverse_length};
    pivot_ = select(inside, pivot, pivot_);
    gamma_ = select(inside, gamma, gamma_);
    c_ = select(inside, c, L(1));
    s_ = select(inside, s, s_);
    return {below, {c_, select(inside, s, L(0))}};
  }

  /// The block's first row, once it has been taken in.
  [[nodiscard]] SHOAL_INLINE Row top() const { return {gamma_ + shift_, s_ * pivot_}; }

 private:
  L shift_;
  L pivot_;
  L gamma_;
  L c_ = L(1);
  L s_ = L(0);
};

}  // namespace shoal::algo
