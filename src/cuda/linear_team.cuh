// The kernel around linear_team.hpp.
#pragma once

#include "core/sizes.hpp"
#include "cuda/block.cuh"
#include "cuda/linear_team.hpp"

namespace shoal::detail::cuda {

template <int Threads>
using TeamOf = std::conditional_t<Threads <= warp_size, WarpTeam<Threads>, BlockTeam<Threads>>;

/// The fields of a LinearShape come one by one, which is the only way that a kernel can have them.
template <class S, int N, int Threads, int LuPanel, int Narrowing, int Panel, int Columns, int MinBlocks>
__global__ void __launch_bounds__(Threads < warp_size ? warp_size : Threads, MinBlocks)
    linear_team_kernel(const __grid_constant__ LinearCall call, const __grid_constant__ TeamLayout layout) {
  extern __shared__ __align__(16) std::byte shared[];
  constexpr LinearShape shape{N, Threads, LuPanel, Narrowing, Panel, Columns, MinBlocks};
  LinearTeam<S, shape, TeamOf<Threads>>(call, layout, {}, static_cast<int>(threadIdx.x), blockIdx.x, shared).run();
}

template <class S, LinearShape Shape>
cudaError_t launch_linear_team_as(const LinearCall& call, int shared_limit, cudaStream_t stream) {
  const auto kernel = linear_team_kernel<S, Shape.n, Shape.threads, Shape.lu_panel, Shape.narrowing, Shape.panel,
                                         Shape.columns, Shape.blocks_per_multiprocessor>;
  const TeamLayout layout = team_layout<S>(Shape, static_cast<int>(call.a.rows), several_columns(call), shared_limit);
  const int bytes = layout.bytes * Shape.teams();
  allow_shared_memory(kernel, bytes, shared_limit);
  kernel<<<static_cast<unsigned>(divide_up(call.a.batch, Shape.teams())), Shape.block_threads(), bytes, stream>>>(
      call, layout);
  return cudaGetLastError();
}

}  // namespace shoal::detail::cuda
