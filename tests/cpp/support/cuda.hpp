// The CUDA runtime, for tests and benchmarks that call it as a user would.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <stdexcept>

namespace shoal::test {

inline void check(cudaError_t result) {
  if (result != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(result));
  }
}

inline std::shared_ptr<CUstream_st> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

}  // namespace shoal::test
