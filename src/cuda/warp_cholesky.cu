// The kernels around warp_cholesky.hpp, for the element type SHOAL_TYPE.
#include "core/sizes.hpp"
#include "cuda/direct.hpp"
#include "cuda/warp.cuh"
#include "cuda/warp_cholesky.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr int warps = 2;

/// The triangle, and 48 registers more.
template <class S, int Tiles>
constexpr int resident_blocks =
    std::max(1024 / (Tiles * (Tiles + 1) * static_cast<int>(sizeof(Wide<S>)) / 4 + 48) / 2 * 2, 4);

template <class S, int Tiles>
__global__ void __launch_bounds__(warps* warp_size, resident_blocks<S, Tiles>)
    warp_cholesky_kernel(const __grid_constant__ LinearCall call) {
  if (const Index b = Index{blockIdx.x} * warps + threadIdx.x / warp_size; b < call.a.batch) {
    WarpCholesky<S, Tiles, WarpTeam<warp_size>>({}, static_cast<int>(call.a.rows)).run(call, b);
  }
}

}  // namespace

template <algo::Number S>
cudaError_t launch_warp_cholesky(const LinearCall& call, cudaStream_t stream) {
  with_cholesky_tiles<S>(call.a.rows, [&]<class Tiles>(Tiles) {
    warp_cholesky_kernel<S, Tiles::value>
        <<<static_cast<unsigned>(divide_up(call.a.batch, warps)), warps * warp_size, 0, stream>>>(call);
  });
  return cudaGetLastError();
}

template cudaError_t launch_warp_cholesky<NumberFor<ElementType::SHOAL_TYPE>>(const LinearCall&, cudaStream_t);

}  // namespace shoal::detail::cuda
