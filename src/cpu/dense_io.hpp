// Moves real matrices of a constant size, which follow one another without a gap, to and from Lanes. Every shuffle is
// known to the compiler, which keeps the Lanes in registers and drops those that are not used.
#pragma once

#include <algorithm>
#include <utility>

#include "cpu/prefetch.hpp"
#include "cpu/transposed_io.hpp"

namespace shoal::detail::SHOAL_ISA {

/// Calls `f.template operator()<K>()` for K from 0 to Count - 1.
template <int Count, class F>
SHOAL_INLINE void for_constants(F f) {
  [&]<int... K>(std::integer_sequence<int, K...>)
      SHOAL_INLINE_LAMBDA { (f.template operator()<K>(), ...); }(std::make_integer_sequence<int, Count>());
}

/// Reads the numbers of `from` as a row-major matrix with `Cols` columns, and returns register K of its transpose.
template <int Cols, int K, class R, int Count>
SHOAL_INLINE Pack<R> part_of_transpose(const Pack<R> (&from)[Count]) {
  constexpr int width = Pack<R>::width;
  constexpr int rows = Count * width / Cols;
  constexpr auto source = [](int i) { return (K * width + i) % rows * Cols + (K * width + i) / rows; };
  auto result = from[0].v.data;
  // Each step blends in what one more register has to give. The first also puts the numbers of from[0] in place.
  const auto blend = [&]<int J, int... I>(std::integer_sequence<int, I...>) SHOAL_INLINE_LAMBDA {
    result = __builtin_shufflevector(
        result, from[J].v.data,
        (source(I) / width == J ? width + source(I) % width : (J == 1 ? source(I) % width : I))...);
  };
  for_constants<Count - 1>(
      [&]<int J>() SHOAL_INLINE_LAMBDA { blend.template operator()<J + 1>(std::make_integer_sequence<int, width>()); });
  return {result};
}

/// A register's worth of records of `Length` reals. Real k of each belongs to the pack `slot(k)`.
template <class R, int Length>
struct DenseRecords {
  static constexpr int width = Pack<R>::width;

  template <class Slot>
  SHOAL_INLINE static void load(const R* from, Slot slot) {
    if constexpr (Length < width) {
      Pack<R> run[Length];
      SHOAL_UNROLL_FIXED
      for (int k = 0; k < Length; ++k) {
        run[k] = load_first(from + k * width, WholePack<R>());
      }
      for_constants<Length>([&]<int K>() SHOAL_INLINE_LAMBDA { slot(K) = part_of_transpose<Length, K>(run); });
    } else {
      for_constants<(Length + width - 1) / width>([&]<int Number>() SHOAL_INLINE_LAMBDA {
        constexpr int start = std::min(Number * width, Length - width);  // The last square overlaps the one before.
        Pack<R> square[width];
        load_transposed(from + start, Length, WholePack<R>(), square);
        SHOAL_UNROLL_FIXED
        for (int k = Number * width - start; k < width; ++k) {
          slot(start + k) = square[k];
        }
      });
    }
  }

  template <class Slot>
  SHOAL_INLINE static void store(Slot slot, R* to) {
    constexpr int count = std::min(Length, width);
    for_constants<Length / count>([&]<int Number>() SHOAL_INLINE_LAMBDA {
      Pack<R> packs[count];
      SHOAL_UNROLL_FIXED
      for (int k = 0; k < count; ++k) {
        packs[k] = slot(Number * count + k);
      }
      if constexpr (Length < width) {
        for_constants<Length>([&]<int K>() SHOAL_INLINE_LAMBDA {
          store_first(part_of_transpose<width, K>(packs), to + K * width, WholePack<R>());
        });
      } else {
        transpose(packs);
        SHOAL_UNROLL_FIXED
        for (int i = 0; i < width; ++i) {
          store_first(packs[i], to + i * Length + Number * width, WholePack<R>());
        }
      }
    });
    SHOAL_UNROLL_FIXED
    for (int k = Length / count * count; k < Length; ++k) {
      const Pack<R> rest = slot(k);
      for (int lane = 0; lane < width; ++lane) {
        to[lane * Length + k] = lane_of(rest, lane);
      }
    }
  }
};

/// Whether its members lie by rows or by columns, and leave no gap.
inline bool is_gapless(const Operand& x) {
  return x.present() && x.evenly_spaced() && x.axes[0].stride == x.rows * x.cols &&
         (x.is_packed(true) || x.is_packed(false));
}

/// For a gapless operand, and a column-major matrix of Lanes that is gapless too.
template <algo::Lane L, int Rows, int Cols>
class DensePort {
  using R = algo::Real<L>;
  static constexpr int length = Rows * Cols;
  static constexpr int width = Pack<R>::width;

 public:
  explicit DensePort(const Operand& x)
      : origin_(x.present() ? &x.at<R>(0) : nullptr), batch_(x.batch), by_rows_(x.is_packed(true)) {}

  SHOAL_INLINE void load(Index begin, L* lanes) const {
    for_each_pack(begin, lanes,
                  [](R* place, auto slot) SHOAL_INLINE_LAMBDA { DenseRecords<R, length>::load(place, slot); });
  }

  SHOAL_INLINE void store(L* lanes, Index begin) const {
    for_each_pack(begin, lanes,
                  [](R* place, auto slot) SHOAL_INLINE_LAMBDA { DenseRecords<R, length>::store(slot, place); });
  }

  /// Fetches `count` columns' worth of memory, from the `first` on, for the Lane that comes a few after member `begin`.
  SHOAL_INLINE void prefetch(Index begin, int first = 0, int count = Cols) const {
    constexpr int column_bytes = Rows * sizeof(L);
    const R* const later = origin_ + std::min(begin + 4 * L::width, batch_ - L::width) * length;
    const std::byte* const start = reinterpret_cast<const std::byte*>(later) + first * column_bytes;
    SHOAL_UNROLL_FIXED
    for (int offset = 0; offset < count * column_bytes; offset += Lines::line) {
      __builtin_prefetch(start + offset, 0, 2);
    }
  }

 private:
  template <class Move>
  SHOAL_INLINE void for_each_pack(Index begin, L* lanes, Move move) const {
    const auto move_all = [&](auto position) SHOAL_INLINE_LAMBDA {
      for_constants<L::width / width>([&]<int Part>() SHOAL_INLINE_LAMBDA {
        move(origin_ + (begin + Part * width) * length, [&](int k) SHOAL_INLINE_LAMBDA -> Pack<R>& {
          if constexpr (L::width == width) {
            return lanes[position(k)];
          } else {
            return Part == 0 ? lanes[position(k)].low : lanes[position(k)].high;
          }
        });
      });
    };
    if (Cols > 1 && by_rows_) {
      move_all([](int k) SHOAL_INLINE_LAMBDA { return k / Cols + k % Cols * Rows; });
    } else {
      move_all([](int k) SHOAL_INLINE_LAMBDA { return k; });
    }
  }

  R* origin_;
  Index batch_;
  bool by_rows_;
};

}  // namespace shoal::detail::SHOAL_ISA
