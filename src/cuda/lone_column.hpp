// Stands in for a ColumnSlab of one column, on which the tensor cores would be wasted. A thread keeps its row's unknown
// in a register, and each warp streams its own rows of the triangle through shared memory, which holds `Strips` strips.
#pragma once

#include "cuda/column_slab.hpp"

namespace shoal::detail::cuda {

/// With these, a warp has all of its diagonal block before its turn comes, and so never fetches while others wait.
template <algo::Number S>
inline constexpr int deep_strips = sizeof(S) / 4 + 1;

template <algo::Number S, int Strips, class Block, algo::SmallTeam Warp>
class LoneColumn {
  using W = Wide<S>;
  static constexpr int terms = 128 / sizeof(S);  ///< Columns of a strip.
  static constexpr int pitch = terms + 1;
  static constexpr int ahead = (Strips - 1) * terms;

 public:
  static constexpr std::size_t bytes(Index n) { return slab_threads(n) * (sizeof(W) + Strips * sizeof(S) * pitch); }

  SHOAL_INLINE LoneColumn(Block block, Warp warp, int n, std::byte* shared)
      : block_(block),
        warp_(warp),
        n_(n),
        top_(block.rank() - warp.rank()),
        unknowns_(reinterpret_cast<W*>(shared)),
        strips_(reinterpret_cast<S*>(unknowns_ + slab_threads(n)) + Strips * top_ * pitch) {}

  SHOAL_INLINE W& operator()(int i, int /*c*/) const { return unknowns_[i]; }
  [[nodiscard]] SHOAL_INLINE int padded_rows() const { return n_; }

  template <class Wanted, class Take>
  SHOAL_INLINE void fill(const Member<S>& from, int /*begin*/, int /*end*/, Wanted wanted, Take take) const {
    if (const int i = block_.rank(); wanted(i, 0)) {
      unknowns_[i] = take(i, 0, from.at(i, 0));
    }
  }

  template <class Wanted, class Give>
  SHOAL_INLINE void drain(const Member<S>& to, int /*begin*/, Wanted wanted, Give give) const {
    if (const int i = block_.rank(); wanted(i, 0)) {
      to.at(i, 0) = give(i, 0, unknowns_[i]);
    }
  }

  /// Always for all the unknowns. Starts and ends synchronised.
  SHOAL_INLINE void substitute(const Triangular<S>& a, int /*steps*/) const {
    const int turn = block_.rank();
    const int row = in_turn(a, turn < n_ ? turn : n_ - 1);
    algo::Divisor<W> divisor{algo::one<W>(), algo::one<W>(), 1};
    if (a.divisors != nullptr) {
      divisor = a.conjugate ? a.divisors[row].conjugate() : a.divisors[row];
    }
    const auto divided = [&](W sum) SHOAL_INLINE_LAMBDA { return divide_widened<S>(sum, divisor); };
    W own = turn < n_ ? unknowns_[row] : algo::zero<W>();
    SHOAL_NO_UNROLL
    for (int first = -ahead; first < n_; first += terms) {
      if (first >= 0) {
        wait_for_loads(warp_);
      }
      if (const int next = first + ahead; next < n_ && next < top_ + warp_size) {
        fetch(a, next);
      }
      if (first < 0) {
        continue;
      }
      const auto entry = [&, line = &strip(first)(warp_.rank(), 0)](int k) SHOAL_INLINE_LAMBDA {
        return widened(algo::select(a.conjugate, algo::conj(line[k]), line[k]));
      };
      const bool leads = top_ <= first && first < top_ + warp_size;
      if (warp_.lockstep_any(leads)) {
        const int steps = clipped(n_ - 1, first, terms);
        SHOAL_UNROLL_BY(8)
        for (int k = 0; k < steps; ++k) {
          const W found = algo::broadcast(warp_, divided(own), (first + k) & (warp_size - 1));
          own = algo::select(leads && first + k < turn, algo::neg_mul_add(entry(k), found, own), own);
        }
        if (first <= turn && turn < first + terms && turn < n_) {
          unknowns_[row] = divided(own);
        }
      }
      block_.sync();
      if (first < top_) {
        SHOAL_UNROLL_BY(8)
        for (int k = 0; k < terms; ++k) {
          own = algo::neg_mul_add(entry(k), unknowns_[in_turn(a, first + k)], own);
        }
      }
    }
  }

 private:
  /// The row or column that comes k-th.
  [[nodiscard]] SHOAL_INLINE int in_turn(const Triangular<S>& a, int k) const { return a.lower ? k : n_ - 1 - k; }

  [[nodiscard]] SHOAL_INLINE algo::Tile<S> strip(int first) const {
    return {strips_ + first / terms % Strips * warp_size * pitch, pitch};
  }

  SHOAL_INLINE void fetch(const Triangular<S>& a, int first) const {
    const algo::Tile<S> to = strip(first);
    const auto along = [&](int row, int col, int down, int across) SHOAL_INLINE_LAMBDA {
      const int i = top_ + row;
      const int j = first + col;
      const int sense = a.lower ? 1 : -1;
      a.entries.template fetch_along<terms>(
          {in_turn(a, i < n_ ? i : 0), in_turn(a, j)}, {sense * down, sense * across},
          [&](int k) SHOAL_INLINE_LAMBDA { return j - i < k * (down - across) && k * down < n_ - i; },
          [&](int k) SHOAL_INLINE_LAMBDA -> S& { return to(row + k * down, col + k * across); });
    };
    if (a.entries.by_rows()) {
      along(warp_.rank() / terms, warp_.rank() % terms, warp_size / terms, 0);
    } else {
      along(warp_.rank(), 0, 0, 1);
    }
  }

  Block block_;
  Warp warp_;
  int n_;
  int top_;  ///< The turn of the warp's first row.
  W* unknowns_;
  S* strips_;
};

}  // namespace shoal::detail::cuda
