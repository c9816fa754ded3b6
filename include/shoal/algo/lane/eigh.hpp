// The Hermitian eigenproblem A = V diag(w) V^H with a matrix to a lane: scale, reduce to tridiagonal form, iterate.
//
// Only the lower triangle and the real part of the diagonal are read. w ascends, and V overwrites A with the largest
// component of each column real and positive. Where the outcome is not `ok`, w and V are NaN.
#pragma once

#include "shoal/algo/lane/rotations.hpp"
#include "shoal/algo/lane/sort.hpp"
#include "shoal/algo/lane/tridiagonal_ql.hpp"
#include "shoal/algo/lane/tridiagonalize.hpp"
#include "shoal/algo/scalar/outcome.hpp"
#include "shoal/algo/scalar/phase.hpp"
#include "shoal/algo/scalar/scaling.hpp"

namespace shoal::algo {

/// Scales the lower triangle to size one, and makes the diagonal real.
template <Number S>
SHOAL_INLINE Scaling<LaneOf<S>> scale_hermitian(SquareRef<S> a) {
  Magnitude<LaneOf<S>> magnitude;
  SHOAL_UNROLL
  for (int j = 0; j < a.n; ++j) {
    a(j, j) = from_real<S>(real(a(j, j)));
    SHOAL_UNROLL
    for (int i = j; i < a.n; ++i) {
      magnitude.include(a(i, j));
    }
  }
  const auto scaling = scaling_for(magnitude.value());
  SHOAL_UNROLL
  for (int j = 0; j < a.n; ++j) {
    SHOAL_UNROLL
    for (int i = j; i < a.n; ++i) {
      a(i, j) = a(i, j) * scaling.down;
    }
  }
  return scaling;
}

/// For any n >= 1. `values`, `couplings` and `work` have n entries each; the last two are scratch. `rotations` acts
/// on `a`, or is DiscardedRotations for the eigenvalues alone, which leaves nothing useful in `a`.
template <Number S, class Rotations>
SHOAL_INLINE Outcome<LaneOf<S>> eigh(SquareRef<S> a, LaneOf<S>* values, LaneOf<S>* couplings, S* work,
                                         Rotations rotations) {
  using L = LaneOf<S>;
  constexpr bool vectors = !std::same_as<Rotations, DiscardedRotations>;
  const Scaling<L> scaling = scale_hermitian(a);
  tridiagonalize(a, values, couplings, work);
  if constexpr (vectors) {
    accumulate_reflectors(a);
  }
  const Mask<L> converged = tridiagonal_ql(a.n, values, couplings, rotations);
  sort_eigenpairs<vectors>(values, a);

  const Mask<L> failed = !(scaling.finite && converged);
  SHOAL_UNROLL
  for (int j = 0; j < a.n; ++j) {
    values[j] = select(failed, not_a_number<L>(), values[j] * scaling.up);
    if constexpr (vectors) {
      normalise_phase(&a(0, j), a.n, 1);
    }
  }
  if (vectors && any(failed)) {
    SHOAL_UNROLL
    for (int j = 0; j < a.n; ++j) {
      SHOAL_UNROLL
      for (int i = 0; i < a.n; ++i) {
        a(i, j) = select(failed, not_a_number<S>(), a(i, j));
      }
    }
  }
  return {scaling.finite, converged};
}

/// For a size known at compile time.
template <bool Vectors = true, Number S, int N>
SHOAL_INLINE Outcome<LaneOf<S>> eigh(Square<S, N>& a, LaneOf<S> (&values)[N]) {
  LaneOf<S> couplings[N];
  S work[N];
  if constexpr (Vectors) {
    return eigh(a.ref(), values, couplings, work, ImmediateRotations<S>{a.ref()});
  } else {
    return eigh(a.ref(), values, couplings, work, DiscardedRotations{});
  }
}

}  // namespace shoal::algo
