// The Cholesky factorization of one large matrix where it lies.
#pragma once

#include "cuda/cholesky_panel.hpp"

namespace shoal::detail::cuda {

/// For blocks of up to n x n. It is made and run with `device` current.
class BlockCholesky {
 public:
  BlockCholesky(int device, Index n);

  [[nodiscard]] std::size_t workspace_bytes() const { return aligned_size(cholesky_panel_workspace(n_)); }

  /// Replaces the lower triangle of `a`, in either storage order, by L with A = L L^H, and touches nothing else. Of the
  /// diagonal the real part is read. If A is not positive definite or not finite, `*failed` on the GPU becomes one and
  /// the triangle holds nonsense; otherwise the flag keeps its value. The host does not wait.
  void run(const DeviceBlock& a, int* failed, std::byte* workspace, cudaStream_t stream) const;

 private:
  int device_;
  int shared_limit_;
  Index n_;
};

}  // namespace shoal::detail::cuda
