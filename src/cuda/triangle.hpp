// Launchers of the kernels of a TriangleCall.
#pragma once

#include <cuda_runtime_api.h>

#include "core/call.hpp"
#include "core/sizes.hpp"
#include "cuda/device_limits.hpp"
#include "shoal/status.hpp"

namespace shoal::detail::cuda {

/// Several matrices to a block, for sizes of which two fit into 48 KiB.
template <algo::Number S>
cudaError_t launch_triangle_team(const TriangleCall& call, cudaStream_t stream);

/// A block or a cluster to a matrix, for at most 65,535 members. `earlier` has their statuses so far, or is null.
template <algo::Number S>
cudaError_t launch_triangle_block(const TriangleCall& call, const Status* earlier, const DeviceLimits& device,
                                  cudaStream_t stream);

/// How the blocks of the tiled kernel know of each other. The counters start as zeros.
struct TileBoard {
  Status* statuses;  ///< Of the members so far.
  int* counters;     ///< One for the tiles taken, and then for each tile of each member how many blocks have read it.

  static constexpr int smallest_side = 64;

  static constexpr Index counters_per_member(Index n) {
    return divide_up(n, smallest_side) * (divide_up(n, smallest_side) + 1) / 2;
  }
};

/// A block to each tile of the product, for any n. The `a` of a `cho_inverse` is the inverse of its factor.
template <algo::Number S>
cudaError_t launch_triangle_tiles(const TriangleCall& call, TileBoard board, int shared_limit, cudaStream_t stream);

}  // namespace shoal::detail::cuda
