// The cuSOLVER routines that Shoal calls.
#pragma once

#include <cusolverDn.h>

#include <vector>

#include "cuda/runtime.hpp"

namespace shoal::detail::cuda {

/// Dense column-major Hermitian matrices; the lower triangle is read.
struct SyevProblem {
  ElementType type;
  Index n;
  Index batch;
  bool vectors;
  bool batched;  ///< XsyevBatched, or else Xsyevd with a batch of one.
};

struct SyevWorkspace {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
};

/// A handle on the current device. It is slow to make: take one by Lease.
class Cusolver {
 public:
  Cusolver();

  [[nodiscard]] SyevWorkspace syev_workspace(const SyevProblem& problem) const;

  void syev(const SyevProblem& problem, void* matrices, void* values, int* info, std::byte* workspace,
            SyevWorkspace sizes, cudaStream_t stream);

 private:
  Owned<cusolverDnContext, cusolverDnDestroy> handle_;
  Owned<cusolverDnParams, cusolverDnDestroyParams> parameters_;
  std::vector<std::byte> host_workspace_;
  /// The handle has memory of its own, which work on an earlier stream may still be using.
  Event last_use_ = make_event();
};

}  // namespace shoal::detail::cuda
