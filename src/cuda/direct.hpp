// Launchers of the route cuda-direct, whose kernels load their entries straight into registers.
#pragma once

#include <cuda_runtime_api.h>

#include "core/call.hpp"

namespace shoal::detail::cuda {

/// Up to `cuda_direct_cholesky_limit`.
template <algo::Number S>
cudaError_t launch_warp_cholesky(const LinearCall& call, cudaStream_t stream);

/// For sides up to 32.
template <algo::Number S>
cudaError_t launch_product_direct(const ProductCall& call, cudaStream_t stream);

}  // namespace shoal::detail::cuda
