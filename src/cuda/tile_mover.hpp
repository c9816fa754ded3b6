// One offloaded call: blocks of the caller's operands go to and from tiles on the GPU while it computes on others.
//
//   TileMover mover(context);
//   const Operand tile = tile_like(a, mover.allocate(bytes, describe(problem)), rows, cols);
//   const Operand block = block_of(members_of(a, b), row, col, rows, cols);
//   const Mark loaded = mover.upload(block, tile, {tile_is_free});
//   const Mark solved = mover.compute({loaded}, [&](cudaStream_t stream) { ... });
//   tile_is_free = mover.download(tile, block, {solved});
//   mover.finish();
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <vector>

#include "core/blocks.hpp"
#include "cuda/lease.hpp"
#include "cuda/runtime.hpp"

namespace shoal::detail::cuda {

/// The end of a step. An empty one, `Mark()`, has always passed.
using Mark = std::shared_future<std::shared_ptr<CUevent_st>>;
using Marks = std::vector<Mark>;

/// The GPU memory that a call may take: what is free, within the context's budget. It asks the driver, which is slow
/// beside a small call.
std::size_t available_bytes(const Context& context);

/// Throws ErrorCode::out_of_memory, with the bytes that `what` needs and those that are available.
[[noreturn]] void refuse_memory(const Context& context, std::size_t needed, std::string_view what);

/// Uploads, computations and downloads are three queues. Each keeps its own order, and they overlap but for the marks
/// that a step is to come `after`. Once a step has failed, no further one starts, and `compute` or `finish` throws.
class TileMover {
 public:
  /// `serial` does each copy on the calling thread, which is quicker where nothing could overlap.
  enum class Mode { overlapping, serial };

  /// Makes the context's GPU current while it lives.
  explicit TileMover(const Context& context, Mode mode = Mode::overlapping);
  TileMover(const TileMover&) = delete;
  TileMover& operator=(const TileMover&) = delete;

  /// Drops the copies that have not begun, and waits for the rest.
  ~TileMover();

  /// Aligned GPU memory that lasts as long as the mover. Refuses what would exceed the budget or is not free, so take
  /// all before the first download.
  std::byte* allocate(std::size_t bytes, std::string_view what);

  /// `block` has any layout, and may lie on the GPU. `tile` has its shape, and is from `tile_like`, `dense_like`, or
  /// `block_of` either. Outside the region of `block`, an upload may leave anything in the tile, and a download writes
  /// nothing. Both return at once.
  Mark upload(const Operand& block, const Operand& tile, const Marks& after = {});
  Mark download(const Operand& tile, const Operand& block, const Marks& after = {});

  /// Calls `enqueue(stream)` on this thread, after waiting until the uploads among the marks have left the caller's
  /// memory and the downloads have arrived. So queue the uploads for later steps first.
  Mark compute(const Marks& after, const std::function<void(cudaStream_t)>& enqueue);

  /// Waits for every step, and adds to the context's times.
  void finish();

 private:
  struct Queue;
  struct Queues;

  /// `copy()` runs on the queue's thread.
  Mark submit(Queue& queue, const Marks& after, std::function<void()> copy);
  void throw_if_failed();
  void record_failure(std::exception_ptr failure);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Context context_;
  Mode mode_;
  int threads_;  ///< For each direction.
  DeviceScope scope_;
  Lease<Queues> queues_;
  std::vector<std::byte*> memory_;
  std::size_t allocated_bytes_ = 0;
  std::atomic<bool> abandoned_ = false;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

}  // namespace shoal::detail::cuda
