// The kernels that compute nothing.
#include <algorithm>

#include "core/sizes.hpp"
#include "cuda/kernels.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr int threads = 480;

/// Within the 4 KiB that a kernel's arguments may take.
struct Pointers {
  const void* entries[threads];
};

__global__ void fill_kernel(const __grid_constant__ Operand output, int value) {
  if (const Index b = Index{blockIdx.x} * threads + threadIdx.x; b < output.batch) {
    store_integer(output, b, value);
  }
}

__global__ void upload_kernel(const __grid_constant__ Pointers pointers, const void** to) {
  to[threadIdx.x] = pointers.entries[threadIdx.x];
}

}  // namespace

cudaError_t launch_fill(const Operand& output, int value, cudaStream_t stream) {
  fill_kernel<<<static_cast<unsigned>(divide_up(output.batch, threads)), threads, 0, stream>>>(output, value);
  return cudaGetLastError();
}

cudaError_t launch_upload(std::span<const void* const> pointers, const void** to, cudaStream_t stream) {
  for (std::size_t first = 0; first < pointers.size(); first += threads) {
    const auto part = pointers.subspan(first, std::min<std::size_t>(threads, pointers.size() - first));
    Pointers argument{};
    std::copy(part.begin(), part.end(), argument.entries);
    upload_kernel<<<1, static_cast<unsigned>(part.size()), 0, stream>>>(argument, to + first);
  }
  return cudaGetLastError();
}

}  // namespace shoal::detail::cuda
