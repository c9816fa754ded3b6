// Moves pixels between the caller's frames and tiles.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/patch.hpp"
#include "core/sizes.hpp"
#include "cpu/frame_tiles.hpp"
#include "cpu/pack.hpp"

namespace shoal::detail::SHOAL_ISA {

/// The pixels in the largest pair of packs.
inline constexpr int widest_step = 32;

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
  std::fill(to + count, to + divide_up(count, widest_step) * widest_step, R(0));
}

/// Whether the pixels lie side by side, and fill whole pairs of packs.
inline bool is_whole_run(const Planes& planes, Index first, int count) {
  return planes.col_step == 1 && count % widest_step == 0 && first % planes.width + count <= planes.width;
}

/// Evenly spaced planes: those of a tile, or the caller's own.
template <class T>
struct Rows {
  T* data;
  Index pitch;
  int count;
};

template <class T>
Rows<T> rows_in_place(const Planes& planes, Index stack, Index first) {
  T* const start = planes.start<T>(stack, 0);
  const Index pitch = planes.count > planes.parts ? planes.start<T>(stack, planes.parts) - start : 0;
  return {start + planes.offset(first), pitch, planes.count / planes.parts};
}

/// Fetches some pixels of one frame after another, at an even pace. The processor's own prefetcher cannot follow so
/// many frames, and a burst would stall.
class FrameLookahead {
 public:
  FrameLookahead() = default;

  /// For `count` pixels from `first` on, in so many `calls` of `fetch`.
  template <class T>
  FrameLookahead(T /*pixel*/, const PixelRange& range, Index first, int count, Index calls) {
    const Planes& frames = range.frames;
    const Rows<T> rows = rows_in_place<T>(frames, range.stack, std::clamp<Index>(first, 0, frames.pixels() - 1));
    row_ = reinterpret_cast<std::intptr_t>(rows.data);
    pitch_ = rows.pitch * Index{sizeof(T)};
    length_ = Index{sizeof(T)} * count * frames.parts;
    step_ = frames.col_step == frames.parts ? divide_up(length_ * rows.count, 2 * calls) : 0;
  }

  SHOAL_INLINE void fetch() {
    __builtin_prefetch(&Operand::element<std::byte>(row_ + done_));
    __builtin_prefetch(&Operand::element<std::byte>(row_ + done_ + step_));
    done_ += 2 * step_;
    if (done_ >= length_) {
      done_ -= length_;
      row_ += pitch_;
    }
  }

 private:
  std::intptr_t row_ = 0;
  Index pitch_ = 0;
  Index length_ = 0;
  Index step_ = 0;
  Index done_ = 0;
};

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

/// Past the cache, which spares reading the line first.
template <class R>
SHOAL_INLINE void stream(Pack<R> x, R* to) {
#if defined(__AVX512F__)
  _mm512_stream_si512(reinterpret_cast<__m512i*>(to), std::bit_cast<__m512i>(x));
#elif defined(__AVX2__)
  _mm256_stream_si256(reinterpret_cast<__m256i*>(to), std::bit_cast<__m256i>(x));
#else
  x.v.store_aligned(to);
#endif
}

inline void finish_streaming() {
#if defined(__AVX2__)
  _mm_sfence();
#endif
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

}  // namespace shoal::detail::SHOAL_ISA
