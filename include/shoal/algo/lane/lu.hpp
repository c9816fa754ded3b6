// Gaussian elimination with partial pivoting, with a matrix to a lane.
//
// Each lane has its own pivot row, so rows are exchanged by selecting: no index depends on the data, and a matrix of
// constant size stays in registers.
#pragma once

#include "shoal/algo/lane/groups.hpp"
#include "shoal/algo/lane/square.hpp"
#include "shoal/algo/scalar/divisor.hpp"

namespace shoal::algo {

/// A matrix on its way to being triangular factors, with n pivots and the n divisors of its diagonal.
template <Number S>
struct Factors {
  SquareRef<S> a;
  Position<LaneOf<S>>* pivots;
  Divisor<S>* divisors;
};

/// Exchanges x[k] with x[pivot], where k <= pivot < n.
template <Number S>
SHOAL_INLINE void exchange_rows(int n, int k, Position<LaneOf<S>> pivot, S* x) {
  const S top = x[k];
  S found = top;
  SHOAL_UNROLL
  for (int i = k + 1; i < n; ++i) {
    const Mask<LaneOf<S>> here = pivot == Position<LaneOf<S>>(i);
    found = select(here, x[i], found);
    x[i] = select(here, top, x[i]);
  }
  x[k] = found;
}

/// Step k on `Columns` columns, `pitch` apart: the exchange, and then the subtraction of multiples of row k.
template <int Columns, Number S>
SHOAL_INLINE void eliminate(Factors<S> f, int k, S* x, int pitch) {
  using L = LaneOf<S>;
  const Position<L> pivot = f.pivots[k];
  S top[Columns];
  S found[Columns];
  for (int c = 0; c < Columns; ++c) {
    found[c] = top[c] = x[k + c * pitch];
  }
  SHOAL_UNROLL
  for (int i = k + 1; i < f.a.n; ++i) {
    const Mask<L> here = pivot == Position<L>(i);
    for (int c = 0; c < Columns; ++c) {
      found[c] = select(here, x[i + c * pitch], found[c]);
    }
  }
  for (int c = 0; c < Columns; ++c) {
    x[k + c * pitch] = found[c];
  }
  SHOAL_UNROLL
  for (int i = k + 1; i < f.a.n; ++i) {
    const Mask<L> here = pivot == Position<L>(i);
    const S multiplier = f.a(i, k);
    for (int c = 0; c < Columns; ++c) {
      x[i + c * pitch] = neg_mul_add(multiplier, found[c], select(here, top[c], x[i + c * pitch]));
    }
  }
}

/// Leaves U and, below it, the multipliers of each step in the row order of that step. The first of equal candidates is
/// the pivot. Returns where no pivot is zero or out of range. `between` is called once for each step.
template <int Group, Number S, class Between>
SHOAL_INLINE Mask<LaneOf<S>> factor_lu(Factors<S> f, Between between) {
  using L = LaneOf<S>;
  const SquareRef<S> a = f.a;
  Mask<L> regular = L(0) < L(1);
  SHOAL_UNROLL
  for (int k = 0; k < a.n; ++k) {
    between();
    const S top = a(k, k);
    S pivot = top;
    L size = pivot_size(top);
    Position<L> row(k);
    SHOAL_UNROLL
    for (int i = k + 1; i < a.n; ++i) {
      const L candidate = pivot_size(a(i, k));
      const Mask<L> larger = size < candidate;
      size = max(size, candidate);
      pivot = select(larger, a(i, k), pivot);
      row = select(larger, Position<L>(i), row);
    }
    const Divisor<S> divisor = divisor_for(pivot);
    regular = regular && is_regular(pivot);
    a(k, k) = pivot;
    f.pivots[k] = row;
    f.divisors[k] = divisor;
    SHOAL_UNROLL
    for (int i = k + 1; i < a.n; ++i) {
      a(i, k) = divisor.divide(select(row == Position<L>(i), top, a(i, k)));
    }
    for_groups<Group>(k + 1, a.n,
                      [&]<int Columns>(int j) SHOAL_INLINE_LAMBDA { eliminate<Columns>(f, k, &a(0, j), a.pitch); });
  }
  return regular;
}

/// Brings the multipliers of `factor_lu` into the final row order, which makes them the L of P A = L U.
template <Number S>
SHOAL_INLINE void order_multipliers(Factors<S> f) {
  SHOAL_UNROLL
  for (int j = 0; j < f.a.n; ++j) {
    SHOAL_UNROLL
    for (int k = j + 1; k < f.a.n; ++k) {
      exchange_rows(f.a.n, k, f.pivots[k], &f.a(0, j));
    }
  }
}

}  // namespace shoal::algo
