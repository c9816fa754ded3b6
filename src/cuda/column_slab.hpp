// A few columns of a matrix of up to 256 rows, in a block's shared memory and in float64, past which triangular factors
// stream from wherever they lie. The block has a thread to each row, in whole warps.
#pragma once

#include <numeric>

#include "cuda/member.hpp"
#include "cuda/tile_sums.hpp"
#include "shoal/algo/scalar/divisor.hpp"

namespace shoal::detail::cuda {

constexpr int slab_threads(Index n) { return static_cast<int>((n + warp_size - 1) / warp_size) * warp_size; }

/// A strict triangle of a matrix, with its diagonal apart.
template <algo::Number S>
struct Triangular {
  Member<S> entries;
  const algo::Divisor<Wide<S>>* divisors;  ///< Null for a unit diagonal.
  bool lower;
  bool conjugate;  ///< Of both.
};

/// A pivot of single precision has a reciprocal, whose error is lost when the quotient is rounded.
template <algo::Number S>
SHOAL_INLINE Wide<S> divide_widened(Wide<S> x, const algo::Divisor<Wide<S>>& by) {
  return sizeof(S) < sizeof(x) ? x * (by.inverse * by.down) : by.divide(x);
}

/// A diagonal tile of a Triangular, as the lower triangle that it is in the order of substitution.
template <algo::Number S>
struct alignas(16) DiagonalTile {
  static constexpr int pitch = tile_side + 2;

  Wide<S> entries[tile_side * pitch];
  algo::Divisor<Wide<S>> divisors[tile_side];
};

template <algo::Number S, int Width, class Block, algo::SmallTeam Warp>
class ColumnSlab {
  using W = Wide<S>;
  using Sums = TileSums<S, Width>;
  using Divisor = algo::Divisor<W>;
  using Place = typename Member<S>::Place;

 public:
  static constexpr int pitch = conflict_free_pitch<S>(Width);

  static constexpr std::size_t bytes(Index n) {
    return 2 * sizeof(DiagonalTile<S>) + sizeof(W) * slab_threads(n) * pitch;
  }

  SHOAL_INLINE ColumnSlab(Block block, Warp warp, int n, std::byte* shared)
      : block_(block),
        warp_(warp),
        n_(n),
        diagonals_(reinterpret_cast<DiagonalTile<S>*>(shared)),
        entries_{reinterpret_cast<W*>(diagonals_ + 2), pitch} {}

  SHOAL_INLINE W& operator()(int i, int c) const { return entries_(i, c); }
  [[nodiscard]] SHOAL_INLINE const W* row(int i) const { return entries_.aligned_row(i, 0); }

  /// The rows of whole tiles. Those from n on are zero.
  [[nodiscard]] SHOAL_INLINE int padded_rows() const { return tiles() * tile_side; }

  /// Sets rows `begin` to `end` to `take(i, c, entry)`, where the entry is zero unless it is `wanted(i, c)`.
  template <class Wanted, class Take>
  SHOAL_INLINE void fill(const Member<S>& from, int begin, int end, Wanted wanted, Take take) const {
    constexpr int together = std::gcd(Width, std::min<int>(16, 128 / sizeof(S)));
    along_memory(from, begin, [&](auto place) SHOAL_INLINE_LAMBDA {
      SHOAL_NO_UNROLL
      for (int first = 0; first < Width && place(first).row < end; first += together) {
        S arriving[together];
        from.load(arriving, [&](int k) SHOAL_INLINE_LAMBDA {
          const Place own = place(first + k);
          return Place{own.row, own.col, own.row < end && wanted(own.row, own.col)};
        });
        SHOAL_UNROLL
        for (int k = 0; k < together; ++k) {
          const Place own = place(first + k);
          const W entry = take(own.row, own.col, arriving[k]);
          if (own.row < end) {
            entries_(own.row, own.col) = entry;
          }
        }
      }
    });
  }

  /// Stores `give(i, c, wide entry)` for the rows from `begin` on, where it is `wanted(i, c)`. Elsewhere `give`
  /// may be called with zero.
  template <class Wanted, class Give>
  SHOAL_INLINE void drain(const Member<S>& to, int begin, Wanted wanted, Give give) const {
    constexpr int together = sizeof(S) == 16 ? 4 : 8;
    along_memory(to, begin, [&](auto place) SHOAL_INLINE_LAMBDA {
      SHOAL_NO_UNROLL
      for (int first = 0; first < Width && place(first).row < n_; first += together) {
        const auto own = [&](int k) SHOAL_INLINE_LAMBDA {
          const Place at = place(first + k);
          return Place{at.row, at.col, at.row < n_ && wanted(at.row, at.col)};
        };
        S leaving[together];
        SHOAL_UNROLL
        for (int k = 0; k < together; ++k) {
          const W entry = own(k).wanted ? entries_(own(k).row, own(k).col) : algo::zero<W>();
          leaving[k] = give(own(k).row, own(k).col, entry);
        }
        to.store(leaving, own);
      }
    });
  }

  /// Solves for the first `steps` tiles of unknowns, counted from the triangle's tip, and takes their share from the
  /// other rows. The first `done` have had that before. Starts and ends synchronised.
  ///
  /// Each warp keeps a tile of rows in its registers until that has its turn. While one warp substitutes, the others'
  /// entries of the triangle are on their way.
  SHOAL_INLINE void substitute(const Triangular<S>& a, int steps, int done = 0) const {
    SHOAL_NO_UNROLL
    for (int first = done; first < tiles(); first += warps()) {
      const int own = first + block_.rank() / warp_size;
      const int end = first + warps() < steps ? first + warps() : steps;
      Sums sums = {};  // What is set only in a branch would hold its registers throughout the kernel.
      if (own == first && own < steps) {
        fetch_diagonal(a, own);
      }
      if (own < tiles()) {
        sums = remainder(a, own, done, first < steps ? first : steps);
      }
      SHOAL_NO_UNROLL
      for (int turn = first; turn < end; ++turn) {
        const bool waits = turn < own && own < tiles();
        LeftTile<S> left = {};
        if (waits) {
          load(left, a, own, turn);
        }
        if (own == turn + 1 && own < end) {
          fetch_diagonal(a, own);
        }
        if (own == turn) {
          put(sums, a, own);
        }
        warp_.sync();
        if (own == turn && warp_.rank() < Width) {
          solve_tile(a, own);
        }
        block_.sync();
        if (waits) {
          subtract(sums, left, a, turn);
        }
      }
      if (steps <= own && own < tiles()) {
        put(sums, a, own);
      }
    }
    block_.sync();
  }

  /// Takes from the rows from `start` on the product of the columns `begin` to `end` of `l` with those rows of the
  /// slab. Starts and ends synchronised.
  SHOAL_INLINE void subtract_upper_rows(const Member<S>& l, int start, int begin, int end) const {
    const Triangular<S> a{l, nullptr, true, false};
    SHOAL_NO_UNROLL
    for (int own = start / tile_side + block_.rank() / warp_size; own < tiles(); own += warps()) {
      put(remainder(a, own, begin / tile_side, end / tile_side), a, own);
    }
    block_.sync();
  }

 private:
  /// Calls `f(place)`, where this thread's k-th entry is at `place(k)` and its neighbours' are next to it in memory.
  template <class F>
  SHOAL_INLINE void along_memory(const Member<S>& x, int begin, F f) const {
    const int thread = unhoisted(block_.rank());
    const int down = unhoisted(slab_threads(n_) / Width);
    const int across = unhoisted(1);
    if (warp_size % Width != 0 && x.by_rows()) {
      f([&](int k) SHOAL_INLINE_LAMBDA {
        const unsigned entry = thread + k * across * slab_threads(n_);
        return Place{begin + static_cast<int>(entry / Width), static_cast<int>(entry % Width)};
      });
    } else if (x.by_rows()) {
      f([&](int k) SHOAL_INLINE_LAMBDA { return Place{begin + thread / Width + k * down, thread % Width}; });
    } else {
      f([&](int k) SHOAL_INLINE_LAMBDA { return Place{begin + thread, k * across}; });
    }
  }

  /// The compiler would compute all indices that follow from x ahead of the loops, and spill them.
  SHOAL_INLINE static int unhoisted(int x) {
#ifdef __CUDA_ARCH__
    asm volatile("" : "+r"(x));
#endif
    return x;
  }

  [[nodiscard]] SHOAL_INLINE int warps() const { return slab_threads(n_) / warp_size; }
  [[nodiscard]] SHOAL_INLINE int tiles() const { return (n_ + tile_side - 1) / tile_side; }

  /// The first row of the tile that has this turn.
  [[nodiscard]] SHOAL_INLINE int top(const Triangular<S>& a, int turn) const {
    return (a.lower ? turn : tiles() - 1 - turn) * tile_side;
  }

  /// A tile of the slab, less the share of the tiles from `begin` to `end`.
  [[nodiscard]] SHOAL_INLINE Sums remainder(const Triangular<S>& a, int own, int begin, int end) const {
    LeftTile<S> next = {};
    Sums sums;
    sums.load(warp_.rank(), entries_.from(top(a, own), 0));
    SHOAL_NO_UNROLL
    for (int turn = begin - 1; turn < end; ++turn) {
      const LeftTile<S> left = next;
      if (turn + 1 < end) {
        load(next, a, own, turn + 1);
      }
      if (turn >= begin) {
        subtract(sums, left, a, turn);
      }
    }
    return sums;
  }

  SHOAL_INLINE void put(const Sums& sums, const Triangular<S>& a, int own) const {
    sums.store(warp_.rank(), entries_.from(top(a, own), 0), n_ - top(a, own));
  }

  /// Beyond the matrix it repeats the last row, whose sums are dropped, or the last column, which meets zeros.
  SHOAL_INLINE void load(LeftTile<S>& left, const Triangular<S>& a, int own, int turn) const {
    const auto within = [&](int k) SHOAL_INLINE_LAMBDA { return k < n_ ? k : n_ - 1; };
    const int lane = unhoisted(warp_.rank());
    a.entries.load(left.entry, [&](int k) SHOAL_INLINE_LAMBDA {
      return Place{within(top(a, own) + left.row(lane, k)), within(top(a, turn) + left.term(lane, k))};
    });
  }

  SHOAL_INLINE void subtract(Sums& sums, const LeftTile<S>& left, const Triangular<S>& a, int turn) const {
    sums.subtract(warp_.rank(), left, a.conjugate, entries_.from(top(a, turn), 0));
  }

  /// The row that comes k-th in that turn.
  [[nodiscard]] SHOAL_INLINE int in_turn(const Triangular<S>& a, int turn, int k) const {
    return top(a, turn) + (a.lower ? k : tile_side - 1 - k);
  }

  SHOAL_INLINE void fetch_diagonal(const Triangular<S>& a, int turn) const {
    constexpr int count = 6;  // Of the eight that a thread would have, two are above the diagonal.
    const int lane = unhoisted(warp_.rank());
    const auto row_of = [&](int k) SHOAL_INLINE_LAMBDA { return lane / 4 + (k < 4 ? 8 : 0); };
    const auto col_of = [&](int k) SHOAL_INLINE_LAMBDA { return lane % 4 + k % 4 * 4; };
    DiagonalTile<S>& to = diagonals_[turn % 2];
    S arriving[count];
    a.entries.load(arriving, [&](int k) SHOAL_INLINE_LAMBDA {
      const int i = in_turn(a, turn, row_of(k));
      const int j = in_turn(a, turn, col_of(k));
      return Place{i, j, col_of(k) < row_of(k) && i < n_ && j < n_};
    });
    if (a.divisors != nullptr && lane < tile_side) {
      const algo::Divisor<W> divisor = a.divisors[in_turn(a, turn, lane)];
      to.divisors[lane] = a.conjugate ? divisor.conjugate() : divisor;
    }
    SHOAL_UNROLL
    for (int k = 0; k < count; ++k) {
      to.entries[row_of(k) * to.pitch + col_of(k)] =
          widened(algo::select(a.conjugate, algo::conj(arriving[k]), arriving[k]));
    }
  }

  /// A thread to a column, by halves, which keeps few unknowns in registers.
  SHOAL_INLINE void solve_tile(const Triangular<S>& a, int turn) const {
    constexpr int half = tile_side / 2;
    DiagonalTile<S>& diagonal = diagonals_[turn % 2];
    const algo::Tile<W> l{diagonal.entries, diagonal.pitch};
    const algo::Tile<W> x{&entries_(in_turn(a, turn, 0), warp_.rank()), a.lower ? pitch : -pitch};
    SHOAL_NO_UNROLL
    for (int first = 0; first < tile_side; first += half) {
      W own[half];
      SHOAL_UNROLL
      for (int i = 0; i < half; ++i) {
        own[i] = x(first + i, 0);
      }
      SHOAL_UNROLL_BY(2)
      for (int k = 0; k < first; k += 2) {
        const W found[2] = {x(k, 0), x(k + 1, 0)};
        SHOAL_UNROLL
        for (int i = 0; i < half; ++i) {
          const W* const pair = l.template aligned_row<2>(first + i, k);
          own[i] = algo::neg_mul_add(pair[1], found[1], algo::neg_mul_add(pair[0], found[0], own[i]));
        }
      }
      const auto eliminate = [&](auto divided) SHOAL_INLINE_LAMBDA {
        SHOAL_UNROLL
        for (int i = 0; i < half; ++i) {
          const W* const row = l.aligned_row(first + i, first);
          SHOAL_UNROLL
          for (int k = 0; k < i; ++k) {
            own[i] = algo::neg_mul_add(row[k], own[k], own[i]);
          }
          own[i] = divided(own[i], diagonal.divisors[first + i]);
        }
      };
      if (a.divisors == nullptr) {
        eliminate([](W sum, const Divisor& /*one*/) SHOAL_INLINE_LAMBDA { return sum; });
      } else {
        eliminate([](W sum, const Divisor& by) SHOAL_INLINE_LAMBDA { return divide_widened<S>(sum, by); });
      }
      SHOAL_UNROLL
      for (int i = 0; i < half; ++i) {
        x(first + i, 0) = own[i];
      }
    }
  }

  Block block_;
  Warp warp_;
  int n_;
  DiagonalTile<S>* diagonals_;
  algo::Tile<W> entries_;
};

}  // namespace shoal::detail::cuda
