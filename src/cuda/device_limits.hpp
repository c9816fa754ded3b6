// What a GPU offers to the kernels.
#pragma once

namespace shoal::detail::cuda {

struct DeviceLimits {
  int compute_capability;  ///< Such as 90.
  int shared_limit;        ///< The most dynamic shared memory that a block of Shoal's can have.
  int multiprocessors;
  bool has_clusters;  ///< Both the GPU and the kernels that it would run.
};

DeviceLimits limits_of(int device);

}  // namespace shoal::detail::cuda
