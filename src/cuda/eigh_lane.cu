// The thread-per-matrix eigh kernels for the element type SHOAL_TYPE.
#include "core/routing.hpp"
#include "cuda/eigh_lane.cuh"
#include "cuda/kernels.hpp"

namespace shoal::detail::cuda {
namespace {

template <class S, int N>
cudaError_t launch_size(const EighCall& call, cudaStream_t stream) {
  if constexpr (N > 1) {
    if (call.a.rows < N) {
      return launch_size<S, N - 1>(call, stream);
    }
  }
  constexpr int warps = N * N * sizeof(S) <= 128 ? 4 : 1;
  // A generalized problem needs up to twice the registers, which would cost the standard one its occupancy.
  if (call.b.present()) {
    return call.vectors.present() ? launch_eigh_lane_as<S, N, true, true, warps>(call, stream)
                                  : launch_eigh_lane_as<S, N, false, true, warps>(call, stream);
  }
  return call.vectors.present() ? launch_eigh_lane_as<S, N, true, false, warps>(call, stream)
                                : launch_eigh_lane_as<S, N, false, false, warps>(call, stream);
}

}  // namespace

template <algo::Number S>
cudaError_t launch_eigh_lane(const EighCall& call, cudaStream_t stream) {
  return launch_size<S, cuda_eigh_lane_limit(sizeof(S))>(call, stream);
}

template cudaError_t launch_eigh_lane<NumberFor<ElementType::SHOAL_TYPE>>(const EighCall&, cudaStream_t);

}  // namespace shoal::detail::cuda
