// Moves records that are contiguous in the caller's memory to and from Lanes, a square of registers at a time.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include "cpu/lane_io.hpp"

namespace shoal::detail::SHOAL_ISA {

/// Swaps the off-diagonal blocks of size `Block` within each pair of such blocks; once for each size is a
/// transposition.
template <class R, int Block = 1, int Width = Pack<R>::width>
SHOAL_INLINE void transpose(Pack<R> (&square)[Width]) {
  const auto exchange = []<int... K> [[gnu::always_inline]] (Pack<R>& x, Pack<R>& y, std::integer_sequence<int, K...>) {
    const auto upper = x.v.data;
    const auto lower = y.v.data;
    x.v.data = __builtin_shufflevector(upper, lower, ((K & Block) != 0 ? Width + K - Block : K)...);
    y.v.data = __builtin_shufflevector(upper, lower, ((K & Block) != 0 ? Width + K : K + Block)...);
  };
#pragma GCC unroll 16
  for (int i = 0; i < Width; ++i) {
    if ((i & Block) == 0) {
      exchange(square[i], square[i + Block], std::make_integer_sequence<int, Width>());
    }
  }
  if constexpr (2 * Block < Width) {
    transpose<R, 2 * Block>(square);
  }
}

/// A record of `length` reals for each lane, `stride` reals apart. Real k of a record belongs to `lanes[slots[k]]`.
template <algo::Lane L>
struct Records {
  using R = algo::Real<L>;
  static constexpr int width = Pack<R>::width;

  const std::uint16_t* slots;
  int length;
  Index stride;

  void load(const R* from, L* lanes) const {
    const int done = for_each_square([&](int start, Index offset, int part) {
      Pack<R> square[width];
#pragma GCC unroll 16
      for (int i = 0; i < width; ++i) {
        square[i] = Pack<R>::Batch::load_unaligned(from + offset + i * stride);
      }
      transpose(square);
#pragma GCC unroll 16
      for (int k = 0; k < width; ++k) {
        reinterpret_cast<Pack<R>*>(lanes + slots[start + k])[part] = square[k];
      }
    });
    for (int k = done; k < length; ++k) {
      load_lanes(from + k, stride, L::width, lanes[slots[k]]);
    }
  }

  void store(const L* lanes, R* to) const {
    const int done = for_each_square([&](int start, Index offset, int part) {
      Pack<R> square[width];
#pragma GCC unroll 16
      for (int k = 0; k < width; ++k) {
        square[k] = reinterpret_cast<const Pack<R>*>(lanes + slots[start + k])[part];
      }
      transpose(square);
#pragma GCC unroll 16
      for (int i = 0; i < width; ++i) {
        square[i].v.store_unaligned(to + offset + i * stride);
      }
    });
    for (int k = done; k < length; ++k) {
      store_lanes(lanes[slots[k]], L::width, to + k, stride);
    }
  }

 private:
  /// Returns how many reals it covered. The last square may overlap the one before; a short rest is left over.
  template <class F>
  SHOAL_INLINE int for_each_square(F f) const {
    const int covered = length < width || length % width <= width / 4 ? length / width * width : length;
    for (int part = 0; part < L::width / width; ++part) {
      for (int next = 0; next < covered; next += width) {
        const int start = next + width <= length ? next : length - width;
        f(start, part * width * stride + start, part);
      }
    }
    return covered;
  }
};

}  // namespace shoal::detail::SHOAL_ISA
