// Moves a Lane's worth of members at a time between an operand and a column-major matrix of Lanes.
#pragma once

#include <limits>

#include "cpu/prefetch.hpp"
#include "cpu/transposed_io.hpp"

namespace shoal::detail::SHOAL_ISA {

/// Odd, or the entries of a row would compete for a few sets of the cache.
constexpr int pitch_for(int rows) { return rows | 1; }

/// T is a real or complex number. An operand that is absent is neither read nor written.
template <algo::Lane L, class T>
class MatrixPort {
  using R = algo::Real<L>;
  static constexpr int parts = algo::is_complex<T> ? 2 : 1;

 public:
  static constexpr std::size_t table_size(int rows, int cols) { return static_cast<std::size_t>(parts) * rows * cols; }

  /// `table` is scratch with `table_size` entries, or null if the operand is moved in parts.
  MatrixPort(const Operand& x, Packed<T, L>* lanes, int pitch, std::uint16_t* table)
      : x_(x), lanes_(lanes), pitch_(pitch), records_{table, 0, parts * x.axes[0].stride} {
    const bool by_rows = x.is_packed(true);
    const bool slots_fit = parts * (x.rows + (x.cols - 1) * pitch) - 1 <= std::numeric_limits<std::uint16_t>::max();
    if (table != nullptr && slots_fit && x.present() && x.evenly_spaced() && x.batch >= L::width &&
        (by_rows || x.is_packed(false)) && x.rows * x.cols > 1) {
      origin_ = reinterpret_cast<R*>(&x.at<T>(0));
      records_.length = static_cast<int>(parts * x.rows * x.cols);
      for (int j = 0; j < x.cols; ++j) {
        for (int i = 0; i < x.rows; ++i) {
          for (int part = 0; part < parts; ++part) {
            table[parts * (by_rows ? i * x.cols + j : i + j * x.rows) + part] = parts * (i + j * pitch) + part;
          }
        }
      }
    }
  }

  /// For a kernel with too little arithmetic to hide the fetching of `lines` in. A short batch is not fetched.
  void fetch_while_moving(bool wanted = true) { records_.fetches = wanted && outgrows(Cache::own, x_); }

  /// What it leaves outside the operand's region means nothing. A part has `cols` columns from `first` on.
  SHOAL_INLINE void load(Members members) const { load(members, 0, static_cast<int>(x_.cols)); }
  SHOAL_INLINE void store(Members members) const { store(members, 0, static_cast<int>(x_.cols)); }
  SHOAL_INLINE void load(Members members, Index first, int cols) const {
    move<true>(members.begin, members.count, first, cols);
  }
  SHOAL_INLINE void store(Members members, Index first, int cols) const {
    move<false>(members.begin, members.count, first, cols);
  }

  /// The memory of a Lane's worth of members from `begin` on, if it is all of one piece; else nothing.
  [[nodiscard]] SHOAL_INLINE Lines lines(Index begin) const {
    if (records_.length == 0 || records_.stride != records_.length || begin + L::width > x_.batch) {
      return {};
    }
    return {reinterpret_cast<const std::byte*>(origin_ + begin * records_.stride),
            L::width * records_.stride * Index{sizeof(R)}};
  }

 private:
  template <bool In>
  [[gnu::noinline]] void move(Index begin, int count, Index first, int cols) const {
    if (!x_.present()) {
      return;
    }
    if (records_.length > 0 && count == L::width) {
      // A copy, which the stores cannot alias.
      const Records<L> records{records_.slots, records_.length, records_.stride,
                               records_.fetches && begin + 2 * L::width <= x_.batch};
      R* const place = origin_ + begin * records.stride;
      if (In) {
        records.load(place, reinterpret_cast<L*>(lanes_));
        return;
      }
      // A triangle is stored a row or a column at a time.
      const int n = static_cast<int>(x_.rows);
      const int side = x_.is_packed(true) ? x_.region.side : -x_.region.side;
      for (int line = 0; line < (side == 0 ? 1 : n); ++line) {
        const int start = parts * (line * n + (side < 0 ? line + x_.region.gap : 0));
        const int length = side == 0 ? records.length : parts * ((side < 0 ? n - line : line + 1) - x_.region.gap);
        const Records<L> part{records.slots + start, length, records.stride, records.fetches};
        part.store(reinterpret_cast<const L*>(lanes_), place + start);
      }
      return;
    }
    const Addresses<L, T> members(x_, {begin, count});
    for (int i = 0; i < x_.rows; ++i) {
      for (int j = 0; j < cols; ++j) {
        if (x_.region.contains(i, j)) {
          const std::intptr_t entry = x_.entry<T>(i, first + j);
          In ? members.load(entry, lanes_[i + j * pitch_]) : members.store(lanes_[i + j * pitch_], entry);
        }
      }
    }
  }

  const Operand& x_;
  Packed<T, L>* lanes_;
  int pitch_;
  Records<L> records_;
  R* origin_ = nullptr;
};

}  // namespace shoal::detail::SHOAL_ISA
