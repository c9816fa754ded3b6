// Matrices in the memory that a Team shares, and the update in which a blocked factorization spends its time.
#pragma once

#include "shoal/algo/team.hpp"

namespace shoal::algo {

template <Number S>
struct Tile {
  S* data;
  int row_stride;
  int col_stride = 1;

  SHOAL_INLINE S& operator()(int row, int col) const { return data[row * row_stride + col * col_stride]; }
  [[nodiscard]] SHOAL_INLINE Tile from(int row, int col) const { return {&(*this)(row, col), row_stride, col_stride}; }

  /// A row from a column that starts a panel. That is 16-byte aligned, and a GPU moves it in pieces of that size.
  [[nodiscard]] SHOAL_INLINE S* panel_row(int row, int col) const {
    return static_cast<S*>(__builtin_assume_aligned(&(*this)(row, col), 16));
  }
};

/// How a Team blocks a matrix of up to `N` rows, which lies in a row-major Tile that is a whole number of panels wide.
template <Number S, int N, int Panel, int Columns>
struct Blocking {
  static_assert(N % Panel == 0 && Panel * sizeof(S) % 16 == 0);
  static constexpr int largest = N;
  static constexpr int panel = Panel;      ///< Columns that are factored at a time, in registers.
  static constexpr int columns = Columns;  ///< Columns that a thread updates at a time.
};

/// a / b for 0 <= a < 2^20 and b > 0, in a quarter of the instructions of an integer division on a GPU.
SHOAL_INLINE int small_quotient(int a, int b) {
  return static_cast<int>((static_cast<float>(a) + 0.5F) * reciprocal(static_cast<float>(b)));
}

/// C <- C - A B, where C is rows x cols, A is a panel and B has `depth` <= Panel rows. A's other columns are finite.
///
/// A thread keeps `Columns` columns of B in registers. The threads that are left over share out the rows.
template <int Panel, int Columns, Team T, Number S>
SHOAL_INLINE void subtract_product(T team, int rows, int cols, int depth, Tile<S> a, Tile<S> b, Tile<S> c) {
  const int groups = (cols + Columns - 1) / Columns;
  const int across = groups < T::size ? groups : T::size;
  const int down = small_quotient(T::size, across);
  const int first_row = small_quotient(team.rank(), across);
  SHOAL_NO_UNROLL
  for (int group = team.rank() - first_row * across; group < groups && first_row < down; group += across) {
    S right[Panel][Columns];
    SHOAL_UNROLL
    for (int t = 0; t < Columns; ++t) {
      SHOAL_UNROLL
      for (int k = 0; k < Panel; ++k) {
        right[k][t] = k < depth && group + t * groups < cols ? b(k, group + t * groups) : zero<S>();
      }
    }
    SHOAL_NO_UNROLL
    for (int i = first_row; i < rows; i += down) {
      const S* const left = a.panel_row(i, 0);
      S sum[Columns];
      SHOAL_UNROLL
      for (int t = 0; t < Columns; ++t) {
        sum[t] = group + t * groups < cols ? c(i, group + t * groups) : zero<S>();
      }
      SHOAL_UNROLL
      for (int k = 0; k < Panel; ++k) {
        SHOAL_UNROLL
        for (int t = 0; t < Columns; ++t) {
          sum[t] = neg_mul_add(left[k], right[k][t], sum[t]);
        }
      }
      SHOAL_UNROLL
      for (int t = 0; t < Columns; ++t) {
        if (group + t * groups < cols) {
          c(i, group + t * groups) = sum[t];
        }
      }
    }
  }
}

/// A panel in a Team's registers: slot r of a thread holds row `start + rank + r * T::size`, if there is one.
template <class B, Team T, Number S>
struct PanelRows {
  static constexpr int slots = (B::largest + T::size - 1) / T::size;

  SHOAL_INLINE PanelRows(T team, int n, int start, Tile<S> a) {
    SHOAL_UNROLL
    for (int r = 0; r < slots; ++r) {
      const int own = start + team.rank() + r * T::size;
      const S* const from = a.panel_row(own < n ? own : n - 1, start);
      row[r] = own < n ? own : -1;
      SHOAL_UNROLL
      for (int j = 0; j < B::panel; ++j) {
        entry[r][j] = from[j];
      }
    }
    team.sync();
  }

  S entry[slots][B::panel];
  int row[slots];  ///< Where the slot belongs; -1 if nowhere.
};

}  // namespace shoal::algo
