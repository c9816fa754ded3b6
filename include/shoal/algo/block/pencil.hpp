// The reduction of pencil.hpp for a matrix in a block's registers. L lies in the tile, and is needed only here: Q
// starts as L^-H, so that the eigenvectors come out restored.
#pragma once

#include "shoal/algo/block/rows.hpp"
#include "shoal/algo/pencil.hpp"

namespace shoal::algo {

namespace detail {

/// Calls `f(k, s)` for each column k < n, where s, its slot, is a constant after unrolling.
template <class T, int N, class F>
SHOAL_INLINE void for_each_column(int n, F f) {
  SHOAL_UNROLL
  for (int s = 0; s < N / T::size; ++s) {
    SHOAL_NO_UNROLL
    for (int k = s * T::size; k < (s + 1) * T::size && k < n; ++k) {
      f(k, s);
    }
  }
}

/// Cholesky's factorization of the lower triangle in `b`, by updates of rank one, into the tile. Below the diagonal
/// goes L, and its reciprocals on the diagonal go to `scratch.values`. Returns whether every pivot was positive.
///
/// A row that has been the pivot starts again as one of the identity. The same updates then make `b` into L^-H.
template <SmallTeam T, Number S, int N>
SHOAL_INLINE bool factor_block(T group, int row, int n, BlockRow<T, S, N>& b, BlockScratch<S, N>& scratch) {
  using R = LaneOf<S>;
  using Limit = Limits<R>;
  bool definite = true;
  for_each_column<T, N>(n, [&](int k, int slot) SHOAL_INLINE_LAMBDA {
    S* const column = scratch.reflector[k % 2];
    const bool owner = group.rank() == k % T::size;
    if (owner) {
      column[row] = b.entry[slot];
    }
    group.sync();
    definite = definite && is_positive(real(column[k]));
    const R square = definite ? real(column[k]) : R(1);
    const Divisor<R> root = root_divisor(square);
    const S own = (row == k ? one<S>() : column[row]) * root.inverse;
    if (owner) {
      scratch.matrix()(row, k) = own;
    }
    if (row == k) {
      if (owner) {
        scratch.values[k] = root.inverse;
      }
      b.fill(group, [](int /*j*/) SHOAL_INLINE_LAMBDA { return zero<S>(); });
    }
    S multiple = own * root.inverse;
    // The reciprocal of an extreme pivot leaves the range. The column then takes one of its two roots.
    if (square < Limit::smallest_normal / Limit::negligible || Limit::largest * Limit::negligible < square) {
      multiple = own;
      group.sync();
      if (owner) {
        column[row] = own;
      }
      group.sync();
    }
    SHOAL_UNROLL
    for (int s = slot; s < b.slots; ++s) {
      const int j = b.column(group, s);
      const S updated = neg_mul_add(multiple, conj(column[j]), b.entry[s]);
      b.entry[s] = s > slot || j > k ? updated : j == k ? own : b.entry[s];
    }
  });
  return definite;
}

/// x <- x L^-H. What the tile has above L's diagonal does not matter.
template <SmallTeam T, Number S, int N>
SHOAL_INLINE void divide_row(T group, int n, BlockRow<T, S, N>& x, BlockScratch<S, N>& scratch) {
  for_each_column<T, N>(n, [&](int k, int slot) SHOAL_INLINE_LAMBDA {
    const S found = broadcast(group, x.entry[slot], k % T::size) * scratch.values[k];
    const S* const column = &scratch.matrix()(group.rank(), k);
    SHOAL_UNROLL
    for (int s = slot; s < x.slots; ++s) {
      const int j = x.column(group, s);
      const S updated = neg_mul_add(found, conj(column[s * T::size]), x.entry[s]);
      x.entry[s] = s > slot || j > k ? updated : j == k ? found : x.entry[s];
    }
  });
}

}  // namespace detail

/// `a` has the full rows of A, and q the lower triangle of B or of its factor, both padded with zeros. The tile is
/// free. This leaves the lower triangle of C in the tile, and L^-H in q. `block` is the Team of all threads.
template <class Whole, SmallTeam T, Number S, int N>
SHOAL_INLINE Reduction<LaneOf<S>> reduce_pencil(Whole block, T group, int n, bool factored, BlockRow<T, S, N>& a,
                                                BlockRow<T, S, N>& q, BlockScratch<S, N>& scratch) {
  using R = LaneOf<S>;
  const int row = block.rank() / T::size;
  const StridedRef<S> tile = scratch.matrix();
  R bulk = 0;
  R metric_bulk = 0;
  a.for_each(group, [&](int /*j*/, S entry) SHOAL_INLINE_LAMBDA { bulk = add_bulk(entry, bulk); });
  q.for_each(group, [&](int /*j*/, S entry) SHOAL_INLINE_LAMBDA { metric_bulk = add_bulk(entry, metric_bulk); });
  bulk = block.sum(bulk);
  metric_bulk = block.sum(metric_bulk);
  bool definite = true;
  if (factored) {
    q.for_each(group, [&](int j, S entry) SHOAL_INLINE_LAMBDA {
      tile(row, j) = entry;
      if (j == row && row < n) {
        scratch.values[j] = divisor_for(real(entry)).divide(R(1));
        definite = real(entry) != 0;
      }
    });
  } else {
    definite = detail::factor_block(group, row, n, q, scratch);
  }
  const Reduction<R> reduction = reduction_for(bulk, metric_bulk, block.sum(definite ? 0 : 1) == 0);
  group.sync();

  // One copy of the code divides the identity if L was given, then A, and then the adjoint of that. The lower triangle
  // of C needs only the upper one of A L^-H, which is turned round in the half of the tile that L leaves free.
  const R down = reduction.down();
  SHOAL_UNROLL
  for (int s = 0; s < a.slots; ++s) {
    a.entry[s] = a.entry[s] * down;
  }
  if (factored) {
    q = a;
    a.fill(group, [&](int j) SHOAL_INLINE_LAMBDA { return j == row && row < n ? one<S>() : zero<S>(); });
  }
  SHOAL_NO_UNROLL
  for (int pass = factored ? 0 : 1; pass < 3; ++pass) {
    detail::divide_row(group, n, a, scratch);
    if (pass == 0) {
      const BlockRow<T, S, N> inverse = a;
      a = q;
      q = inverse;
    } else if (pass == 1) {
      group.sync();
      a.for_each(group, [&](int j, S entry) SHOAL_INLINE_LAMBDA {
        if (j >= row) {
          tile(row, j) = conj(entry);
        }
      });
      group.sync();
      a.fill(group, [&](int j) SHOAL_INLINE_LAMBDA { return j <= row ? tile(j, row) : zero<S>(); });
    }
  }
  group.sync();
  a.for_each(group, [&](int j, S entry) SHOAL_INLINE_LAMBDA { tile(row, j) = entry; });
  group.sync();
  return reduction;
}

}  // namespace shoal::algo
