#include "cuda/staging.hpp"

#include <deque>

#include "core/blocks.hpp"
#include "core/host_copy.hpp"
#include "cuda/kernels.hpp"

namespace shoal::detail::cuda {
namespace {

/// Enough to repay waking the threads, and little enough that the bus starts early.
constexpr Index piece_bytes = Index{16} << 20;

/// Pinning is slow, so a program with only small calls gets small buffers.
constexpr std::size_t small_buffer_bytes = std::size_t{1} << 20;

Stores stores_for(const Operand& x) { return bytes_of(x) > small_buffer_bytes ? Stores::streaming : Stores::cached; }

std::size_t line_bytes(const Operand& x) { return x.cols * size_of(x.type); }
std::size_t pitch_bytes(const Operand& x) { return x.rows > 1 ? x.row_stride * size_of(x.type) : line_bytes(x); }

/// Whether the piece can go over the bus as it lies.
bool needs_no_buffer(const Operand& x) {
  if (is_one_run(x)) {
    return is_pinned({start_of(x), bytes_of(x)});
  }
  return x.batch == 1 && has_copyable_rows(x) &&
         is_pinned({start_of(x), (x.rows - 1) * pitch_bytes(x) + line_bytes(x)});
}

void enqueue_copy(const Operand& from, const Operand& to, cudaMemcpyKind direction, cudaStream_t stream) {
  check(is_one_run(from) && is_one_run(to)
            ? cudaMemcpyAsync(start_of(to), start_of(from), bytes_of(to), direction, stream)
            : cudaMemcpy2DAsync(start_of(to), pitch_bytes(to), start_of(from), pitch_bytes(from), line_bytes(to),
                                to.rows, direction, stream),
        direction == cudaMemcpyHostToDevice ? "uploading" : "downloading");
}

}  // namespace

Owned<void, cudaFreeHost> allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "allocating " + std::to_string(bytes) + " bytes of pinned host memory");
  return Owned<void, cudaFreeHost>(memory);
}

void copy_on_device(const Operand& from, const Operand& to, cudaStream_t stream) {
  const ProductCall call = slice(ProductCall{.a = from, .c = to}, 0, from.batch);
  with_number(from.type == ElementType::int32 ? ElementType::float32 : from.type,
              [&]<class S>(S) { check(launch_copy<S>(call, stream), "launching a copy"); });
}

std::pair<Operand, cudaEvent_t> StagingRing::take_buffer(const Operand& piece) {
  Buffer& buffer = buffers_.at(taken_++ % buffers_.size());
  check(cudaEventSynchronize(buffer.copied.get()), "waiting for a staging buffer");
  if (bytes_of(piece) > buffer.bytes) {
    const std::size_t bytes = bytes_of(piece) > small_buffer_bytes ? piece_bytes : small_buffer_bytes;
    buffer.memory = allocate_pinned(bytes);
    buffer.bytes = bytes;
  }
  Operand staged = dense_operand(buffer.memory.get(), piece.type, piece.batch, piece.rows, piece.cols);
  staged.region = piece.region;
  return {staged, buffer.copied.get()};
}

void StagingRing::upload(const Operand& host, const Operand& tile, int threads) {
  for_each_piece(host, tile, piece_bytes, [&](const Operand& from, const Operand& to) {
    if (needs_no_buffer(from)) {
      enqueue_copy(from, to, cudaMemcpyHostToDevice, stream());
      return;
    }
    const auto [staged, copied] = take_buffer(from);
    copy_on_host(from, staged, threads, stores_for(host));
    enqueue_copy(staged, to, cudaMemcpyHostToDevice, stream());
    check(cudaEventRecord(copied, stream()), "uploading");
  });
}

void StagingRing::download(const Operand& tile, const Operand& host, int threads) {
  struct Arriving {
    Operand staged;
    Operand target;
    cudaEvent_t copied;
  };
  std::deque<Arriving> arriving;
  const auto drain_down_to = [&](std::size_t count) {
    for (; arriving.size() > count; arriving.pop_front()) {
      check(cudaEventSynchronize(arriving.front().copied), "downloading");
      copy_on_host(arriving.front().staged, as_output(arriving.front().target), threads, stores_for(host));
    }
  };
  for_each_piece(host, tile, piece_bytes, [&](const Operand& to, const Operand& from) {
    if (to.region.side == 0 && needs_no_buffer(to)) {
      enqueue_copy(from, to, cudaMemcpyDeviceToHost, stream());
      return;
    }
    drain_down_to(buffers_.size() - 1);
    const auto [staged, copied] = take_buffer(to);
    enqueue_copy(from, staged, cudaMemcpyDeviceToHost, stream());
    check(cudaEventRecord(copied, stream()), "downloading");
    arriving.push_back({staged, to, copied});
  });
  drain_down_to(0);
  check(cudaStreamSynchronize(stream()), "downloading");
}

}  // namespace shoal::detail::cuda
