// The kernels of a TriangleCall, for the element type SHOAL_TYPE.
#include "cuda/triangle_team.hpp"
#include "cuda/triangle_tiles.cuh"

namespace shoal::detail::cuda {
namespace {

template <class S>
__global__ void __launch_bounds__(triangle_team_threads, 6)
    triangle_team_kernel(const __grid_constant__ TriangleCall call, const __grid_constant__ TriangleTeamLayout layout) {
  extern __shared__ __align__(16) std::byte shared[];
  TriangleTeam<S, BlockTeam<triangle_team_threads>>(call, layout, {}, blockIdx.x, reinterpret_cast<S*>(shared)).run();
}

template <class S>
__global__ void finish_kernel(const __grid_constant__ TriangleCall call, const Status* statuses) {
  finish_member<S>(call, blockIdx.x, statuses[blockIdx.x], static_cast<int>(blockIdx.y * blockDim.x + threadIdx.x),
                   static_cast<int>(gridDim.y * blockDim.x));
}

/// For matrices with too few tiles to fill the GPU otherwise. Their sums are short, and so float32 elements are as
/// accurate as in LAPACK only with float64 products.
template <class S>
using SmallTiles = std::conditional_t<algo::is_complex<S>, TileShape<S, DoubleCores, 64, 32, 128 / sizeof(S), 4, 2, 2>,
                                      TileShape<S, DoubleCores, 64, 32, 128 / sizeof(S), 3, 2, 3>>;

template <class S>
using LargeTiles = std::tuple_element_t<
    (algo::is_complex<S> ? 2 : 0) + sizeof(algo::LaneOf<S>) / 8,
    std::tuple<TileShape<S, SplitCores, 128, 64, 64, 3, 2, 1>, TileShape<S, DoubleCores, 128, 64, 16, 5, 3, 1>,
               TileShape<S, SplitCores, 64, 32, 16, 5, 3, 2>, SmallTiles<S>>>;

constexpr Index large_tiles_from = 3072;

}  // namespace

template <algo::Number S>
cudaError_t launch_triangle_team(const TriangleCall& call, cudaStream_t stream) {
  const TriangleTeamLayout layout = triangle_team_layout(call);
  triangle_team_kernel<S><<<static_cast<unsigned>(divide_up(call.a.batch, layout.members)), triangle_team_threads,
                            layout.bytes(sizeof(S)), stream>>>(call, layout);
  return cudaGetLastError();
}

template <algo::Number S>
cudaError_t launch_triangle_tiles(const TriangleCall& call, TileBoard board, int shared_limit, cudaStream_t stream) {
  const bool large = call.a.rows >= large_tiles_from && LargeTiles<S>::bytes(call.a.by_rows) <= shared_limit;
  (large ? launch_tiles_as<LargeTiles<S>> : launch_tiles_as<SmallTiles<S>>)(call, board, shared_limit, stream);
  constexpr int threads = 128;
  const dim3 grid(static_cast<unsigned>(call.a.batch), static_cast<unsigned>(divide_up(call.a.rows, threads)));
  finish_kernel<S><<<grid, threads, 0, stream>>>(call, board.statuses);
  return cudaGetLastError();
}

using Element = NumberFor<ElementType::SHOAL_TYPE>;
template cudaError_t launch_triangle_team<Element>(const TriangleCall&, cudaStream_t);
template cudaError_t launch_triangle_tiles<Element>(const TriangleCall&, TileBoard, int, cudaStream_t);

}  // namespace shoal::detail::cuda
