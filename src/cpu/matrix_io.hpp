// Moves a Lane's worth of members at a time between an operand and a column-major matrix of Lanes.
#pragma once

#include "cpu/prefetch.hpp"
#include "cpu/transposed_io.hpp"

namespace shoal::detail::SHOAL_ISA {

/// Odd, or the entries of a row would compete for a few sets of the cache.
constexpr int pitch_for(int rows) { return rows | 1; }

/// T is a real or complex number. An operand that is absent is neither read nor written.
template <algo::Lane L, class T>
class MatrixPort {
  static constexpr int parts = algo::is_complex<T> ? 2 : 1;

 public:
  static constexpr std::size_t table_size(int rows, int cols) { return static_cast<std::size_t>(parts) * rows * cols; }

  /// `table` is scratch with `table_size` entries, or null if the operand is moved in parts.
  MatrixPort(const Operand& x, Packed<T, L>* lanes, int pitch, std::uint16_t* table)
      : x_(x), lanes_(lanes), pitch_(pitch), records_{table, 0} {
    const bool by_rows = x.is_packed(true);
    if (table != nullptr && x.present() && x.batch >= L::width && (by_rows || x.is_packed(false)) &&
        (x.region.side == 0 || !x.written) && x.rows * x.cols > 1) {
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

  /// What it leaves outside the operand's region means nothing.
  void load(Members members) const { load(members, Patch::whole(x_)); }
  void store(Members members) const { store(members, Patch::whole(x_)); }

  void load(Members members, Patch patch) const {
    if (!x_.present()) {
      return;
    }
    const Addresses<L, T> from(x_, members);
    if (records_.length > 0) {
      const Records<L> records = records_;  // A copy, which the stores cannot alias.
      records.load(from, reinterpret_cast<L*>(lanes_));
    } else {
      for_each_entry(patch, [&](std::intptr_t entry, Packed<T, L>& lanes) { from.load(entry, lanes); });
    }
  }

  void store(Members members, Patch patch) const {
    if (!x_.present()) {
      return;
    }
    const Addresses<L, T> to(x_, members);
    if (records_.length > 0) {
      const Records<L> records = records_;
      records.store(reinterpret_cast<const L*>(lanes_), to);
    } else {
      for_each_entry(patch, [&](std::intptr_t entry, const Packed<T, L>& lanes) { to.store(lanes, entry); });
    }
  }

  /// The memory of a Lane's worth of members from `begin` on, if it is all of one piece; else nothing.
  [[nodiscard]] Lines lines(Index begin) const {
    if (records_.length == 0 || !x_.evenly_spaced() || parts * x_.axes[0].stride != records_.length ||
        begin + L::width > x_.batch) {
      return {};
    }
    return {&Operand::element<const std::byte>(x_.member<T>(begin)),
            L::width * records_.length * Index{sizeof(algo::Real<L>)}};
  }

 private:
  template <class F>
  SHOAL_INLINE void for_each_entry(Patch patch, F f) const {
    for (int i = 0; i < patch.rows; ++i) {
      for (int j = 0; j < patch.cols; ++j) {
        if (x_.region.contains(i, j)) {
          f(x_.entry<T>(patch.row + i, patch.col + j), lanes_[i + j * pitch_]);
        }
      }
    }
  }

  const Operand& x_;
  Packed<T, L>* lanes_;
  int pitch_;
  Records<L> records_;
};

}  // namespace shoal::detail::SHOAL_ISA
