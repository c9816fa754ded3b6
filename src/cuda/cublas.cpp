#include "cuda/cublas.hpp"

#include "core/fail.hpp"

namespace shoal::detail::cuda {
namespace {

void check_cublas(cublasStatus_t status, std::string_view routine) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    fail_in_vendor(status == CUBLAS_STATUS_ALLOC_FAILED, routine, " failed: ", cublasGetStatusString(status));
  }
}

cublasOperation_t operation_of(BlasLayout layout) {
  if (layout.transform == 'N') {
    return CUBLAS_OP_N;
  }
  return layout.transform == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

template <class Routine, class T, class A, class X, class... Count>
cublasStatus_t call_trsm(Routine routine, cublasHandle_t handle, const TrsmProblem& p, T one, A a, X x,
                         Count... count) {
  return routine(handle, CUBLAS_SIDE_LEFT, p.lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
                 p.adjoint ? CUBLAS_OP_C : CUBLAS_OP_N, p.unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, p.n,
                 p.columns, &one, a, p.n, x, p.n, count...);
}

/// For a result by columns.
cublasOperation_t operation_of(const DeviceBlock& x) {
  if (x.by_rows) {
    return x.conjugate ? CUBLAS_OP_C : CUBLAS_OP_T;
  }
  if (x.conjugate) {
    fail(ErrorCode::backend_failure, "cuBLAS cannot conjugate a block without transposing it");
  }
  return CUBLAS_OP_N;
}

cublasFillMode_t fill_mode(Triangle triangle) {
  return triangle == Triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

template <class T>
using RealPart = std::conditional_t<std::is_same_v<T, float> || std::is_same_v<T, cuComplex>, float, double>;

/// In the vendor's type T.
template <class T>
T constant(std::complex<double> x) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(x.real());
  } else {
    return {static_cast<RealPart<T>>(x.real()), static_cast<RealPart<T>>(x.imag())};
  }
}

}  // namespace

Cublas::Cublas() {
  cublasHandle_t handle = nullptr;
  check_cublas(cublasCreate(&handle), "cublasCreate");
  handle_.reset(handle);
}

template <class Routine>
void Cublas::run(std::string_view name, cudaStream_t stream, Routine routine) {
  turns_.take(
      stream, [&](cudaStream_t own) { check_cublas(cublasSetStream(handle_.get(), own), "cublasSetStream"); },
      [&] { check_cublas(routine(), name); });
}

void Cublas::getrf_batched(ElementType type, int n, void* matrices, int* pivots, int* info, int count,
                           cudaStream_t stream) {
  run("cuBLAS's getrfBatched", stream, [&] {
    return with_routine(
        type, std::make_tuple(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched, cublasZgetrfBatched),
        [&]<class T>(auto routine, T) {
          return routine(handle_.get(), n, static_cast<T**>(matrices), n, pivots, info, count);
        });
  });
}

void Cublas::trsm(const TrsmProblem& problem, const void* a, void* x, cudaStream_t stream) {
  run("cuBLAS's trsm", stream, [&] {
    return with_routine(problem.type, std::make_tuple(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm),
                        [&]<class T>(auto routine, T one) {
                          return call_trsm(routine, handle_.get(), problem, one, static_cast<const T*>(a),
                                           static_cast<T*>(x));
                        });
  });
}

void Cublas::trsm_batched(const TrsmProblem& problem, const void* matrices, void* columns, int count,
                          cudaStream_t stream) {
  run("cuBLAS's trsmBatched", stream, [&] {
    return with_routine(problem.type,
                        std::make_tuple(cublasStrsmBatched, cublasDtrsmBatched, cublasCtrsmBatched, cublasZtrsmBatched),
                        [&]<class T>(auto routine, T one) {
                          return call_trsm(routine, handle_.get(), problem, one, static_cast<const T* const*>(matrices),
                                           static_cast<T**>(columns), count);
                        });
  });
}

void Cublas::gemm(const ProductCall& call, BlasLayout a, BlasLayout b, BlasLayout c, cudaStream_t stream) {
  const cudaDataType type = data_type(call.c.type);
  run("cuBLAS's gemm", stream, [&] {
    return with_number(call.c.type, [&]<class S>(S) {
      alignas(16) const S alpha = rounded<S>(call.alpha);
      alignas(16) const S beta = rounded<S>(call.beta);
      return cublasGemmStridedBatchedEx(
          handle_.get(), operation_of(a), operation_of(b), static_cast<int>(call.c.rows), static_cast<int>(call.c.cols),
          static_cast<int>(call.a.cols), &alpha, &call.a.at<S>(0), type, a.pitch, call.a.axes[0].stride,
          &call.b.at<S>(0), type, b.pitch, call.b.axes[0].stride, &beta, &call.c.at<S>(0), type, c.pitch,
          call.c.axes[0].stride, static_cast<int>(call.c.batch),
          sizeof(algo::LaneOf<S>) == 4 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT);
    });
  });
}

void Cublas::gemm(std::complex<double> alpha, DeviceBlock a, DeviceBlock b, std::complex<double> beta, DeviceBlock c,
                  cudaStream_t stream) {
  if (c.empty()) {
    return;
  }
  if (c.by_rows) {
    std::tie(a, b, c) = std::tuple(b.transposed(), a.transposed(), c.transposed());
  }
  const cublasOperation_t on_a = operation_of(a);
  const cublasOperation_t on_b = operation_of(b);
  run("cuBLAS's gemm", stream, [&] {
    return with_routine(c.type, std::make_tuple(cublasSgemm_64, cublasDgemm_64, cublasCgemm_64, cublasZgemm_64),
                        [&]<class T>(auto routine, T) {
                          const std::array factors{constant<T>(alpha), constant<T>(beta)};
                          return routine(handle_.get(), on_a, on_b, c.rows, c.cols, a.cols, &factors[0],
                                         static_cast<const T*>(a.data), a.pitch, static_cast<const T*>(b.data), b.pitch,
                                         &factors[1], static_cast<T*>(c.data), c.pitch);
                        });
  });
}

void Cublas::herk(Triangle triangle, double alpha, DeviceBlock a, double beta, DeviceBlock c, cudaStream_t stream) {
  if (c.empty()) {
    return;
  }
  if (c.by_rows) {
    std::tie(triangle, a, c) = std::tuple(other(triangle), a.conjugated(), c.transposed());
  }
  const cublasOperation_t on_a = operation_of(a);
  run("cuBLAS's herk", stream, [&] {
    return with_routine(c.type, std::make_tuple(cublasSsyrk_64, cublasDsyrk_64, cublasCherk_64, cublasZherk_64),
                        [&]<class T>(auto routine, T) {
                          const std::array factors{static_cast<RealPart<T>>(alpha), static_cast<RealPart<T>>(beta)};
                          return routine(handle_.get(), fill_mode(triangle), on_a, c.rows, a.cols, &factors[0],
                                         static_cast<const T*>(a.data), a.pitch, &factors[1], static_cast<T*>(c.data),
                                         c.pitch);
                        });
  });
}

void Cublas::her2k(Triangle triangle, double alpha, DeviceBlock a, DeviceBlock b, DeviceBlock c, cudaStream_t stream) {
  if (c.empty()) {
    return;
  }
  if (c.by_rows) {
    std::tie(triangle, a, b, c) = std::tuple(other(triangle), a.conjugated(), b.conjugated(), c.transposed());
  }
  const cublasOperation_t on_both = operation_of(a);
  run("cuBLAS's her2k", stream, [&] {
    return with_routine(c.type, std::make_tuple(cublasSsyr2k_64, cublasDsyr2k_64, cublasCher2k_64, cublasZher2k_64),
                        [&]<class T>(auto routine, T) {
                          const T factor = constant<T>(alpha);
                          const RealPart<T> one = 1;
                          return routine(handle_.get(), fill_mode(triangle), on_both, c.rows, a.cols, &factor,
                                         static_cast<const T*>(a.data), a.pitch, static_cast<const T*>(b.data), b.pitch,
                                         &one, static_cast<T*>(c.data), c.pitch);
                        });
  });
}

void Cublas::trsm(Side side, TriangularBlock a, std::complex<double> alpha, DeviceBlock x, cudaStream_t stream) {
  if (x.empty()) {
    return;
  }
  const bool left = (side == Side::left) != x.by_rows;
  const Triangle stored = a.block.by_rows ? other(a.triangle) : a.triangle;
  const cublasOperation_t on_a = operation_of(x.by_rows ? a.block.transposed() : a.block);
  x = x.by_rows ? x.transposed() : x;
  run("cuBLAS's trsm", stream, [&] {
    return with_routine(x.type, std::make_tuple(cublasStrsm_64, cublasDtrsm_64, cublasCtrsm_64, cublasZtrsm_64),
                        [&]<class T>(auto routine, T) {
                          const T factor = constant<T>(alpha);
                          return routine(handle_.get(), left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT, fill_mode(stored),
                                         on_a, a.unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, x.rows, x.cols,
                                         &factor, static_cast<const T*>(a.block.data), a.block.pitch,
                                         static_cast<T*>(x.data), x.pitch);
                        });
  });
}

}  // namespace shoal::detail::cuda
