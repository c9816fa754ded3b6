// Householder reduction A = Q T Q^H of a Hermitian matrix whose full rows are spread over a Team's registers.
//
// Registers cannot be indexed by the step k. So steps are grouped into phases: a phase is compiled for the columns
// and slots that are alive at its start, and loops over its few steps with zeros in the finished places.
#pragma once

#include "shoal/algo/scalar/reflector.hpp"
#include "shoal/algo/team/scratch.hpp"

namespace shoal::algo {

namespace detail {

template <int N>
inline constexpr int phase_length = N <= 16 ? 4 : 8;

/// Step k of the phase that starts at `Start`. The update is that of lane/tridiagonalize.hpp.
template <int Start, SmallTeam T, Number S, int N>
SHOAL_INLINE void eliminate_column(T team, int k, int n, TeamRows<T, S, N>& a, EighScratch<S, N>& scratch) {
  using R = LaneOf<S>;
  using Rows = TeamRows<T, S, N>;
  constexpr int first_slot = Start / T::size;
  constexpr int end = Start + phase_length<N> < N ? Start + phase_length<N> : N;

  S u[Rows::slots];
  S alpha = zero<S>();
  R tail_square = 0;
  SHOAL_UNROLL
  for (int r = first_slot; r < Rows::slots; ++r) {
    S x = a.entry[r][Start];
    SHOAL_UNROLL
    for (int j = Start + 1; j < end; ++j) {
      x = select(j == k, a.entry[r][j], x);
    }
    const int row = Rows::row(team, r);
    if (row == k) {
      scratch.tridiagonal[k].d = real(x);
    }
    alpha = select(row == k + 1, x, alpha);
    u[r] = select(row > k + 1, x, zero<S>());
    tail_square = dot_add(u[r], u[r], tail_square);
  }
  if (k == n - 1) {
    return;
  }

  const Reflector<S> h = make_reflector(broadcast(team, alpha, (k + 1) % T::size), team.sum(tail_square));
  S* const shared_u = scratch.reflector(k);
  SHOAL_UNROLL
  for (int r = first_slot; r < Rows::slots; ++r) {
    u[r] = select(Rows::row(team, r) == k + 1, h.head, u[r]);
    if (Rows::exists(team, r)) {
      shared_u[Rows::row(team, r)] = u[r];
    }
  }
  if (team.rank() == 0) {
    scratch.tridiagonal[k].e = h.beta;
    scratch.weight(k) = h.weight;
  }
  team.sync();

  S w[Rows::slots];
  SHOAL_UNROLL
  for (int j = Start + 1; j < N; ++j) {
    const S u_j = shared_u[j];
    SHOAL_UNROLL
    for (int r = first_slot; r < Rows::slots; ++r) {
      w[r] = j == Start + 1 ? a.entry[r][j] * u_j : mul_add(a.entry[r][j], u_j, w[r]);
    }
  }
  R projection = 0;
  SHOAL_UNROLL
  for (int r = first_slot; r < Rows::slots; ++r) {
    w[r] = select(Rows::row(team, r) > k, h.weight * w[r], zero<S>());
    projection = dot_add(h.weight * u[r], w[r], projection);
  }
  projection = team.sum(projection) * R(0.5);
  S* const shared_w = scratch.update();
  SHOAL_UNROLL
  for (int r = first_slot; r < Rows::slots; ++r) {
    w[r] = neg_mul_add(u[r], projection, w[r]);
    if (Rows::exists(team, r)) {
      shared_w[Rows::row(team, r)] = w[r];
    }
  }
  team.sync();

  SHOAL_UNROLL
  for (int j = Start + 1; j < N; ++j) {
    const S u_j = conj(shared_u[j]);
    const S w_j = conj(shared_w[j]);
    SHOAL_UNROLL
    for (int r = first_slot; r < Rows::slots; ++r) {
      a.entry[r][j] = neg_mul_add(u[r], w_j, neg_mul_add(w[r], u_j, a.entry[r][j]));
    }
  }
}

/// Q <- Q H_k. Each row needs only itself and the reflector.
template <int Start, SmallTeam T, Number S, int N>
SHOAL_INLINE void append_reflector(T team, int k, TeamRows<T, S, N>& q, EighScratch<S, N>& scratch) {
  using Rows = TeamRows<T, S, N>;
  const S* const u = scratch.reflector(k);
  S sum[Rows::slots];
  SHOAL_UNROLL
  for (int j = Start + 1; j < N; ++j) {
    const S u_j = u[j];
    SHOAL_UNROLL
    for (int r = 0; r < Rows::slots; ++r) {
      sum[r] = j == Start + 1 ? q.entry[r][j] * u_j : mul_add(q.entry[r][j], u_j, sum[r]);
    }
  }
  SHOAL_UNROLL
  for (S& entry : sum) {
    entry = entry * scratch.weight(k);
  }
  team.sync();  // Nothing is written: this makes the compiler load u again rather than spill to hold it.
  SHOAL_UNROLL
  for (int j = Start + 1; j < N; ++j) {
    const S u_j = conj(u[j]);
    SHOAL_UNROLL
    for (int r = 0; r < Rows::slots; ++r) {
      q.entry[r][j] = neg_mul_add(sum[r], u_j, q.entry[r][j]);
    }
  }
}

}  // namespace detail

/// `a` is a scaled n x n matrix, padded with zeros, and is destroyed. T and the reflectors go to the scratch, where
/// they can be read after a `sync`; e[n-1] is not written.
template <int Start = 0, SmallTeam T, Number S, int N>
SHOAL_INLINE void tridiagonalize(T team, int n, TeamRows<T, S, N>& a, EighScratch<S, N>& scratch) {
  constexpr int end = Start + detail::phase_length<N>;
  SHOAL_NO_UNROLL
  for (int k = Start; k < end && k < n; ++k) {
    detail::eliminate_column<Start>(team, k, n, a, scratch);
  }
  if constexpr (end < N) {
    tridiagonalize<end>(team, n, a, scratch);
  }
}

/// Multiplies q from the right by the Q of `tridiagonalize`.
template <int Start = 0, SmallTeam T, Number S, int N>
SHOAL_INLINE void append_reflectors(T team, int n, TeamRows<T, S, N>& q, EighScratch<S, N>& scratch) {
  constexpr int end = Start + detail::phase_length<N>;
  SHOAL_NO_UNROLL
  for (int k = Start; k < end && k < n - 1; ++k) {
    detail::append_reflector<Start>(team, k, q, scratch);
  }
  if constexpr (end < N) {
    append_reflectors<end>(team, n, q, scratch);
  }
}

}  // namespace shoal::algo
