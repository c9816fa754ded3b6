// One matrix of up to N rows in the registers of a whole block, for the least latency.
//
// The block's threads form N groups. Group i has row i, and its thread g the columns g, g + size, and so on. A group is
// a SmallTeam (team.hpp) whose `sync` is the barrier of the whole block, which every thread must therefore reach.
#pragma once

#include "shoal/algo/lane/square.hpp"
#include "shoal/algo/team.hpp"

namespace shoal::algo {

template <SmallTeam T, Number S, int N>
struct BlockRow {
  static constexpr int slots = N / T::size;

  SHOAL_INLINE static int column(T group, int slot) { return group.rank() + slot * T::size; }

  /// Sets each entry to `f(column)`.
  template <class F>
  SHOAL_INLINE void fill(T group, F f) {
    SHOAL_UNROLL
    for (int s = 0; s < slots; ++s) {
      entry[s] = f(column(group, s));
    }
  }

  /// Calls `f(column, entry)`.
  template <class F>
  SHOAL_INLINE void for_each(T group, F f) const {
    SHOAL_UNROLL
    for (int s = 0; s < slots; ++s) {
      f(column(group, s), entry[s]);
    }
  }

  S entry[slots];
};

/// Calls `f(l, present)` for this thread's share of the numbers from `begin` to `end`. The calls come `Chunk` at a time
/// with no branch between them, so that their latencies overlap; `begin` stands in for a number that is not present.
template <int Chunk, SmallTeam T, class F>
SHOAL_INLINE void for_each_share(T group, int begin, int end, F f) {
  SHOAL_NO_UNROLL
  for (int first = begin; first < end; first += Chunk * T::size) {
    SHOAL_UNROLL
    for (int step = 0; step < Chunk; ++step) {
      const int l = first + step * T::size + group.rank();
      f(l < end ? l : begin, l < end);
    }
  }
}

template <SmallTeam T, Number S>
SHOAL_INLINE S sum(T team, S x) {
  if constexpr (is_complex<S>) {
    return {team.sum(x.re), team.sum(x.im)};
  } else {
    return team.sum(x);
  }
}

/// An eigenvalue of a diagonal block of the tridiagonal matrix, with the two ends of its vector.
template <std::floating_point R>
struct alignas(2 * sizeof(R)) Pole {
  R d;
  R z;  ///< While two blocks merge: the component along the vector that joins them.
  R top;
  R bottom;
};

/// An eigenvalue as the nearest pole and the distance from it, from which its distance to every pole follows
/// accurately.
template <std::floating_point R>
struct alignas(2 * sizeof(R)) Root {
  R origin;
  R offset;

  [[nodiscard]] SHOAL_INLINE R distance_to(R pole) const { return (pole - origin) - offset; }
};

/// Of divide and conquer, for up to N rows.
template <std::floating_point R, int N>
struct alignas(16) MergeScratch {
  R couplings[N];
  R values[N];
  Pole<R> poles[N];   ///< By column of the eigenvectors.
  Pole<R> sorted[N];  ///< By ascending d within each merge.
  Pole<R> kept[N];    ///< Likewise, but those that have deflated come last.
  Root<R> roots[N];
  int sorted_columns[N];
  int kept_columns[N];
  int stalled;
};

template <Number S, int N>
struct BlockScratch : MergeScratch<LaneOf<S>, N> {
  /// Odd, so that neither a row nor a column falls into one bank.
  static constexpr int pitch = N + 1;

  /// The input, and in the end the eigenvectors.
  [[nodiscard]] SHOAL_INLINE StridedRef<S> matrix() { return {tile, 1, pitch}; }

  alignas(16) S tile[N * pitch];
  S reflector[2][N + 2];  ///< Its vector and its weight. Steps take turns, which saves a barrier.
  S product[N];
};

}  // namespace shoal::algo
