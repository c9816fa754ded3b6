// Blocks that share one matrix and can reach each other's shared memory. A cluster is a row of the grid.
#pragma once

#include <cooperative_groups.h>

#include "shoal/types.hpp"

namespace shoal::detail::cuda {

/// From compute capability 9.0 on; before that, a row must be one block.
struct Cluster {
  int blocks = static_cast<int>(gridDim.x);
  int block = static_cast<int>(blockIdx.x);

  __device__ void sync() const {
#if __CUDA_ARCH__ >= 900
    cooperative_groups::cluster_group::sync();
#else
    __syncthreads();
#endif
  }

  /// That block's copy of x.
  template <class T>
  __device__ T& in([[maybe_unused]] int other, T& x) const {
#if __CUDA_ARCH__ >= 900
    return *cooperative_groups::cluster_group::map_shared_rank(&x, other);
#else
    return x;
#endif
  }
};

/// The same for one block, whose barrier is quicker.
struct LoneBlock {
  static constexpr int blocks = 1;
  static constexpr int block = 0;

  __device__ void sync() const { __syncthreads(); }

  template <class T>
  __device__ T& in(int /*other*/, T& x) const {
    return x;
  }
};

/// With `blocks` to each of `count` members. The kernel finds its member in `blockIdx.y`.
template <class Kernel, class... Arguments>
cudaError_t launch_clusters(Kernel kernel, int blocks, Index count, int threads, std::size_t bytes, cudaStream_t stream,
                            const Arguments&... arguments) {
  cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {static_cast<unsigned>(blocks), 1, 1};
  const cudaLaunchConfig_t config{
      dim3(blocks, static_cast<unsigned>(count)), dim3(threads), bytes, stream, &cluster, blocks > 1 ? 1U : 0U};
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace shoal::detail::cuda
