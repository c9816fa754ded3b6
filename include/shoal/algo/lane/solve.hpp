// A x = b with a matrix to a lane: screen, factor, substitute.
#pragma once

#include "shoal/algo/lane/substitute.hpp"
#include "shoal/algo/scalar/bulk.hpp"
#include "shoal/algo/scalar/outcome.hpp"

namespace shoal::algo {

/// Of x[0..n).
template <Number S>
SHOAL_INLINE LaneOf<S> bulk_of(const S* x, int n) {
  LaneOf<S> bulk(0);
  SHOAL_UNROLL
  for (int i = 0; i < n; ++i) {
    bulk = add_bulk(x[i], bulk);
  }
  return bulk;
}

template <Number S>
SHOAL_INLINE LaneOf<S> bulk_of(SquareRef<S> a) {
  LaneOf<S> bulk = bulk_of(&a(0, 0), a.n);
  SHOAL_UNROLL
  for (int j = 1; j < a.n; ++j) {
    bulk = bulk + bulk_of(&a(0, j), a.n);
  }
  return bulk;
}

/// Multiplies x[0..n) by a real or complex factor.
template <Number S, class Factor>
SHOAL_INLINE void multiply(S* x, int n, Factor factor) {
  SHOAL_UNROLL
  for (int i = 0; i < n; ++i) {
    x[i] = x[i] * factor;
  }
}

/// Multiplies `a` by the `safety_factor` for its bulk, and returns that.
template <Number S>
SHOAL_INLINE LaneOf<S> make_safe(SquareRef<S> a, LaneOf<S> bulk) {
  const LaneOf<S> factor = safety_factor(bulk);
  if (any(!(factor == LaneOf<S>(1)))) {
    SHOAL_UNROLL
    for (int j = 0; j < a.n; ++j) {
      multiply(&a(0, j), a.n, factor);
    }
  }
  return factor;
}

namespace detail {

/// `eliminate(factors)` factors the matrix, overwrites b with the solution, and returns where the pivots were regular.
template <Number S, int N, class Eliminate>
SHOAL_INLINE Outcome<LaneOf<S>> solve_with(Square<S, N>& a, S (&b)[N], Eliminate eliminate) {
  using L = LaneOf<S>;
  Position<L> pivots[N];
  Divisor<S> divisors[N];
  const Factors<S> f{a.ref(), pivots, divisors};
  const L bulk = bulk_of(f.a);
  const Mask<L> finite = is_finite(bulk + bulk_of(b, N));
  multiply(b, N, make_safe(f.a, bulk));
  const Mask<L> regular = eliminate(f);
  const Mask<L> solved = regular && is_finite(bulk_of(b, N));
  SHOAL_UNROLL
  for (S& entry : b) {
    entry = select(finite && solved, entry, not_a_number<S>());
  }
  return {finite, solved, Status::singular};
}

}  // namespace detail

/// Overwrites b with the solution, and destroys `a`. Where the outcome is not `ok`, b is NaN.
template <Number S, int N>
SHOAL_INLINE Outcome<LaneOf<S>> solve(Square<S, N>& a, S (&b)[N]) {
  return detail::solve_with(a, b, [&](Factors<S> f) SHOAL_INLINE_LAMBDA {
    const Mask<LaneOf<S>> regular = factor_lu<1>(f, [] {});
    replay_elimination(f, b);
    substitute<false>(f, false, b);
    return regular;
  });
}

}  // namespace shoal::algo
