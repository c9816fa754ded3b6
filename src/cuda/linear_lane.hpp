// A LinearCall with a matrix to each thread. A warp moves its 32 members through shared memory. The smallest go on into
// registers; the others stay where they are, and only a column at a time does.
#pragma once

#include "core/linear_lanes.hpp"
#include "cuda/stage.hpp"

namespace shoal::detail::cuda {

/// One warp's shared memory: A, and then the right-hand sides. Odd pitches put the same entry of its members in
/// different banks.
template <algo::Number S, int N>
struct LaneLayout {
  static constexpr bool in_registers = N * N * sizeof(S) <= (sizeof(S) < 16 ? 512 : 256) && N <= 8;
  static constexpr int square_pitch = N * N | 1;

  /// Several columns go N at a time. They take the place of an A that is in registers.
  static constexpr int bytes(bool several) {
    return static_cast<int>(sizeof(S)) * warp_size * (square_pitch + (several && !in_registers ? square_pitch : N | 1));
  }

  [[nodiscard]] SHOAL_INLINE Stage<S> matrix() const {
    return {memory, square_pitch, in_registers ? N : 1, in_registers ? 1 : N};
  }
  [[nodiscard]] SHOAL_INLINE Stage<S> single() const { return {memory + warp_size * square_pitch, N | 1, 1}; }
  [[nodiscard]] SHOAL_INLINE Stage<S> several() const {
    return {in_registers ? memory : single().data, square_pitch, N};
  }

  S* memory;
};

/// For a matrix that stays in shared memory.
template <algo::Number S, int N>
struct ColumnMethod : LaneMethod<S, 1> {
  using Factors = algo::Factors<S>;

  SHOAL_INLINE static void forget() { asm volatile("" ::: "memory"); }
  SHOAL_INLINE static bool factor_lu(Factors f) {
    return algo::factor_lu_by_columns<N>(f, [] {});
  }
  SHOAL_INLINE static void solve(Factors f, Columns<S> x) { algo::solve_column<N>(f, x.data); }

  SHOAL_INLINE static void order_multipliers(Factors f) {
    SHOAL_UNROLL
    for (int k = 1; k < N - 1; ++k) {
      SHOAL_NO_UNROLL
      for (int j = 0; j < k; ++j) {
        const S top = f.a(k, j);
        f.a(k, j) = f.a(f.pivots[k], j);
        f.a(f.pivots[k], j) = top;
      }
    }
  }
};

template <algo::Number S, int N, algo::Team Warp>
struct WarpIo : MemberIo<S> {
  Warp warp;
  Crew<warp_size, N> crew;
  LaneLayout<S, N> layout;

  SHOAL_INLINE void store_factors(algo::Factors<S> f) const {
    SHOAL_UNROLL
    for (int k = 0; layout.in_registers && k < N * N; ++k) {
      layout.matrix()(crew.thread, k / N, k % N) = f.a(k / N, k % N);
    }
    warp.sync();
    crew.store(this->call.x, {N, N}, layout.matrix());
    this->store_pivots(f);
  }

  template <class Body>
  SHOAL_INLINE void for_each_columns(Body body) const {
    const LinearCall& given = this->call;
    const bool single = has_single_column(given);
    const Stage<S> stage = single ? layout.single() : layout.several();
    SHOAL_NO_UNROLL
    for (Index first = 0; first < given.x.cols; first += N) {
      const Patch patch{N, clipped(given.x.cols, first, N), 0, first};
      if (!single && given.b.present()) {
        warp.sync();
        crew.load(given.b, patch, layout.several());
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

/// Members `begin` on. A thread beyond the batch works on whatever shared memory holds, and stores nothing.
template <algo::Number S, int N, algo::Team Warp>
SHOAL_INLINE void run_linear_lanes(const LinearCall& call, Warp warp, Index begin, LaneLayout<S, N> layout) {
  const Crew<warp_size, N> crew{warp.rank(), begin, clipped(call.a.batch, begin, warp_size)};
  const bool active = crew.thread < crew.count;
  if (call.a.kind == Operand::Kind::field && call.a.region.side == 0) {
    // A thread fetches its own member, with every index known and many of the table's pointers in flight.
    const std::intptr_t member = call.a.member<S>(begin + (active ? crew.thread : 0));
    SHOAL_UNROLL
    for (int first = 0; first < N; first += 4) {
      std::intptr_t entries[4 * N];
      SHOAL_UNROLL
      for (int k = 0; k < 4 * N && first * N + k < N * N; ++k) {
        entries[k] = call.a.table(first * N + k);
      }
      SHOAL_UNROLL
      for (int k = 0; k < 4 * N && first * N + k < N * N; ++k) {
        load_async(layout.matrix()(crew.thread, first + k / N, k % N), Operand::element<S>(member + entries[k]));
      }
    }
  } else {
    crew.load(call.a, {N, N}, layout.matrix());
  }
  if (has_single_column(call)) {
    crew.load(call.b, {N, 1}, layout.single());
  }
  wait_for_loads(warp);

  algo::Square<S, N> registers;
  SHOAL_UNROLL
  for (int k = 0; layout.in_registers && k < N * N; ++k) {
    registers(k / N, k % N) = layout.matrix()(crew.thread, k / N, k % N);
  }
  int pivots[N] = {};
  algo::Divisor<S> divisors[N] = {};
  const algo::Factors<S> f{
      {layout.in_registers ? registers.entry : &layout.matrix()(crew.thread, 0, 0), N, N}, pivots, divisors};
  const WarpIo<S, N, Warp> io{{call, begin + (active ? crew.thread : 0), active}, warp, crew, layout};
  using Method = std::conditional_t<LaneLayout<S, N>::in_registers, LaneMethod<S, 1>, ColumnMethod<S, N>>;
  const auto outcome = run_in_lanes(call, Method{}, io, f);
  warp.sync();
  if (active) {
    finish_member<S>(call, io.b, algo::status_of(outcome));
  }
}

}  // namespace shoal::detail::cuda
