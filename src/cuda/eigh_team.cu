// The warp-team eigh kernels for the element type SHOAL_TYPE.
#include "cuda/eigh_team.cuh"
#include "cuda/eigh_team_shapes.hpp"
#include "cuda/kernels.hpp"

namespace shoal::detail::cuda {
namespace {

template <class S, std::size_t Bucket = 0>
cudaError_t launch_bucket(const EighCall& call, cudaStream_t stream) {
  constexpr TeamShape shape = team_shapes<S>()[Bucket];
  if constexpr (shape.n < cuda_eigh_team_limit(sizeof(S))) {
    if (call.a.rows > shape.n) {
      return launch_bucket<S, Bucket + 1>(call, stream);
    }
  }
  return launch_eigh_team_as<S, shape.n, shape.threads, shape.warps_per_multiprocessor>(call, stream);
}

}  // namespace

template <algo::Number S>
cudaError_t launch_eigh_team(const EighCall& call, cudaStream_t stream) {
  return launch_bucket<S>(call, stream);
}

template cudaError_t launch_eigh_team<NumberFor<ElementType::SHOAL_TYPE>>(const EighCall&, cudaStream_t);

}  // namespace shoal::detail::cuda
