#include "core/sizes.hpp"
#include "cuda/kernels.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr int threads = 256;

__global__ void mark_ok_kernel(const StatusView status) {
  if (const Index b = Index{blockIdx.x} * threads + threadIdx.x; b < status.batch) {
    status(b) = Status::ok;
  }
}

}  // namespace

cudaError_t launch_mark_ok(StatusView status, cudaStream_t stream) {
  mark_ok_kernel<<<static_cast<unsigned>(divide_up(status.batch, threads)), threads, 0, stream>>>(status);
  return cudaGetLastError();
}

}  // namespace shoal::detail::cuda
