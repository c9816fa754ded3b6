// The passes over frames for the instruction set SHOAL_ISA. A tile of pixels is converted into the cache, whatever its
// type and strides, and a block of sums then stays in registers along it.
#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "core/patch.hpp"
#include "cpu/frame_tiles.hpp"
#include "cpu/pack.hpp"

namespace shoal::detail {
namespace SHOAL_ISA {
namespace {

/// AVX-512 has 32 registers, and the others 16.
constexpr bool wide = Architecture::alignment() == 64;

/// Calls `f(offset, done, length)` for the pieces of rows that make up `count` pixels from `first` on.
template <class F>
SHOAL_INLINE void for_each_run(const Planes& planes, Index first, int count, F f) {
  for (int done = 0; done < count;) {
    const int length = clipped(planes.width, (first + done) % planes.width, count - done);
    f(planes.offset(first + done), done, length);
    done += length;
  }
}

/// Converts `count` pixels of a plane, less its mean, and pads them with zeros to whole pairs of packs.
template <class T, class R>
void load_plane(const PixelRange& range, int plane, Index first, int count, R* __restrict to) {
  const Planes& frames = range.frames;
  const T* const start = frames.start<T>(range.stack, plane);
  // In single precision the mean takes two numbers.
  const double mean = mean_of(range.means, frames.parts, range.stack, plane);
  const auto high = static_cast<R>(mean);
  const auto low = static_cast<R>(mean - high);
  for_each_run(frames, first, count, [&](Index offset, int done, int length) SHOAL_INLINE_LAMBDA {
    const auto convert = [&](auto step) SHOAL_INLINE_LAMBDA {
      for (int k = 0; k < length; ++k) {
        const R pixel = static_cast<R>(start[offset + k * step]) - high;
        to[done + k] = sizeof(R) == 4 ? pixel - low : pixel;
      }
    };
    if (frames.col_step == 1) {
      convert(std::integral_constant<Index, 1>());
    } else if (frames.col_step == 2) {
      convert(std::integral_constant<Index, 2>());
    } else {
      convert(frames.col_step);
    }
  });
  std::fill(to + count, to + (count + 31) / 32 * 32, R(0));
}

/// Whether a whole tile begins at `first`, with its pixels side by side.
bool is_whole_run(const Planes& planes, Index first, Index end) {
  return planes.col_step == 1 && first + tile_pixels <= end && first % planes.width + tile_pixels <= planes.width;
}

template <class T>
using Lanes [[gnu::vector_size(sizeof(T) * Pack<double>::width)]] = T;

template <class T>
SHOAL_INLINE Pack<double> widened(const T* place) {
  using Promoted = decltype(+*place);
  Lanes<T> given;
  std::memcpy(&given, place, sizeof(given));
  const auto pixels = __builtin_convertvector(given, Lanes<Promoted>);
#if defined(__AVX512F__)  // GCC would convert by halves.
  if constexpr (std::same_as<Promoted, float>) {
    return {_mm512_cvtps_pd(std::bit_cast<__m256>(pixels))};
  } else if constexpr (std::same_as<Promoted, int>) {
    return {_mm512_cvtepi32_pd(std::bit_cast<__m256i>(pixels))};
  }
#elif defined(__AVX2__)
  if constexpr (std::same_as<Promoted, float>) {
    return {_mm256_cvtps_pd(std::bit_cast<__m128>(pixels))};
  } else if constexpr (std::same_as<Promoted, int>) {
    return {_mm256_cvtepi32_pd(std::bit_cast<__m128i>(pixels))};
  }
#endif
  return std::bit_cast<Pack<double>>(__builtin_convertvector(pixels, Lanes<double>));
}

template <class R>
SHOAL_INLINE Pack<R> pack_at(const R* place) {
  return Pack<R>::Batch::load_aligned(place);
}

/// GCC would load a pack again for each of two uses.
SHOAL_INLINE Pack<double> in_register(Pack<double> x) {
#if defined(__AVX2__)
  asm("" : "+v"(x.v.data));
#endif
  return x;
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

constexpr int block_rows = 4;
constexpr int block_cols = wide ? 4 : 2;

/// Adds the products of some rows of a tile with some others to a block, or its lower triangle, and calls
/// `meanwhile(k)` for each pack.
template <bool Lower, class F>
SHOAL_INLINE void add_products(const double* left, const double* right, int count, double* block, Index pitch,
                               F meanwhile) {
  using P = Pack<double>;
  constexpr int size = block_rows * block_cols;
  P::Batch sums[size];
  SHOAL_UNROLL_FIXED
  for (P::Batch& sum : sums) {
    sum = P(0).v;
  }
  for (int k = 0; k < count; k += P::width) {
    meanwhile(k);
    SHOAL_UNROLL_FIXED
    for (int row = 0; row < block_rows; ++row) {
      const P x = in_register(pack_at(left + row * tile_pitch + k));
      SHOAL_UNROLL_FIXED
      for (int col = 0; col < block_cols; ++col) {
        P::Batch& sum = sums[row * block_cols + col];
        sum = Lower && col > row ? sum : mul_add(x, pack_at(right + col * tile_pitch + k), P(sum)).v;
      }
    }
  }
  double totals[size];
  SHOAL_UNROLL_FIXED
  for (int e = 0; e < size; e += P::width) {
    xsimd::haddp(sums + e).store_unaligned(totals + e);
  }
  SHOAL_UNROLL_FIXED
  for (int row = 0; row < block_rows; ++row) {
    using Row [[gnu::vector_size(sizeof(double) * block_cols), gnu::aligned(sizeof(double)), gnu::may_alias]] = double;
    *reinterpret_cast<Row*>(block + row * pitch) += *reinterpret_cast<const Row*>(totals + row * block_cols);
  }
}

/// Converting a tile on its own waits for memory almost as long as the products take. So where it can, each square of
/// products converts one plane of the next tile as it goes, and asks for the plane that is due two squares later.
template <class T>
void multiply_planes(const PixelRange& range, double* products, std::byte* memory) {
  const Planes& frames = range.frames;
  const int planes = frames.count;
  const int padded = padded_planes(planes);
  auto* tile = reinterpret_cast<double*>(memory);
  double* next = tile + padded * tile_pitch;
  for (double* const each : {tile, next}) {
    std::fill(each + planes * tile_pitch, each + padded * tile_pitch, 0.0);
  }
  int converted = 0;
  for (Index first = range.begin; first < range.end; first += tile_pixels, std::swap(tile, next)) {
    const int count = clipped(range.end, first, tile_pixels);
    for (int plane = std::exchange(converted, 0); plane < planes; ++plane) {
      load_plane<T>(range, plane, first, count, tile + plane * tile_pitch);
    }
    const int convertible = is_whole_run(frames, first + tile_pixels, range.end) ? planes : 0;
    const Index offset = frames.offset(first + tile_pixels);
    for (int p = 0; p < planes; p += block_rows) {
      for (int q = 0; q < p + block_rows; q += block_cols) {
        const auto add = [&](auto meanwhile) SHOAL_INLINE_LAMBDA {
          const double* const left = tile + p * tile_pitch;
          double* const block = products + Index{p} * padded + q;
          if (p == q) {
            add_products<true>(left, left, count, block, padded, meanwhile);
          } else {
            add_products<false>(left, tile + q * tile_pitch, count, block, padded, meanwhile);
          }
        };
        if (converted == convertible || q % block_rows != 0) {
          add([](int /*k*/) {});
          continue;
        }
        const int plane = converted++;
        const bool wraps = plane + 2 >= planes;
        const T* const from = frames.start<T>(range.stack, plane) + offset;
        const T* const due = wraps ? frames.start<T>(range.stack, planes - 1 - plane) + offset + tile_pixels
                                   : frames.start<T>(range.stack, plane + 2) + offset;
        const Pack<double> mean(mean_of(range.means, frames.parts, range.stack, plane));
        double* const to = next + plane * tile_pitch;
        add([&](int k) SHOAL_INLINE_LAMBDA {
          (widened(from + k) - mean).v.store_aligned(to + k);
          __builtin_prefetch(due + k);
        });
      }
    }
  }
}

/// Evenly spaced planes: those of a tile, or the caller's own.
template <class R>
struct Rows {
  R* data;
  Index pitch;
  int count;
};

template <class R>
Rows<R> rows_in_place(const Planes& planes, Index stack, int plane, int count, Index first) {
  R* const start = planes.start<R>(stack, plane);
  return {start + planes.offset(first), count > 1 ? planes.start<R>(stack, plane + 1) - start : 0, count};
}

/// `to` <- weights^T `from`, for one group of output planes.
template <bool Prefetch, class R>
void combine_rows(Rows<R> from, const R* weights, int count, Rows<R> to) {
  using P = Pack<R>;
  constexpr int packs = wide ? 2 : 1;
  for (int k = 0; k < count; k += packs * P::width) {
    P sums[plane_padding * packs];
    SHOAL_UNROLL_FIXED
    for (P& sum : sums) {
      sum = P(0);
    }
    for (int plane = 0; plane < from.count; ++plane) {
      const R* const pixels = from.data + plane * from.pitch + k;
      SHOAL_UNROLL_FIXED
      for (int e = 0; e < plane_padding * packs; ++e) {
        sums[e] = mul_add(P(weights[plane * plane_padding + e / packs]),
                          P(P::Batch::load_unaligned(pixels + e % packs * P::width)), sums[e]);
      }
      SHOAL_UNROLL_FIXED
      for (int pack = 0; Prefetch && pack < packs; ++pack) {
        __builtin_prefetch(pixels + tile_pixels + pack * P::width, 0, 2);
      }
    }
    SHOAL_UNROLL_FIXED
    for (int e = 0; e < plane_padding * packs; ++e) {
      if (e / packs < to.count) {
        sums[e].v.store_unaligned(to.data + e / packs * to.pitch + k + e % packs * P::width);
      }
    }
  }
}

template <class R>
void store_plane(const R* from, const Planes& output, R* start, Index first, int count) {
  for_each_run(output, first, count, [&](Index offset, int done, int length) SHOAL_INLINE_LAMBDA {
    if (output.col_step == 1) {
      std::memcpy(start + offset, from + done, length * sizeof(R));
    }
    for (int k = 0; output.col_step != 1 && k < length; ++k) {
      start[offset + k * output.col_step] = from[done + k];
    }
  });
}

/// Pixels that need no converting are read where they lie, and results are written so. Frames tend to be a power of two
/// apart, so there they evict each other if they are many, or if a line is read in halves again and again.
template <class T>
void project_planes(const PixelRange& range, const void* given, const Planes& output, std::byte* memory) {
  using R = Projected<T>;
  const int planes = range.frames.count;
  const Rows<R> tile{reinterpret_cast<R*>(memory), tile_pitch, planes};
  const bool stays_cached = planes <= 64 && (wide || output.count <= plane_padding);
  const bool usable_in_place = std::same_as<T, R> && !range.means.present() && stays_cached;
  R* const results = tile.data + planes * tile_pitch;
  for (Index first = range.begin; first < range.end; first += tile_pixels) {
    const int count = clipped(range.end, first, tile_pixels);
    const bool read_in_place = usable_in_place && is_whole_run(range.frames, first, range.end);
    const bool write_in_place = is_whole_run(output, first, range.end);
    for (int plane = 0; !read_in_place && plane < planes; ++plane) {
      load_plane<T>(range, plane, first, count, tile.data + plane * tile_pitch);
    }
    for (int group = 0; group < output.count; group += plane_padding) {
      const R* const weights = static_cast<const R*>(given) + Index{group} * planes;
      const int rows = clipped(output.count, group, plane_padding);
      const Rows<R> to = write_in_place ? rows_in_place<R>(output, range.stack, group, rows, first)
                                        : Rows<R>{results, tile_pitch, rows};
      if (read_in_place) {
        combine_rows<true>(rows_in_place<R>(range.frames, range.stack, 0, planes, first), weights, count, to);
      } else {
        combine_rows<false>(tile, weights, count, to);
      }
      for (int row = 0; !write_in_place && row < rows; ++row) {
        store_plane(results + row * tile_pitch, output, output.start<R>(range.stack, group + row), first, count);
      }
    }
  }
}

}  // namespace
}  // namespace SHOAL_ISA

template <>
FrameTiles frame_tiles<InstructionSet::SHOAL_ISA>(ElementType pixels) {
  using namespace SHOAL_ISA;
  return with_pixel(pixels, []<class T>(T) { return FrameTiles{sum_plane<T>, multiply_planes<T>, project_planes<T>}; });
}

}  // namespace shoal::detail
