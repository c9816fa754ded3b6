// L^H L on the tensor cores in one launch, in place if need be, with a block to each tile of the product's triangle.
//
// Tile (i, j) sums over the tiles (k, i) and (k, j) of L for k from the last row up to i. Blocks take tiles from the
// top, so the longest sums start first, and tiles that run together share rows of L in the L2 cache. Tile (i, j) of L
// has i + 1 readers, all taken no later than the block that replaces it: that block waits for their count, and cannot
// wait for one that has not started. As they came up from the same last row before it, it seldom waits at all.
#pragma once

#include "core/triangle_call.hpp"
#include "cuda/block.cuh"
#include "cuda/stage.hpp"
#include "cuda/tensor_product.cuh"
#include "cuda/triangle.hpp"

namespace shoal::detail::cuda {

/// A stage holds `Depth` rows of two tiles of L. A warp sums `WarpRows` by 32 entries.
template <algo::Number S, class CoresType, int Side, int WarpRows, int Depth, int Stages, int Blocks>
struct TileShape {
  using Number = S;
  using Sums = WarpSums<S, CoresType, WarpRows / 16, 4>;
  static constexpr int side = Side;
  static constexpr int warp_rows = WarpRows;
  static constexpr int depth = Depth;
  static constexpr int stages = Stages;
  static constexpr int blocks_per_multiprocessor = Blocks;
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

template <class Shape, bool ByRows>
class TriangleTile {
  using S = typename Shape::Number;
  static constexpr int side = Shape::side;
  static constexpr int depth = Shape::depth;
  static constexpr int pitch = Shape::pitch(ByRows);
  static constexpr int panel = Shape::panel(ByRows);
  static constexpr int line_length = ByRows ? side : depth;
  static constexpr int per_unit = sizeof(Unit) / sizeof(S);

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
    has_units_ = call.a.kind != Operand::Kind::field && (ByRows ? call.a.col_stride : call.a.row_stride) == 1 &&
                 line_stride() % per_unit == 0 && member_ % sizeof(Unit) == 0;
  }

  __device__ __forceinline__ void run() const {
    sum();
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
  __device__ __forceinline__ void load_panel(S* to, int row, int col) const {
    if (has_units_ && row >= col + side && row + depth <= n_) {
      constexpr int units = line_length / per_unit;
      constexpr int lines = Shape::threads / units;
      const int line = static_cast<int>(threadIdx.x) / units;
      const int place = static_cast<int>(threadIdx.x) % units * per_unit;
      const S* const from =
          &Operand::element<S>(member_) + ((ByRows ? row : col) + line) * line_stride() + (ByRows ? col : row) + place;
      SHOAL_UNROLL
      for (int k = 0; k < side * depth / line_length; k += lines) {
        __pipeline_memcpy_async(to + (line + k) * pitch + place, from + k * line_stride(), sizeof(Unit));
      }
      return;
    }
    constexpr int lines = Shape::threads / line_length;
    const int place = static_cast<int>(threadIdx.x) % line_length;
    SHOAL_UNROLL_BY(4)
    for (int line = static_cast<int>(threadIdx.x) / line_length; line < side * depth / line_length; line += lines) {
      const int own_row = row + (ByRows ? line : place);
      const int own_col = col + (ByRows ? place : line);
      if (own_col <= own_row && own_row < n_) {
        load_async(to[line * pitch + place], given(own_row, own_col));
      } else {
        to[line * pitch + place] = algo::zero<S>();
      }
    }
  }

  __device__ __forceinline__ void load_stage(int stage, int row) const {
    if (row >= place_.i * side) {
      load_panel(shared_ + 2 * stage * panel, row, place_.i * side);
      load_panel(shared_ + (2 * stage + 1) * panel, row, place_.j * side);
    }
    __pipeline_commit();
  }

  /// Leaves the tile of the product in shared memory, by rows.
  __device__ __forceinline__ void sum() const {
    const int warp = static_cast<int>(threadIdx.x) / warp_size;
    const int g = static_cast<int>(threadIdx.x) % warp_size / 4;
    const int t = static_cast<int>(threadIdx.x) % 4;
    const int top = warp / (side / 32) * Shape::warp_rows;
    const int left = warp % (side / 32) * 32;
    const auto offset = [](int term, int col) { return ByRows ? term * pitch + col : col * pitch + term; };

    int row = (n_ - 1) / depth * depth;
    SHOAL_NO_UNROLL
    for (int stage = 0; stage < Shape::stages - 1; ++stage) {
      load_stage(stage, row - stage * depth);
    }
    typename Shape::Sums sums;
    SHOAL_NO_UNROLL
    for (int stage = 0; row >= place_.i * side; row -= depth, stage = stage + 1 == Shape::stages ? 0 : stage + 1) {
      __pipeline_wait_prior(Shape::stages - 2);
      __syncthreads();
      if (row % side == 0 && threadIdx.x < (place_.i == place_.j ? 1 : 2)) {
        atomicAdd(readers(row / side, threadIdx.x == 0 ? place_.i : place_.j), 1);
      }
      load_stage(stage == 0 ? Shape::stages - 1 : stage - 1, row - (Shape::stages - 1) * depth);
      const S* const a = shared_ + 2 * stage * panel + offset(t, top + g);
      const S* const b = shared_ + (2 * stage + 1) * panel + offset(t, left + g);
      const auto from = [&](const S* first) {
        return [=](int term, int col) { return reinterpret_cast<const Aligned<S>*>(first)[offset(term, col)].value; };
      };
      // Further up, this warp's columns of L hold only zeros.
      if (row + depth > place_.i * side + top) {
        sums.template add<depth>(from(a), from(b));
      }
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
  bool has_units_ = false;  ///< Whether lines are made of whole, aligned Units.
};

template <class Shape, bool ByRows>
__global__ void __launch_bounds__(Shape::threads, Shape::blocks_per_multiprocessor)
    triangle_tiles_kernel(const __grid_constant__ TriangleCall call, TileBoard board) {
  extern __shared__ __align__(16) std::byte shared[];
  __shared__ int ticket;  // Nothing promises that blocks start in the order of their numbers.
  if (threadIdx.x == 0) {
    ticket = atomicAdd(board.counters, 1);
  }
  __syncthreads();
  TriangleTile<Shape, ByRows>(call, board, ticket, reinterpret_cast<typename Shape::Number*>(shared)).run();
}

template <class Shape>
void launch_tiles_as(const TriangleCall& call, TileBoard board, int shared_limit, cudaStream_t stream) {
  const auto kernel = call.a.by_rows ? triangle_tiles_kernel<Shape, true> : triangle_tiles_kernel<Shape, false>;
  const int bytes = Shape::bytes(call.a.by_rows);
  const Index rows = divide_up(call.a.rows, Shape::side);
  allow_shared_memory(kernel, bytes, shared_limit);
  kernel<<<static_cast<unsigned>(call.a.batch * rows * (rows + 1) / 2), Shape::threads, bytes, stream>>>(call, board);
}

}  // namespace shoal::detail::cuda
