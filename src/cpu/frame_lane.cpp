// The passes over frames for the instruction set SHOAL_ISA. A tile of pixels is converted into the cache, whatever its
// type and strides, and a block of sums then stays in registers along it.
#include <algorithm>
#include <cstring>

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

/// Asks for the next tile a line at a time, from within the arithmetic on this one.
template <class T>
class NextTile {
 public:
  NextTile(const Planes& frames, Index stack, Index first, Index end)
      : frames_(frames),
        stack_(stack),
        offset_(frames.offset(std::min(first, end - 1))),
        bytes_(frames.col_step == frames.parts && first < end
                   ? clipped(frames.width, first % frames.width, clipped(end, first, tile_pixels)) * frames.parts *
                         sizeof(T)
                   : 0) {}

  SHOAL_INLINE void step() {
    if (place_ >= end_) {
      if (plane_ >= frames_.count || bytes_ == 0) {
        return;
      }
      place_ = reinterpret_cast<const std::byte*>(frames_.start<T>(stack_, plane_) + offset_);
      end_ = place_ + bytes_;
      plane_ += frames_.parts;
    }
    __builtin_prefetch(place_, 0, 2);
    place_ += 64;
  }

 private:
  const Planes& frames_;
  Index stack_;
  Index offset_;
  std::size_t bytes_;
  int plane_ = 0;
  const std::byte* place_ = nullptr;
  const std::byte* end_ = nullptr;
};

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

template <class T>
void multiply_planes(const PixelRange& range, double* products, std::byte* memory) {
  using P = Pack<double>;
  constexpr int rows = 4;
  constexpr int cols = wide ? 4 : 2;
  auto* const tile = reinterpret_cast<double*>(memory);
  const int planes = range.frames.count;
  const int padded = padded_planes(planes);
  std::fill(tile + planes * tile_pitch, tile + padded * tile_pitch, 0.0);
  for (Index first = range.begin; first < range.end; first += tile_pixels) {
    const int count = clipped(range.end, first, tile_pixels);
    for (int plane = 0; plane < planes; ++plane) {
      load_plane<T>(range, plane, first, count, tile + plane * tile_pitch);
    }
    NextTile<T> next(range.frames, range.stack, first + tile_pixels, range.end);
    for (int p = 0; p < planes; p += rows) {
      for (int q = 0; q < p + rows; q += cols) {
        P sums[rows * cols];
        SHOAL_UNROLL_FIXED
        for (P& sum : sums) {
          sum = P(0);
        }
        for (int k = 0; k < count; k += P::width) {
          next.step();
          SHOAL_UNROLL_FIXED
          for (int e = 0; e < rows * cols; ++e) {
            sums[e] = mul_add(pack_at(tile + (p + e / cols) * tile_pitch + k),
                              pack_at(tile + (q + e % cols) * tile_pitch + k), sums[e]);
          }
        }
        SHOAL_UNROLL_FIXED
        for (int e = 0; e < rows * cols; ++e) {
          products[Index{p + e / cols} * padded + q + e % cols] += xsimd::hadd(sums[e].v);
        }
      }
    }
  }
}

template <class T>
void project_planes(const PixelRange& range, const void* given, const Planes& output, std::byte* memory) {
  using R = Projected<T>;
  using P = Pack<R>;
  constexpr int packs = wide ? 2 : 1;
  const int planes = range.frames.count;
  auto* const tile = reinterpret_cast<R*>(memory);
  R* const results = tile + planes * tile_pitch;
  for (Index first = range.begin; first < range.end; first += tile_pixels) {
    const int count = clipped(range.end, first, tile_pixels);
    for (int plane = 0; plane < planes; ++plane) {
      load_plane<T>(range, plane, first, count, tile + plane * tile_pitch);
    }
    NextTile<T> next(range.frames, range.stack, first + tile_pixels, range.end);
    for (int group = 0; group < output.count; group += plane_padding) {
      const R* const weights = static_cast<const R*>(given) + Index{group} * planes;
      for (int k = 0; k < count; k += packs * P::width) {
        P sums[plane_padding * packs];
        SHOAL_UNROLL_FIXED
        for (P& sum : sums) {
          sum = P(0);
        }
        for (int plane = 0; plane < planes; ++plane) {
          next.step();
          SHOAL_UNROLL_FIXED
          for (int e = 0; e < plane_padding * packs; ++e) {
            sums[e] = mul_add(P(weights[plane * plane_padding + e / packs]),
                              pack_at(tile + plane * tile_pitch + k + e % packs * P::width), sums[e]);
          }
        }
        SHOAL_UNROLL_FIXED
        for (int e = 0; e < plane_padding * packs; ++e) {
          sums[e].v.store_aligned(results + e / packs * tile_pitch + k + e % packs * P::width);
        }
      }
      for (int row = 0; row < clipped(output.count, group, plane_padding); ++row) {
        R* const start = output.start<R>(range.stack, group + row);
        const R* const from = results + row * tile_pitch;
        for_each_run(output, first, count, [&](Index offset, int done, int length) SHOAL_INLINE_LAMBDA {
          if (output.col_step == 1) {
            std::memcpy(start + offset, from + done, length * sizeof(R));
          }
          for (int k = 0; output.col_step != 1 && k < length; ++k) {
            start[offset + k * output.col_step] = from[done + k];
          }
        });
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
