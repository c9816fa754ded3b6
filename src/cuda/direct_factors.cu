// The kernels around direct_factors.hpp, for the element type SHOAL_TYPE.
#include "core/sizes.hpp"
#include "cuda/direct.hpp"
#include "cuda/direct_factors.hpp"
#include "cuda/warp.cuh"

namespace shoal::detail::cuda {
namespace {

constexpr int team_threads = 64;

template <class S, class View, Operation Work, int Size>
__global__ void __launch_bounds__(256) direct_factor_kernel(const __grid_constant__ DirectFactors<S, View> factors) {
  constexpr int threads = direct_team_size<S, View, Work, Size>();
  const auto member = static_cast<int>(blockIdx.x * (blockDim.x / threads) + threadIdx.x / threads);
  if constexpr (Size > cuda_direct_lane_limit) {
    __shared__ Aligned<S> tiles[team_threads / threads][Size * (Size + 1)];
    factors.template factor<Work, Size>(WarpTeam<threads>{}, member, &tiles[threadIdx.x / threads][0].value);
  } else if constexpr (threads == 2) {
    factors.template eliminate_in_pair<Work>(WarpTeam<2>{}, member);
  } else if (member < factors.batch) {
    factors.template eliminate_alone<Work, Size>(member);
  }
}

template <class S, class View, Operation Work, int Size>
void launch_with(const LinearCall& call, cudaStream_t stream) {
  // Starting a block takes about as long as the smallest matrices do.
  const int threads = Size <= cuda_direct_lane_limit && call.a.batch > 1 << 12 ? 256 : team_threads;
  const auto blocks = static_cast<unsigned>(divide_up(call.a.batch * direct_team_size<S, View, Work, Size>(), threads));
  direct_factor_kernel<S, View, Work, Size><<<blocks, threads, 0, stream>>>(DirectFactors<S, View>(call));
}

}  // namespace

template <algo::Number S>
cudaError_t launch_direct_factors(const LinearCall& call, cudaStream_t stream) {
  with_direct_kernel(call,
                     [&]<class View, Operation Work, int Size>() { launch_with<S, View, Work, Size>(call, stream); });
  return cudaGetLastError();
}

template cudaError_t launch_direct_factors<NumberFor<ElementType::SHOAL_TYPE>>(const LinearCall&, cudaStream_t);

}  // namespace shoal::detail::cuda
