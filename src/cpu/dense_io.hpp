// Moves real matrices of a constant size, which follow one another without a gap, to and from Lanes. Every shuffle is
// known to the compiler, which keeps the Lanes in registers and drops those that are not used.
#pragma once

#include <algorithm>
#include <utility>

#include "core/sizes.hpp"
#include "cpu/prefetch.hpp"
#include "cpu/registers.hpp"
#include "cpu/transposed_io.hpp"

namespace shoal::detail::SHOAL_ISA {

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

/// A register's worth of records of `Length` reals. Real k of each goes to `put(k, pack)`, or comes from `slot(k)`.
template <class R, int Length>
struct DenseRecords {
  static constexpr int width = Pack<R>::width;

  template <class Put>
  SHOAL_INLINE static void load(const R* from, Put put) {
    if constexpr (Length < width) {
      Pack<R> run[Length];
      SHOAL_UNROLL_FIXED
      for (int k = 0; k < Length; ++k) {
        run[k] = load_first(from + k * width, WholePack<R>());
      }
      for_constants<Length>([&]<int K>() SHOAL_INLINE_LAMBDA { put(K, part_of_transpose<Length, K>(run)); });
    } else {
      for_constants<(Length + width - 1) / width>([&]<int Number>() SHOAL_INLINE_LAMBDA {
        constexpr int start = std::min(Number * width, Length - width);  // The last square overlaps the one before.
        Pack<R> square[width];
        load_transposed(from + start, Length, WholePack<R>(), square);
        SHOAL_UNROLL_FIXED
        for (int k = Number * width - start; k < width; ++k) {
          put(start + k, square[k]);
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

inline bool is_gapless(const Operand& x) { return x.is_dense(true) || x.is_dense(false); }

/// For a gapless operand, and a column-major matrix of Lanes that is gapless too.
template <algo::Lane L, int Rows, int Cols>
class DensePort {
  using R = algo::Real<L>;
  static constexpr int length = Rows * Cols;
  static constexpr int width = Pack<R>::width;

 public:
  explicit DensePort(const Operand& x)
      : origin_(x.present() ? &x.at<R>(0) : nullptr), batch_(x.batch), by_rows_(x.is_packed(true)) {}

  /// Calls `put(k, pack)` for each entry k, by columns, of one register's worth of members.
  template <class Put>
  SHOAL_INLINE void load_pack(Index begin, Put put) const {
    with_positions([&](auto position) SHOAL_INLINE_LAMBDA { load_pack(begin, position, put); });
  }

  /// Likewise from `slot(k)`, for vectors.
  template <class Slot>
    requires(Cols == 1)
  SHOAL_INLINE void store_pack(Slot slot, Index begin) const {
    DenseRecords<R, length>::store(slot, origin_ + begin * length);
  }

  SHOAL_INLINE void load(Index begin, L* lanes) const {
    with_positions([&](auto position) SHOAL_INLINE_LAMBDA {
      for_constants<parts>([&]<int Part>() SHOAL_INLINE_LAMBDA {
        load_pack(begin + Part * width, position,
                  [&](int k, Pack<R> x) SHOAL_INLINE_LAMBDA { pack_of(lanes[k], Part) = x; });
      });
    });
  }

  SHOAL_INLINE void store(L* lanes, Index begin) const {
    with_positions([&](auto position) SHOAL_INLINE_LAMBDA {
      for_constants<parts>([&]<int Part>() SHOAL_INLINE_LAMBDA {
        DenseRecords<R, length>::store([&](int k) SHOAL_INLINE_LAMBDA { return pack_of(lanes[position(k)], Part); },
                                       origin_ + (begin + Part * width) * length);
      });
    });
  }

  /// Where the Lane lies that comes at least a page after member `begin`.
  [[nodiscard]] SHOAL_INLINE const R* later(Index begin) const {
    constexpr Index lanes = divide_up(4096, length * sizeof(L));
    return origin_ + std::min(begin + lanes * L::width, batch_ - L::width) * length;
  }

  /// Fetches one register's worth of that Lane.
  SHOAL_INLINE void prefetch_pack(Index begin, int part) const {
    const auto* const start = reinterpret_cast<const std::byte*>(later(begin) + part * width * length);
    SHOAL_UNROLL_FIXED
    for (int offset = 0; offset < length * static_cast<int>(sizeof(Pack<R>)); offset += Lines::line) {
      __builtin_prefetch(start + offset);
    }
  }

  SHOAL_INLINE void prefetch(Index begin) const {
    for_constants<parts>([&]<int Part>() SHOAL_INLINE_LAMBDA { prefetch_pack(begin, Part); });
  }

 private:
  static constexpr int parts = L::width / width;

  template <class Position, class Put>
  SHOAL_INLINE void load_pack(Index begin, Position position, Put put) const {
    DenseRecords<R, length>::load(origin_ + begin * length,
                                  [&](int k, Pack<R> x) SHOAL_INLINE_LAMBDA { put(position(k), x); });
  }

  /// Calls `f` with the function that says where real k of a member belongs.
  template <class F>
  SHOAL_INLINE void with_positions(F f) const {
    if (Cols > 1 && by_rows_) {
      f([](int k) SHOAL_INLINE_LAMBDA { return k / Cols + k % Cols * Rows; });
    } else {
      f([](int k) SHOAL_INLINE_LAMBDA { return k; });
    }
  }

  R* origin_;
  Index batch_;
  bool by_rows_;
};

}  // namespace shoal::detail::SHOAL_ISA
