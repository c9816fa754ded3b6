// Checked use of the CUDA runtime.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <string_view>

#include "core/backend.hpp"
#include "cuda/device_limits.hpp"

namespace shoal::detail::cuda {

/// Throws an Error that says what was being done.
void check(cudaError_t result, std::string_view doing);

/// Makes a device current for a scope, and then gives the thread back the context that it had.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  CUcontext previous_ = nullptr;
  bool switched_ = false;
};

bool is_capturing(cudaStream_t stream);

/// For the routes that go through a vendor's library.
void require_no_capture(cudaStream_t stream);

/// Whether the stream is capturing a graph in which an allocation holds this address.
bool is_allocated_by_capture(cudaStream_t stream, const void* pointer);

/// Copies in either direction, and waits for the stream.
void transfer(void* to, const void* from, std::size_t bytes, cudaStream_t stream);

/// Creates no context.
MemoryLocation locate(const void* pointer);

/// Whether it all lies in one allocation of pinned host memory.
bool is_pinned(std::span<const std::byte> memory);

/// Allocates on the current device in stream order, from a pool that keeps some memory between calls.
std::byte* allocate_async(std::size_t bytes, cudaStream_t stream);

/// What `allocate_async` can still give on the current device, less a margin for the vendors' libraries.
std::size_t free_bytes();

template <auto Destroy>
struct Destroyer {
  template <class T>
  void operator()(T* handle) const {
    Destroy(handle);
  }
};

template <class T, auto Destroy>
using Owned = std::unique_ptr<T, Destroyer<Destroy>>;

using Stream = Owned<CUstream_st, cudaStreamDestroy>;
using Event = Owned<CUevent_st, cudaEventDestroy>;

/// A stream that does not wait for the default one.
Stream make_stream();
Event make_event(bool timed = false);

}  // namespace shoal::detail::cuda
