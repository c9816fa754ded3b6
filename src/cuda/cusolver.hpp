// The cuSOLVER routines that Shoal calls.
#pragma once

#include <cusolverDn.h>

#include <vector>

#include "cuda/vendor.hpp"

namespace shoal::detail::cuda {

/// Dense column-major Hermitian matrices; the lower triangle is read.
struct SyevProblem {
  ElementType type;
  Index n;
  Index batch;
  bool vectors;
  bool batched;  ///< XsyevBatched, or else Xsyevd with a batch of one.
};

/// One dense column-major matrix: LU with pivoting, or Cholesky in the lower triangle.
struct FactorProblem {
  ElementType type;
  Index n;
  bool cholesky;
};

/// One dense column-major general matrix, with results in the formats of a GeevDriver.
struct GeevProblem {
  ElementType type;
  Index n;
  bool vectors;
};

struct VendorWorkspace {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
};

/// A handle on the current device. It is slow to make: take one by Lease.
class Cusolver {
 public:
  Cusolver();

  [[nodiscard]] VendorWorkspace syev_workspace(const SyevProblem& problem) const;

  void syev(const SyevProblem& problem, void* matrices, void* values, int* info, std::byte* workspace,
            VendorWorkspace sizes, cudaStream_t stream);

  [[nodiscard]] VendorWorkspace geev_workspace(const GeevProblem& problem) const;

  void geev(const GeevProblem& problem, void* matrix, void* values, void* vectors, int* info, std::byte* workspace,
            VendorWorkspace sizes, cudaStream_t stream);

  [[nodiscard]] VendorWorkspace factor_workspace(const FactorProblem& problem) const;

  /// Pivots count from one.
  void factor(const FactorProblem& problem, void* matrix, Index* pivots, int* info, std::byte* workspace,
              VendorWorkspace sizes, cudaStream_t stream);

  /// Cholesky, behind a table of `count` pointers on the GPU.
  void potrf_batched(ElementType type, int n, void* matrices, int* info, int count, cudaStream_t stream);

 private:
  /// `routine()` returns its status.
  template <class Routine>
  void run(std::string_view name, std::size_t host_bytes, cudaStream_t stream, Routine routine);

  Owned<cusolverDnContext, cusolverDnDestroy> handle_;
  Owned<cusolverDnParams, cusolverDnDestroyParams> parameters_;
  std::vector<std::byte> host_workspace_;
  Turns turns_;
};

}  // namespace shoal::detail::cuda
