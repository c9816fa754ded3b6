#include "cuda/cublas.hpp"

#include "core/fail.hpp"

namespace shoal::detail::cuda {
namespace {

void check_cublas(cublasStatus_t status, std::string_view routine) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ErrorCode::out_of_memory : ErrorCode::backend_failure, routine,
         " failed: ", cublasGetStatusString(status));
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

}  // namespace shoal::detail::cuda
