// Copies between host and GPU. Pageable memory copies several times slower than the bus allows, so it goes piece by
// piece through a ring of pinned buffers: host threads fill or drain one while the GPU copies others.
#pragma once

#include <array>

#include "cuda/runtime.hpp"

namespace shoal::detail::cuda {

/// Host memory that the GPU can copy at the speed of the bus.
Owned<void, cudaFreeHost> allocate_pinned(std::size_t bytes);

/// In stream order, between operands of any kind on the GPU. Outside its region, `to` keeps its bits if it is
/// `written`.
void copy_on_device(const Operand& from, const Operand& to, cudaStream_t stream);

/// A ring and its stream, for one direction. `tile` is strided, on the GPU, and has no gaps within its rows or within
/// its columns. `host` has its shape and any layout, and only the region of `host` is sure to be copied.
class StagingRing {
 public:
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  /// Returns when the last piece is enqueued.
  void upload(const Operand& host, const Operand& tile, int threads);

  /// Returns when all is on the host. Nothing outside the region of `host` is written.
  void download(const Operand& tile, const Operand& host, int threads);

 private:
  struct Buffer {
    Owned<void, cudaFreeHost> memory;
    std::size_t bytes = 0;
    Event copied = make_event();
  };

  /// A dense operand like `piece` in the next buffer, and that buffer's event.
  std::pair<Operand, cudaEvent_t> take_buffer(const Operand& piece);

  Stream stream_ = make_stream();
  std::array<Buffer, 4> buffers_;
  std::size_t taken_ = 0;
};

}  // namespace shoal::detail::cuda
