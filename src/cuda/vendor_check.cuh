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

/// Sets `batch.info` for the members whose answers are wrong. NaN fails every comparison.
template <class S>
__global__ void __launch_bounds__(vendor_threads)
    check_kernel(const VendorBatch<S> batch, Index n, algo::LaneOf<S> size) {
  using R = algo::LaneOf<S>;
  const Index b = blockIdx.x;
  const double tolerance = 2.0 * static_cast<double>(max(n, Index{32})) * algo::Limits<R>::epsilon;
  const double expected = batch.notes[b].square_norm;
  bool plausible = true;
  for_each_line(n, [&](Index j) {
    if (j == 0) {
      plausible &= fabs(square_length(batch.values + b * n, n, 1 / size) - expected) <= tolerance * expected;
    }
    if (batch.has_vectors) {
      plausible &= fabs(square_length(batch.matrices + (b * n + j) * n, n, R(1)) - 1) <= tolerance;
    }
  });
  if (!plausible) {
    batch.info[b] = 1;
  }
}

/// One block to a matrix of up to `rescue_limit`. Leaves `batch.info` zero for exactly those finite matrices that are
/// now solved.
template <class S>
__global__ void __launch_bounds__(vendor_threads)
    rescue_kernel(const __grid_constant__ Operand a, const VendorBatch<S> batch) {
  using R = algo::LaneOf<S>;
  __shared__ R couplings[rescue_limit];
  __shared__ S work[rescue_limit];
  const Index b = blockIdx.x;
  if (!batch.notes[b].finite || batch.info[b] == 0) {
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
