#include "cuda/staging.hpp"

#include <algorithm>
#include <array>

#include "cuda/lease.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr Index slot_count = 3;

Owned<void, cudaFree> allocate_on_device(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating " + std::to_string(bytes) + " bytes of GPU memory");
  return Owned<void, cudaFree>(memory);
}

template <auto Allocate>
class Buffer {
 public:
  /// Sizes are rounded up, so that it seldom has to grow.
  void reserve(std::size_t bytes) {
    constexpr std::size_t small = staging_bytes / 32;
    if (bytes > capacity_) {
      release();
      const std::size_t rounded = std::max(bytes, bytes > small ? staging_bytes : small);
      memory_ = Allocate(rounded);
      capacity_ = rounded;
    }
  }

  /// Lets go of memory that was grown for large matrices.
  void trim() noexcept {
    if (capacity_ > staging_bytes) {
      release();
    }
  }

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(memory_.get()); }

 private:
  void release() noexcept {
    capacity_ = 0;
    memory_.reset();
  }

  decltype(Allocate(0)) memory_;
  std::size_t capacity_ = 0;
};

/// One chunk in flight. All its work is on one stream; the slots' streams overlap.
struct Slot {
  void finish() noexcept {
    cudaStreamSynchronize(stream.get());
    host.trim();
    device.trim();
  }

  Stream stream = make_stream();
  Buffer<allocate_pinned> host;
  Buffer<allocate_on_device> device;
};

struct Ring {
  std::array<Slot, slot_count> slots;
  Event computed = make_event();  ///< The chunks share one workspace, and so compute in turn.
};

/// One job's use of a ring. However it ends, the ring goes back idle.
class Pipeline {
 public:
  Pipeline(int device, const StagedJob& job) : ring_(device), job_(job) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  ~Pipeline() {
    std::ranges::for_each(ring_->slots, &Slot::finish);
    if (workspace_ != nullptr) {
      cudaFreeAsync(workspace_, slot(0).stream.get());
    }
  }

  void run() {
    // Allocate everything first: running out of memory then leaves the outputs untouched.
    const Index chunks = divide_up(job_.batch, job_.chunk_size);
    for (Index i = 0; i < std::min(chunks, slot_count); ++i) {
      slot(i).host.reserve(job_.host_bytes);
      slot(i).device.reserve(job_.device_bytes);
    }
    if (job_.workspace_bytes > 0) {
      workspace_ = allocate_async(job_.workspace_bytes, slot(0).stream.get());
    }
    for (Index i = 0; i < chunks + slot_count - 1; ++i) {
      if (i < chunks) {
        submit(i);
      }
      if (const Index oldest = i - (slot_count - 1); oldest >= 0) {
        check(cudaStreamSynchronize(slot(oldest).stream.get()), "streaming data through the GPU");
        job_.drain(chunk(oldest, slot(oldest).host.data()));
      }
    }
  }

 private:
  [[nodiscard]] Slot& slot(Index i) const noexcept { return ring_->slots[i % slot_count]; }

  [[nodiscard]] Chunk chunk(Index i, std::byte* memory) const {
    const Index begin = i * job_.chunk_size;
    return {begin, std::min(job_.chunk_size, job_.batch - begin), memory};
  }

  void submit(Index i) const {
    const Chunk host = chunk(i, slot(i).host.data());
    const Chunk device = chunk(i, slot(i).device.data());
    cudaStream_t stream = slot(i).stream.get();
    job_.fill(host);
    job_.move(host, device, cudaMemcpyHostToDevice, stream);
    check(cudaStreamWaitEvent(stream, ring_->computed.get()), "ordering chunks");
    job_.compute(device, workspace_, stream);
    check(cudaEventRecord(ring_->computed.get(), stream), "ordering chunks");
    job_.move(host, device, cudaMemcpyDeviceToHost, stream);
  }

  Lease<Ring> ring_;
  const StagedJob& job_;
  std::byte* workspace_ = nullptr;
};

}  // namespace

Owned<void, cudaFreeHost> allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "allocating " + std::to_string(bytes) + " bytes of pinned host memory");
  return Owned<void, cudaFreeHost>(memory);
}

void run_staged(int device, const StagedJob& job) {
  const DeviceScope scope(device);
  Pipeline(device, job).run();
}

}  // namespace shoal::detail::cuda
