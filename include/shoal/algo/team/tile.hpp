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

  /// A row from a column that is a multiple of `Multiple`. A GPU moves it in pieces of that size, up to 16 bytes.
  template <int Multiple = 4>
  [[nodiscard]] SHOAL_INLINE S* aligned_row(int row, int col) const {
    return static_cast<S*>(
        __builtin_assume_aligned(&(*this)(row, col), Multiple * sizeof(S) < 16 ? Multiple * sizeof(S) : 16));
  }
};

/// How a Team blocks a matrix of up to `N` rows, which lies in a row-major Tile that is a whole number of panels wide.
template <Number S, int N, int Panel, int Columns>
struct Blocking {
  static_assert(N % Panel == 0 && Panel % 4 == 0);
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
    // Past the edge a thread repeats its first column, and stores the same bits twice.
    int col[Columns];
    S right[Panel][Columns];
    SHOAL_UNROLL
    for (int t = 0; t < Columns; ++t) {
      col[t] = group + t * groups < cols ? group + t * groups : group;
      SHOAL_UNROLL
      for (int k = 0; k < Panel; ++k) {
        right[k][t] = k < depth ? b(k, col[t]) : zero<S>();
      }
    }
    SHOAL_NO_UNROLL
    for (int i = first_row; i < rows; i += down) {
      const S* const left = a.aligned_row(i, 0);
      S sum[Columns];
      SHOAL_UNROLL
      for (int t = 0; t < Columns; ++t) {
        sum[t] = c(i, col[t]);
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
        c(i, col[t]) = sum[t];
      }
    }
  }
}

/// A panel in a Team's registers: slot r of a thread holds row `start + rank + r * T::size`, if there is one.
template <int Rows, int Columns, Team T, Number S>
struct PanelRows {
  static constexpr int slots = (Rows + T::size - 1) / T::size;

  SHOAL_INLINE PanelRows(T team, int n, int start, Tile<S> a) {
    SHOAL_UNROLL
    for (int r = 0; r < slots; ++r) {
      const int own = start + team.rank() + r * T::size;
      const S* const from = a.aligned_row(own < n ? own : n - 1, start);
      row[r] = own < n ? own : -1;
      SHOAL_UNROLL
      for (int j = 0; j < Columns; ++j) {
        entry[r][j] = from[j];
      }
    }
    team.sync();
  }

  S entry[slots][Columns];
  int row[slots];  ///< Where the slot belongs; -1 if nowhere.
};

}  // namespace shoal::algo
