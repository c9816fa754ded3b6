// The passes over frames for the instruction set SHOAL_ISA. A tile of pixels is converted into the cache, whatever its
// type and strides, and a block of sums then stays in registers along it.
#include <algorithm>
#include <utility>

#include "cpu/frame_io.hpp"
#include "cpu/registers.hpp"

namespace shoal::detail {
namespace SHOAL_ISA {
namespace {

/// AVX-512 has 32 registers, and the others 16.
constexpr bool wide = Architecture::alignment() == 64;

template <class R>
SHOAL_INLINE Pack<R> pack_at(const R* place) {
  return Pack<R>::Batch::load_aligned(place);
}

template <class T>
double sum_plane(const PixelRange& range, int plane, std::byte* memory) {
  auto* const tile = reinterpret_cast<double*>(memory);
  double total = 0;
  for (Index first = range.begin; first < range.end; first += tile_pixels) {
    const int count = clipped(range.end, first, tile_pixels);
    load_plane<T>(range, plane, first, count, tile);
    Pack<double> sum(0);
    for (int k = 0; k < count; k += sum.width) {
      sum = sum + pack_at(tile + k);
    }
    total += xsimd::hadd(sum.v);
  }
  return total;
}

/// Lane i of the result is the sum of the lanes of `packs[i]`.
template <int Count = Pack<double>::width>
SHOAL_INLINE Pack<double> sum_each(const Pack<double>* packs) {
  if constexpr (Count == 1) {
    return packs[0];
  } else {
    constexpr int width = Pack<double>::width;
    constexpr int half = Count / 2;
    const auto x = sum_each<half>(packs).v.data;
    const auto y = sum_each<half>(packs + half).v.data;
    return [&]<int... K>(std::integer_sequence<int, K...>) SHOAL_INLINE_LAMBDA {
      return Pack<double>(__builtin_shufflevector(x, y, ((K & half) != 0 ? width + K : K)...) +
                          __builtin_shufflevector(x, y, ((K & half) != 0 ? width + K - half : K + half)...));
    }(std::make_integer_sequence<int, width>());
  }
}

constexpr int block_cols = wide ? 4 : 2;

/// Adds to a block the products of `left(row, k)` with some rows of a tile, or with each other if it is on the
/// diagonal.
template <bool Diagonal, class Left>
SHOAL_INLINE void add_products(Left left, const double* right, int count, double* block, FrameLookahead& ahead) {
  using P = Pack<double>;
  constexpr int cols = Diagonal ? block_rows : block_cols;
  constexpr int size = block_rows * cols;
  P sums[size];
  SHOAL_UNROLL_FIXED
  for (P& sum : sums) {
    sum = P(0);
  }
  for (int first = 0; first < count; first += widest_step) {
    ahead.fetch();
    SHOAL_UNROLL_FIXED
    for (int step = 0; step < widest_step; step += P::width) {
      P others[cols];
      SHOAL_UNROLL_FIXED
      for (int col = 0; col < cols; ++col) {
        others[col] =
            in_register(Diagonal ? left(col, first + step) : pack_at(right + col * tile_pitch + first + step));
      }
      SHOAL_UNROLL_FIXED
      for (int row = 0; row < block_rows; ++row) {
        const P x = Diagonal ? others[row % cols] : in_register(left(row, first + step));
        SHOAL_UNROLL_FIXED
        for (int col = 0; col < cols; ++col) {
          P& sum = sums[row + col * block_rows];
          sum = Diagonal && col > row ? sum : mul_add(x, others[col], sum);
        }
      }
    }
  }
  SHOAL_UNROLL_FIXED
  for (int e = 0; e < size; e += P::width) {
    (pack_at(block + e) + sum_each(sums + e)).v.store_aligned(block + e);
  }
}

/// Each row of blocks starts on the diagonal. That block needs only the row's own planes, and so, where it can, it
/// converts them as it goes.
template <class T>
SHOAL_INLINE void multiply_tile(const PixelRange& range, Index first, int count, double* products, double* tile,
                                FrameLookahead& ahead) {
  const Planes& frames = range.frames;
  const int padded = padded_planes(frames.count);
  const Rows<T> given = rows_in_place<T>(frames, range.stack, first);
  const int convertible = frames.parts == 1 && is_whole_run(frames, first, count) ? frames.count : 0;
  for (int p = 0; p < frames.count; p += block_rows) {
    double* const own = tile + p * tile_pitch;
    const auto block = [&](int q) { return products + product_index(p, q, padded); };
    const auto converted = [&](int row, int k) SHOAL_INLINE_LAMBDA { return pack_at(own + row * tile_pitch + k); };
    if (p + block_rows <= convertible) {
      const auto convert_and_add = [&](auto centred) SHOAL_INLINE_LAMBDA {
        const auto convert = [&](int row, int k) SHOAL_INLINE_LAMBDA {
          const Pack<double> pixels = centred(row, widened(given.data + (p + row) * given.pitch + k));
          pixels.v.store_aligned(own + row * tile_pitch + k);
          return pixels;
        };
        add_products<true>(convert, own, count, block(p), ahead);
      };
      if (range.means.present()) {
        double means[block_rows];
        for (int row = 0; row < block_rows; ++row) {
          means[row] = mean_of(range.means, 1, range.stack, p + row);
        }
        convert_and_add([&](int row, Pack<double> x) SHOAL_INLINE_LAMBDA { return x - Pack<double>(means[row]); });
      } else {
        convert_and_add([](int /*row*/, Pack<double> x) SHOAL_INLINE_LAMBDA { return x; });
      }
    } else {
      for (int plane = p; plane < std::min(p + block_rows, frames.count); ++plane) {
        load_plane<T>(range, plane, first, count, tile + plane * tile_pitch);
      }
      add_products<true>(converted, own, count, block(p), ahead);
    }
    for (int q = 0; q < p; q += block_cols) {
      add_products<false>(converted, tile + q * tile_pitch, count, block(q), ahead);
    }
  }
}

template <class T>
void multiply_planes(const PixelRange& range, double* products, std::byte* memory) {
  const int planes = range.frames.count;
  auto* const tile = reinterpret_cast<double*>(memory);
  std::fill(tile + planes * tile_pitch, tile + padded_planes(planes) * tile_pitch, 0.0);
  // Half a tile of few planes stays in the first-level cache.
  const int length = planes <= 40 ? tile_pixels / 2 : tile_pixels;
  // Memory is quicker in longer runs.
  constexpr int run = 2 * tile_pixels;
  const Index rows = divide_up(planes, block_rows);
  const Index blocks = rows + rows * (rows - 1) / 2 * (block_rows / block_cols);
  for (Index begin = range.begin; begin < range.end; begin += run) {
    FrameLookahead ahead(T(), range, begin + run, run, blocks * (run / widest_step));
    for (Index first = begin; first < std::min(begin + run, range.end); first += length) {
      multiply_tile<T>(range, first, clipped(range.end, first, length), products, tile, ahead);
    }
  }
}

/// Output planes at a time.
constexpr int group_rows = wide ? plane_padding : plane_padding / 2;

/// `to` <- weights^T `from`, for one group of output planes.
template <class R>
SHOAL_INLINE void combine_rows(Rows<R> from, const R* weights, int count, Rows<R> to, bool streams,
                               FrameLookahead& ahead) {
  using P = Pack<R>;
  for (int k = 0; k < count; k += 2 * P::width) {
    P sums[2 * group_rows];
    SHOAL_UNROLL_FIXED
    for (P& sum : sums) {
      sum = P(0);
    }
    for (int plane = 0; plane < from.count; ++plane) {
      ahead.fetch();
      const R* const place = from.data + plane * from.pitch + k;
      const P pixels[2] = {in_register(P(P::Batch::load_unaligned(place))),
                           in_register(P(P::Batch::load_unaligned(place + P::width)))};
      SHOAL_UNROLL_FIXED
      for (int e = 0; e < 2 * group_rows; ++e) {
        sums[e] = mul_add(P(weights[plane * plane_padding + e / 2]), pixels[e % 2], sums[e]);
      }
    }
    SHOAL_UNROLL_FIXED
    for (int e = 0; e < 2 * group_rows; ++e) {
      if (e / 2 < to.count) {
        R* const place = to.data + e / 2 * to.pitch + k + e % 2 * P::width;
        streams ? stream(sums[e], place) : sums[e].v.store_unaligned(place);
      }
    }
  }
}

/// Pixels that need no converting are read where they lie, and results are written so. Frames tend to be a power of two
/// apart, so there they evict each other if they are many.
template <class T, class R>
void project_tile(const PixelRange& range, Index first, int count, const R* weights, const Planes& output, bool streams,
                  R* tile) {
  const Planes& frames = range.frames;
  Rows<R> from{tile, tile_pitch, frames.count};
  if (std::same_as<T, R> && !range.means.present() && frames.count <= 64 && frames.parts == 1 &&
      is_whole_run(frames, first, count)) {
    from = rows_in_place<R>(frames, range.stack, first);
  } else {
    for (int plane = 0; plane < frames.count; ++plane) {
      load_plane<T>(range, plane, first, count, tile + plane * tile_pitch);
    }
  }
  const bool in_place = output.parts == 1 && is_whole_run(output, first, count);
  const Rows<R> results = rows_in_place<R>(output, range.stack, first);
  const Index steps = divide_up(output.count, group_rows) * (tile_pixels / (2 * Pack<R>::width));
  FrameLookahead ahead(T(), range, first - tile_pixels, tile_pixels, steps * frames.count);
  for (int group = 0; group < output.count; group += group_rows) {
    const int rows = clipped(output.count, group, group_rows);
    const Rows<R> to = in_place ? Rows<R>{results.data + group * results.pitch, results.pitch, rows}
                                : Rows<R>{tile + frames.count * tile_pitch, tile_pitch, rows};
    const int within = group % plane_padding;
    combine_rows(from, weights + Index{group - within} * frames.count + within, count, to, streams && in_place, ahead);
    for (int row = 0; !in_place && row < rows; ++row) {
      store_plane(to.data + row * tile_pitch, output, output.start<R>(range.stack, group + row), first, count);
    }
  }
}

/// It goes backwards, as what was read last for G may still be in the cache. In large frames, tiles begin where a line
/// of the output does, and every range moves with them.
template <class T>
void project_planes(const PixelRange& range, const void* weights, const Planes& output, std::byte* memory) {
  using R = Projected<T>;
  const Rows<R> results = rows_in_place<R>(output, range.stack, 0);
  const bool by_lines = output.height == 1 && output.width >= 16 * tile_pixels && results.pitch * sizeof(R) % 64 == 0;
  const bool streams = by_lines && output.width * output.count * Index{sizeof(R)} >= streamed_bytes;
  const auto lag = static_cast<Index>(by_lines ? reinterpret_cast<std::uintptr_t>(results.data) % 64 / sizeof(R) : 0);
  const Index begin = range.begin - lag;
  for (Index end = range.end == output.pixels() ? range.end : range.end - lag; end > std::max<Index>(begin, 0);) {
    const Index first = std::max<Index>(end - 1 - (end - 1 - begin) % tile_pixels, 0);
    project_tile<T>(range, first, static_cast<int>(end - first), static_cast<const R*>(weights), output,
                    streams && first > 0, reinterpret_cast<R*>(memory));
    end = first;
  }
  finish_streaming();
}

}  // namespace
}  // namespace SHOAL_ISA

template <>
FrameTiles frame_tiles<InstructionSet::SHOAL_ISA>(ElementType pixels) {
  using namespace SHOAL_ISA;
  return with_pixel(pixels, []<class T>(T) { return FrameTiles{sum_plane<T>, multiply_planes<T>, project_planes<T>}; });
}

}  // namespace shoal::detail
