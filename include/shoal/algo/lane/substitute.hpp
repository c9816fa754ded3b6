// Triangular systems, with a matrix to a lane. Each overwrites `Columns` columns, `pitch` apart, with the solution.
#pragma once

#include "shoal/algo/lane/lu.hpp"

namespace shoal::algo {

/// Fills `f.divisors` from the diagonal, and returns where no entry of it is zero.
template <Number S>
SHOAL_INLINE Mask<LaneOf<S>> take_divisors(Factors<S> f) {
  Mask<LaneOf<S>> regular = LaneOf<S>(0) < LaneOf<S>(1);
  SHOAL_UNROLL
  for (int k = 0; k < f.a.n; ++k) {
    f.divisors[k] = divisor_for(f.a(k, k));
    regular = regular && is_regular(f.a(k, k));
  }
  return regular;
}

/// Repeats the steps of `factor_lu`.
template <int Columns = 1, Number S>
SHOAL_INLINE void replay_elimination(Factors<S> f, S* x, int pitch = 0) {
  SHOAL_UNROLL
  for (int k = 0; k < f.a.n - 1; ++k) {
    eliminate<Columns>(f, k, x, pitch);
  }
}

/// With the lower or the upper triangle, whose diagonal is one if `unit`.
template <bool Lower, int Columns = 1, Number S>
SHOAL_INLINE void substitute(Factors<S> f, bool unit, S* x, int pitch = 0) {
  const int n = f.a.n;
  SHOAL_UNROLL
  for (int step = 0; step < n; ++step) {
    const int i = Lower ? step : n - 1 - step;
    S sum[Columns];
    for (int c = 0; c < Columns; ++c) {
      sum[c] = x[i + c * pitch];
    }
    // The unknown that was found last comes last, so that most of this sum need not wait for it.
    SHOAL_UNROLL
    for (int earlier = 0; earlier < step; ++earlier) {
      const int k = Lower ? earlier : n - 1 - earlier;
      for (int c = 0; c < Columns; ++c) {
        sum[c] = neg_mul_add(f.a(i, k), x[k + c * pitch], sum[c]);
      }
    }
    for (int c = 0; c < Columns; ++c) {
      x[i + c * pitch] = unit ? sum[c] : f.divisors[i].divide(sum[c]);
    }
  }
}

}  // namespace shoal::algo
