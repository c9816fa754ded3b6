// The plug-in's entry point.
#include "core/backend.hpp"

#include <cusolver_common.h>
#include <nvtx3/nvToolsExt.h>

#include <cstring>
#include <string>

#include "core/fail.hpp"
#include "cuda/jones.hpp"
#include "cuda/kernels.hpp"
#include "cuda/runtime.hpp"
#include "cuda/solvers.hpp"
#include "cuda/staging.hpp"

namespace shoal::detail::cuda {
namespace {

int device_count() {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaSuccess) {
    return count;
  }
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0 && result != cudaErrorInitializationError) {
    fail(ErrorCode::unavailable, "no GPU can be used: there is no NVIDIA driver");
  }
  fail(ErrorCode::unavailable, "no GPU can be used: ", cudaGetErrorString(result),
       result == cudaErrorInitializationError ? " (as in a process forked after its parent had started CUDA)" : "");
}

std::string dotted(int version) { return std::to_string(version / 1000) + '.' + std::to_string(version % 1000 / 10); }

class Plugin final : public CudaBackend {
 public:
  [[nodiscard]] int open_device(int device) const override {
    const int count = device_count();
    if (device == Context::current_device) {
      check(cudaGetDevice(&device), "finding the current GPU");
    }
    if (device < 0 || device >= count) {
      fail(ErrorCode::unavailable, "device is GPU ", device, ", expected one from 0 to ", count - 1);
    }
    if (const int major = limits_of(device).compute_capability / 10; major < 8) {
      fail(ErrorCode::unavailable, "GPU ", device, " has compute capability ", major, ".x, expected 8.0 or newer");
    }
    return device;
  }

  [[nodiscard]] MemoryLocation locate(const void* pointer) const override { return cuda::locate(pointer); }

  [[nodiscard]] bool is_promised(const Context& context, const void* pointer) const override {
    const DeviceScope scope(context.device());
    return is_allocated_by_capture(context.stream(), pointer);
  }

  void synchronize(const Context& context) const override {
    const DeviceScope scope(context.device());
    check(cudaStreamSynchronize(context.stream()), "waiting for the stream");
  }

  [[nodiscard]] std::byte* allocate(const Context& context, std::size_t bytes) const override {
    const DeviceScope scope(context.device());
    return allocate_async(bytes, context.stream());
  }

  void release(const Context& context, std::byte* memory) const noexcept override {
    try {
      const DeviceScope scope(context.device());
      check(cudaFreeAsync(memory, context.stream()), "freeing GPU memory");
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the GPU is lost, and its memory with it.
    }
  }

  void wait(const Context& context, CUevent_st* event) const override {
    if (context.kind() != Context::Kind::cuda) {
      check(cudaEventSynchronize(event), "waiting for an event");
      return;
    }
    const DeviceScope scope(context.device());
    check(cudaStreamWaitEvent(context.stream(), event), "waiting for an event");
  }

  void record(const Context& context, CUevent_st* event) const override {
    const DeviceScope scope(context.device());
    check(cudaEventRecord(event, context.stream()), "recording an event");
  }

  void upload(const Context& context, std::span<const void* const> pointers, const void** to) const override {
    const DeviceScope scope(context.device());
    check(launch_upload(pointers, to, context.stream()), "uploading the table of a field");
  }

  void download(const Context& context, const void* from, std::span<std::byte> to) const override {
    const DeviceScope scope(context.device());
    transfer(to.data(), from, to.size(), context.stream());
  }

  [[nodiscard]] std::shared_ptr<void> pinned(const Context& context, std::size_t bytes) const override {
    const DeviceScope scope(context.device());
    return allocate_pinned(bytes);
  }

  void multiply_chain(const Context& context, const ChainCall& call) const override {
    const DeviceScope scope(context.device());
    if (context.kind() == Context::Kind::cuda) {
      check(launch_chain(call, context.stream()), "launching a kernel");
    } else {
      offload_chain(context, call);
    }
  }

  [[nodiscard]] std::size_t predict_scratch_bytes(const Context& context, const PredictCall& call) const override {
    return context.kind() == Context::Kind::cuda ? cuda::predict_scratch_bytes(call) : 0;
  }

  void predict(const Context& context, const PredictCall& call, std::byte* scratch) const override {
    const DeviceScope scope(context.device());
    if (context.kind() == Context::Kind::cuda) {
      check(launch_predict(call, scratch, context.stream()), "launching a kernel");
    } else {
      offload_predict(context, call);
    }
  }

  void write(const Context& context, std::span<const std::byte> from, std::byte* to) const override {
    const DeviceScope scope(context.device());
    transfer(to, from.data(), from.size(), context.stream());
  }

  void begin_range(const char* name) const override { nvtxRangePushA(name); }
  void end_range() const noexcept override { nvtxRangePop(); }

  [[nodiscard]] std::unique_ptr<FrameKernels> frame_kernels(const Context& context,
                                                            const FrameShape& shape) const override {
    return make_frame_kernels(context.device(), shape);
  }

  [[nodiscard]] std::unique_ptr<FrameSolver> offloaded(const Context& context, const FrameShape& shape,
                                                       bool decompose) const override {
    return make_offloaded(context, shape, decompose);
  }

  void fill(const Context& context, const Operand& output, int value) const override {
    const DeviceScope scope(context.device());
    check(launch_fill(output, value, context.stream()), "writing the results for empty matrices");
  }

  void describe(SystemInfo& info) const override {
    const int count = device_count();
    for (int device = 0; device < count; ++device) {
      cudaDeviceProp properties{};
      check(cudaGetDeviceProperties(&properties, device), "asking about the GPU");
      info.gpus.push_back({properties.name, 10 * properties.major + properties.minor, properties.totalGlobalMem});
    }
    int driver = 0;
    int cusolver = 0;
    cudaDriverGetVersion(&driver);
    cusolverGetVersion(&cusolver);
    info.cuda = "runtime " + dotted(CUDART_VERSION) + ", driver " + dotted(driver) + ", cuSOLVER " +
                std::to_string(cusolver / 1000) + '.' + std::to_string(cusolver % 1000 / 100);
  }

  [[nodiscard]] bool fits(const Context& context, const Problem& problem, Route route) const override {
    return cuda::fits(context.device(), problem, route);
  }

  [[nodiscard]] std::unique_ptr<Solver> solver(const Context& context, const Problem& problem,
                                               Route route) const override {
    return context.kind() == Context::Kind::cuda ? make_solver(context, problem, route)
                                                 : make_offloaded(context, problem, route);
  }
};

}  // namespace
}  // namespace shoal::detail::cuda

extern "C" SHOAL_API const shoal::detail::CudaBackend* shoal_cuda_backend(const char* core_version) {
  static const shoal::detail::cuda::Plugin plugin;
  return std::strcmp(core_version, SHOAL_VERSION) == 0 ? &plugin : nullptr;
}
