// The QL iteration for a Team. The threads search for the next block together; then each repeats the serial chain of
// rotations, which spares any exchange, and applies it to its own rows of the eigenvectors.
#pragma once

#include "shoal/algo/scalar/ql_sweep.hpp"
#include "shoal/algo/team/scratch.hpp"

namespace shoal::algo {

namespace detail {

/// Bit i says whether rows i and i + 1 are still coupled.
template <int N, Team T, std::floating_point R>
SHOAL_INLINE std::uint32_t couplings(T team, int n, const TridiagonalRow<R>* t) {
  std::uint32_t bits = 0;
  SHOAL_UNROLL
  for (int base = 0; base < N; base += T::size) {
    const int i = base + team.rank();
    bits |= team.ballot(i + 1 < n && couples(t[i].e, t[i].d, t[i + 1].d)) << base;
  }
  return bits;
}

}  // namespace detail

/// Leaves the eigenvalues of the n x n matrix `t` on its diagonal, in no order; with `Vectors` it rotates the columns
/// of z along. Returns whether the iteration converged.
template <bool Vectors, Team T, Number S, int N>
SHOAL_INLINE bool tridiagonal_ql(T team, int n, TridiagonalRow<LaneOf<S>>* t, TeamRows<T, S, N>& z) {
  using R = LaneOf<S>;
  std::uint32_t coupled = ~0U;  // A coupling once dropped stays dropped.
  for (int sweeps = 0;; ++sweeps) {
    coupled &= detail::couplings<N>(team, n, t);
    // The topmost run of set bits; adding its lowest bit carries to just past it. The last bit is never set.
    const int first = coupled != 0 ? lowest_bit(coupled) : 0;
    const int last = coupled != 0 ? lowest_bit(coupled + (1U << first)) : 0;
    const int lockstep_first = team.lockstep_min(coupled != 0 ? first : N);
    const int lockstep_last = team.lockstep_max(last);
    if (lockstep_last == 0 || sweeps == max_sweeps_per_row * n) {
      return coupled == 0;
    }

    QlSweep<R> sweep(wilkinson_shift(t[first].d, t[first].e, t[first + 1].d), t[last].d);
    TridiagonalRow<R> upcoming = t[lockstep_last - 1];
    SHOAL_UNROLL
    for (int i = N - 2; i >= 0; --i) {
      if (i >= lockstep_last) {
        continue;
      }
      if (i < lockstep_first) {
        break;
      }
      const TridiagonalRow<R> row = upcoming;
      if (i > 0) {
        upcoming = t[i - 1];  // A step ahead, to keep the load's latency out of the chain.
      }
      team.sync();
      if (first <= i && i < last) {
        const auto below = sweep.step(row.d, row.e);
        if (team.rank() == 0) {
          t[i + 1] = {below.d, below.e};
        }
        if constexpr (Vectors) {
          SHOAL_UNROLL
          for (auto& z_row : z.entry) {
            rotate(sweep.rotation(), z_row[i], z_row[i + 1]);
          }
        }
      }
    }
    if (coupled != 0 && team.rank() == 0) {
      t[first] = {sweep.top().d, sweep.top().e};
    }
    team.sync();
  }
}

}  // namespace shoal::algo
