// Launchers. Each enqueues its kernels on the current device and returns the launch's result.
#pragma once

#include <cuda_runtime_api.h>

#include <span>

#include "core/call.hpp"
#include "cuda/device_limits.hpp"

namespace shoal::algo {
template <Lane L>
struct Reduction;
}  // namespace shoal::algo

namespace shoal::detail::cuda {

/// A thread to a matrix, for n up to `cuda_eigh_lane_limit`.
template <algo::Number S>
cudaError_t launch_eigh_lane(const EighCall& call, cudaStream_t stream);

/// Part of a warp to a matrix, for n up to `cuda_eigh_team_limit`.
template <algo::Number S>
cudaError_t launch_eigh_team(const EighCall& call, cudaStream_t stream);

/// A block to a matrix, for n up to `cuda_eigh_block_limit` if its scratch fits in `shared_limit` bytes.
template <algo::Number S>
cudaError_t launch_eigh_block(const EighCall& call, int shared_limit, cudaStream_t stream);

template <algo::Number S>
class StageMemory;

/// For n up to `cuda_eigh_stages_limit` if the device has its `least_cluster_blocks`, and at most 65,535 members.
template <algo::Number S>
cudaError_t launch_eigh_stages(const EighCall& call, const StageMemory<S>& memory, const DeviceLimits& device,
                               cudaStream_t stream);

/// Part of a warp to a matrix, for n up to `cuda_eig_team_limit` if its `eig_layout` fits in `shared_limit` bytes.
template <algo::Number S>
cudaError_t launch_eig_team(const EigCall& call, int shared_limit, cudaStream_t stream);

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
cudaError_t launch_vendor_import(const EighCall& call, const VendorBatch<S>& batch, cudaStream_t stream);

/// Checks the answers in `batch`, and writes the call's outputs from them under Shoal's conventions.
template <algo::Number S>
cudaError_t launch_vendor_export(const VendorBatch<S>& batch, const EighCall& call, cudaStream_t stream);

/// Dense row-major members of a generalized problem.
template <algo::Number S>
struct PencilBatch {
  S* matrices;  ///< A, then C, then the vectors.
  S* factors;   ///< B, then L.
  algo::LaneOf<S>* values;
  algo::Reduction<algo::LaneOf<S>>* reductions;
  Status* factor_status;
  Status* eigh_status;
};

/// Screens the call's matrices, and copies all of A and the lower triangle of B.
template <algo::Number S>
cudaError_t launch_pencil_import(const EighCall& call, const PencilBatch<S>& batch, cudaStream_t stream);

/// Writes the call's outputs under Shoal's conventions.
template <algo::Number S>
cudaError_t launch_pencil_export(const PencilBatch<S>& batch, const EighCall& call, cudaStream_t stream);

/// Up to `cuda_linear_lane_limit`.
template <algo::Number S>
cudaError_t launch_linear_lane(const LinearCall& call, cudaStream_t stream);

/// Part of a warp or a block to a matrix, for n up to `cuda_linear_team_limit` if its `team_layout` fits in
/// `shared_limit` bytes: the most that a block can have on this device.
template <algo::Number S>
cudaError_t launch_linear_team(const LinearCall& call, int shared_limit, cudaStream_t stream);

/// Part of a warp to a `solve` with one right-hand side, where `is_single_solve`.
template <algo::Number S>
cudaError_t launch_single_solve(const LinearCall& call, cudaStream_t stream);

template <algo::Number S>
class SlabMemory;

/// A block to a matrix, or to a slab of its right-hand sides, for n up to `cuda_linear_slabs_limit` and at most 65,535
/// members.
template <algo::Number S>
cudaError_t launch_linear_slabs(const LinearCall& call, const SlabMemory<S>& memory, const DeviceLimits& device,
                                cudaStream_t stream);

/// Both take any sizes.
template <algo::Number S>
cudaError_t launch_product(const ProductCall& call, cudaStream_t stream);
template <algo::Number S>
cudaError_t launch_copy(const ProductCall& call, cudaStream_t stream);

/// By `store_integer`, for every member.
cudaError_t launch_fill(const Operand& output, int value, cudaStream_t stream);

/// The pointers travel as the kernels' arguments.
cudaError_t launch_upload(std::span<const void* const> pointers, const void** to, cudaStream_t stream);

}  // namespace shoal::detail::cuda
