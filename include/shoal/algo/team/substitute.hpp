// Triangular systems in a Team's memory, a panel at a time: a thread solves the diagonal block for one column, and then
// all threads update the other rows. Columns of `a` from n to the end of the last panel must be finite.
#pragma once

#include "shoal/algo/scalar/divisor.hpp"
#include "shoal/algo/team/tile.hpp"

namespace shoal::algo {

/// Makes the exchanges of steps `begin` to `end` in one column.
template <Number S>
SHOAL_INLINE void exchange_rows(const int* pivots, int begin, int end, Tile<S> column) {
  SHOAL_NO_UNROLL
  for (int k = begin; k < end; ++k) {
    S& other = column(pivots[k], 0);
    const S top = column(k, 0);
    column(k, 0) = other;
    other = top;
  }
}

/// One thread's solve with the `size` <= Panel rows of a diagonal block. Without `divisors` the diagonal is one.
template <bool Lower, int Panel, Number S>
SHOAL_INLINE void solve_block(int size, Tile<S> block, const Divisor<S>* divisors, Tile<S> column) {
  S x[Panel];
  SHOAL_UNROLL
  for (int step = 0; step < Panel; ++step) {
    const int i = Lower ? step : Panel - 1 - step;
    x[i] = zero<S>();
    if (i < size) {
      const S* const row = block.panel_row(i, 0);
      S sum = column(i, 0);
      SHOAL_UNROLL
      for (int earlier = 0; earlier < step; ++earlier) {
        const int k = Lower ? earlier : Panel - 1 - earlier;
        sum = neg_mul_add(row[k], x[k], sum);
      }
      x[i] = divisors != nullptr ? divisors[i].divide(sum) : sum;
    }
  }
  SHOAL_UNROLL
  for (int i = 0; i < Panel; ++i) {
    if (i < size) {
      column(i, 0) = x[i];
    }
  }
}

/// Overwrites the `cols` columns of x, and synchronises.
template <bool Lower, class B, Team T, Number S>
SHOAL_INLINE void substitute(T team, int n, Tile<S> a, const Divisor<S>* divisors, int cols, Tile<S> x) {
  const int panels = B::largest == B::panel ? 1 : (n + B::panel - 1) / B::panel;
  SHOAL_NO_UNROLL
  for (int step = 0; step < panels; ++step) {
    const int start = (Lower ? step : panels - 1 - step) * B::panel;
    const int size = n - start < B::panel ? n - start : B::panel;
    SHOAL_NO_UNROLL
    for (int j = team.rank(); j < cols; j += T::size) {
      solve_block<Lower, B::panel>(size, a.from(start, start), divisors != nullptr ? divisors + start : nullptr,
                                   x.from(start, j));
    }
    team.sync();
    if (step + 1 < panels) {
      const int first = Lower ? start + size : 0;
      const int rows = Lower ? n - first : start;
      if (cols == 1) {
        subtract_product<B::panel, 1>(team, rows, 1, size, a.from(first, start), x.from(start, 0), x.from(first, 0));
      } else {
        subtract_product<B::panel, B::columns>(team, rows, cols, size, a.from(first, start), x.from(start, 0),
                                               x.from(first, 0));
      }
      team.sync();
    }
  }
}

}  // namespace shoal::algo
