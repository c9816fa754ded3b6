#include "support/memory.hpp"

#include <cstring>

#if SHOAL_HAS_CUDA
#include "support/cuda.hpp"
#endif

namespace shoal::test {

std::shared_ptr<std::byte> allocate([[maybe_unused]] const Context& context, std::size_t bytes) {
#if SHOAL_HAS_CUDA
  if (context.kind() == Context::Kind::cuda) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    return {static_cast<std::byte*>(memory), cudaFree};
  }
#endif
  return {new std::byte[bytes], std::default_delete<std::byte[]>()};
}

void copy_bytes([[maybe_unused]] const Context& context, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) {
    return;
  }
#if SHOAL_HAS_CUDA
  if (context.kind() == Context::Kind::cuda) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, context.stream()));
    context.synchronize();
    return;
  }
#endif
  std::memcpy(to, from, bytes);
}

}  // namespace shoal::test
