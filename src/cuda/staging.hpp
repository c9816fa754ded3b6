// Streams host data through the GPU. Pageable memory copies several times slower than the bus allows, so chunks go
// through a ring of pinned buffers: host threads fill and drain some while the GPU uploads, computes and downloads
// the others.
#pragma once

#include <functional>

#include "cuda/runtime.hpp"

namespace shoal::detail::cuda {

/// What a chunk should weigh, inputs and outputs together: small enough to start the overlap early.
inline constexpr std::size_t staging_bytes = std::size_t{32} << 20;

struct Chunk {
  Index begin;
  Index count;
  std::byte* memory;  ///< The inputs, followed by the outputs. Some may be both.
};

struct StagedJob {
  Index batch;
  Index chunk_size;
  std::size_t host_bytes;  ///< Of a chunk, as is the next.
  std::size_t device_bytes;
  std::size_t workspace_bytes;
  std::function<void(Chunk host)> fill;
  std::function<void(Chunk host, Chunk device, cudaMemcpyKind direction, cudaStream_t stream)> move;
  std::function<void(Chunk device, std::byte* workspace, cudaStream_t stream)> compute;
  std::function<void(Chunk host)> drain;
};

/// Host memory that the GPU can copy at the speed of the bus.
Owned<void, cudaFreeHost> allocate_pinned(std::size_t bytes);

/// Returns when every chunk is drained.
void run_staged(int device, const StagedJob& job);

}  // namespace shoal::detail::cuda
