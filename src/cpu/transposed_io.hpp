// Moves records that are contiguous in the caller's memory to and from Lanes, a square of registers at a time.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include "cpu/lane_io.hpp"

namespace shoal::detail::SHOAL_ISA {

template <class R>
using WholePack = std::integral_constant<int, Pack<R>::width>;

template <class R>
SHOAL_INLINE Pack<R> load_first(const R* from, WholePack<R> /*count*/) {
  return Pack<R>::Batch::load_unaligned(from);
}

template <class R>
SHOAL_INLINE void store_first(Pack<R> from, R* to, WholePack<R> /*count*/) {
  from.v.store_unaligned(to);
}

#ifdef __AVX512F__
inline constexpr bool has_masked_moves = true;

SHOAL_INLINE Pack<float> load_first(const float* from, int count) {
  return {_mm512_maskz_loadu_ps((1U << count) - 1, from)};
}
SHOAL_INLINE Pack<double> load_first(const double* from, int count) {
  return {_mm512_maskz_loadu_pd((1U << count) - 1, from)};
}
SHOAL_INLINE void store_first(Pack<float> from, float* to, int count) {
  _mm512_mask_storeu_ps(to, (1U << count) - 1, from.v);
}
SHOAL_INLINE void store_first(Pack<double> from, double* to, int count) {
  _mm512_mask_storeu_pd(to, (1U << count) - 1, from.v);
}
#else
inline constexpr bool has_masked_moves = false;
#endif

#if defined(__AVX512F__)
SHOAL_INLINE Pack<float> load_halves(const float* low, const float* high) {
  return {_mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu_ps(low)), _mm256_loadu_ps(high), 1)};
}
SHOAL_INLINE Pack<double> load_halves(const double* low, const double* high) {
  return {_mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(low)), _mm256_loadu_pd(high), 1)};
}
#elif defined(__AVX2__)
SHOAL_INLINE Pack<float> load_halves(const float* low, const float* high) { return {_mm256_loadu2_m128(high, low)}; }
SHOAL_INLINE Pack<double> load_halves(const double* low, const double* high) {
  return {_mm256_loadu2_m128d(high, low)};
}
#else
template <class R>
Pack<R> load_halves(const R* low, const R* high) = delete;  // Half of so narrow a register is not worth a load.
#endif

/// Swaps the off-diagonal blocks of size `Block` within each pair of such blocks; once for each size below `Side` is a
/// transposition. With fewer packs than lanes, an entry takes several lanes.
///
/// No one instruction swaps single floats. So their first two steps each part the even entries of two fours from the
/// odd ones, which comes to the same.
template <class R, int Block = 1, int End = 0, int Side = Pack<R>::width>
SHOAL_INLINE void transpose(Pack<R> (&square)[Side]) {
  constexpr int width = Pack<R>::width;
  constexpr int lanes = Block * width / Side;
  constexpr bool by_fours = sizeof(R) == 4 && Side == width && Block < 4;
  const auto exchange = []<int... K> [[gnu::always_inline]] (Pack<R>& x, Pack<R>& y, std::integer_sequence<int, K...>) {
    const auto upper = x.v.data;
    const auto lower = y.v.data;
    if constexpr (by_fours) {
      x.v.data = __builtin_shufflevector(upper, lower, (K / 2 % 2 * width + K / 4 * 4 + K % 2 * 2)...);
      y.v.data = __builtin_shufflevector(upper, lower, (K / 2 % 2 * width + K / 4 * 4 + K % 2 * 2 + 1)...);
    } else {
      x.v.data = __builtin_shufflevector(upper, lower, ((K & lanes) != 0 ? width + K - lanes : K)...);
      y.v.data = __builtin_shufflevector(upper, lower, ((K & lanes) != 0 ? width + K : K + lanes)...);
    }
  };
#pragma GCC unroll 16
  for (int i = 0; i < Side; ++i) {
    if ((i & Block) == 0) {
      exchange(square[i], square[i + Block], std::make_integer_sequence<int, width>());
    }
  }
  if constexpr (2 * Block < (End > 0 ? End : Side)) {
    transpose<R, 2 * Block, End>(square);
  }
}

/// Loads `count` reals from each of the places `row(i)`, and transposes them. The largest blocks of a whole square
/// change places as they are loaded, which takes no shuffle.
template <class R, class Row, class Count, int Width>
SHOAL_INLINE void load_transposed(Row row, Count count, Pack<R> (&square)[Width]) {
  if constexpr (std::same_as<Count, WholePack<R>> && sizeof(Pack<R>) > 16) {
    constexpr int half = Width / 2;
#pragma GCC unroll 16
    for (int i = 0; i < Width; ++i) {
      square[i] = load_halves(row(i % half) + i / half * half, row(i % half + half) + i / half * half);
    }
    transpose<R, 1, half>(square);
  } else {
#pragma GCC unroll 16
    for (int i = 0; i < Width; ++i) {
      square[i] = load_first(row(i), count);
    }
    transpose(square);
  }
}

template <class R, class Count, int Width>
SHOAL_INLINE void load_transposed(const R* from, Index stride, Count count, Pack<R> (&square)[Width]) {
  load_transposed([&](int i) SHOAL_INLINE_LAMBDA { return from + i * stride; }, count, square);
}

/// A record of `length` reals for each lane, `stride` reals apart. Real k of a record belongs to `lanes[slots[k]]`.
template <algo::Lane L>
struct Records {
  using R = algo::Real<L>;
  static constexpr int width = Pack<R>::width;

  const std::uint16_t* slots;
  int length;
  Index stride;
  bool fetches = false;  ///< Whether each move prefetches the records that follow these.

  SHOAL_INLINE void load(const R* from, L* lanes) const {
    for_each_square([&](int start, int part, auto count) SHOAL_INLINE_LAMBDA {
      Pack<R> square[width];
      load_transposed(from + part * width * stride + start, stride, count, square);
      fetch_next(from + part * width * stride, start);
#pragma GCC unroll 16
      for (int k = 0; k < width; ++k) {
        if (k < count) {
          reinterpret_cast<Pack<R>*>(lanes + slots[start + k])[part] = square[k];
        }
      }
    });
    for (int k = covered(); k < length; ++k) {
      L& to = lanes[slots[k]];
#pragma GCC unroll 8
      for (int lane = 0; lane < L::width; ++lane) {
        set_lane(to, lane, from[lane * stride + k]);
      }
    }
  }

  SHOAL_INLINE void store(const L* lanes, R* to) const {
    for_each_square([&](int start, int part, auto count) SHOAL_INLINE_LAMBDA {
      Pack<R> square[width];
#pragma GCC unroll 16
      for (int k = 0; k < width; ++k) {
        square[k] = reinterpret_cast<const Pack<R>*>(lanes + slots[start + (k < count ? k : 0)])[part];
      }
      transpose(square);
#pragma GCC unroll 16
      for (int i = 0; i < width; ++i) {
        store_first(square[i], to + (part * width + i) * stride + start, count);
      }
      fetch_next(to + part * width * stride, start);
    });
    for (int k = covered(); k < length; ++k) {
      const L& from = lanes[slots[k]];
#pragma GCC unroll 8
      for (int lane = 0; lane < L::width; ++lane) {
        to[lane * stride + k] = lane_of(from, lane);
      }
    }
  }

 private:
  /// As many reals as the square at `start` has. Records without gaps are fetched in the order of memory, which the
  /// processor's own prefetcher then follows.
  SHOAL_INLINE void fetch_next(const R* records, int start) const {
    const R* const next = records + L::width * stride;
    if (fetches && stride == length) {
#pragma GCC unroll 16
      for (int i = 0; i < width * width; i += 64 / sizeof(R)) {
        __builtin_prefetch(next + start * width + i, 0, 2);
      }
    } else if (fetches) {
#pragma GCC unroll 16
      for (int i = 0; i < width; ++i) {
        __builtin_prefetch(next + start + i * stride, 0, 2);
      }
    }
  }

  /// How many reals go by squares. A short rest is quicker on its own.
  [[nodiscard]] SHOAL_INLINE int covered() const {
    return length % width <= width / 4 || (length < width && !has_masked_moves) ? length / width * width : length;
  }

  /// Calls `f(start, part, count)` for `count` reals from `start` on. The last square may overlap the one before.
  template <class F>
  SHOAL_INLINE void for_each_square(F f) const {
    const int end = covered();
    for (int part = 0; part < L::width / width; ++part) {
      if constexpr (has_masked_moves) {
        if (0 < end && end < width) {
          f(0, part, end);
          continue;
        }
      }
      for (int next = 0; next < end; next += width) {
        f(next + width <= length ? next : length - width, part, WholePack<R>());
      }
    }
  }
};

}  // namespace shoal::detail::SHOAL_ISA
