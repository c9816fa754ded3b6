#include "cuda/staging.hpp"

#include <algorithm>
#include <array>

#include "cuda/lease.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr Index slot_count = 3;

/// One chunk in flight. All its work is on one stream; the slots' streams overlap.
class Slot {
 public:
  void reserve(std::size_t bytes) {
    if (bytes > capacity_) {
      release();
      void* memory = nullptr;
      check(cudaMallocHost(&memory, bytes), "allocating " + std::to_string(bytes) + " bytes of pinned host memory");
      host_.reset(memory);
      check(cudaMalloc(&memory, bytes), "allocating " + std::to_string(bytes) + " bytes of GPU memory");
      device_.reset(memory);
      capacity_ = bytes;
    }
  }

  /// Waits for the slot's work, and lets go of buffers that were grown for large matrices.
  void finish() noexcept {
    cudaStreamSynchronize(stream());
    if (capacity_ > staging_bytes) {
      release();
    }
  }

  [[nodiscard]] std::byte* host() const { return static_cast<std::byte*>(host_.get()); }
  [[nodiscard]] std::byte* device() const { return static_cast<std::byte*>(device_.get()); }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

 private:
  void release() noexcept {
    capacity_ = 0;
    host_.reset();
    device_.reset();
  }

  Stream stream_ = make_stream();
  Owned<void, cudaFreeHost> host_;
  Owned<void, cudaFree> device_;
  std::size_t capacity_ = 0;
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
      cudaFreeAsync(workspace_, slot(0).stream());
    }
  }

  void run() {
    // Allocate everything first: running out of memory then leaves the outputs untouched.
    const Index chunks = divide_up(job_.batch, job_.chunk_size);
    for (Index i = 0; i < std::min(chunks, slot_count); ++i) {
      slot(i).reserve(std::max(staging_bytes, job_.outputs_end));
    }
    if (job_.workspace_bytes > 0) {
      workspace_ = allocate_async(job_.workspace_bytes, slot(0).stream());
    }
    for (Index i = 0; i < chunks + slot_count - 1; ++i) {
      if (i < chunks) {
        submit(i);
      }
      if (const Index oldest = i - (slot_count - 1); oldest >= 0) {
        check(cudaStreamSynchronize(slot(oldest).stream()), "streaming data through the GPU");
        job_.drain(chunk(oldest, slot(oldest).host()));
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
    std::byte* const host = slot(i).host();
    std::byte* const device = slot(i).device();
    cudaStream_t stream = slot(i).stream();
    job_.fill(chunk(i, host));
    check(cudaMemcpyAsync(device, host, job_.inputs_end, cudaMemcpyHostToDevice, stream), "uploading");
    check(cudaStreamWaitEvent(stream, ring_->computed.get()), "ordering chunks");
    job_.compute(chunk(i, device), workspace_, stream);
    check(cudaEventRecord(ring_->computed.get(), stream), "ordering chunks");
    check(cudaMemcpyAsync(host + job_.outputs_begin, device + job_.outputs_begin, job_.outputs_end - job_.outputs_begin,
                          cudaMemcpyDeviceToHost, stream),
          "downloading");
  }

  Lease<Ring> ring_;
  const StagedJob& job_;
  std::byte* workspace_ = nullptr;
};

}  // namespace

void run_staged(int device, const StagedJob& job) {
  const DeviceScope scope(device);
  Pipeline(device, job).run();
}

}  // namespace shoal::detail::cuda
