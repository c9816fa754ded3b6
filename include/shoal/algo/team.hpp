// A Team is a group of threads that share one matrix. On the GPU it is part of a warp, or a block; the tests emulate
// one.
#pragma once

#include <concepts>
#include <cstdint>

#include "shoal/algo/number.hpp"

namespace shoal::algo {

/// Every member but `size` and `rank` is a collective: all threads must reach the same one.
///
/// - `sync` orders the threads' accesses to their shared scratch. No other collective does.
/// - `sum` returns the same bits to every thread.
/// - `argmax(size, label)` returns the least label among the threads with the largest size, which is never NaN.
/// - `highest` returns the largest of the threads' words. Some other collective must come between two calls.
/// - `lockstep_any` says whether any thread of any team in lockstep voted true. A result must not depend on other
/// teams.
///
/// Several teams may run in lockstep, as those of one warp do, and must then take the same path between collectives.
template <class T>
concept Team = requires(T team, double x) {
  { T::size } -> std::convertible_to<int>;
  { team.rank() } -> std::same_as<int>;
  team.sync();
  { team.sum(x) } -> std::same_as<double>;
  { team.argmax(x, 0) } -> std::same_as<int>;
  { team.highest(0U) } -> std::same_as<std::uint32_t>;
  { team.lockstep_any(true) } -> std::same_as<bool>;
};

/// A Team of at most 32 threads has more collectives.
///
/// - `broadcast(x, from)` returns thread `from`'s x, and `max` the largest x.
/// - `ballot` sets bit r for each thread r whose argument is true.
/// - `lockstep_or` gives the union of the bits of all teams in lockstep, for branches that all can take alike. A result
///   must not depend on the bits that other teams add.
template <class T>
concept SmallTeam = Team<T> && requires(T team, double x) {
  { team.broadcast(x, 0) + team.max(x) } -> std::same_as<double>;
  { team.ballot(true) } -> std::same_as<std::uint32_t>;
  { team.lockstep_or(0U) } -> std::same_as<std::uint32_t>;
};

template <SmallTeam T, Number S>
SHOAL_INLINE S broadcast(T team, S x, int from) {
  if constexpr (is_complex<S>) {
    return {team.broadcast(x.re, from), team.broadcast(x.im, from)};
  } else {
    return team.broadcast(x, from);
  }
}

/// One thread's share of an N x N matrix whose rows are dealt round a Team: slot r holds row `rank + r * T::size`.
/// Several rows to a thread spread the cost of whatever all threads repeat. Rows from N on are padding.
template <Team T, Number S, int N>
struct TeamRows {
  static constexpr int slots = (N + T::size - 1) / T::size;

  SHOAL_INLINE static int row(T team, int slot) { return team.rank() + slot * T::size; }
  SHOAL_INLINE static bool exists(T team, int slot) { return (slot + 1) * T::size <= N || row(team, slot) < N; }

  S entry[slots][N];
};

/// The index of the highest set bit of a non-zero word.
SHOAL_INLINE int highest_bit(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(word));
#else
  return 31 - __builtin_clz(word);
#endif
}

SHOAL_INLINE int highest_bit(std::uint64_t word) {
  const auto upper = static_cast<std::uint32_t>(word >> 32);
  return upper != 0 ? 32 + highest_bit(upper) : highest_bit(static_cast<std::uint32_t>(word));
}

}  // namespace shoal::algo
