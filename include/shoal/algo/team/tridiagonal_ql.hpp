// The QL iteration for a Team. The threads search for the next block together; then each repeats the serial chain of
// rotations, which spares any exchange, and applies it to its own rows of the eigenvectors.
#pragma once

#include <type_traits>

#include "shoal/algo/scalar/ql_sweep.hpp"
#include "shoal/algo/team/scratch.hpp"

namespace shoal::algo {

namespace detail {

/// Steps run in groups with no branch inside, so that applying one rotation overlaps with finding the next.
inline constexpr int steps_per_group = 4;

/// Bit i says whether rows i and i + 1 are still coupled.
template <int N>
using Couplings = std::conditional_t<(N > 32), std::uint64_t, std::uint32_t>;

template <int N, SmallTeam T>
SHOAL_INLINE Couplings<N> lockstep_couplings(T team, Couplings<N> own) {
  Couplings<N> all = team.lockstep_or(static_cast<std::uint32_t>(own));
  if constexpr (N > 32) {
    all |= Couplings<N>{team.lockstep_or(static_cast<std::uint32_t>(own >> 32))} << 32;
  }
  return all;
}

template <int N, SmallTeam T, std::floating_point R>
SHOAL_INLINE Couplings<N> couplings(T team, const TridiagonalRow<R>* t) {
  Couplings<N> bits = 0;
  SHOAL_UNROLL
  for (int base = 0; base < N; base += T::size) {
    const int i = base + T::size < N || base + team.rank() < N - 1 ? base + team.rank() : N - 2;
    bits |= Couplings<N>{team.ballot(couples(t[i].e, t[i].d, t[i + 1].d))} << base;
  }
  return bits;
}

/// The group of steps that ends at row `top`, in a sweep over the couplings in `block`.
template <bool Vectors, SmallTeam T, Number S, int N>
SHOAL_INLINE void sweep_group(T team, int top, Couplings<N> block, QlSweep<LaneOf<S>>& sweep,
                              TridiagonalRow<LaneOf<S>>* t, TeamRows<T, S, N>& z) {
  TridiagonalRow<LaneOf<S>> rows[steps_per_group];
  SHOAL_UNROLL
  for (int k = 0; k < steps_per_group; ++k) {
    rows[k] = t[top + k < N ? top + k : N - 1];
  }
  team.sync();
  SHOAL_UNROLL
  for (int k = steps_per_group - 1; k >= 0; --k) {
    const int i = top + k;
    if (i >= N - 1) {
      continue;
    }
    const bool inside = (block >> i & 1U) != 0;
    const auto [below, rotation] = sweep.step(inside, rows[k].d, rows[k].e);
    if (inside && team.rank() == 0) {
      t[i + 1] = {below.d, below.e};
    }
    if constexpr (Vectors) {
      SHOAL_UNROLL
      for (auto& z_row : z.entry) {
        rotate(rotation, z_row[i], z_row[i + 1]);
      }
    }
  }
}

}  // namespace detail

/// Leaves the eigenvalues of the first n rows of `t` on its diagonal, in no order; with `Vectors` it rotates the
/// columns of z along. Returns whether the iteration converged. Rows from n to N may hold anything.
template <bool Vectors, SmallTeam T, Number S, int N>
SHOAL_INLINE bool tridiagonal_ql(T team, int n, TridiagonalRow<LaneOf<S>>* t, TeamRows<T, S, N>& z) {
  constexpr int group = detail::steps_per_group;
  using Bits = detail::Couplings<N>;
  Bits coupled = (Bits{1} << (n - 1)) - 1;
  for (int sweeps = 0;; ++sweeps) {
    coupled &= detail::couplings<N>(team, t);  // A coupling once dropped stays dropped.
    // The topmost block is the lowest run of set bits: adding its first bit clears it, and carries to its last row.
    const Bits block = coupled & ~(coupled + (coupled & -coupled));
    const int first = highest_bit((coupled & -coupled) | 1U);
    const int last = highest_bit(block << 1 | 1U);
    QlSweep<LaneOf<S>> sweep(wilkinson_shift(t[first].d, t[first].e, t[first + 1].d), t[last].d);
    const Bits lockstep_blocks = detail::lockstep_couplings<N>(team, block);
    if (lockstep_blocks == 0 || sweeps == max_sweeps_per_row * n) {
      return coupled == 0;
    }

    SHOAL_UNROLL
    for (int top = (N - 1) / group * group; top >= 0; top -= group) {
      if ((lockstep_blocks >> top & ((1U << group) - 1)) != 0) {
        detail::sweep_group<Vectors>(team, top, block, sweep, t, z);
      }
    }
    if (block != 0 && team.rank() == 0) {
      t[first] = {sweep.top().d, sweep.top().e};
    }
    team.sync();
  }
}

}  // namespace shoal::algo
