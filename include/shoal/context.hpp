// Where work runs, and where its data lies.
#pragma once

#include <cstddef>
#include <span>

#include "shoal/types.hpp"

// What cudaStream_t and cudaEvent_t point to; declared here so that this header needs no CUDA toolkit.
struct CUstream_st;
struct CUevent_st;

namespace shoal {

/// Seconds for which each stage of an offloaded call was busy. Stages overlap, so they may add up to more than `total`.
struct OffloadTimes {
  double upload = 0;
  double compute = 0;
  double download = 0;
  double total = 0;
};

struct OffloadOptions {
  /// The most bytes of GPU memory that a call may take for matrices and workspace; 0 stands for what is free.
  std::size_t memory_budget = 0;
  /// Each call adds its times here. Threads must not share a context that has this.
  OffloadTimes* times = nullptr;
};

/// A small value: copy it freely, and share it between threads.
class SHOAL_API Context {
 public:
  enum class Kind { cpu, cuda, cuda_offload };

  static constexpr int current_device = -1;

  /// Host memory, computed on up to `threads` threads; 0 takes OpenMP's number. Calls return when they are done.
  static Context cpu(int threads = 0);

  /// Memory that the GPU can reach. Calls enqueue their work on `stream`. Throws, saying why, if there is no such GPU.
  static Context cuda(CUstream_st* stream = nullptr, int device = current_device);

  /// Host memory, streamed through a GPU with copies overlapping compute. Up to `threads` threads fill and drain the
  /// staging buffers. Calls return when they are done.
  static Context cuda_offload(int device = current_device, int threads = 0, const OffloadOptions& options = {});

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] CUstream_st* stream() const { return stream_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] const OffloadOptions& offload() const { return offload_; }

  /// Waits for the work on the stream, if there is one.
  void synchronize() const;

  /// Later calls start only after the event: use it for data that another stream writes. A context for host memory
  /// waits here and now.
  void wait(CUevent_st* event) const;

  /// The event completes when all earlier calls have. In a context for host memory they have, and this does nothing.
  void record(CUevent_st* event) const;

 private:
  Context(Kind kind, int device, CUstream_st* stream, int threads, const OffloadOptions& offload = {})
      : kind_(kind), device_(device), stream_(stream), threads_(threads), offload_(offload) {}

  Kind kind_;
  int device_;
  CUstream_st* stream_;
  int threads_;
  OffloadOptions offload_;
};

/// Owns scratch memory for a plan. On a GPU it is allocated and freed in the order of the context's stream.
class SHOAL_API Workspace {
 public:
  Workspace(const Context& context, std::size_t bytes);
  Workspace(const Workspace&) = delete;
  Workspace(Workspace&& other) noexcept;
  Workspace& operator=(const Workspace&) = delete;
  Workspace& operator=(Workspace&& other) noexcept;
  ~Workspace();

  operator std::span<std::byte>() const { return memory_; }

 private:
  Context context_;
  std::span<std::byte> memory_;
};

}  // namespace shoal
