#include "cuda/runtime.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "core/fail.hpp"

namespace shoal::detail::cuda {
namespace {

/// Linking the driver would stop the plug-in from loading, and so from explaining itself, where there is none.
template <class Function>
Function* driver_function(const char* name) {
  void* address = nullptr;
  const cudaError_t result = cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault, nullptr);
  return result == cudaSuccess ? reinterpret_cast<Function*>(address) : nullptr;
}

struct Driver {
  decltype(cuCtxGetCurrent)* get_context = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(cuCtxSetCurrent)* set_context = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  decltype(cuPointerGetAttributes)* pointer_attributes =
      driver_function<decltype(cuPointerGetAttributes)>("cuPointerGetAttributes");
};

const Driver& driver() {
  static const Driver functions;
  return functions;
}

cudaMemPool_t memory_pool() {
  static std::mutex mutex;
  static std::map<int, cudaMemPool_t> pools;
  int device = 0;
  check(cudaGetDevice(&device), "finding the current GPU");
  const std::scoped_lock lock(mutex);
  cudaMemPool_t& pool = pools[device];
  if (pool == nullptr) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    // The first use may come while a graph is being captured, which would otherwise forbid this.
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
    std::size_t unused = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&unused, &total);
    // Mapping memory anew takes longer than filling it. The least is a full cuSOLVER chunk, and a little more.
    std::uint64_t kept_bytes = std::max<std::uint64_t>(total / 16, std::uint64_t{5} << 28);
    cudaError_t result = cudaMemPoolCreate(&pool, &properties);
    if (result == cudaSuccess) {
      result = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes);
    }
    cudaThreadExchangeStreamCaptureMode(&mode);
    check(result, "creating a memory pool");
  }
  return pool;
}

}  // namespace

void check(cudaError_t result, std::string_view doing) {
  if (result != cudaSuccess) {
    cudaGetLastError();  // Or the next launch would report it again.
    fail(result == cudaErrorMemoryAllocation ? ErrorCode::out_of_memory : ErrorCode::backend_failure,
         "CUDA failed while ", doing, ": ", cudaGetErrorString(result));
  }
}

DeviceScope::DeviceScope(int device) {
  int current = 0;
  check(cudaGetDevice(&current), "finding the current GPU");
  driver().get_context(&previous_);
  switched_ = current != device;
  if (switched_ || previous_ == nullptr) {
    check(cudaSetDevice(device), "selecting a GPU");
  }
}

DeviceScope::~DeviceScope() {
  // Not cudaSetDevice: that would create a context on a GPU which the program may never use.
  if (switched_) {
    driver().set_context(previous_);
  }
}

bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &capture), "asking about the stream");
  return capture != cudaStreamCaptureStatusNone;
}

void require_no_capture(cudaStream_t stream) {
  require(!is_capturing(stream),
          "the stream is capturing a graph, but this call goes through cuSOLVER or cuBLAS, and cannot be captured");
}

bool is_allocated_by_capture(cudaStream_t stream, const void* pointer) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  check(cudaStreamGetCaptureInfo(stream, &capture, nullptr, &graph), "asking about the stream");
  if (capture != cudaStreamCaptureStatusActive) {
    return false;
  }
  constexpr const char* action = "asking about the graph";
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph, nullptr, &count), action);
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0) {
    check(cudaGraphGetNodes(graph, nodes.data(), &count), action);
  }
  return std::any_of(nodes.rbegin(), nodes.rend(), [&](cudaGraphNode_t node) {
    cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
    cudaMemAllocNodeParams allocation{};
    check(cudaGraphNodeGetType(node, &type), action);
    if (type == cudaGraphNodeTypeMemAlloc) {
      check(cudaGraphMemAllocNodeGetParams(node, &allocation), action);
    }
    return reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(allocation.dptr) <
           allocation.bytesize;
  });
}

void transfer(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying between host and GPU");
  check(cudaStreamSynchronize(stream), "waiting for the stream");
}

MemoryLocation locate(const void* pointer) {
  unsigned type = 0;
  unsigned managed = 0;
  int device = 0;
  CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  void* results[] = {&type, &managed, &device};
  if (driver().pointer_attributes != nullptr) {
    driver().pointer_attributes(3, names, results, reinterpret_cast<CUdeviceptr>(pointer));
  }
  if (managed != 0 || type == CU_MEMORYTYPE_HOST) {
    return {MemoryLocation::Kind::shared, device};
  }
  return {type == CU_MEMORYTYPE_DEVICE ? MemoryLocation::Kind::device : MemoryLocation::Kind::host, device};
}

bool is_pinned(std::span<const std::byte> memory) {
  const auto allocation_of = [](const std::byte& byte) {
    unsigned type = 0;
    unsigned managed = 0;
    unsigned long long number = 0;
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_BUFFER_ID};
    void* results[] = {&type, &managed, &number};
    driver().pointer_attributes(3, names, results, reinterpret_cast<CUdeviceptr>(&byte));
    return type == CU_MEMORYTYPE_HOST && managed == 0 ? std::optional(number) : std::nullopt;
  };
  const auto first = memory.empty() ? std::nullopt : allocation_of(memory.front());
  return first && first == allocation_of(memory.back());
}

std::byte* allocate_async(std::size_t bytes, cudaStream_t stream) {
  void* memory = nullptr;
  const cudaError_t result = cudaMallocFromPoolAsync(&memory, bytes, memory_pool(), stream);
  if (result != cudaSuccess) {
    check(result, "allocating " + std::to_string(bytes) + " bytes of GPU memory");
  }
  return static_cast<std::byte*>(memory);
}

std::size_t free_bytes() {
  constexpr std::size_t margin = std::size_t{256} << 20;
  std::size_t unused = 0;
  std::size_t total = 0;
  std::uint64_t pooled = 0;
  std::uint64_t lent = 0;
  check(cudaMemGetInfo(&unused, &total), "asking for the free GPU memory");
  check(cudaMemPoolGetAttribute(memory_pool(), cudaMemPoolAttrReservedMemCurrent, &pooled), "asking about the pool");
  check(cudaMemPoolGetAttribute(memory_pool(), cudaMemPoolAttrUsedMemCurrent, &lent), "asking about the pool");
  return unused - std::min(unused / 2, margin) + pooled - std::min(lent, pooled);
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

Event make_event(bool timed) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, timed ? cudaEventDefault : cudaEventDisableTiming), "creating an event");
  return Event(event);
}

}  // namespace shoal::detail::cuda
