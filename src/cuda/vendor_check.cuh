// Checks cuSOLVER's answers on the GPU, and replaces wrong ones. vendor_import.cuh says why there can be any.
//
// A reflector that is not unitary changes the Frobenius norm, which the eigenvalues also give, and adds a term of rank
// one to V^H V, whose largest entry is on the diagonal. So norms find it, in O(n^2).
#pragma once

#include "cuda/vendor_import.cuh"
#include "shoal/algo/lane/eigh.hpp"

namespace shoal::detail::cuda {

/// A rejected matrix is solved again by a single thread, which takes seconds at this size. Larger ones fail.
inline constexpr int rescue_limit = 256;

/// The warp's sum of |x[i] factor|^2.
template <class S>
__device__ double square_length(const S* x, Index n, algo::LaneOf<S> factor) {
  double sum = 0;
  for (Index i = threadIdx.x % warp_size; i < n; i += warp_size) {
    sum += algo::dot_add(x[i] * factor, x[i] * factor, algo::LaneOf<S>(0));
  }
  return WarpTeam<warp_size>{}.sum(sum);
}

/// Whether the block accepts member b. NaN fails every comparison.
template <class S>
__device__ bool is_plausible(const VendorBatch<S>& batch, Index b, Index n) {
  using R = algo::LaneOf<S>;
  const double tolerance = 2.0 * static_cast<double>(max(n, Index{32})) * algo::Limits<R>::epsilon;
  const double expected = batch.notes[b].square_norm;
  bool plausible = fabs(square_length(batch.values + b * n, n, 1 / vendor_size<R>) - expected) <= tolerance * expected;
  for (Index j = threadIdx.x / warp_size; batch.has_vectors && j < n; j += vendor_warps) {
    plausible &= fabs(square_length(batch.matrices + (b * n + j) * n, n, R(1)) - 1) <= tolerance;
  }
  return __syncthreads_and(static_cast<int>(plausible && batch.info[b] == 0)) != 0;
}

/// Leaves `batch.info` zero for exactly those finite matrices that are now solved.
template <class S>
__global__ void __launch_bounds__(vendor_threads)
    check_kernel(const __grid_constant__ Operand a, const VendorBatch<S> batch) {
  using R = algo::LaneOf<S>;
  __shared__ R couplings[rescue_limit];
  __shared__ S work[rescue_limit];
  const Index b = blockIdx.x;
  if (!batch.notes[b].finite || is_plausible(batch, b, a.rows)) {
    return;
  }
  if (a.rows > rescue_limit) {
    if (threadIdx.x == 0) {
      batch.info[b] = 1;
    }
    return;
  }

  const int n = static_cast<int>(a.rows);
  const algo::SquareRef<S> matrix{batch.matrices + b * n * n, n, n};
  const R down = algo::reciprocal(batch.notes[b].scale);
  for_each_lower<S>(a, b, [&](Index row, Index col, S entry) {
    matrix(static_cast<int>(row), static_cast<int>(col)) = entry * down * vendor_size<R>;
  });
  __syncthreads();
  if (threadIdx.x == 0) {
    // Without vectors, rotating no rows spares the time, and a second copy of the code.
    const algo::ImmediateRotations<S> rotations{{matrix.data, batch.has_vectors ? n : 0, n}};
    batch.info[b] = algo::eigh(matrix, batch.values + b * n, couplings, work, rotations).succeeded ? 0 : 1;
  }
}

}  // namespace shoal::detail::cuda
