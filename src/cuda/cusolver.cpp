#include "cuda/cusolver.hpp"

#include <array>

#include "core/fail.hpp"

namespace shoal::detail::cuda {
namespace {

void check_cusolver(cusolverStatus_t status, std::string_view routine) {
  if (status != CUSOLVER_STATUS_SUCCESS) {
    fail(status == CUSOLVER_STATUS_ALLOC_FAILED ? ErrorCode::out_of_memory : ErrorCode::backend_failure, routine,
         " failed with cusolverStatus_t ", status);
  }
}

cudaDataType data_type(ElementType type) {
  return std::array{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}.at(static_cast<std::size_t>(type));
}

cusolverEigMode_t job_of(const SyevProblem& problem) {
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

SyevWorkspace Cusolver::syev_workspace(const SyevProblem& problem) const {
  SyevWorkspace sizes;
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

void Cusolver::syev(const SyevProblem& problem, void* matrices, void* values, int* info, std::byte* workspace,
                    SyevWorkspace sizes, cudaStream_t stream) {
  if (sizes.host_bytes > 0) {
    check(cudaEventSynchronize(last_use_.get()), "waiting for cuSOLVER");
    host_workspace_.resize(sizes.host_bytes);
  }
  check(cudaStreamWaitEvent(stream, last_use_.get()), "waiting for cuSOLVER");
  check_cusolver(cusolverDnSetStream(handle_.get(), stream), "cusolverDnSetStream");
  const cudaDataType type = data_type(problem.type);
  const auto call = [&](auto routine, auto... batch) {
    return routine(handle_.get(), parameters_.get(), job_of(problem), CUBLAS_FILL_MODE_LOWER, problem.n, type, matrices,
                   problem.n, data_type(real_type(problem.type)), values, type, workspace, sizes.device_bytes,
                   host_workspace_.data(), sizes.host_bytes, info, batch...);
  };
  check_cusolver(problem.batched ? call(cusolverDnXsyevBatched, problem.batch) : call(cusolverDnXsyevd),
                 "cuSOLVER's eigensolver");
  check(cudaEventRecord(last_use_.get(), stream), "recording an event");
  // The caller may destroy its stream, and the handle must not be left holding it.
  check_cusolver(cusolverDnSetStream(handle_.get(), nullptr), "cusolverDnSetStream");
}

}  // namespace shoal::detail::cuda
