// Division by a pivot through its reciprocal, over the whole range of the type.
#pragma once

#include "shoal/algo/number.hpp"

namespace shoal::algo {

/// What partial pivoting compares: |re| + |im|, as in LAPACK.
template <Number S>
SHOAL_INLINE LaneOf<S> pivot_size(S x) {
  if constexpr (is_complex<S>) {
    return abs(x.re) + abs(x.im);
  } else {
    return abs(x);
  }
}

/// Neither infinite nor NaN, in any part.
template <Number S>
SHOAL_INLINE Mask<LaneOf<S>> is_in_range(S x) {
  using L = LaneOf<S>;
  return pivot_size(is_complex<S> ? x * L(0.5) : x) <= L(Limits<Real<L>>::largest);
}

template <Number S>
SHOAL_INLINE LaneOf<S> largest_part(S x) {
  if constexpr (is_complex<S>) {
    return max(abs(x.re), abs(x.im));
  } else {
    return abs(x);
  }
}

/// Neither zero nor out of range.
template <Number S>
SHOAL_INLINE Mask<LaneOf<S>> is_regular(S x) {
  return LaneOf<S>(0) < largest_part(x) && is_in_range(x);
}

/// The reciprocal of a tiny pivot overflows, and so may the square of a complex one. So x / p is taken as
/// (x down) / (p down), with the power of two that brings p just below one: x down is then no larger than the quotient.
template <Number S>
struct Divisor {
  S scaled;
  S inverse;
  LaneOf<S> down;

  [[nodiscard]] SHOAL_INLINE Divisor conjugate() const { return {conj(scaled), conj(inverse), down}; }

  /// A real quotient is corrected by its remainder. That makes p / p exactly one, so that equal rows cancel.
  [[nodiscard]] SHOAL_INLINE S divide(S x) const {
    x = x * down;
    const S quotient = x * inverse;
    if constexpr (is_complex<S>) {
      return quotient;
    } else {
      return mul_add(neg_mul_add(quotient, scaled, x), inverse, quotient);
    }
  }
};

/// Zero is replaced, so that the zeros below a zero pivot stay what they are.
template <Number S>
SHOAL_INLINE Divisor<S> divisor_for(S pivot) {
  using L = LaneOf<S>;
  const L down = downscale(is_complex<S> ? largest_part(pivot) : real(pivot));
  if constexpr (is_complex<S>) {
    const S scaled = select(largest_part(pivot) == L(0), one<S>(), pivot * down);
    return {scaled, conj(scaled) * reciprocal(dot_add(scaled, scaled, L(0))), down};
  } else {
    // Any other scaled pivot is at least epsilon, and rounds this away.
    const S scaled = mul_add(pivot, down, L(Limits<Real<L>>::negligible / 8));
    return {scaled, reciprocal(scaled), down};
  }
}

/// NaN for zero.
template <Number S>
SHOAL_INLINE S invert_pivot(S pivot) {
  return select(is_regular(pivot), divisor_for(pivot).divide(one<S>()), not_a_number<S>());
}

/// As `root_divisor`, for a square that is far above the least normal number.
template <Lane L>
SHOAL_INLINE Divisor<L> unscaled_root_divisor(L square) {
  const L inverse = rsqrt(square);
  const L estimate = square * inverse;
  return {mul_add(neg_mul_add(estimate, estimate, square), inverse * L(0.5), estimate), inverse, L(1)};
}

/// The diagonal entry of a Cholesky factor, as a divisor whose `scaled` is the root itself.
/// `square` must be positive and finite.
template <Lane L>
SHOAL_INLINE Divisor<L> root_divisor(L square) {
  using Limit = Limits<Real<L>>;
  const L up = select(square < L(Limit::smallest_normal / Limit::negligible), L(1 / Limit::negligible), L(1));
  const Divisor<L> root = unscaled_root_divisor(square * up * up);
  return {root.scaled * downscale(up) * L(2), root.inverse * up, L(1)};
}

/// x / root, for a `root_divisor`.
template <Number S>
SHOAL_INLINE S divide_by_root(S x, const Divisor<LaneOf<S>>& root) {
  if constexpr (is_complex<S>) {
    return x * root.inverse;
  } else {
    return root.divide(x);
  }
}

template <Lane L>
SHOAL_INLINE Mask<L> is_positive(L x) {
  return L(0) < x && x <= L(Limits<Real<L>>::largest);
}

}  // namespace shoal::algo
