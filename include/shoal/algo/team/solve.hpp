// A x = b by Gaussian elimination with every row in a small Team's registers, in as few instructions as it can take.
//
// It neither screens nor scales. It only notices whether that would have mattered: NaN and infinity reach a pivot or x,
// and a matrix at either end of the range has its pivots there.
#pragma once

#include "shoal/algo/scalar/bulk.hpp"
#include "shoal/algo/scalar/divisor.hpp"
#include "shoal/algo/team.hpp"

namespace shoal::algo {

namespace detail {

template <Number S>
SHOAL_INLINE Divisor<S> moderate_divisor(S pivot) {
  if constexpr (is_complex<S>) {
    return divisor_for(pivot);
  } else {
    return {pivot, reciprocal(pivot), 1};
  }
}

}  // namespace detail

/// The n columns of A are the last of `a`, so that each step has the same width for every n. Row i has `b[slot]` beside
/// it. Leaves x in the last n of the N `shared` numbers, synchronised. Returns whether every pivot was moderate.
///
/// No row moves. A pivot is the largest in its column to 14 bits or more: a key holds the leading bits of a size, and
/// below them the row.
template <int N, SmallTeam T, Number S>
SHOAL_INLINE bool solve_in_registers(T team, int n, TeamRows<T, S, N>& a, S (&b)[TeamRows<T, S, N>::slots], S* shared) {
  static_assert(N <= 64);
  using Limit = Limits<LaneOf<S>>;
  constexpr int slots = TeamRows<T, S, N>::slots;
  constexpr std::uint32_t row_bits = N <= 32 ? 31 : 63;
  const std::uint32_t least = leading_bits(Limit::smallest_normal / Limit::negligible);
  const std::uint32_t most = leading_bits(Limit::largest * Limit::epsilon);

  int turn[slots];  // The step at which a row was the pivot.
  bool live[slots];
  SHOAL_UNROLL
  for (int r = 0; r < slots; ++r) {
    turn[r] = N - 1;
    live[r] = a.row(team, r) < n;
  }
  std::uint32_t excess = 0;
  SHOAL_UNROLL
  for (int k = 0; k < N; ++k) {
    if (k < N - n) {
      continue;
    }
    std::uint32_t own = 0;
    SHOAL_UNROLL
    for (int r = 0; r < slots; ++r) {
      const std::uint32_t size = leading_bits(is_complex<S> ? pivot_size(a.entry[r][k]) : real(a.entry[r][k]));
      const std::uint32_t key = live[r] ? (size & ~row_bits) | a.row(team, r) : 0;
      own = key > own ? key : own;
    }
    const std::uint32_t best = team.highest(own);
    excess = best - least > excess ? best - least : excess;
    const int pivot = static_cast<int>(best & row_bits);
    const auto from_pivot_row = [&](auto entry) SHOAL_INLINE_LAMBDA {
      S chosen = entry(0);
      SHOAL_UNROLL
      for (int r = 1; r < slots; ++r) {
        chosen = select(pivot >= r * T::size, entry(r), chosen);
      }
      return broadcast(team, chosen, pivot % T::size);
    };

    const S top = from_pivot_row([&](int r) SHOAL_INLINE_LAMBDA { return a.entry[r][k]; });
    if (team.rank() == 0) {
      shared[k] = top;
    }
    const Divisor<S> divisor = detail::moderate_divisor(top);
    S multiplier[slots];
    SHOAL_UNROLL
    for (int r = 0; r < slots; ++r) {
      turn[r] = a.row(team, r) == pivot ? k : turn[r];
      live[r] = live[r] && a.row(team, r) != pivot;
      multiplier[r] = divisor.divide(select(live[r], a.entry[r][k], zero<S>()));
    }
    SHOAL_UNROLL
    for (int j = k + 1; j <= N && k + 1 < N; ++j) {
      const auto entry = [&](int r) SHOAL_INLINE_LAMBDA -> S& { return j < N ? a.entry[r][j % N] : b[r]; };
      const S above = from_pivot_row(entry);
      SHOAL_UNROLL
      for (int r = 0; r < slots; ++r) {
        entry(r) = neg_mul_add(multiplier[r], above, entry(r));
      }
    }
  }

  team.sync();
  Divisor<S> divisor[slots];
  SHOAL_UNROLL
  for (int r = 0; r < slots; ++r) {
    divisor[r] = detail::moderate_divisor(shared[turn[r]]);
    turn[r] = a.row(team, r) < n ? turn[r] : N;
  }
  team.sync();
  SHOAL_UNROLL
  for (int k = N - 1; k >= 0; --k) {
    SHOAL_UNROLL
    for (int r = 0; r < slots; ++r) {
      const S found = divisor[r].divide(b[r]);
      if (turn[r] == k) {
        shared[k] = found;
      }
    }
    team.sync();
    const S unknown = shared[k];
    SHOAL_UNROLL
    for (int r = 0; r < slots; ++r) {
      b[r] = neg_mul_add(a.entry[r][k], unknown, b[r]);
    }
  }
  return excess < most - least;
}

}  // namespace shoal::algo
