// Prepares matrices for cuSOLVER, which neither screens nor scales them.
//
// cuSOLVER 12.0 builds each reflector from an unscaled sum of squares. If that is subnormal, the reflector is not
// unitary and the result is wrong, with no error. A matrix of ones is enough: every step leaves rounding errors that
// are all alike, so the trailing block shrinks by a factor epsilon each time. Three changes keep it out of that range,
// none larger than rounding error: the matrix is made large, negligible couplings are dropped, and the others are
// moved by up to one unit in the last place. vendor_check.cuh catches what still goes wrong.
#pragma once

#include "cuda/kernels.hpp"
#include "cuda/warp.cuh"
#include "shoal/algo/scalar/scaling.hpp"

namespace shoal::detail::cuda {

/// The grid has a column of blocks for each matrix, with this many warps in each.
inline constexpr int vendor_warps = 16;
inline constexpr int vendor_threads = vendor_warps * warp_size;

/// Up to this size, one block takes a matrix, and one thread an eigenvector.
inline constexpr Index single_block_limit = 256;

inline dim3 vendor_grid(Index members, Index n) {
  const Index blocks = n <= single_block_limit ? 1 : (n - 1) / (2 * vendor_warps) + 1;
  return {static_cast<unsigned>(members), static_cast<unsigned>(blocks)};
}

/// Calls `f(k)` for this warp's share of a matrix's n rows or columns.
template <class F>
__device__ void for_each_line(Index n, F f) {
  for (Index k = blockIdx.y * vendor_warps + threadIdx.x / warp_size; k < n; k += gridDim.y * vendor_warps) {
    f(k);
  }
}

/// The size at which cuSOLVER sees a matrix: the fourth root of overflow, which leaves room to sum squares.
template <class R>
inline constexpr R vendor_size = static_cast<R>(sizeof(R) == 4 ? 0x1p32 : 0x1p256);

/// Gives each thread the x of one of the block's warps, for a `WarpTeam<vendor_warps>` to reduce. Once for each
/// `slots`.
template <class T>
__device__ T share_among_warps(T x, T (&slots)[vendor_warps]) {
  if (threadIdx.x % warp_size == 0) {
    slots[threadIdx.x / warp_size] = x;
  }
  __syncthreads();
  return slots[threadIdx.x % vendor_warps];
}

/// The largest x in the block. Once in a kernel.
template <class R>
__device__ R block_max(R x) {
  __shared__ R slots[vendor_warps];
  return WarpTeam<vendor_warps>{}.max(share_among_warps(WarpTeam<warp_size>{}.max(x), slots));
}

/// The largest of the numbers that the matrix's blocks left in an earlier kernel, one each.
template <class R>
__device__ R largest_of_blocks(const R* numbers) {
  R largest = 0;
  for (unsigned k = threadIdx.x; k < gridDim.y; k += vendor_threads) {
    largest = algo::max(largest, numbers[k]);
  }
  return block_max(largest);
}

/// The blocks visit the lower triangle, each warp along the view's smaller stride.
template <class S, class F>
__device__ void for_each_lower(const Operand& a, Index b, F f) {
  const bool by_rows = a.by_rows;
  const std::intptr_t member = a.member<S>(b);
  for_each_line(a.rows, [&](Index major) {
    const Index end = by_rows ? major + 1 : a.rows;
    for (Index minor = (by_rows ? 0 : major) + threadIdx.x % warp_size; minor < end; minor += warp_size) {
      const Index row = by_rows ? major : minor;
      const Index col = by_rows ? minor : major;
      const S entry = Operand::element<S>(member + a.entry<S>(row, col));
      f(row, col, row == col ? algo::from_real<S>(algo::real(entry)) : entry);
    }
  });
}

/// -1, 0 or 1, in no pattern.
__device__ inline int dither(Index row, Index col) {
  auto bits = static_cast<unsigned>(row * 40503 + col) * 2654435761U;
  bits = (bits ^ bits >> 15) * 2654435761U;
  return static_cast<int>(__umulhi(bits, 3)) - 1;
}

/// Each block leaves its magnitude where the eigenvalues will be.
template <class S>
__global__ void __launch_bounds__(vendor_threads)
    measure_kernel(const __grid_constant__ Operand a, const VendorBatch<S> batch) {
  const Index b = blockIdx.x;
  algo::Magnitude<algo::LaneOf<S>> magnitude;
  if (b < a.batch) {
    for_each_lower<S>(a, b, [&](Index /*row*/, Index /*col*/, S entry) { magnitude.include(entry); });
  }
  const auto largest = block_max(magnitude.value());
  if (threadIdx.x == 0) {
    batch.values[b * a.rows + blockIdx.y] = largest;
  }
  if (threadIdx.x == 0 && blockIdx.y == 0) {
    batch.notes[b].square_norm = 0;
  }
}

/// `size` is `vendor_size`, or one for a solver that needs none of the three changes.
template <class S>
__global__ void __launch_bounds__(vendor_threads)
    import_kernel(const __grid_constant__ Operand a, const VendorBatch<S> batch, algo::LaneOf<S> size) {
  using R = algo::LaneOf<S>;
  using Limit = algo::Limits<R>;
  __shared__ double square_norms[vendor_warps];
  const Index b = blockIdx.x;
  const Index n = a.rows;
  const auto scaling = algo::scaling_for(largest_of_blocks(batch.values + b * n));

  S* const matrix = batch.matrices + b * n * n;
  double square_norm = 0;
  if (b < a.batch && scaling.finite) {
    for_each_lower<S>(a, b, [&](Index row, Index col, S entry) {
      entry = entry * scaling.down;
      const R square = algo::dot_add(entry, entry, R(0));
      square_norm += row == col ? square : 2 * square;
      if (row != col && size != 1) {
        const bool negligible = square < Limit::negligible * Limit::negligible;
        entry = entry * (negligible ? R(0) : 1 + static_cast<R>(dither(row, col)) * Limit::epsilon);
      }
      matrix[col + row * n] = algo::conj(entry) * size;
      matrix[row + col * n] = entry * size;
    });
  } else {
    for_each_line(n, [&](Index col) {
      for (Index row = threadIdx.x % warp_size; row < n; row += warp_size) {
        matrix[row + col * n] = row == col ? algo::one<S>() : algo::zero<S>();
      }
    });
  }
  square_norm = WarpTeam<vendor_warps>{}.sum(share_among_warps(WarpTeam<warp_size>{}.sum(square_norm), square_norms));
  if (threadIdx.x == 0) {
    atomicAdd(&batch.notes[b].square_norm, square_norm);
  }
  if (threadIdx.x == 0 && blockIdx.y == 0) {
    batch.notes[b].finite = scaling.finite;
    batch.notes[b].scale = scaling.up;
  }
}

}  // namespace shoal::detail::cuda
