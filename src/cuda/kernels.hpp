// Launchers. Each enqueues its kernels on the current device and returns the launch's result.
#pragma once

#include <cuda_runtime_api.h>

#include "core/eigh_call.hpp"

namespace shoal::detail::cuda {

/// A thread to a matrix, for n up to `cuda_lane_limit`.
template <algo::Number S>
cudaError_t launch_eigh_lane(const TypedEighCall<S>& call, cudaStream_t stream);

/// Part of a warp to a matrix, for n up to `cuda_team_limit`.
template <algo::Number S>
cudaError_t launch_eigh_team(const TypedEighCall<S>& call, cudaStream_t stream);

/// What the import learns about a matrix.
template <class R>
struct VendorNote {
  bool finite;
  R scale;             ///< The matrix over this has size one.
  double square_norm;  ///< Frobenius, at size one.
};

/// Dense column-major matrices, as cuSOLVER takes and leaves them.
template <algo::Number S>
struct VendorBatch {
  S* matrices;
  algo::LaneOf<S>* values;
  VendorNote<algo::LaneOf<S>>* notes;
  int* info;
  Index size;
  bool has_vectors;
};

/// Screens and scales the call's matrices into `batch`. Identities stand in for non-finite ones and fill the rest.
template <algo::Number S>
cudaError_t launch_vendor_import(const TypedEighCall<S>& call, const VendorBatch<S>& batch, cudaStream_t stream);

/// Checks the answers in `batch`, and writes the call's outputs from them under Shoal's conventions.
template <algo::Number S>
cudaError_t launch_vendor_export(const VendorBatch<S>& batch, const TypedEighCall<S>& call, cudaStream_t stream);

cudaError_t launch_mark_ok(StatusView status, cudaStream_t stream);

}  // namespace shoal::detail::cuda
