// Rotations for eigenvectors too large for the first-level cache; see shoal/algo/lane/rotations.hpp.
#pragma once

#include "cpu/pack.hpp"
#include "shoal/algo/lane/square.hpp"
#include "shoal/algo/scalar/rotation.hpp"

namespace shoal::detail::SHOAL_ISA {

/// Logs several QL sweeps, then passes a few rows of Z at a time through all of them. Those rows stay in the cache, and
/// the column that two rotations share stays in registers, which halves the loads and stores.
template <algo::Number S>
class DeferredRotations {
  using L = algo::LaneOf<S>;

 public:
  static constexpr bool kept = true;
  static constexpr int capacity = 96;

  struct Log {
    algo::Rotation<L> rotation[capacity];
    int column[capacity + 1];
  };

  DeferredRotations(algo::SquareRef<S> z, Log* log) : z_(z), log_(log) {}

  SHOAL_INLINE void add(int column, int /*next_column*/, algo::Rotation<L> g) {
    log_->rotation[count_] = g;
    log_->column[count_] = column;
    if (++count_ == capacity) {
      flush();
    }
  }

  SHOAL_INLINE void flush() {
    apply<rows_at_once>(z_, 0, *log_, count_);
    count_ = 0;
  }

 private:
  // Enough independent chains to fill the multipliers, within 16 registers (32 for AVX-512).
  static constexpr int rows_at_once = (Architecture::alignment() == 64 ? 8 : 4) * Architecture::alignment() / sizeof(S);

  template <int Rows>
  [[gnu::noinline]] static void apply(algo::SquareRef<S> z, int row, Log& log, int count) {
    log.column[count] = z.n;  // Continues no sweep.
    for (; row + Rows <= z.n; row += Rows) {
      for (int k = 0; k < count;) {
        int column = log.column[k];
        S* right = &z(row, column + 1);
        S carried[Rows];
        for (int r = 0; r < Rows; ++r) {
          carried[r] = right[r];
        }
        do {
          const algo::Rotation<L> g = log.rotation[k];
          S* const left = right - z.pitch;
          for (int r = 0; r < Rows; ++r) {
            S entry = left[r];
            algo::rotate(g, entry, carried[r]);
            right[r] = carried[r];
            carried[r] = entry;
          }
          right = left;
        } while (log.column[++k] == --column);
        for (int r = 0; r < Rows; ++r) {
          right[r] = carried[r];
        }
      }
    }
    if constexpr (Rows > 1) {
      if (row < z.n) {
        apply<Rows / 2>(z, row, log, count);
      }
    }
  }

  algo::SquareRef<S> z_;
  Log* log_;
  int count_ = 0;
};

}  // namespace shoal::detail::SHOAL_ISA
