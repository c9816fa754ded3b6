// The eigenproblem of one large real symmetric tridiagonal matrix, by divide and conquer. The host never waits.
#pragma once

#include "cuda/device_block.hpp"
#include "cuda/runtime.hpp"

namespace shoal::detail::cuda {

/// All pointers are to the GPU's memory.
struct TridiagonalProblem {
  ElementType type;  ///< Of the eigenvectors, which are real even if this is not.
  Index n;           ///< At least two.
  void* diagonal;    ///< Is replaced by the eigenvalues, in no order.
  void* couplings;   ///< Is overwritten.
  void* vectors;     ///< By columns, with no gaps. Null if they are not wanted.
  int* stalled;      ///< Becomes zero, or one if an eigenvalue was not found.
};

std::size_t tridiagonal_eigen_workspace(ElementType type, Index n, bool vectors);

/// `device` is current.
void solve_tridiagonal(int device, const TridiagonalProblem& problem, std::byte* workspace, cudaStream_t stream);

}  // namespace shoal::detail::cuda
