// Householder reduction A = Q T Q^H by a block, with two barriers to a step. Q is built along, in the time that the
// reduction spends waiting for its own results.
#pragma once

#include "shoal/algo/block/rows.hpp"
#include "shoal/algo/scalar/reflector.hpp"

namespace shoal::algo {

namespace detail {

/// The row times a vector whose entries are zero before slot `First`. Two sums halve the chain.
template <int First, SmallTeam T, Number S, int N>
SHOAL_INLINE S row_times(T group, const BlockRow<T, S, N>& row, const BlockRow<T, S, N>& vector) {
  S sums[2] = {zero<S>(), zero<S>()};
  SHOAL_UNROLL
  for (int s = First; s < row.slots; ++s) {
    sums[s % 2] = mul_add(row.entry[s], vector.entry[s], sums[s % 2]);
  }
  return sum(group, sums[0] + sums[1]);
}

/// Step k, in which the slots before `First` are finished. The update is that of lane/tridiagonalize.hpp.
template <int First, SmallTeam T, Number S, int N>
SHOAL_INLINE void reflect_block(T group, int row, int k, bool vectors, BlockRow<T, S, N>& a, BlockRow<T, S, N>& q,
                                BlockScratch<S, N>& scratch) {
  using R = LaneOf<S>;
  using Row = BlockRow<T, S, N>;
  // Column k is the conjugate of row k, which one group has whole. Only its warp spends time on the reflector.
  S* const shared_u = scratch.reflector[k % 2];
  if (group.lockstep_any(row == k)) {
    S alpha = zero<S>();
    R squares[2] = {0, 0};
    SHOAL_UNROLL
    for (int s = First; s < Row::slots; ++s) {
      const int j = Row::column(group, s);
      const S x = select(j > k + 1, conj(a.entry[s]), zero<S>());
      alpha = select(j == k + 1, conj(a.entry[s]), alpha);
      squares[s % 2] = dot_add(x, x, squares[s % 2]);
      if (row == k) {
        shared_u[j] = x;
      }
    }
    const Reflector<S> h = make_reflector(alpha, group.sum(squares[0] + squares[1]));
    if (row == k && group.rank() == (k + 1) % T::size) {
      shared_u[k + 1] = h.head;
      shared_u[N] = h.weight;
      scratch.couplings[k] = h.beta;
    }
  }
  group.sync();

  Row u;
  SHOAL_UNROLL
  for (int s = First; s < Row::slots; ++s) {
    u.entry[s] = shared_u[Row::column(group, s)];
  }
  const S weight = shared_u[N];
  const S own_u = row > k ? shared_u[row] : zero<S>();
  const S own_p = select(row > k, weight * row_times<First>(group, a, u), zero<S>());
  if (group.rank() == 0) {
    scratch.product[row] = own_p;
  }
  if (vectors) {
    const S along = weight * row_times<First>(group, q, u);
    SHOAL_UNROLL
    for (int s = First; s < Row::slots; ++s) {
      q.entry[s] = neg_mul_add(along, conj(u.entry[s]), q.entry[s]);
    }
  }
  group.sync();

  // With w = p - c u, A - w u^H - u w^H is A - u p^H - (p - 2 c u) u^H. Only the last term waits for c.
  S sums[2] = {zero<S>(), zero<S>()};
  SHOAL_UNROLL
  for (int s = First; s < Row::slots; ++s) {
    const S p = scratch.product[Row::column(group, s)];
    sums[s % 2] = mul_conj_add(p, u.entry[s], sums[s % 2]);
    a.entry[s] = neg_mul_add(own_u, conj(p), a.entry[s]);
  }
  const S own_w = neg_mul_add(own_u, group.sum(dot_add(weight, sums[0] + sums[1], R(0))), own_p);
  SHOAL_UNROLL
  for (int s = First; s < Row::slots; ++s) {
    a.entry[s] = neg_mul_add(own_w, conj(u.entry[s]), a.entry[s]);
  }
}

}  // namespace detail

/// `a` is a scaled n x n matrix, padded with zeros, whose diagonal ends as T's. `scratch.couplings` gets the rest of T.
/// With `vectors`, q is multiplied by Q. Each quarter of the steps is compiled for the columns that are still alive.
template <int Quarter = 0, SmallTeam T, Number S, int N>
SHOAL_INLINE void tridiagonalize(T group, int row, int n, bool vectors, BlockRow<T, S, N>& a, BlockRow<T, S, N>& q,
                                 BlockScratch<S, N>& scratch) {
  constexpr int start = Quarter * N / 4;
  SHOAL_NO_UNROLL
  for (int k = start; k < start + N / 4 && k < n - 1; ++k) {
    detail::reflect_block<start / T::size>(group, row, k, vectors, a, q, scratch);
  }
  if constexpr (Quarter < 3) {
    tridiagonalize<Quarter + 1>(group, row, n, vectors, a, q, scratch);
  }
}

}  // namespace shoal::algo
