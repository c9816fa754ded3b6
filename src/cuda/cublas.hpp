// The cuBLAS routines that Shoal calls. Matrices are column-major.
#pragma once

#include <cublas_v2.h>

#include "core/blas_layout.hpp"
#include "cuda/vendor.hpp"

namespace shoal::detail::cuda {

/// x <- A^-1 x or A^-H x, with a triangle of the dense A.
struct TrsmProblem {
  ElementType type;
  int n;
  int columns;
  bool lower;
  bool unit;
  bool adjoint;
};

/// A handle on the current device. It is slow to make: take one by Lease. Batches are tables of pointers on the GPU.
class Cublas {
 public:
  Cublas();

  /// Pivots count from one.
  void getrf_batched(ElementType type, int n, void* matrices, int* pivots, int* info, int count, cudaStream_t stream);

  void trsm(const TrsmProblem& problem, const void* a, void* x, cudaStream_t stream);
  void trsm_batched(const TrsmProblem& problem, const void* matrices, void* columns, int count, cudaStream_t stream);

  /// The operands are evenly spaced, and have these layouts.
  void gemm(const ProductCall& call, BlasLayout a, BlasLayout b, BlasLayout c, cudaStream_t stream);

 private:
  /// `routine()` returns its status.
  template <class Routine>
  void run(std::string_view name, cudaStream_t stream, Routine routine);

  Owned<cublasContext, cublasDestroy> handle_;
  Turns turns_;
};

}  // namespace shoal::detail::cuda
