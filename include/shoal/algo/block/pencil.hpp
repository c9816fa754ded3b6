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
template <SmallTeam T, Number S, int N>
SHOAL_INLINE bool factor_block(T group, int row, int n, BlockRow<T, S, N>& b, BlockScratch<S, N>& scratch) {
  using R = LaneOf<S>;
  bool definite = true;
  for_each_column<T, N>(n, [&](int k, int slot) SHOAL_INLINE_LAMBDA {
    S* const column = scratch.reflector[k % 2];
    const bool owner = group.rank() == k % T::size;
    if (owner) {
      column[row] = b.entry[slot];
    }
    group.sync();
    definite = definite && is_positive(real(column[k]));
    const Divisor<R> root = root_divisor(definite ? real(column[k]) : R(1));
    const S own = row > k ? column[row] * root.inverse : zero<S>();
    if (owner) {
      scratch.matrix()(row, k) = own;
    }
    if (owner && row == k) {
      scratch.values[k] = root.inverse;
    }
    const S multiple = own * root.inverse;
    SHOAL_UNROLL
    for (int s = slot; s < b.slots; ++s) {
      b.entry[s] = neg_mul_add(multiple, conj(column[b.column(group, s)]), b.entry[s]);
    }
  });
  return definite;
}

/// x <- x L^-H. The tile above L's diagonal is not read.
template <SmallTeam T, Number S, int N>
SHOAL_INLINE void divide_row(T group, int n, BlockRow<T, S, N>& x, BlockScratch<S, N>& scratch) {
  for_each_column<T, N>(n, [&](int k, int slot) SHOAL_INLINE_LAMBDA {
    const S found = broadcast(group, x.entry[slot], k % T::size) * scratch.values[k];
    const S* const column = &scratch.matrix()(group.rank(), k);
    if (const int j = x.column(group, slot); j >= k) {
      x.entry[slot] = j == k ? found : neg_mul_add(found, conj(column[slot * T::size]), x.entry[slot]);
    }
    SHOAL_UNROLL
    for (int s = slot + 1; s < x.slots; ++s) {
      x.entry[s] = neg_mul_add(found, conj(column[s * T::size]), x.entry[s]);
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

  // One copy of the code divides A, then the adjoint of that, and then the identity. The lower triangle of C needs only
  // the upper one of A L^-H, which is turned round in the half of the tile that L leaves free.
  const R down = reduction.down();
  SHOAL_UNROLL
  for (int s = 0; s < q.slots; ++s) {
    q.entry[s] = a.entry[s] * down;
  }
  SHOAL_NO_UNROLL
  for (int pass = 0; pass < 3; ++pass) {
    detail::divide_row(group, n, q, scratch);
    if (pass == 0) {
      q.for_each(group, [&](int j, S entry) SHOAL_INLINE_LAMBDA {
        if (j >= row) {
          tile(row, j) = conj(entry);
        }
      });
      group.sync();
      q.fill(group, [&](int j) SHOAL_INLINE_LAMBDA { return j <= row ? tile(j, row) : zero<S>(); });
    } else if (pass == 1) {
      a = q;
      q.fill(group, [&](int j) SHOAL_INLINE_LAMBDA { return j == row && row < n ? one<S>() : zero<S>(); });
    }
  }
  group.sync();
  a.for_each(group, [&](int j, S entry) SHOAL_INLINE_LAMBDA { tile(row, j) = entry; });
  group.sync();
  return reduction;
}

}  // namespace shoal::algo
