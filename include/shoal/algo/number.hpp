// Real and complex numbers over a Lane, behind one set of operations, so that an algorithm is written once for both.
#pragma once

#include "shoal/algo/lane.hpp"

namespace shoal::algo {

/// Over float or double this has the layout of std::complex.
template <Lane L>
struct Complex {
  L re;
  L im;
};

template <class S>
struct NumberTraits {
  using Lane = S;
  static constexpr bool complex = false;
};

template <class L>
struct NumberTraits<Complex<L>> {
  using Lane = L;
  static constexpr bool complex = true;
};

/// The Lane of a number's real part.
template <class S>
using LaneOf = typename NumberTraits<S>::Lane;

template <class S>
inline constexpr bool is_complex = NumberTraits<S>::complex;

/// A Lane, or a Complex of one.
template <class S>
concept Number = Lane<LaneOf<S>>;

template <Number S>
SHOAL_INLINE S from_real(LaneOf<S> x) {
  if constexpr (is_complex<S>) {
    return {x, LaneOf<S>(0)};
  } else {
    return x;
  }
}

template <Number S>
SHOAL_INLINE S zero() {
  return from_real<S>(LaneOf<S>(0));
}

template <Number S>
SHOAL_INLINE S one() {
  return from_real<S>(LaneOf<S>(1));
}

/// NaN in every part.
template <Number S>
SHOAL_INLINE S not_a_number() {
  const LaneOf<S> nan(Limits<Real<LaneOf<S>>>::nan);
  if constexpr (is_complex<S>) {
    return {nan, nan};
  } else {
    return nan;
  }
}

template <Number S>
SHOAL_INLINE LaneOf<S> real(S x) {
  if constexpr (is_complex<S>) {
    return x.re;
  } else {
    return x;
  }
}

template <Number S>
SHOAL_INLINE Complex<LaneOf<S>> as_complex(S x) {
  if constexpr (is_complex<S>) {
    return x;
  } else {
    return {x, S(0)};
  }
}

/// Drops the imaginary part if S has none.
template <Number S>
SHOAL_INLINE S from_complex(Complex<LaneOf<S>> x) {
  if constexpr (is_complex<S>) {
    return x;
  } else {
    return x.re;
  }
}

template <Number S>
SHOAL_INLINE S conj(S x) {
  if constexpr (is_complex<S>) {
    return {x.re, -x.im};
  } else {
    return x;
  }
}

/// Re(conj(a) b) + sum.
template <Number S>
SHOAL_INLINE LaneOf<S> dot_add(S a, S b, LaneOf<S> sum) {
  if constexpr (is_complex<S>) {
    return mul_add(a.re, b.re, mul_add(a.im, b.im, sum));
  } else {
    return mul_add(a, b, sum);
  }
}

template <Lane L>
SHOAL_INLINE Complex<L> operator+(Complex<L> a, Complex<L> b) {
  return {a.re + b.re, a.im + b.im};
}

template <Lane L>
SHOAL_INLINE Complex<L> operator-(Complex<L> a, Complex<L> b) {
  return {a.re - b.re, a.im - b.im};
}

template <Lane L>
SHOAL_INLINE Complex<L> operator*(Complex<L> a, L b) {
  return {a.re * b, a.im * b};
}

template <Lane L>
SHOAL_INLINE Complex<L> operator*(Complex<L> a, Complex<L> b) {
  return {neg_mul_add(a.im, b.im, a.re * b.re), mul_add(a.im, b.re, a.re * b.im)};
}

template <Lane L>
SHOAL_INLINE Complex<L> mul_add(Complex<L> a, L b, Complex<L> c) {
  return {mul_add(a.re, b, c.re), mul_add(a.im, b, c.im)};
}

template <Lane L>
SHOAL_INLINE Complex<L> neg_mul_add(Complex<L> a, L b, Complex<L> c) {
  return {neg_mul_add(a.re, b, c.re), neg_mul_add(a.im, b, c.im)};
}

template <Lane L>
SHOAL_INLINE Complex<L> mul_add(Complex<L> a, Complex<L> b, Complex<L> c) {
  return {neg_mul_add(a.im, b.im, mul_add(a.re, b.re, c.re)), mul_add(a.im, b.re, mul_add(a.re, b.im, c.im))};
}

template <Lane L>
SHOAL_INLINE Complex<L> neg_mul_add(Complex<L> a, Complex<L> b, Complex<L> c) {
  return {mul_add(a.im, b.im, neg_mul_add(a.re, b.re, c.re)), neg_mul_add(a.im, b.re, neg_mul_add(a.re, b.im, c.im))};
}

/// c + a conj(b), without the instruction that negating would cost a CPU.
template <Number S>
SHOAL_INLINE S mul_conj_add(S a, S b, S c) {
  if constexpr (is_complex<S>) {
    return {dot_add(a, b, c.re), mul_add(a.im, b.re, neg_mul_add(a.re, b.im, c.im))};
  } else {
    return mul_add(a, b, c);
  }
}

template <Lane L>
SHOAL_INLINE Complex<L> select(Mask<L> take_first, Complex<L> first, Complex<L> second) {
  return {select(take_first, first.re, second.re), select(take_first, first.im, second.im)};
}

}  // namespace shoal::algo
