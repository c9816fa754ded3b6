// A LinearCall with a matrix in each thread's registers. A warp moves its 32 members through shared memory.
#pragma once

#include "core/linear_lanes.hpp"
#include "cuda/stage.hpp"

namespace shoal::detail::cuda {

/// One warp's shared memory. Odd pitches put the same entry of its members in different banks.
template <algo::Number S, int N>
struct alignas(16) LaneScratch {
  S squares[warp_size * (N * N | 1)];  ///< A, and once that is in registers up to N columns of the result.
  S single[warp_size * (N | 1)];       ///< A single right-hand side, which so arrives along with A.

  SHOAL_INLINE Stage<S> square_stage() { return {squares, N * N | 1, N}; }
  SHOAL_INLINE Stage<S> single_stage() { return {single, N | 1, 1}; }
};

template <algo::Number S, int N, algo::Team Warp>
struct WarpIo : MemberIo<S> {
  Warp warp;
  Crew<warp_size> crew;
  LaneScratch<S, N>& scratch;

  SHOAL_INLINE void store_factors(algo::Factors<S> f) const {
    SHOAL_UNROLL
    for (int k = 0; k < N * N; ++k) {
      scratch.square_stage()(crew.thread, k / N, k % N) = f.a(k / N, k % N);
    }
    warp.sync();
    crew.store(this->call.x, {N, N}, scratch.square_stage());
    this->store_pivots(f);
  }

  template <class Body>
  SHOAL_INLINE void for_each_columns(Body body) const {
    const LinearCall& given = this->call;
    const bool single = has_single_column(given);
    const Stage<S> stage = single ? scratch.single_stage() : scratch.square_stage();
    SHOAL_NO_UNROLL
    for (Index first = 0; first < given.x.cols; first += N) {
      const Patch patch{N, clipped(given.x.cols, first, N), 0, first};
      if (!single && given.b.present()) {
        warp.sync();
        crew.load(given.b, patch, stage);
        wait_for_loads(warp);
      }
      SHOAL_NO_UNROLL
      for (int j = 0; j < patch.cols; ++j) {
        S column[N];
        SHOAL_UNROLL
        for (int i = 0; i < N; ++i) {
          column[i] = stage(crew.thread, i, j);
        }
        body(Columns<S>{column, N, 1, first + j});
        SHOAL_UNROLL
        for (int i = 0; i < N; ++i) {
          stage(crew.thread, i, j) = column[i];
        }
      }
      warp.sync();
      crew.store(given.x, patch, stage);
    }
  }
};

/// Members `begin` on. A thread beyond the batch works on whatever the scratch holds, and stores nothing.
template <algo::Number S, int N, algo::Team Warp>
SHOAL_INLINE void run_linear_lanes(const LinearCall& call, Warp warp, Index begin, LaneScratch<S, N>& scratch) {
  const Crew<warp_size> crew{warp.rank(), begin, clipped(call.a.batch, begin, warp_size)};
  crew.load(call.a, {N, N}, scratch.square_stage());
  if (has_single_column(call)) {
    crew.load(call.b, {N, 1}, scratch.single_stage());
  }
  wait_for_loads(warp);

  algo::Square<S, N> a;
  SHOAL_UNROLL
  for (int k = 0; k < N * N; ++k) {
    a(k / N, k % N) = scratch.square_stage()(crew.thread, k / N, k % N);
  }
  int pivots[N] = {};
  algo::Divisor<S> divisors[N] = {};
  const bool active = crew.thread < crew.count;
  const WarpIo<S, N, Warp> io{{call, begin + (active ? crew.thread : 0), active}, warp, crew, scratch};
  const auto outcome = run_in_lanes<LaneMethod<S, 1>>(call, io, algo::Factors<S>{a.ref(), pivots, divisors});
  warp.sync();
  if (active) {
    finish_member<S>(call, io.b, algo::status_of(outcome));
  }
}

}  // namespace shoal::detail::cuda
