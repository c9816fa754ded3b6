// The eigenvalues of a general 2 x 2 matrix, whose squares may underflow but not overflow.
#pragma once

#include "shoal/algo/scalar/divisor.hpp"

namespace shoal::algo {

template <Number S>
struct TwoByTwo {
  S a, b;
  S c, d;
};

template <Lane L>
struct EigenvaluePair {
  Complex<L> first;   ///< The one nearer to a. Of a real matrix's complex pair, the one above the real axis.
  Complex<L> second;  ///< The one nearer to d.
};

namespace detail {

/// Zero for a subnormal x.
template <Lane L>
SHOAL_INLINE L square_root(L x) {
  const L inverse = rsqrt(max(x, L(Limits<Real<L>>::smallest_normal)));
  const L estimate = select(x < L(Limits<Real<L>>::smallest_normal), L(0), x * inverse);
  return select(estimate == L(0), L(0), mul_add(neg_mul_add(estimate, estimate, x), inverse * L(0.5), estimate));
}

/// One of the two. With t^2 = (|x| + |Re x|) / 2, which does not cancel, its parts are t and Im x / 2t.
template <Lane L>
SHOAL_INLINE Complex<L> square_root(Complex<L> x) {
  const L down = downscale(largest_part(x));
  const L modulus = square_root(dot_add(x * down, x * down, L(0))) * reciprocal(down);
  const L t = square_root((modulus + abs(x.re)) * L(0.5));
  const L other = divisor_for(t + t).divide(select(t == L(0), L(0), x.im));
  return select(x.re < L(0), Complex<L>{other, t}, Complex<L>{t, other});
}

}  // namespace detail

/// With p = (a - d) / 2 and z = p +- sqrt(p^2 + b c), signed so as not to cancel, they are a + b c / z and d - b c / z.
template <Number S>
SHOAL_INLINE EigenvaluePair<LaneOf<S>> eigenvalues_of(TwoByTwo<S> m) {
  using L = LaneOf<S>;
  const S half_gap = (m.a - m.d) * L(0.5);
  // The larger of p and sqrt(b c) is brought near one. By b or c alone, both terms could underflow.
  const L least(Limits<Real<L>>::smallest_normal);
  const L inverse_mean = rsqrt(max(largest_part(m.b), least)) * rsqrt(max(largest_part(m.c), least));
  const L down = min(downscale(largest_part(half_gap)), floor_power_of_two(inverse_mean));
  const L up = reciprocal(down);
  const S p = half_gap * down;
  const S product = (m.b * down) * (m.c * down);
  const S discriminant = mul_add(p, p, product);
  if constexpr (is_complex<S>) {
    const S root = detail::square_root(discriminant);
    const S z = select(dot_add(p, root, L(0)) < L(0), p - root, p + root);
    const S move = select(largest_part(z) == L(0), zero<S>(), divisor_for(z).divide(product) * up);
    return {m.a + move, m.d - move};
  } else {
    const L root = detail::square_root(abs(discriminant));
    const L z = select(p < L(0), p - root, p + root);
    const L move = select(z == L(0), L(0), divisor_for(z).divide(product) * up);
    const Mask<L> pair = discriminant < L(0);
    const L middle = (m.a + m.d) * L(0.5);
    const L imaginary = select(pair, root * up, L(0));
    return {{select(pair, middle, m.a + move), imaginary}, {select(pair, middle, m.d - move), -imaginary}};
  }
}

}  // namespace shoal::algo
