// The Hermitian eigenproblem A = V diag(w) V^H with a matrix to a lane: scale, reduce to tridiagonal form, iterate.
//
// Only the lower triangle and the real part of the diagonal are read. w ascends, and V overwrites A with the largest
// component of each column real and positive. Where the outcome is not `ok`, w and V are NaN.
#pragma once

#include "shoal/algo/lane/jacobi.hpp"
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

namespace detail {

/// From the eigenpairs of the scaled matrix, in no order, to the result.
template <bool Vectors, Number S>
SHOAL_INLINE Outcome<LaneOf<S>> finish_eigh(SquareRef<S> z, LaneOf<S>* values, Scaling<LaneOf<S>> scaling,
                                            Mask<LaneOf<S>> converged) {
  using L = LaneOf<S>;
  sort_eigenpairs<Vectors>(values, z);
  SHOAL_UNROLL
  for (int j = 0; j < z.n; ++j) {
    values[j] = values[j] * scaling.up;
    if constexpr (Vectors) {
      normalise_phase(&z(0, j), z.n, 1);
    }
  }
  const Mask<L> failed = !(scaling.finite && converged);
  if (any(failed)) {
    SHOAL_UNROLL
    for (int j = 0; j < z.n; ++j) {
      values[j] = select(failed, not_a_number<L>(), values[j]);
      SHOAL_UNROLL
      for (int i = 0; Vectors && i < z.n; ++i) {
        z(i, j) = select(failed, not_a_number<S>(), z(i, j));
      }
    }
  }
  return {scaling.finite, converged, Status::no_convergence};
}

/// A complex matrix is first reduced to a real one, so that the rotations are real.
template <Number S, int N, class Rotations>
SHOAL_INLINE Outcome<LaneOf<S>> eigh_by_jacobi(Square<S, N>& a, LaneOf<S> (&values)[N], Rotations& rotations) {
  using L = LaneOf<S>;
  const Scaling<L> scaling = scale_hermitian(a.ref());
  [[maybe_unused]] L couplings[N];
  if constexpr (is_complex<S>) {
    S work[N];
    tridiagonalize(a.ref(), values, couplings, work);
    if constexpr (Rotations::kept) {
      accumulate_reflectors(a.ref());
    }
  }
  Square<L, N> b;
  SHOAL_UNROLL
  for (int j = 0; j < N; ++j) {
    SHOAL_UNROLL
    for (int i = j; i < N; ++i) {
      if constexpr (is_complex<S>) {
        b(i, j) = i == j ? values[j] : i == j + 1 ? couplings[j] : L(0);
      } else {
        b(i, j) = a(i, j);
        a(i, j) = a(j, i) = L(i == j ? 1 : 0);
      }
    }
  }
  const Mask<L> converged = jacobi(b, rotations);
  SHOAL_UNROLL
  for (int j = 0; j < N; ++j) {
    values[j] = b(j, j);
  }
  return finish_eigh<Rotations::kept>(a.ref(), values, scaling, converged);
}

}  // namespace detail

/// For any n >= 1. `values`, `couplings` and `work` have n entries each; the last two are scratch. `rotations` acts
/// on `a`, or is DiscardedRotations for the eigenvalues alone, which leaves nothing useful in `a`.
template <Number S, class Rotations>
SHOAL_INLINE Outcome<LaneOf<S>> eigh(SquareRef<S> a, LaneOf<S>* values, LaneOf<S>* couplings, S* work,
                                     Rotations rotations) {
  const auto scaling = scale_hermitian(a);
  tridiagonalize(a, values, couplings, work);
  if constexpr (Rotations::kept) {
    accumulate_reflectors(a);
  }
  const auto converged = tridiagonal_ql(a.n, values, couplings, rotations);
  return detail::finish_eigh<Rotations::kept>(a, values, scaling, converged);
}

/// For a size known at compile time. Up to 3 x 3, Jacobi's method is both quicker and more accurate.
template <Number S, int N, class Rotations>
SHOAL_INLINE Outcome<LaneOf<S>> eigh(Square<S, N>& a, LaneOf<S> (&values)[N], Rotations rotations) {
  if constexpr (N <= 3) {
    return detail::eigh_by_jacobi(a, values, rotations);
  } else {
    LaneOf<S> couplings[N];
    S work[N];
    return eigh(a.ref(), values, couplings, work, rotations);
  }
}

template <Number S, int N>
SHOAL_INLINE Outcome<LaneOf<S>> eigh(Square<S, N>& a, LaneOf<S> (&values)[N]) {
  return eigh(a, values, ImmediateRotations<S>{a.ref()});
}

template <Number S, int N>
SHOAL_INLINE Outcome<LaneOf<S>> eigvalsh(Square<S, N>& a, LaneOf<S> (&values)[N]) {
  return eigh(a, values, DiscardedRotations{});
}

}  // namespace shoal::algo
