#include <algorithm>

#include "cuda/device_limits.hpp"
#include "cuda/runtime.hpp"

namespace shoal::detail::cuda {

DeviceLimits limits_of(int device) {
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "asking about the GPU");
    return value;
  };
  constexpr int static_bytes = 1024;  // More than any kernel declares.
  constexpr int compiled[] = {__CUDA_ARCH_LIST__};
  const int capability =
      10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
  const bool runs_clusters =
      std::ranges::any_of(compiled, [&](int own) { return 900 <= own && own <= 10 * capability; });
  return {capability, attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - static_bytes,
          attribute(cudaDevAttrMultiProcessorCount), runs_clusters && attribute(cudaDevAttrClusterLaunch) != 0};
}

}  // namespace shoal::detail::cuda
