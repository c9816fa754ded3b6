// The kernel around eig_team.hpp, for the element type SHOAL_TYPE. One serves all sizes.
#include "core/sizes.hpp"
#include "cuda/eig_team.hpp"
#include "cuda/kernels.hpp"
#include "cuda/warp.cuh"

namespace shoal::detail::cuda {
namespace {

template <class S>
__global__ void __launch_bounds__(warp_size, 16) eig_kernel(const __grid_constant__ EigCall call, EigLayout layout) {
  extern __shared__ __align__(16) std::byte shared[];
  run_eig_teams(call, layout, FlexibleTeam{layout.team_size}, static_cast<int>(threadIdx.x),
                Index{blockIdx.x} * layout.teams(), reinterpret_cast<S*>(shared));
}

}  // namespace

template <algo::Number S>
cudaError_t launch_eig_team(const EigCall& call, int shared_limit, cudaStream_t stream) {
  const EigLayout layout = eig_layout<S>(static_cast<int>(call.a.rows), call.vectors.present());
  const int bytes = shared_bytes<S>(layout);
  allow_shared_memory(eig_kernel<S>, bytes, shared_limit);
  eig_kernel<S>
      <<<static_cast<unsigned>(divide_up(call.a.batch, layout.teams())), warp_size, bytes, stream>>>(call, layout);
  return cudaGetLastError();
}

template cudaError_t launch_eig_team<NumberFor<ElementType::SHOAL_TYPE>>(const EigCall&, int, cudaStream_t);

}  // namespace shoal::detail::cuda
