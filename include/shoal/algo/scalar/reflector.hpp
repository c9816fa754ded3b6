// Householder reflectors H = I - weight u u^H that turn a column x = (alpha, tail) into H^H x = (beta, 0), beta real.
// u = (head, tail) is not normalised, so the tail stays where it is.
#pragma once

#include "shoal/algo/number.hpp"

namespace shoal::algo {

template <Number S>
struct Reflector {
  S head;
  S weight;  ///< Zero where x has the wanted form already, up to a negligible tail.
  LaneOf<S> beta;
};

/// `tail_square` is the squared length of the tail. The matrix must be scaled (scaling.hpp).
///
/// beta = -+|x| opposes Re alpha, so head = alpha - beta does not cancel. H^H x = x - u needs
/// 1 / weight = beta (beta - conj alpha), whose real part is |u|^2 / 2. Taking it in that form keeps H unitary
/// whatever the rounding error in beta.
template <Number S>
SHOAL_INLINE Reflector<S> make_reflector(S alpha, LaneOf<S> tail_square) {
  using L = LaneOf<S>;
  constexpr Real<L> negligible = Limits<Real<L>>::negligible;
  L excess = tail_square;
  if constexpr (is_complex<S>) {
    excess = mul_add(alpha.im, alpha.im, excess);
  }
  const Mask<L> needed = L(negligible * negligible) < excess;
  excess = select(needed, excess, L(1));

  const L leading = real(alpha);
  const L length_square = mul_add(leading, leading, excess);
  const L length = length_square * rsqrt(length_square);
  const L beta = select(leading < L(0), length, -length);
  const L head = leading - beta;
  const L weight = select(needed, L(2) * reciprocal(mul_add(head, head, excess)), L(0));
  const L kept_beta = select(needed, beta, leading);
  if constexpr (is_complex<S>) {
    const L tangent = beta * alpha.im * weight;
    const L real_weight = weight * reciprocal(mul_add(tangent, tangent, L(1)));
    return {{head, alpha.im}, {real_weight, -tangent * real_weight}, kept_beta};
  } else {
    return {head, weight, kept_beta};
  }
}

/// The same reflector for a column of any size whose squared length is in range, as H^H = I - weight v v^H with
/// v = (1, tail_factor tail). No entry of v exceeds one, so nothing underflows in applying it that was not tiny
/// already.
template <Number S>
struct UnitReflector {
  S tail_factor;
  S weight;
  LaneOf<S> beta;
};

/// Where it is not `needed` the tail must be zero: H is then the identity, and beta means nothing.
template <Number S>
SHOAL_INLINE UnitReflector<S> make_unit_reflector(S alpha, LaneOf<S> length_square, Mask<LaneOf<S>> needed) {
  using L = LaneOf<S>;
  length_square = select(needed, length_square, L(1));
  const L inverse_length = rsqrt(length_square);
  const L inverse_beta = select(real(alpha) < L(0), inverse_length, -inverse_length);
  const L beta = length_square * inverse_beta;
  const S weight = neg_mul_add(conj(alpha), inverse_beta, one<S>());
  // 1 / (alpha - beta), where alpha - beta = -beta conj(weight).
  if constexpr (is_complex<S>) {
    return {weight * (-inverse_beta * reciprocal(dot_add(weight, weight, L(0)))), select(needed, weight, zero<S>()),
            beta};
  } else {
    return {-inverse_beta * reciprocal(weight), select(needed, weight, L(0)), beta};
  }
}

}  // namespace shoal::algo
