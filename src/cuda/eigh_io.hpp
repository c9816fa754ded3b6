// The steps around an eigensolver for dense copies, for one that is not cuSOLVER's.
#pragma once

#include "cuda/kernels.hpp"

namespace shoal::detail::cuda {

/// As `launch_vendor_import`, but to size one and with no other change. A dense member may be its own copy.
template <algo::Number S>
cudaError_t launch_plain_import(const EighCall& call, const VendorBatch<S>& batch, cudaStream_t stream);

/// As `launch_vendor_export`, after `launch_plain_import`. It does not read A.
template <algo::Number S>
cudaError_t launch_plain_export(const VendorBatch<S>& batch, const EighCall& call, cudaStream_t stream);

}  // namespace shoal::detail::cuda
