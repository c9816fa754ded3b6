// The Basis of divide and conquer (divide.hpp) as a matrix in shared memory, to which every step is applied at once.
#pragma once

#include "shoal/algo/block/divide.hpp"

namespace shoal::algo {

template <Number S, int N>
struct TileBasis {
  using R = LaneOf<S>;

  StridedRef<S> tile;  ///< By columns, with N rows.
  int rows;            ///< Zero if no vectors are wanted.

  SHOAL_INLINE void next_level() {}

  template <SmallTeam T>
  SHOAL_INLINE void rotate_pair(T group, int j, Rotation<R> g) const {
    if (rows > 0) {
      SHOAL_UNROLL
      for (int s = 0; s < N / T::size; ++s) {
        const int i = group.rank() + s * T::size;
        rotate(g, tile(i, j), tile(i, j + 1));
      }
    }
  }

  SHOAL_INLINE void set_aside(int thread, int threads, Rotation<R> g, int /*place*/, int column, int partner) const {
    SHOAL_NO_UNROLL
    for (int i = thread; i < rows; i += threads) {
      rotate(g, tile(i, column), tile(i, partner));
    }
  }

  /// A column that has deflated stays as it is.
  template <SmallTeam T>
  [[nodiscard]] SHOAL_INLINE BlockRow<T, S, N> start_column(T group, bool deflated, int source) const {
    BlockRow<T, S, N> column;
    column.fill(group, [&](int i) SHOAL_INLINE_LAMBDA { return rows > 0 && deflated ? tile(i, source) : zero<S>(); });
    return column;
  }

  /// Adds a multiple of one column for each thread of the group.
  template <SmallTeam T>
  SHOAL_INLINE void add_columns(T group, int own_source, R own_factor, BlockRow<T, S, N>& column) const {
    if (rows > 0) {
      SHOAL_UNROLL
      for (int from = 0; from < T::size; ++from) {
        const S* const source = &tile(group.rank(), group.broadcast(own_source, from));
        const R factor = group.broadcast(own_factor, from);
        SHOAL_UNROLL
        for (int s = 0; s < column.slots; ++s) {
          column.entry[s] = mul_add(source[s * T::size], factor, column.entry[s]);
        }
      }
    }
  }

  template <SmallTeam T>
  SHOAL_INLINE void finish_column(T group, int j, const BlockRow<T, S, N>& column, MergedColumn<R> merged) const {
    if (rows > 0) {
      column.for_each(group, [&](int i, S entry) SHOAL_INLINE_LAMBDA { tile(i, j) = entry * merged.length; });
    }
  }
};

}  // namespace shoal::algo
