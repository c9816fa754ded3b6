#include "cuda/cusolver.hpp"

namespace shoal::detail::cuda {
namespace {

void check_cusolver(cusolverStatus_t status, std::string_view routine) {
  if (status != CUSOLVER_STATUS_SUCCESS) {
    fail_in_vendor(status == CUSOLVER_STATUS_ALLOC_FAILED, routine, " failed with cusolverStatus_t ", status);
  }
}

cusolverEigMode_t job_of(const auto& problem) {
  return problem.vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

}  // namespace

Cusolver::Cusolver() {
  cusolverDnHandle_t handle = nullptr;
  check_cusolver(cusolverDnCreate(&handle), "cusolverDnCreate");
  handle_.reset(handle);
  cusolverDnParams_t parameters = nullptr;
  check_cusolver(cusolverDnCreateParams(&parameters), "cusolverDnCreateParams");
  parameters_.reset(parameters);
}

VendorWorkspace Cusolver::syev_workspace(const SyevProblem& problem) const {
  VendorWorkspace sizes;
  const cudaDataType type = data_type(problem.type);
  const auto call = [&](auto routine, auto... batch) {
    return routine(handle_.get(), parameters_.get(), job_of(problem), CUBLAS_FILL_MODE_LOWER, problem.n, type, nullptr,
                   problem.n, data_type(real_type(problem.type)), nullptr, type, &sizes.device_bytes, &sizes.host_bytes,
                   batch...);
  };
  check_cusolver(
      problem.batched ? call(cusolverDnXsyevBatched_bufferSize, problem.batch) : call(cusolverDnXsyevd_bufferSize),
      "cuSOLVER's workspace query for n = " + std::to_string(problem.n));
  return sizes;
}

template <class Routine>
void Cusolver::run(std::string_view name, std::size_t host_bytes, cudaStream_t stream, Routine routine) {
  if (host_bytes > 0) {
    turns_.wait_for_last();
    host_workspace_.resize(host_bytes);
  }
  turns_.take(
      stream, [&](cudaStream_t own) { check_cusolver(cusolverDnSetStream(handle_.get(), own), "cusolverDnSetStream"); },
      [&] { check_cusolver(routine(), name); });
}

void Cusolver::syev(const SyevProblem& problem, void* matrices, void* values, int* info, std::byte* workspace,
                    VendorWorkspace sizes, cudaStream_t stream) {
  const cudaDataType type = data_type(problem.type);
  const auto call = [&](auto routine, auto... batch) {
    return routine(handle_.get(), parameters_.get(), job_of(problem), CUBLAS_FILL_MODE_LOWER, problem.n, type, matrices,
                   problem.n, data_type(real_type(problem.type)), values, type, workspace, sizes.device_bytes,
                   host_workspace_.data(), sizes.host_bytes, info, batch...);
  };
  run("cuSOLVER's eigensolver", sizes.host_bytes, stream,
      [&] { return problem.batched ? call(cusolverDnXsyevBatched, problem.batch) : call(cusolverDnXsyevd); });
}

VendorWorkspace Cusolver::geev_workspace(const GeevProblem& problem) const {
  VendorWorkspace sizes;
  const cudaDataType type = data_type(problem.type);
  check_cusolver(
      cusolverDnXgeev_bufferSize(handle_.get(), parameters_.get(), CUSOLVER_EIG_MODE_NOVECTOR, job_of(problem),
                                 problem.n, type, nullptr, problem.n, type, nullptr, type, nullptr, 1, type, nullptr,
                                 problem.n, type, &sizes.device_bytes, &sizes.host_bytes),
      "cuSOLVER's workspace query for n = " + std::to_string(problem.n));
  return sizes;
}

void Cusolver::geev(const GeevProblem& problem, void* matrix, void* values, void* vectors, int* info,
                    std::byte* workspace, VendorWorkspace sizes, cudaStream_t stream) {
  const cudaDataType type = data_type(problem.type);
  run("cuSOLVER's eigensolver", sizes.host_bytes, stream, [&] {
    return cusolverDnXgeev(handle_.get(), parameters_.get(), CUSOLVER_EIG_MODE_NOVECTOR, job_of(problem), problem.n,
                           type, matrix, problem.n, type, values, type, nullptr, 1, type, vectors, problem.n, type,
                           workspace, sizes.device_bytes, host_workspace_.data(), sizes.host_bytes, info);
  });
}

VendorWorkspace Cusolver::factor_workspace(const FactorProblem& problem) const {
  VendorWorkspace sizes;
  const cudaDataType type = data_type(problem.type);
  const auto call = [&](auto routine, auto triangle_or_rows) {
    return routine(handle_.get(), parameters_.get(), triangle_or_rows, problem.n, type, nullptr, problem.n, type,
                   &sizes.device_bytes, &sizes.host_bytes);
  };
  check_cusolver(problem.cholesky ? call(cusolverDnXpotrf_bufferSize, CUBLAS_FILL_MODE_LOWER)
                                  : call(cusolverDnXgetrf_bufferSize, problem.n),
                 "cuSOLVER's workspace query for n = " + std::to_string(problem.n));
  return sizes;
}

void Cusolver::factor(const FactorProblem& problem, void* matrix, Index* pivots, int* info, std::byte* workspace,
                      VendorWorkspace sizes, cudaStream_t stream) {
  const cudaDataType type = data_type(problem.type);
  const auto call = [&](auto routine, auto triangle_or_rows, auto... with_pivots) {
    return routine(handle_.get(), parameters_.get(), triangle_or_rows, problem.n, type, matrix, problem.n,
                   with_pivots..., type, workspace, sizes.device_bytes, host_workspace_.data(), sizes.host_bytes, info);
  };
  run("cuSOLVER's factorization", sizes.host_bytes, stream, [&] {
    return problem.cholesky ? call(cusolverDnXpotrf, CUBLAS_FILL_MODE_LOWER)
                            : call(cusolverDnXgetrf, problem.n, pivots);
  });
}

void Cusolver::potrf_batched(ElementType type, int n, void* matrices, int* info, int count, cudaStream_t stream) {
  run("cuSOLVER's potrfBatched", 0, stream, [&] {
    return with_routine(type,
                        std::make_tuple(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, cusolverDnCpotrfBatched,
                                        cusolverDnZpotrfBatched),
                        [&]<class T>(auto routine, T) {
                          return routine(handle_.get(), CUBLAS_FILL_MODE_LOWER, n, static_cast<T**>(matrices), n, info,
                                         count);
                        });
  });
}

}  // namespace shoal::detail::cuda
