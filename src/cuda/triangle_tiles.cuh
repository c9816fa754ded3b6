// L^H L on the tensor cores in one launch, in place if need be, with a block to each tile of the product's triangle.
//
// Tile (i, j) sums over the tiles (k, i) and (k, j) of L for k from the last row up to i. Blocks take tiles from the
// top, so the longest sums start first, and tiles that run together share rows of L in the L2 cache. Tile (i, j) of L
// has i + 1 readers, all taken no later than the block that replaces it: that block waits for their count, and cannot
// wait for one that has not started. As they came up from the same last row before it, it seldom waits at all.
#pragma once

#include <algorithm>

#include "core/triangle_call.hpp"
#include "cuda/async_ring.cuh"
#include "cuda/block.cuh"
#include "cuda/stage.hpp"
#include "cuda/tensor_product.cuh"
#include "cuda/triangle.hpp"

namespace shoal::detail::cuda {

/// A stage holds `Depth` rows of two tiles of L. A warp sums `WarpRows` by 32 entries.
template <algo::Number S, class CoresType, int Side, int WarpRows, int Depth, int Stages, int Ahead, int Blocks>
struct TileShape {
  using Number = S;
  using Sums = WarpSums<S, CoresType, WarpRows / 16, 4>;
  static constexpr int side = Side;
  static constexpr int warp_rows = WarpRows;
  static constexpr int depth = Depth;
  static constexpr int stages = Stages;
  static constexpr int ahead = Ahead;  ///< Stages being filled. The others let warps drift apart.
  static constexpr int blocks_per_multiprocessor = Blocks;
  /// For a second copy of the main loop, without its rare cases.
  static constexpr bool is_short_of_registers = algo::is_complex<S> && std::same_as<CoresType, DoubleCores>;
  static constexpr int threads = Side / WarpRows * (Side / 32) * warp_size;

  /// Lines lie as in the caller's memory, padded so that the loads of a fragment meet no bank twice.
  static constexpr int pitch(bool by_rows) { return by_rows ? Side + 32 / static_cast<int>(sizeof(S)) : Depth + 4; }
  static constexpr int panel(bool by_rows) { return pitch(by_rows) * (by_rows ? Depth : Side); }
  static constexpr int bytes(bool by_rows) {
    return sizeof(S) * std::max(2 * Stages * panel(by_rows), Side * (Side + 1));
  }
};

struct TilePlace {
  int i;
  int j;

  /// Bands of 8 rows, each column by column and then its triangle row by row.
  __device__ static TilePlace of(int number, int rows) {
    const TilePlace plain = by_rows(number);
    const int top = plain.i / 8 * 8;
    const int height = min(8, rows - top);
    number -= top * (top + 1) / 2;
    if (number < top * height) {
      return {top + number % height, number / height};
    }
    const TilePlace corner = by_rows(number - top * height);
    return {top + corner.i, top + corner.j};
  }

  __device__ static TilePlace by_rows(int number) {
    const int i = static_cast<int>((sqrt(8.0 * number + 1) - 1) / 2);
    return {i, number - i * (i + 1) / 2};
  }
};

/// `Wide` says that lines are made of whole, aligned Units.
template <class Shape, bool ByRows, bool Wide>
class TriangleTile {
  using S = typename Shape::Number;
  static constexpr int side = Shape::side;
  static constexpr int depth = Shape::depth;
  static constexpr int pitch = Shape::pitch(ByRows);
  static constexpr int panel = Shape::panel(ByRows);
  static constexpr int line_length = ByRows ? side : depth;
  static constexpr int panel_lines = ByRows ? depth : side;
  static constexpr int piece = Wide ? sizeof(Unit) / sizeof(S) : 1;  ///< Elements in one copy.
  using Ring = AsyncRing<Shape::stages>;

 public:
  __device__ TriangleTile(const TriangleCall& call, TileBoard board, int ticket, S* shared)
      : call_(call), shared_(shared), n_(static_cast<int>(call.a.rows)) {
    const int rows = (n_ + side - 1) / side;
    const int tiles = rows * (rows + 1) / 2;
    b_ = ticket / tiles;
    place_ = TilePlace::of(ticket % tiles, rows);
    readers_ = board.counters + 1 + b_ * tiles;
    status_ = reinterpret_cast<int*>(board.statuses + b_);
    member_ = call.a.member<S>(b_);
  }

  __device__ __forceinline__ void run(Ring& ring) const {
    sum(ring);
    if (threadIdx.x == 0) {
      while (atomicAdd(readers(place_.i, place_.j), 0) <= place_.i) {
        __nanosleep(100);
      }
      __threadfence();
    }
    __syncthreads();
    if (call_.writes_lower() || call_.copies_rest()) {
      store(true, call_.writes_lower());
    }
    if (call_.writes_upper() || call_.copies_rest()) {
      store(false, call_.writes_upper());
    }
  }

 private:
  [[nodiscard]] __device__ Index line_stride() const { return ByRows ? call_.a.row_stride : call_.a.col_stride; }
  [[nodiscard]] __device__ int* readers(int i, int j) const { return readers_ + i * (i + 1) / 2 + j; }
  [[nodiscard]] __device__ S& given(int row, int col) const {
    return Operand::element<S>(member_ + call_.a.entry<S>(row, col));
  }

  /// Starts to load the rows from `row` on of the columns from `col` on, with zeros for what is not in the triangle.
  __device__ __forceinline__ void load_any_panel(unsigned to, int row, int col) const {
    using R = algo::LaneOf<S>;
    constexpr int lines = Shape::threads / line_length;
    const int line = static_cast<int>(threadIdx.x) / line_length;
    const int place = static_cast<int>(threadIdx.x) % line_length;
    row += ByRows ? line : place;
    col += ByRows ? place : line;
    to += (line * pitch + place) * sizeof(S);
    Index offset = row * call_.a.row_stride + col * call_.a.col_stride;
    const auto load_lines = [&](auto address) SHOAL_INLINE_LAMBDA {
      SHOAL_UNROLL_BY(4)
      for (int k = 0; k < panel_lines; k += lines, offset += lines * line_stride()) {
        const bool wanted = ByRows ? col <= row + k && row + k < n_ : col + k <= row && row < n_;
        const std::intptr_t from = address(wanted ? offset : 0);
        SHOAL_UNROLL
        for (unsigned part = 0; part < sizeof(S); part += sizeof(R)) {
          copy_or_clear<sizeof(R)>(wanted, to + k * pitch * sizeof(S) + part, from + part);
        }
      }
    };
    if (call_.a.kind == Operand::Kind::field) {
      load_lines([&](Index entry) { return member_ + call_.a.table(entry); });
    } else {
      load_lines([&](Index entry) { return member_ + entry * Index{sizeof(S)}; });
    }
  }

  /// Leaves the tile of the product in shared memory, by rows.
  ///
  /// A burst of copies would hold up the warp while they queue for the L2 cache. So those of whole panels, which need
  /// no zeros, are spread between the multiplications.
  __device__ __forceinline__ void sum(Ring& ring) const {
    const int warp = static_cast<int>(threadIdx.x) / warp_size;
    const int g = static_cast<int>(threadIdx.x) % warp_size / 4;
    const int t = static_cast<int>(threadIdx.x) % 4;
    const int top = warp / (side / 32) * Shape::warp_rows;
    const int left = warp % (side / 32) * 32;
    const auto offset = [](int term, int col) { return ByRows ? term * pitch + col : col * pitch + term; };
    const int last_row = (n_ - 1) / depth * depth;
    const auto steps_from = [&](int row) { return (last_row + depth - row) / depth; };
    const int steps = steps_from(place_.i * side);
    const int own_steps = steps_from(place_.i * side + top / depth * depth);  // Further up its columns are zero.
    // All warps must be at work for whole panels, as each has a share.
    const bool has_pieces = Wide || (call_.a.kind != Operand::Kind::field && member_ % sizeof(S) == 0);
    const int below = has_pieces ? steps - side / depth : 0;
    const int whole_steps[2] = {below - Shape::ahead,
                                place_.j < place_.i ? min(below, steps - Shape::ahead) : below - Shape::ahead};

    constexpr int lines = Shape::threads * piece / line_length;  // That the block copies at a time.
    const int line = static_cast<int>(threadIdx.x) * piece / line_length;
    const int place = static_cast<int>(threadIdx.x) * piece % line_length;
    const auto first_piece = [&](int tile) {
      return member_ +
             Index{sizeof(S)} * ((last_row - Shape::ahead * depth + (ByRows ? line : place)) * call_.a.row_stride +
                                 (tile * side + (ByRows ? place : line)) * call_.a.col_stride);
    };
    std::intptr_t from[2] = {first_piece(place_.i), first_piece(place_.j)};

    typename Ring::Cursor filling;
    typename Ring::Cursor reading;
    const auto load_other_panels = [&](int step, bool first_is_whole, bool second_is_whole) SHOAL_INLINE_LAMBDA {
      SHOAL_NO_UNROLL
      for (int which = first_is_whole ? 1 : 0; which < (second_is_whole ? 1 : 2); ++which) {
        load_any_panel(shared_address(shared_ + (2 * filling.stage + which) * panel), last_row - step * depth,
                       (which == 0 ? place_.i : place_.j) * side);
      }
    };
    SHOAL_NO_UNROLL
    for (int step = 0; step < min(steps, Shape::ahead); ++step) {
      load_other_panels(step, false, false);
      ring.end_filling(filling);
    }

    typename Shape::Sums sums;
    const auto take_step = [&]<bool Steady>(int step, std::bool_constant<Steady>) SHOAL_INLINE_LAMBDA {
      const bool loads = Steady || step + Shape::ahead < steps;
      const bool whole[2] = {Steady || step < whole_steps[0], Steady || step < whole_steps[1]};
      if (loads) {
        ring.begin_filling(filling);
        load_other_panels(step + Shape::ahead, whole[0], whole[1]);
      }
      ring.begin_reading(reading);
      if (const int row = last_row - step * depth; row % side == 0 && threadIdx.x < (place_.i == place_.j ? 1 : 2)) {
        atomicAdd(readers(row / side, threadIdx.x == 0 ? place_.i : place_.j), 1);
      }
      const unsigned to = shared_address(shared_ + 2 * filling.stage * panel + line * pitch + place);
      const auto load_share = [&](int share, int shares) SHOAL_INLINE_LAMBDA {
        constexpr int copies = 2 * panel_lines / lines;
        SHOAL_UNROLL
        for (int k = share * copies / shares; k < (share + 1) * copies / shares; ++k) {
          copy_if<piece * sizeof(S)>(whole[k % 2], to + (k % 2 * panel + k / 2 * lines * pitch) * sizeof(S),
                                     from[k % 2] + k / 2 * lines * Index{sizeof(S)} * line_stride());
        }
      };
      const auto reader = [&](int which, int col) {
        const auto* const first =
            reinterpret_cast<const Aligned<S>*>(shared_) + (2 * reading.stage + which) * panel + offset(t, col + g);
        return [=](int term, int own) { return first[offset(term, own)].value; };
      };
      if (Steady || step < own_steps) {
        sums.template add<depth>(reader(0, top), reader(1, left), load_share);
      }
      ring.end_reading(reading);
      if (loads) {
        ring.end_filling(filling);
      }
      from[0] -= depth * Index{sizeof(S)} * call_.a.row_stride;
      from[1] -= depth * Index{sizeof(S)} * call_.a.row_stride;
    };
    int step = 0;
    if constexpr (!Shape::is_short_of_registers) {
      SHOAL_NO_UNROLL
      for (; step < whole_steps[0]; ++step) {
        take_step(step, std::true_type());
      }
    }
    SHOAL_NO_UNROLL
    for (; step < steps; ++step) {
      take_step(step, std::false_type());
    }
    __syncthreads();
    sums.for_each([&](int i, int j, S sum) { shared_[(top + g + i) * (side + 1) + left + 2 * t + j] = sum; });
  }

  /// Writes the tile of `x` below the diagonal or its mirror image: the product, or else what `a` has there.
  __device__ __forceinline__ void store(bool lower, bool product) const {
    const std::intptr_t x = call_.x.member<S>(b_);
    const bool along_rows = call_.x.by_rows == lower;
    const int place = static_cast<int>(threadIdx.x) % side;
    SHOAL_UNROLL_BY(4)
    for (int line = static_cast<int>(threadIdx.x) / side; line < side; line += Shape::threads / side) {
      const int i = place_.i * side + (along_rows ? line : place);
      const int j = place_.j * side + (along_rows ? place : line);
      if (i < n_ && (product ? j <= i : j < i)) {
        S value = product ? shared_[i % side * (side + 1) + j % side] : given(lower ? i : j, lower ? j : i);
        if (product) {
          screen(value, i, j);
          value = i == j ? algo::from_real<S>(algo::real(value)) : lower ? value : algo::conj(value);
        }
        store_element(Operand::element<S>(x + call_.x.entry<S>(lower ? i : j, lower ? j : i)), value);
      }
    }
  }

  /// An entry of L that is not finite makes the same entry of L^H L so, and has not yet been replaced.
  __device__ __forceinline__ void screen(S product, int i, int j) const {
    if (is_finite_number(product)) {
      return;
    }
    if (call_.inverts() || is_finite_number(given(i, j))) {
      if (*static_cast<volatile int*>(status_) == static_cast<int>(Status::ok)) {
        atomicCAS(status_, static_cast<int>(Status::ok), static_cast<int>(Status::singular));
      }
    } else {
      *static_cast<volatile int*>(status_) = static_cast<int>(Status::nonfinite);
    }
  }

  const TriangleCall& call_;
  S* shared_;
  int n_;
  int b_ = 0;
  TilePlace place_ = {};
  int* readers_ = nullptr;
  int* status_ = nullptr;
  std::intptr_t member_ = 0;
};

template <class Shape, bool ByRows, bool Wide>
__global__ void __launch_bounds__(Shape::threads, Shape::blocks_per_multiprocessor)
    triangle_tiles_kernel(const __grid_constant__ TriangleCall call, TileBoard board) {
  extern __shared__ __align__(16) std::byte shared[];
  __shared__ int ticket;  // Nothing promises that blocks start in the order of their numbers.
  __shared__ AsyncRing<Shape::stages> ring;
  if (threadIdx.x == 0) {
    ring.start(Shape::threads);
    ticket = atomicAdd(board.counters, 1);
  }
  __syncthreads();
  TriangleTile<Shape, ByRows, Wide>(call, board, ticket, reinterpret_cast<typename Shape::Number*>(shared)).run(ring);
}

inline bool has_lines_of_units(const Operand& a) {
  const auto is_whole = [&](Index elements) { return elements * size_of(a.type) % Index{sizeof(Unit)} == 0; };
  return a.kind == Operand::Kind::strided && reinterpret_cast<std::uintptr_t>(a.data) % sizeof(Unit) == 0 &&
         is_whole(a.origin) && (a.by_rows ? a.col_stride : a.row_stride) == 1 &&
         is_whole(a.by_rows ? a.row_stride : a.col_stride) &&
         std::all_of(a.axes, a.axes + a.rank,
                     [&](Operand::Axis axis) { return axis.extent == 1 || is_whole(axis.stride); });
}

template <class Shape>
void launch_tiles_as(const TriangleCall& call, TileBoard board, int shared_limit, cudaStream_t stream) {
  constexpr bool can_widen = sizeof(typename Shape::Number) < sizeof(Unit);
  const auto kernel =
      has_lines_of_units(call.a)
          ? (call.a.by_rows ? triangle_tiles_kernel<Shape, true, can_widen>
                            : triangle_tiles_kernel<Shape, false, can_widen>)
          : (call.a.by_rows ? triangle_tiles_kernel<Shape, true, false> : triangle_tiles_kernel<Shape, false, false>);
  const int bytes = Shape::bytes(call.a.by_rows);
  const Index rows = divide_up(call.a.rows, Shape::side);
  allow_shared_memory(kernel, bytes, shared_limit);
  kernel<<<static_cast<unsigned>(call.a.batch * rows * (rows + 1) / 2), Shape::threads, bytes, stream>>>(call, board);
}

}  // namespace shoal::detail::cuda
