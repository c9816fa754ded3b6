// Moves data between the caller's memory and kernels that give each thread a matrix.
#pragma once

#include "cuda/warp.cuh"
#include "shoal/view.hpp"

namespace shoal::detail::cuda {

/// Shared memory through which a warp writes 32 consecutive records of `Length` numbers, one for each thread.
/// On their own the threads would write parts of 32 sectors with every store. Reading needs no such help: the
/// first-level cache does as well.
template <algo::Number S, int Length>
class RecordStage {
  using R = algo::LaneOf<S>;
  static constexpr int parts = algo::is_complex<S> ? 2 : 1;
  static constexpr int reals = Length * parts;
  static constexpr int pitch = reals | 1;  // Odd, so that the threads' records start in different banks.

 public:
  static constexpr int size = warp_size * pitch;

  __device__ explicit RecordStage(R* memory) : memory_(memory) {}

  /// Entry i of this thread's record.
  __device__ S& operator[](int i) const { return reinterpret_cast<S*>(memory_ + lane() * pitch)[i]; }

  /// Writes the first `count` records.
  __device__ void store(S* records, int count) const {
    R* const to = reinterpret_cast<R*>(records);
    __syncwarp();
    const auto copy = [&](unsigned i) { to[i] = memory_[i + (pitch - reals) * (i / reals)]; };
    if (count == warp_size) {
      SHOAL_UNROLL
      for (int k = 0; k < reals; ++k) {
        copy(lane() + k * warp_size);
      }
    } else {
      SHOAL_NO_UNROLL
      for (int i = lane(); i < count * reals; i += warp_size) {
        copy(i);
      }
    }
    __syncwarp();
  }

 private:
  __device__ static int lane() { return static_cast<int>(threadIdx.x % warp_size); }

  R* memory_;
};

/// Whether the view is N x N matrices with no gaps, by rows or by columns.
template <int N, class T>
__device__ bool is_dense(const MatrixView<T>& m) {
  return m.cols == N && m.batch_stride == N * N &&
         ((m.row_stride == N && m.col_stride == 1) || (m.row_stride == 1 && m.col_stride == N));
}

}  // namespace shoal::detail::cuda
