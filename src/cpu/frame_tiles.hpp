// The CPU's passes over a range of pixels of one stack, as a table of functions.
#pragma once

#include "core/frame_call.hpp"
#include "cpu/kernels.hpp"

namespace shoal::detail {

struct PixelRange {
  const Planes& frames;
  Index stack;
  const Operand& means;
  Index begin;
  Index end;
};

/// Planes are padded to a multiple of this, and the rows of `products` and `weights` with them.
inline constexpr int plane_padding = 8;

constexpr int padded_planes(int count) { return (count + plane_padding - 1) / plane_padding * plane_padding; }

/// The sums of products lie in strips of this many rows, each by columns.
inline constexpr int block_rows = 4;

constexpr Index product_index(int p, int q, int padded) {
  return Index{p - p % block_rows} * padded + q * block_rows + p % block_rows;
}

/// The pixels of each plane that are converted at a time, and their pitch, which spreads the planes over the cache.
inline constexpr int tile_pixels = 256;
inline constexpr int tile_pitch = tile_pixels + 16;

/// A stack's results are written past the cache from this size on.
inline constexpr Index streamed_bytes = Index{4} << 20;

/// `tile` has room for `padded_planes` and `plane_padding` more rows of `tile_pitch` doubles. A range begins at a
/// multiple of `tile_pixels`.
struct FrameTiles {
  /// Of one plane, over the range.
  double (*sum)(const PixelRange& range, int plane, std::byte* tile);
  /// Adds the sums of products of planes p >= q at their `product_index`.
  void (*multiply)(const PixelRange& range, double* products, std::byte* tile);
  /// `weights`, in the output's precision, has for each group of `plane_padding` output planes a row for each input
  /// one.
  void (*project)(const PixelRange& range, const void* weights, const Planes& output, std::byte* tile);
};

/// Defined by frame_lane.cpp, which is compiled for each instruction set.
template <InstructionSet Set>
FrameTiles frame_tiles(ElementType pixels);

std::unique_ptr<FrameKernels> make_cpu_frame_kernels(const FrameShape& shape, FrameTiles tiles, int threads);

}  // namespace shoal::detail
