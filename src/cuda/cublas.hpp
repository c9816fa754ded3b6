// The cuBLAS routines that Shoal calls. Matrices are column-major, unless they are DeviceBlocks.
#pragma once

#include <cublas_v2.h>

#include <complex>

#include "core/blas_layout.hpp"
#include "cuda/device_block.hpp"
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

enum class Side { left, right };

/// That triangle of a square block as it is seen: `{l.adjoint(), Triangle::upper}` is L^H.
struct TriangularBlock {
  DeviceBlock block;
  Triangle triangle;
  bool unit = false;
};

inline Triangle other(Triangle triangle) { return triangle == Triangle::lower ? Triangle::upper : Triangle::lower; }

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

  // The blocks of these four may be empty, and each may have either storage order. But BLAS conjugates only what it
  // transposes: a complex input that is conjugate must be stored in the other order than the result, and those of
  // `herk` and `her2k` otherwise in the same. That holds if all are stored alike, and are taken as they are, or by
  // `adjoint`.

  /// C <- alpha A B + beta C.
  void gemm(std::complex<double> alpha, DeviceBlock a, DeviceBlock b, std::complex<double> beta, DeviceBlock c,
            cudaStream_t stream);

  /// C <- alpha A A^H + beta C, in one triangle.
  void herk(Triangle triangle, double alpha, DeviceBlock a, double beta, DeviceBlock c, cudaStream_t stream);

  /// C <- C + alpha (A B^H + B A^H), in one triangle. A and B are stored alike.
  void her2k(Triangle triangle, double alpha, DeviceBlock a, DeviceBlock b, DeviceBlock c, cudaStream_t stream);

  /// X <- alpha A^-1 X, or on the right alpha X A^-1.
  void trsm(Side side, TriangularBlock a, std::complex<double> alpha, DeviceBlock x, cudaStream_t stream);

 private:
  /// `routine()` returns its status.
  template <class Routine>
  void run(std::string_view name, cudaStream_t stream, Routine routine);

  Owned<cublasContext, cublasDestroy> handle_;
  Turns turns_;
};

}  // namespace shoal::detail::cuda
