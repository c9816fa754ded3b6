// The kernel around product_tiles.hpp.
#pragma once

#include "cuda/block.cuh"
#include "cuda/product_tiles.hpp"

namespace shoal::detail::cuda {

/// A `Side` of zero copies.
template <class S, int Side, int Threads>
__global__ void __launch_bounds__(Threads, (Side == 4 || sizeof(S) == 16 ? 512 : 768) / Threads)
    tiles_kernel(const __grid_constant__ ProductCall call, const __grid_constant__ Tiling tiling, Index first_task) {
  extern __shared__ __align__(16) std::byte shared[];
  const TileTask<S, BlockTeam<Threads>> task(call, tiling, {}, first_task + blockIdx.x, reinterpret_cast<S*>(shared));
  if constexpr (Side == 0) {
    task.copy();
  } else {
    task.template multiply<Side>();
  }
}

template <class S, int Side, int Threads = product_threads>
cudaError_t launch_tiles(const ProductCall& call, const Tiling& tiling, cudaStream_t stream) {
  const Index tasks = tiling.tasks(call.c.batch);
  const std::size_t bytes = sizeof(S) * tiling.members * tiling.member_elements();
  for (Index first = 0; first < tasks; first += largest_grid) {
    tiles_kernel<S, Side, Threads>
        <<<clipped(tasks, first, largest_grid), Threads, bytes, stream>>>(call, tiling, first);
  }
  return cudaGetLastError();
}

}  // namespace shoal::detail::cuda
