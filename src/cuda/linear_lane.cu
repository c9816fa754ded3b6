// The thread-per-matrix kernels of a LinearCall, for the element type SHOAL_TYPE.
#include "core/routing.hpp"
#include "cuda/kernels.hpp"
#include "cuda/linear_lane.cuh"

namespace shoal::detail::cuda {
namespace {

template <class S, int N>
cudaError_t launch_size(const LinearCall& call, cudaStream_t stream) {
  if constexpr (N > 1) {
    if (call.a.rows < N) {
      return launch_size<S, N - 1>(call, stream);
    }
  }
  constexpr int warps = N * N * sizeof(S) <= 128 ? 4 : 1;
  // The smallest wait for memory, and need many warps at once to keep it busy.
  constexpr int blocks = N * N * sizeof(S) <= 72 && !algo::is_complex<S> ? 5 : 1;
  return launch_linear_lane_as<S, N, warps, blocks>(call, stream);
}

}  // namespace

template <algo::Number S>
cudaError_t launch_linear_lane(const LinearCall& call, cudaStream_t stream) {
  return launch_size<S, cuda_linear_lane_limit(sizeof(S))>(call, stream);
}

template cudaError_t launch_linear_lane<NumberFor<ElementType::SHOAL_TYPE>>(const LinearCall&, cudaStream_t);

}  // namespace shoal::detail::cuda
