// The kernel around linear_lane.hpp.
#pragma once

#include "core/sizes.hpp"
#include "cuda/linear_lane.hpp"
#include "cuda/warp.cuh"

namespace shoal::detail::cuda {

template <class S, int N, int Warps, int MinBlocks>
__global__ void __launch_bounds__(Warps* warp_size, MinBlocks)
    linear_lane_kernel(const __grid_constant__ LinearCall call) {
  __shared__ LaneScratch<S, N> scratch[Warps];
  const unsigned warp = Warps == 1 ? 0 : threadIdx.x / warp_size;
  if (const Index begin = (Index{blockIdx.x} * Warps + warp) * warp_size; begin < call.a.batch) {
    run_linear_lanes(call, WarpTeam<warp_size>{}, begin, scratch[warp]);
  }
}

template <class S, int N, int Warps, int MinBlocks>
cudaError_t launch_linear_lane_as(const LinearCall& call, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(divide_up(call.a.batch, Warps * warp_size));
  linear_lane_kernel<S, N, Warps, MinBlocks><<<blocks, Warps * warp_size, 0, stream>>>(call);
  return cudaGetLastError();
}

}  // namespace shoal::detail::cuda
