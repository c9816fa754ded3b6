// P A = L U in a Team's memory, by panels, in LAPACK's form.
#pragma once

#include "shoal/algo/team/substitute.hpp"

namespace shoal::algo {

namespace detail {

/// Rows stay in the registers that they were loaded into, and only their places are exchanged. A pivot row goes to its
/// place at once, which is also how the other threads get to see it; the multipliers follow at the end.
template <class B, Team T, Number S>
SHOAL_INLINE void factor_lu_panel(T team, int n, int start, Tile<S> a, int* pivots) {
  using R = LaneOf<S>;
  PanelRows<B, T, S> own(team, n, start, a);
  SHOAL_UNROLL
  for (int k = 0; k < B::panel; ++k) {
    const int step = start + k;
    if (step >= n) {
      break;
    }
    R size = -1;
    int row = step;
    SHOAL_UNROLL
    for (int r = 0; r < own.slots; ++r) {
      const R candidate = pivot_size(own.entry[r][k]);
      const bool better = own.row[r] >= step && (candidate > size || (r > 0 && candidate == size && own.row[r] < row));
      size = better ? candidate : size;
      row = better ? own.row[r] : row;
    }
    const int pivot = team.argmax(size, row);

    S* const pivot_row = a.panel_row(step, start);
    SHOAL_UNROLL
    for (int r = 0; r < own.slots; ++r) {
      const bool chosen = own.row[r] == pivot;
      if (chosen) {
        SHOAL_UNROLL
        for (int j = k; j < B::panel; ++j) {
          pivot_row[j] = own.entry[r][j];
        }
      }
      own.row[r] = own.row[r] == step ? pivot : own.row[r];
      own.row[r] = chosen ? step : own.row[r];
    }
    if (team.rank() == 0) {
      pivots[step] = pivot;
    }
    team.sync();

    // A row that has been a pivot goes along too: what it holds from its own column on is never used again.
    const Divisor<S> divisor = divisor_for(pivot_row[k]);
    SHOAL_UNROLL
    for (auto& entry : own.entry) {
      entry[k] = divisor.divide(entry[k]);
    }
    SHOAL_UNROLL
    for (int j = k + 1; j < B::panel; ++j) {
      const S above = pivot_row[j];
      SHOAL_UNROLL
      for (auto& entry : own.entry) {
        entry[j] = neg_mul_add(entry[k], above, entry[j]);
      }
    }
  }
  team.sync();
  SHOAL_UNROLL
  for (int r = 0; r < own.slots; ++r) {
    SHOAL_UNROLL
    for (int j = 0; j < B::panel; ++j) {
      if (start + j < own.row[r]) {
        a(own.row[r], start + j) = own.entry[r][j];
      }
    }
  }
}

}  // namespace detail

/// Factors the first n columns of the n rows of `a`, and takes those up to `width` through the same elimination.
/// A zero pivot is passed over. Ends synchronised.
template <class B, Team T, Number S>
SHOAL_INLINE void factor_lu(T team, int n, int width, Tile<S> a, int* pivots) {
  SHOAL_NO_UNROLL
  for (int start = 0; start < n && start < B::largest; start += B::panel) {
    detail::factor_lu_panel<B>(team, n, start, a, pivots);
    team.sync();
    const int next = start + B::panel;
    const int end = next < n ? next : n;
    const int others = start + (width > next ? width - next : 0);
    SHOAL_NO_UNROLL
    for (int other = team.rank(); other < others; other += T::size) {
      const int j = other < start ? other : other + B::panel;
      exchange_rows(pivots, start, end, a.from(0, j));
      if (j >= next) {
        solve_block<true, B::panel, S>(end - start, a.from(start, start), nullptr, a.from(start, j));
      }
    }
    team.sync();
    if (next < n && next < B::largest) {
      subtract_product<B::panel, B::columns>(team, n - next, width - next, B::panel, a.from(next, start),
                                             a.from(start, next), a.from(next, next));
      team.sync();
    }
  }
}

}  // namespace shoal::algo
