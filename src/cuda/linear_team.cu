// The Team kernels of a LinearCall, for the element type SHOAL_TYPE.
#include "core/routing.hpp"
#include "cuda/kernels.hpp"
#include "cuda/linear_team.cuh"

namespace shoal::detail::cuda {
namespace {

template <class S, std::size_t Bucket = 0>
cudaError_t launch_bucket(const LinearCall& call, int shared_limit, cudaStream_t stream) {
  constexpr LinearShape shape = linear_shapes<S>()[Bucket];
  if constexpr (shape.n < cuda_linear_team_limit) {
    if (!shape.takes(call.a.rows, TeamTask::of(call.operation, several_columns(call)))) {
      return launch_bucket<S, Bucket + 1>(call, shared_limit, stream);
    }
  }
  return launch_linear_team_as<S, shape>(call, shared_limit, stream);
}

}  // namespace

template <algo::Number S>
cudaError_t launch_linear_team(const LinearCall& call, int shared_limit, cudaStream_t stream) {
  return launch_bucket<S>(call, shared_limit, stream);
}

template cudaError_t launch_linear_team<NumberFor<ElementType::SHOAL_TYPE>>(const LinearCall&, int, cudaStream_t);

}  // namespace shoal::detail::cuda
