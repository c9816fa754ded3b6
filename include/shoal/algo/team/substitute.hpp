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
/// There is no branch: a row beyond the block is computed from its last one, and then set to zero.
template <bool Lower, int Panel, Number S>
SHOAL_INLINE void solve_block(int size, Tile<S> block, const Divisor<S>* divisors, Tile<S> column) {
  S x[Panel];
  SHOAL_UNROLL
  for (int step = 0; step < Panel; ++step) {
    const int i = Lower ? step : Panel - 1 - step;
    const int own = i < size ? i : size - 1;
    const S* const row = block.aligned_row(own, 0);
    S sum = column(own, 0);
    SHOAL_UNROLL
    for (int earlier = 0; earlier < step; ++earlier) {
      const int k = Lower ? earlier : Panel - 1 - earlier;
      sum = neg_mul_add(row[k], x[k], sum);
    }
    x[i] = divisors != nullptr ? divisors[own].divide(sum) : sum;
    x[i] = Lower || i < size ? x[i] : zero<S>();
  }
  SHOAL_UNROLL
  for (int i = 0; i < Panel; ++i) {
    if (i < size) {
      column(i, 0) = x[i];
    }
  }
}

/// A single column, with its entries dealt round the team: each is final in its turn, and is then taken from the rest.
template <bool Lower, int Rows, SmallTeam T, Number S>
SHOAL_INLINE void substitute_column(T team, int n, Tile<S> a, const Divisor<S>* divisors, Tile<S> column) {
  constexpr int slots = (Rows + T::size - 1) / T::size;
  int row[slots];
  S x[slots];
  SHOAL_UNROLL
  for (int r = 0; r < slots; ++r) {
    row[r] = team.rank() + r * T::size;
    x[r] = row[r] < n ? column(row[r], 0) : zero<S>();
  }
  SHOAL_UNROLL
  for (int turn = 0; turn < slots; ++turn) {
    const int slot = Lower ? turn : slots - 1 - turn;
    const int count = n - slot * T::size < T::size ? n - slot * T::size : T::size;
    const Divisor<S> divisor =
        divisors != nullptr && row[slot] < n ? divisors[row[slot]] : Divisor<S>{one<S>(), one<S>(), 1};
    SHOAL_UNROLL_BY(4)
    for (int step = 0; step < count; ++step) {
      const int owner = Lower ? step : count - 1 - step;
      const int k = slot * T::size + owner;
      S entry[slots];
      SHOAL_UNROLL
      for (int r = Lower ? slot : 0; r < (Lower ? slots : slot + 1); ++r) {
        entry[r] = (Lower ? k < row[r] && row[r] < n : row[r] < k) ? a(row[r], k) : zero<S>();
      }
      const S found = broadcast(team, divisor.divide(x[slot]), owner);
      SHOAL_UNROLL
      for (int r = Lower ? slot : 0; r < (Lower ? slots : slot + 1); ++r) {
        x[r] = neg_mul_add(entry[r], found, x[r]);
      }
    }
    if (row[slot] < n) {
      column(row[slot], 0) = divisor.divide(x[slot]);
    }
  }
  team.sync();
}

/// Overwrites the `cols` columns of x, and synchronises.
template <bool Lower, class B, Team T, Number S>
SHOAL_INLINE void substitute(T team, int n, Tile<S> a, const Divisor<S>* divisors, int cols, Tile<S> x) {
  if constexpr (T::size <= 32) {
    if (cols == 1) {
      substitute_column<Lower, B::largest>(team, n, a, divisors, x);
      return;
    }
  }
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
      if (T::size > 32 && cols == 1) {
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
