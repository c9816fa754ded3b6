// P A = L U in a Team's memory, by panels, in LAPACK's form.
#pragma once

#include "shoal/algo/team/pivot.hpp"
#include "shoal/algo/team/substitute.hpp"

namespace shoal::algo {

namespace detail {

/// The elimination of one panel of up to `Capacity` columns.
///
/// Rows stay in the registers that they were loaded into, and only their places are exchanged. Every two steps the
/// columns move two registers down, at no cost since the update writes them anyway. So the steps form a loop, whose
/// code stays in the instruction cache; there is one such loop for every `Narrowing` columns that remain.
///
/// A small team broadcasts the pivot row, which takes half the time of going through memory, and stores each column as
/// it is finished. In a larger team the pivot row goes to its place in the tile, where the other threads see it.
template <int Rows, int Capacity, int Narrowing, Team T, Number S>
class PanelElimination {
 public:
  /// The panel has `columns` from `start` on. Each step's multipliers are left in its row order.
  SHOAL_INLINE PanelElimination(T team, int n, int start, int columns, Tile<S> a, int* pivots)
      : team_(team),
        own_(team, n, start, a),
        a_(a),
        pivots_(pivots),
        step_(start),
        limit_(start + columns),
        end_(limit_ < n ? limit_ : n) {}

  template <int Width = Capacity>
  SHOAL_INLINE void run() {
    const int narrower = limit_ - (Width - Narrowing);
    SHOAL_NO_UNROLL
    for (const int stop = narrower < end_ ? narrower : end_; step_ < stop; step_ += 2) {
      eliminate<Width, 0>();
      if constexpr (Width > 1) {
        if (step_ + 1 == end_) {
          store_last_column<1>();
          return;
        }
        eliminate<Width, 1>();
      }
    }
    if constexpr (Width > Narrowing) {
      run<Width - Narrowing>();
    } else {
      store_last_column<0>();
    }
  }

 private:
  using Own = PanelRows<Rows, Capacity, T, S>;
  static constexpr bool small = T::size <= 32;

  /// Columns go in pairs, and one that is beyond the panel is not touched unless its partner is within it.
  template <int Width>
  [[nodiscard]] SHOAL_INLINE bool is_live(int j) const {
    return j / 2 * 2 <= Width - Narrowing || j / 2 * 2 < limit_ - step_;
  }

  /// The column after the last step, if there is one.
  template <int K>
  SHOAL_INLINE void store_last_column() const {
    SHOAL_UNROLL
    for (int r = 0; small && r < Own::slots; ++r) {
      if (end_ < limit_ && own_.row[r] >= 0) {
        a_(own_.row[r], end_) = own_.entry[r][K];
      }
    }
  }

  /// The step on the column in register K.
  template <int Width, int K>
  SHOAL_INLINE void eliminate() {
    const int step = step_ + K;
    S candidate[Own::slots];
    SHOAL_UNROLL
    for (int r = 0; r < Own::slots; ++r) {
      candidate[r] = own_.entry[r][K];
    }
    const int pivot = find_pivot(team_, step, candidate, own_.row);
    bool chosen[Own::slots];
    bool owner = false;
    SHOAL_UNROLL
    for (int r = 0; r < Own::slots; ++r) {
      chosen[r] = own_.row[r] == pivot;
      owner |= chosen[r];
      own_.row[r] = own_.row[r] == step ? pivot : own_.row[r];
      own_.row[r] = chosen[r] ? step : own_.row[r];
    }
    if (owner) {
      pivots_[step] = pivot;
    }

    if constexpr (small) {
      const int from = highest_bit(team_.ballot(owner));
      update<Width, K>([&](int j) SHOAL_INLINE_LAMBDA {
        S entry = own_.entry[0][j];
        SHOAL_UNROLL
        for (int r = 1; r < Own::slots; ++r) {
          entry = select(chosen[r], own_.entry[r][j], entry);
        }
        return broadcast(team_, entry, from);
      });
    } else {
      S* const pivot_row = a_.template aligned_row<2>(step, step_);
      SHOAL_UNROLL
      for (int r = 0; r < Own::slots; ++r) {
        SHOAL_UNROLL
        for (int j = K; j < Width; ++j) {
          if (chosen[r] && is_live<Width>(j)) {
            pivot_row[j] = own_.entry[r][j];
          }
        }
      }
      team_.sync();
      update<Width, K>([&](int j) SHOAL_INLINE_LAMBDA { return is_live<Width>(j) ? pivot_row[j] : zero<S>(); });
    }
  }

  /// `above(j)` is the pivot row's entry in register j. A row that has been a pivot has the multiplier zero.
  template <int Width, int K, class Above>
  SHOAL_INLINE void update(Above above) {
    const int step = step_ + K;
    const Divisor<S> divisor = divisor_for(above(K));
    S multiplier[Own::slots];
    SHOAL_UNROLL
    for (int r = 0; r < Own::slots; ++r) {
      const bool below = own_.row[r] > step;
      multiplier[r] = divisor.divide(select(below, own_.entry[r][K], zero<S>()));
      if (small ? own_.row[r] >= 0 : below) {
        a_(own_.row[r], step) = select(below, multiplier[r], own_.entry[r][K]);
      }
    }
    SHOAL_UNROLL
    for (int j = K + 1; j < Width; ++j) {
      const S entry = above(j);
      SHOAL_UNROLL
      for (int r = 0; r < Own::slots; ++r) {
        own_.entry[r][j - 2 * K] = neg_mul_add(multiplier[r], entry, own_.entry[r][j]);
      }
    }
  }

  T team_;
  Own own_;
  Tile<S> a_;
  int* pivots_;
  int step_;   ///< Even, and the column that is in register 0.
  int limit_;  ///< Of the columns.
  int end_;    ///< Of the steps.
};

}  // namespace detail

/// Factors the first n columns of the n rows of `a`, and takes one more through the same elimination if `augmented`.
/// Unless `keep_lower`, only U and that column are of use afterwards. A zero pivot is passed over. Ends synchronised.
template <class B, int Narrowing, Team T, Number S>
SHOAL_INLINE void factor_lu(T team, int n, bool augmented, bool keep_lower, Tile<S> a, int* pivots) {
  constexpr bool whole = B::panel == B::largest;
  constexpr int capacity = B::panel + (whole ? 1 : 0);
  const int width = n + (augmented ? 1 : 0);
  SHOAL_NO_UNROLL
  for (int start = 0; start < (whole ? 1 : n); start += B::panel) {
    const int next = start + capacity;
    const int end = next < n ? next : n;
    detail::PanelElimination<B::largest, capacity, Narrowing, T, S>(team, n, start,
                                                                    (next < width ? next : width) - start, a, pivots)
        .run();
    team.sync();
    if (whole && !keep_lower) {
      return;
    }
    SHOAL_NO_UNROLL
    for (int j = (keep_lower ? 0 : start) + team.rank(); j < (whole ? n : width); j += T::size) {
      exchange_rows(pivots, start <= j && j < next ? j + 1 : start, end, a.from(0, j));
    }
    team.sync();
    if constexpr (!whole) {
      SHOAL_NO_UNROLL
      for (int j = next + team.rank(); j < width; j += T::size) {
        solve_block<true, B::panel, S>(B::panel, a.from(start, start), nullptr, a.from(start, j));
      }
      team.sync();
      if (next < n) {
        subtract_product<B::panel, B::columns>(team, n - next, width - next, B::panel, a.from(next, start),
                                               a.from(start, next), a.from(next, next));
        team.sync();
      }
    }
  }
}

}  // namespace shoal::algo
