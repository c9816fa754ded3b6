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

/// A block to a matrix, with this many warps.
inline constexpr int vendor_warps = 16;
inline constexpr int vendor_threads = vendor_warps * warp_size;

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

/// The block visits the lower triangle, each warp along the view's smaller stride.
template <class S, class F>
__device__ void for_each_lower(const Operand& a, Index b, F f) {
  const bool by_rows = a.by_rows;
  const std::intptr_t member = a.member<S>(b);
  for (Index major = threadIdx.x / warp_size; major < a.rows; major += vendor_warps) {
    const Index end = by_rows ? major + 1 : a.rows;
    for (Index minor = (by_rows ? 0 : major) + threadIdx.x % warp_size; minor < end; minor += warp_size) {
      const Index row = by_rows ? major : minor;
      const Index col = by_rows ? minor : major;
      const S entry = Operand::element<S>(member + a.entry<S>(row, col));
      f(row, col, row == col ? algo::from_real<S>(algo::real(entry)) : entry);
    }
  }
}

/// -1, 0 or 1, in no pattern.
__device__ inline int dither(Index row, Index col) {
  auto bits = static_cast<unsigned>(row * 40503 + col) * 2654435761U;
  bits = (bits ^ bits >> 15) * 2654435761U;
  return static_cast<int>(__umulhi(bits, 3)) - 1;
}

template <class S>
__global__ void __launch_bounds__(vendor_threads)
    import_kernel(const __grid_constant__ Operand a, const VendorBatch<S> batch) {
  using R = algo::LaneOf<S>;
  using Limit = algo::Limits<R>;
  __shared__ R magnitudes[vendor_warps];
  __shared__ double square_norms[vendor_warps];
  const WarpTeam<warp_size> warp;
  const WarpTeam<vendor_warps> warps;
  const Index b = blockIdx.x;
  const Index n = a.rows;
  const bool present = b < a.batch;

  algo::Magnitude<R> magnitude;
  if (present) {
    for_each_lower<S>(a, b, [&](Index /*row*/, Index /*col*/, S entry) { magnitude.include(entry); });
  }
  const auto scaling = algo::scaling_for(warps.max(share_among_warps(warp.max(magnitude.value()), magnitudes)));

  S* const matrix = batch.matrices + b * n * n;
  double square_norm = 0;
  if (present && scaling.finite) {
    for_each_lower<S>(a, b, [&](Index row, Index col, S entry) {
      entry = entry * scaling.down;
      const R square = algo::dot_add(entry, entry, R(0));
      square_norm += row == col ? square : 2 * square;
      if (row != col) {
        const bool negligible = square < Limit::negligible * Limit::negligible;
        entry = entry * (negligible ? R(0) : 1 + static_cast<R>(dither(row, col)) * Limit::epsilon);
      }
      matrix[col + row * n] = algo::conj(entry) * vendor_size<R>;
      matrix[row + col * n] = entry * vendor_size<R>;
    });
  } else {
    for (Index k = threadIdx.x; k < n * n; k += vendor_threads) {
      matrix[k] = k % (n + 1) == 0 ? algo::one<S>() : algo::zero<S>();
    }
  }
  square_norm = warps.sum(share_among_warps(warp.sum(square_norm), square_norms));
  if (threadIdx.x == 0) {
    batch.notes[b] = {scaling.finite, scaling.up, square_norm};
  }
}

}  // namespace shoal::detail::cuda
