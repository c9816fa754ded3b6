// The kernel around triangle_block.hpp, for the element type SHOAL_TYPE.
#include <algorithm>

#include "cuda/block.cuh"
#include "cuda/cluster.cuh"
#include "cuda/runtime.hpp"
#include "cuda/triangle.hpp"
#include "cuda/triangle_block.hpp"

namespace shoal::detail::cuda {
namespace {

/// Registers allow a multiprocessor this many warps.
template <class S>
constexpr int most_warps = !algo::is_complex<S> ? 16
                           : sizeof(S) == 8     ? 12
                                                : 8;

template <class S, class Blocks>
__global__ void __launch_bounds__(most_warps<S>* warp_size, 1)
    triangle_block_kernel(const __grid_constant__ TriangleCall call, const Status* earlier) {
  __shared__ std::uint32_t faults[most_triangle_blocks];
  TriangleBlock<S, Blocks, BlockTeam<most_warps<S> * warp_size, false>>(call, blockIdx.y, {}, {},
                                                                        static_cast<int>(blockDim.x))
      .run(earlier != nullptr ? earlier[blockIdx.y] : Status::ok, faults);
}

/// Every GPU with clusters takes this many blocks in one.
constexpr int portable_cluster = 8;

/// A part of a GPU may not have room for `most_triangle_blocks`.
template <class S>
bool takes_wide_clusters() {
  const auto kernel = triangle_block_kernel<S, Cluster>;
  const cudaLaunchConfig_t config{.gridDim = most_triangle_blocks, .blockDim = most_warps<S> * warp_size};
  int blocks = 0;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1), "preparing a kernel");
  check(cudaOccupancyMaxPotentialClusterSize(&blocks, kernel, &config), "asking about the GPU");
  return blocks >= most_triangle_blocks;
}

}  // namespace

template <algo::Number S>
cudaError_t launch_triangle_block(const TriangleCall& call, const Status* earlier, const DeviceLimits& device,
                                  cudaStream_t stream) {
  const int tiles = triangle_tiles(call.a.rows);
  // A few matrices are spread as far as they go, and many take few warps each, which then seldom wait for each other.
  const bool spread = device.has_clusters && tiles > 6 && call.a.batch * portable_cluster <= device.multiprocessors;
  const bool wide = tiles > 64 && call.a.batch <= 4 && takes_wide_clusters<S>();
  const int blocks = !spread ? 1 : wide ? most_triangle_blocks : portable_cluster;
  const Index wanted = Index{device.multiprocessors} * most_warps<S> / (call.a.batch * blocks);
  const auto warps = static_cast<int>(
      std::min<Index>(std::clamp<Index>(wanted, tiles > 36 ? 4 : 2, most_warps<S>), divide_up(tiles, blocks)));
  return launch_clusters(spread ? triangle_block_kernel<S, Cluster> : triangle_block_kernel<S, LoneBlock>, blocks,
                         call.a.batch, warps * warp_size, 0, stream, call, earlier);
}

template cudaError_t launch_triangle_block<NumberFor<ElementType::SHOAL_TYPE>>(const TriangleCall&, const Status*,
                                                                               const DeviceLimits&, cudaStream_t);

}  // namespace shoal::detail::cuda
