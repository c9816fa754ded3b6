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

/// A thread fetches its own member. The warp first reads the whole table, which would otherwise queue behind the data.
template <int N, algo::Number S, algo::SmallTeam Warp>
SHOAL_INLINE void load_field(const Operand& field, Warp warp, Index own, Stage<S> stage) {
  constexpr int shares = (N * N + warp_size - 1) / warp_size;
  std::intptr_t pointers[shares];
  SHOAL_UNROLL
  for (int t = 0; t < shares; ++t) {
    const int k = warp.rank() + t * warp_size;
    pointers[t] = field.table(k < N * N ? k : 0);
  }
  const std::intptr_t member = field.member<S>(own);
  SHOAL_UNROLL
  for (int k = 0; k < N * N; ++k) {
    const std::intptr_t entry = warp.broadcast(pointers[k / warp_size], k % warp_size);
    load_async(stage(warp.rank(), k / N, k % N), Operand::element<S>(member + entry));
  }
}

/// `Crew::prefetch`, for fields too: there a thread takes every 32nd entry, and L2 fetches 64 bytes for each request.
template <algo::Number S, int Cols, int N>
SHOAL_INLINE void prefetch_members(const Crew<warp_size, N>& crew, const Operand& x, int ahead) {
  crew.template prefetch<S>(x, ahead);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if (x.kind == Operand::Kind::field && x.region.side == 0 && crew.begin + ahead + crew.count < x.batch) {
    const std::intptr_t member = x.member<S>(crew.begin + ahead);
    SHOAL_UNROLL_BY(4)
    for (int k = crew.thread; k < N * Cols; k += warp_size) {
      const std::intptr_t first = member + x.table(k / Cols * x.row_stride + k % Cols * x.col_stride);
      SHOAL_UNROLL
      for (unsigned end = 64; end <= warp_size * sizeof(S); end += 64) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(first + end - sizeof(S)));
      }
    }
  }
#endif
}

/// Members `begin` on. A thread beyond the batch works on whatever shared memory holds, and stores nothing.
template <algo::Number S, int N, algo::Team Warp>
SHOAL_INLINE void run_linear_lanes(const LinearCall& call, Warp warp, Index begin, LaneLayout<S, N> layout) {
  const Crew<warp_size, N> crew{warp.rank(), begin, clipped(call.a.batch, begin, warp_size)};
  const bool active = crew.thread < crew.count;
  const Index own = begin + (active ? crew.thread : 0);
  if (has_single_column(call)) {
    crew.load(call.b, {N, 1}, layout.single());
  }
  if (call.a.kind == Operand::Kind::field && call.a.region.side == 0 && call.a.col_stride == 1) {
    load_field<N>(call.a, warp, own, layout.matrix());
  } else {
    crew.load(call.a, {N, N}, layout.matrix());
  }
  wait_for_loads(warp);
  // Memory goes on working while this warp computes. The next warps to start are 8 to 12 MiB further on; with smaller
  // matrices there are enough warps at once to keep it busy.
  if constexpr (N * N * sizeof(S) >= 512) {
    constexpr int ahead = (9 << 20) / (N * N * sizeof(S)) / warp_size * warp_size;
    prefetch_members<S, N>(crew, call.a, ahead);
    if (has_single_column(call)) {
      prefetch_members<S, 1>(crew, call.b, ahead);
    }
  }

  algo::Square<S, N> registers;
  SHOAL_UNROLL
  for (int k = 0; layout.in_registers && k < N * N; ++k) {
    registers(k / N, k % N) = layout.matrix()(crew.thread, k / N, k % N);
  }
  int pivots[N] = {};
  algo::Divisor<S> divisors[N] = {};
  const algo::Factors<S> f{
      {layout.in_registers ? registers.entry : &layout.matrix()(crew.thread, 0, 0), N, N}, pivots, divisors};
  const WarpIo<S, N, Warp> io{{call, own, active}, warp, crew, layout};
  using Method = std::conditional_t<LaneLayout<S, N>::in_registers, LaneMethod<S, 1>, ColumnMethod<S, N>>;
  const auto outcome = run_in_lanes(call, Method{}, io, f);
  warp.sync();
  if (active) {
    finish_member<S>(call, io.b, algo::status_of(outcome));
  }
}

}  // namespace shoal::detail::cuda
