// G = X X^T for real planes, on the tensor cores: in float64, or in integers for bytes that are not centred.
//
// A warp sums one 32 x 32 tile of G over some pixels. The order of the pixels does not matter to the sum, so each
// thread loads runs straight from memory into the fragments of both factors, and nothing passes through shared memory.
// Blocks write the sums of their slices, which a second kernel adds in a fixed order.
#pragma once

#include "cuda/block.cuh"
#include "cuda/pixels.cuh"
#include "cuda/tensor_product.cuh"

namespace shoal::detail::cuda {

inline constexpr int gram_side = 32;
inline constexpr int gram_warps = 4;

/// Blocks take a slice in steps of a multiple of this many pixels. Within one of the most, no 32-bit sum overflows.
inline constexpr Index gram_slice_unit = 512;
inline constexpr Index gram_slice_limit = 32768 * gram_warps;

struct GramShape {
  Index slice_pixels;
  Index slices;
  int tiles;  ///< Of the lower triangle, row after row.

  [[nodiscard]] SHOAL_INLINE Index tile_offset(Index b, Index slice, int tile) const {
    return ((b * slices + slice) * tiles + tile) * gram_side * gram_side;
  }
};

/// c += a b^T for 16 planes by 8. Thread 4 g + t gives planes g and g + 8 of a and plane g of b, at its own pixel, or
/// four of them. It holds columns 2 t and 2 t + 1 of rows g and g + 8.
__device__ __forceinline__ void multiply_fragments(double (&c)[4], double upper, double lower, double b) {
  DoubleCores::multiply(c, upper, lower, b);
}

__device__ __forceinline__ void multiply_fragments(int (&c)[4], unsigned upper, unsigned lower, unsigned b) {
  asm("mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
      : "r"(upper), "r"(lower), "r"(b));
}

/// The warp's share of the pixels from `begin` to `end`. On the diagonal the tile's rows are its columns, and the
/// quarter above the diagonal is left out.
template <class T, bool Diagonal, class Sum>
__device__ __forceinline__ void sum_tile(const Planes& frames, bool whole, bool centered, const T* const* starts,
                                         const double* means, Index begin, Index end, Sum (&sums)[2][4][4]) {
  constexpr int length = 16 / sizeof(T);
  constexpr int rows = Diagonal ? 4 : 8;
  constexpr int steps = Diagonal && (sizeof(T) > 2 || std::same_as<Sum, int>) ? 2 : 1;  // Loads in flight.
  constexpr int warp_pixels = steps * 4 * length;
  const int lane = static_cast<int>(threadIdx.x % warp_size);
  const T* own[rows];
  SHOAL_UNROLL
  for (int r = 0; r < rows; ++r) {
    own[r] = starts[lane / 4 + 8 * r];
  }
  for (Index first = begin + threadIdx.x / warp_size * warp_pixels; first < end; first += gram_warps * warp_pixels) {
    Run<T, length> runs[steps][rows];
    int counts[steps];
    SHOAL_UNROLL
    for (int step = 0; step < steps; ++step) {
      const Index pixel = first + (4 * step + lane % 4) * length;
      counts[step] = clipped(end, pixel, length);
      load_runs(frames, whole, own, pixel, counts[step], runs[step]);
    }
    const auto multiply_all = [&](auto value) {
      SHOAL_UNROLL
      for (int k = 0; k < steps * (std::same_as<Sum, int> ? 4 : length); ++k) {
        decltype(value(0, 0)) x[rows];
        SHOAL_UNROLL
        for (int r = 0; r < rows; ++r) {
          x[r] = value(k, r);
        }
        SHOAL_UNROLL
        for (int e = 0; e < 8; ++e) {
          if (!Diagonal || e / 4 == 1 || e < 2) {
            multiply_fragments(sums[e / 4][e % 4], x[e / 4 * 2], x[e / 4 * 2 + 1], x[rows - 4 + e % 4]);
          }
        }
      }
    };
    [[maybe_unused]] const auto pixel_at = [&](int k, int r) { return runs[k / length][r].pixel[k % length]; };
    if constexpr (std::same_as<Sum, int>) {
      multiply_all([&](int k, int r) {
        unsigned word = 0;
        memcpy(&word, runs[k / 4][r].pixel + k % 4 * 4, sizeof(word));
        return word;
      });
    } else if (centered) {
      multiply_all([&](int k, int r) {
        const double pixel = static_cast<double>(pixel_at(k, r)) - means[lane / 4 + 8 * r];
        return k % length < counts[k / length] ? pixel : 0.0;
      });
    } else if constexpr (sizeof(T) > 1) {
      multiply_all([&](int k, int r) { return static_cast<double>(pixel_at(k, r)); });
    }
  }
}

/// Tiles run fastest among the blocks, so that those which read the same pixels find them in the cache.
template <class T, class Sum>
__global__ void __launch_bounds__(gram_warps* warp_size, 3)
    gram_kernel(const __grid_constant__ Planes frames, bool whole, const __grid_constant__ Operand means,
                GramShape shape, Index first_block, double* partials) {
  __shared__ const T* starts[2 * gram_side];
  __shared__ double plane_means[2 * gram_side];
  __shared__ Sum warp_sums[gram_warps][gram_side][gram_side + 2];
  const Index block = first_block + blockIdx.x;
  const auto tile = static_cast<int>(block % shape.tiles);
  const Index slice = block / shape.tiles % shape.slices;
  const Index b = block / shape.tiles / shape.slices;
  int tile_row = 0;
  while ((tile_row + 1) * (tile_row + 2) / 2 <= tile) {
    ++tile_row;
  }
  const int tile_col = tile - tile_row * (tile_row + 1) / 2;
  const int thread = static_cast<int>(threadIdx.x);
  if (thread < 2 * gram_side) {  // The last plane stands in for those beyond it.
    const int plane =
        min((thread < gram_side ? tile_row : tile_col) * gram_side + thread % gram_side, frames.count - 1);
    starts[thread] = frames.start<T>(b, plane);
    plane_means[thread] = mean_of(means, frames.parts, b, plane);
  }
  __syncthreads();

  const Index begin = slice * shape.slice_pixels;
  const Index end = min(begin + shape.slice_pixels, frames.pixels());
  Sum sums[2][4][4] = {};
  if (tile_row == tile_col) {
    sum_tile<T, true>(frames, whole, means.present(), starts, plane_means, begin, end, sums);
  } else {
    sum_tile<T, false>(frames, whole, means.present(), starts, plane_means, begin, end, sums);
  }

  const int lane = thread % warp_size;
  SHOAL_UNROLL
  for (int e = 0; e < 32; ++e) {
    warp_sums[thread / warp_size][e / 16 * 16 + e % 4 / 2 * 8 + lane / 4][e / 4 % 4 * 8 + lane % 4 * 2 + e % 2] =
        sums[e / 16][e / 4 % 4][e % 4];
  }
  __syncthreads();
  for (int row = thread / warp_size; row < gram_side; row += gram_warps) {
    double total = 0;
    SHOAL_UNROLL
    for (const auto& warp : warp_sums) {
      total += static_cast<double>(warp[row][lane]);
    }
    if (tile_row != tile_col || lane <= row) {
      partials[shape.tile_offset(b, slice, tile) + row * gram_side + lane] = total;
    }
  }
}

/// A block to a row of a tile, or to two for complex frames. Its warps share out the slices.
__global__ void gather_gram_kernel(GramShape shape, const double* partials, int parts, Index first_block,
                                   const __grid_constant__ Operand gram) {
  __shared__ double warp_sums[2][warp_size][gram_side];
  const int side = gram_side / parts;
  const auto across = static_cast<int>((gram.rows + side - 1) / side);
  const Index block = first_block + blockIdx.x;
  const auto tile_col = static_cast<int>(block % across);
  const auto row = static_cast<int>(block / across % gram.rows);
  const Index b = block / across / gram.rows;
  const int tile_row = row / side;
  if (tile_col > tile_row) {
    return;
  }
  const int lane = static_cast<int>(threadIdx.x % warp_size);
  const int warp = static_cast<int>(threadIdx.x / warp_size);
  const int warps = static_cast<int>(blockDim.x / warp_size);
  for (int part = 0; part < parts; ++part) {
    const int line = row % side * parts + part;
    double sum = 0;
    SHOAL_UNROLL_BY(8)
    for (Index slice = tile_col < tile_row || lane <= line ? warp : shape.slices; slice < shape.slices;
         slice += warps) {
      sum += partials[shape.tile_offset(b, slice, tile_row * (tile_row + 1) / 2 + tile_col) + line * gram_side + lane];
    }
    warp_sums[part][warp][lane] = sum;
  }
  __syncthreads();
  if (const int col = tile_col * side + lane; warp == 0 && lane < side && col <= row) {
    store_gram(gram, b, row, col, [&](int p, int q) {
      double sum = 0;
      SHOAL_UNROLL_BY(8)
      for (int w = 0; w < warps; ++w) {
        sum += warp_sums[p % parts][w][q % gram_side];
      }
      return sum;
    });
  }
}

inline constexpr int mean_threads = 1024;

/// A block to a plane.
template <class T>
__global__ void __launch_bounds__(mean_threads) means_kernel(const __grid_constant__ Planes frames, bool whole,
                                                             Index first_block, const __grid_constant__ Operand means) {
  constexpr int length = 16 / sizeof(T);
  const Index b = (first_block + blockIdx.x) / frames.count;
  const auto plane = static_cast<int>((first_block + blockIdx.x) % frames.count);
  const T* const start = frames.start<T>(b, plane);
  double sum = 0;
  for (Index first = Index{threadIdx.x} * length; first < frames.pixels(); first += mean_threads * length) {
    Run<T, length> runs[1];
    load_runs(frames, whole, &start, first, clipped(frames.pixels(), first, length), runs);
    std::conditional_t<std::is_integral_v<T>, int, double> part = 0;
    SHOAL_UNROLL
    for (const T pixel : runs[0].pixel) {
      part += pixel;
    }
    sum += part;
  }
  sum = BlockTeam<mean_threads>{}.sum(sum);
  if (threadIdx.x == 0) {
    moment_part(means, b, plane / frames.parts, 0, plane % frames.parts) =
        sum / static_cast<double>(max(frames.pixels(), Index{1}));
  }
}

}  // namespace shoal::detail::cuda
