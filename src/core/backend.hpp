// What the core asks of a back end.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "core/call.hpp"
#include "core/routing.hpp"
#include "core/sizes.hpp"
#include "shoal/context.hpp"
#include "shoal/frames.hpp"
#include "shoal/info.hpp"

namespace shoal::detail {

class FrameKernels;
class FrameSolver;
struct ChainCall;
struct PredictCall;

class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::byte* allocate(const Context& context, std::size_t bytes) const = 0;
  virtual void release(const Context& context, std::byte* memory) const noexcept = 0;
  /// Gives each member of an output of single numbers this value: for matrices of size zero, which no kernel sees.
  virtual void fill(const Context& context, const Operand& output, int value) const = 0;
  virtual void describe(SystemInfo& info) const = 0;
  /// False if the routing table allows the route, but this device is too small for it.
  [[nodiscard]] virtual bool fits(const Context& /*context*/, const Problem& /*problem*/, Route /*route*/) const {
    return true;
  }
  /// The problem has at least one member, with at least one row.
  [[nodiscard]] virtual std::unique_ptr<Solver> solver(const Context& context, const Problem& problem,
                                                       Route route) const = 0;
  [[nodiscard]] virtual std::unique_ptr<FrameKernels> frame_kernels(const Context& context,
                                                                    const FrameShape& shape) const = 0;
  virtual void multiply_chain(const Context& context, const ChainCall& call) const = 0;
  /// In the context's memory. It depends only on the call's rows and channels.
  [[nodiscard]] virtual std::size_t predict_scratch_bytes(const Context& context, const PredictCall& call) const = 0;
  virtual void predict(const Context& context, const PredictCall& call, std::byte* scratch) const = 0;
  /// From the host into this back end's memory. Waits for the stream.
  virtual void write(const Context& context, std::span<const std::byte> from, std::byte* to) const = 0;
  /// Nested ranges on the calling thread, for profilers.
  virtual void begin_range(const char* /*name*/) const {}
  virtual void end_range() const noexcept {}
};

struct MemoryLocation {
  enum class Kind {
    host,
    shared,  ///< Pinned or managed: both sides can reach it.
    device,
  };
  Kind kind;
  int device;
};

class CudaBackend : public Backend {
 public:
  /// The number of the device, with `Context::current_device` resolved. Throws if it cannot be used.
  [[nodiscard]] virtual int open_device(int device) const = 0;
  [[nodiscard]] virtual MemoryLocation locate(const void* pointer) const = 0;
  /// Whether the graph that the context's stream is capturing allocates it. Until that runs, `locate` says "host".
  [[nodiscard]] virtual bool is_promised(const Context& context, const void* pointer) const = 0;
  virtual void synchronize(const Context& context) const = 0;
  virtual void wait(const Context& context, CUevent_st* event) const = 0;
  virtual void record(const Context& context, CUevent_st* event) const = 0;
  /// In stream order, without waiting for the stream, and without a later look at `pointers` even from a graph.
  virtual void upload(const Context& context, std::span<const void* const> pointers, const void** to) const = 0;
  /// Waits for the stream.
  virtual void download(const Context& context, const void* from, std::span<std::byte> to) const = 0;
  [[nodiscard]] virtual std::shared_ptr<void> pinned(const Context& context, std::size_t bytes) const = 0;
  /// `make_frame_solver` for an offload context.
  [[nodiscard]] virtual std::unique_ptr<FrameSolver> offloaded(const Context& context, const FrameShape& shape,
                                                               bool decompose) const = 0;
};

/// The plug-in's one export. It returns null if `core_version` is not the version it was built with.
using CudaEntryPoint = const CudaBackend*(const char* core_version);
inline constexpr const char* cuda_entry_point = "shoal_cuda_backend";

const Backend& cpu_backend();

/// Loads the plug-in on first use. Throws ErrorCode::unavailable, with the reason, if that fails.
const CudaBackend& cuda_backend();

/// The plug-in if this process has loaded it, else null.
const CudaBackend* cuda_backend_in_use();

/// Pinned host memory, which an offload context moves to its GPU without a copy on the host.
SHOAL_API std::shared_ptr<void> pinned_memory(const Context& context, std::size_t bytes);

/// The back end that computes.
const Backend& compute_backend(const Context& context);

/// The back end whose memory holds the arguments.
const Backend& memory_backend(const Context& context);

}  // namespace shoal::detail
