// The kernel around linear_lane.hpp.
#pragma once

#include "core/sizes.hpp"
#include "cuda/linear_lane.hpp"
#include "cuda/warp.cuh"

namespace shoal::detail::cuda {

template <class S, int N, int Warps, int MinBlocks>
__global__ void __launch_bounds__(Warps* warp_size, MinBlocks)
    linear_lane_kernel(const __grid_constant__ LinearCall call) {
  using Layout = LaneLayout<S, N>;
  static_assert(Warps == 1 || Layout::in_registers);
  extern __shared__ __align__(16) std::byte shared[];
  const unsigned warp = Warps == 1 ? 0 : threadIdx.x / warp_size;
  if (const Index begin = (Index{blockIdx.x} * Warps + warp) * warp_size; begin < call.a.batch) {
    run_linear_lanes(call, WarpTeam<warp_size>{}, begin,
                     Layout{reinterpret_cast<S*>(shared + warp * Layout::bytes(false))});
  }
}

template <class S, int N, int Warps, int MinBlocks>
cudaError_t launch_linear_lane_as(const LinearCall& call, cudaStream_t stream) {
  using Layout = LaneLayout<S, N>;
  const auto kernel = linear_lane_kernel<S, N, Warps, MinBlocks>;
  if constexpr (Layout::bytes(true) > 48 << 10) {
    static_assert(Layout::bytes(true) <= 99 << 10, "every GPU from compute capability 8.0 on has this much");
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, Layout::bytes(true));
  }
  const auto blocks = static_cast<unsigned>(divide_up(call.a.batch, Warps * warp_size));
  kernel<<<blocks, Warps * warp_size, Warps * Layout::bytes(several_columns(call) > 0), stream>>>(call);
  return cudaGetLastError();
}

}  // namespace shoal::detail::cuda
