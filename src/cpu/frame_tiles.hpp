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

/// The pixels of each plane that are converted at a time, and their pitch, which spreads the planes over the cache.
inline constexpr int tile_pixels = 256;
inline constexpr int tile_pitch = tile_pixels + 16;

/// `tile` has room for twice `padded_planes` rows of `tile_pitch` doubles.
struct FrameTiles {
  /// Of one plane, over the range.
  double (*sum)(const PixelRange& range, int plane, std::byte* tile);
  /// Adds the sums of products of planes p >= q to `products[p * padded + q]`.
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
