// Launchers of the route cuda-direct, whose kernels are short, since each serves one operation.
#pragma once

#include <cuda_runtime_api.h>

#include "core/call.hpp"

namespace shoal::detail::cuda {

/// Up to `cuda_direct_cholesky_limit`.
template <algo::Number S>
cudaError_t launch_warp_cholesky(const LinearCall& call, cudaStream_t stream);

/// `lu_factor` and determinants up to `cuda_direct_lu_limit`, and `inv` up to `cuda_direct_lane_limit`.
template <algo::Number S>
cudaError_t launch_direct_factors(const LinearCall& call, cudaStream_t stream);

/// `solve_triangular` up to `cuda_direct_triangular_limit`, if its `ColumnLayout` fits in `shared_limit` bytes.
template <algo::Number S>
cudaError_t launch_direct_solve(const LinearCall& call, int shared_limit, cudaStream_t stream);

/// For sides up to 32.
template <algo::Number S>
cudaError_t launch_product_direct(const ProductCall& call, cudaStream_t stream);

}  // namespace shoal::detail::cuda
