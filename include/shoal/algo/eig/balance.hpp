// Balancing: the similarity A <- (P D)^-1 A (P D), with a permutation P and powers of two D, which rounds nothing.
//
// P isolates the eigenvalues that can be read off the diagonal. D evens out the rows and columns of the core that
// remains, which shrinks its norm, and with it the rounding errors of the QR iteration.
#pragma once

#include "shoal/algo/lane/sort.hpp"
#include "shoal/algo/lane_team.hpp"
#include "shoal/algo/scalar/divisor.hpp"

namespace shoal::algo {

/// The rows and columns from `first` to `last`, perhaps none.
template <Lane L>
struct Block {
  Position<L> first;
  Position<L> last;

  [[nodiscard]] SHOAL_INLINE Mask<L> contains(int i) const { return first <= Position<L>(i) && Position<L>(i) <= last; }
};

/// Column j of P D has its one entry, `scales[j]`, in row `rows[j]`.
template <Lane L>
struct Balancing {
  L* rows;
  L* scales;
};

namespace detail {

/// The last row of the core that is zero there but for its diagonal entry, or -1.
template <class T, Number S, Lane L>
SHOAL_INLINE Position<L> find_lone_row(T team, int n, StridedRef<S> a, Block<L> core) {
  using P = Position<L>;
  P found(-1);
  SHOAL_NO_UNROLL
  for (int i = n - 1 - team.rank(); i >= 0 && any(found < P(0)); i -= team.size) {
    Mask<L> lone = found < P(0) && core.contains(i);
    SHOAL_NO_UNROLL
    for (int j = 0; j < n && any(lone); ++j) {
      if (j != i) {
        lone = lone && (largest_part(a(i, j)) == L(0) || !core.contains(j));
      }
    }
    found = select(lone, P(i), found);
  }
  return team.max(found);
}

/// Moves such rows, and their columns with them, below the core, which shrinks until it has none left.
template <class T, Number S, Lane L>
SHOAL_INLINE void isolate_rows(T team, int n, StridedRef<S> a, StridedRef<L> origins, Block<L>& core) {
  using P = Position<L>;
  for (;;) {
    const P lone = find_lone_row(team, n, a, core);
    const Mask<L> found = P(0) <= lone;
    if (!anywhere(team, found)) {
      return;
    }
    SHOAL_NO_UNROLL
    for (int side = 0; side < 2; ++side) {
      team.sync();
      for_each_place<L>(lone, found && lone < core.last, n - 1, [&](int i, Mask<L> from_here) SHOAL_INLINE_LAMBDA {
        for_each_place<L>(core.last, from_here, n - 1, [&](int j, Mask<L> moved) SHOAL_INLINE_LAMBDA {
          SHOAL_NO_UNROLL
          for (int k = team.rank(); k < n; k += team.size) {
            swap_where(moved, a(i, k), a(j, k));
          }
          if (side == 0 && team.rank() == 0) {
            swap_where(moved, origins(i, 0), origins(j, 0));
          }
        });
      });
      a = {a.data, a.col_step, a.row_step};
    }
    team.sync();
    core.last = select(found, core.last - P(1), core.last);
  }
}

/// One number for column i and one for row i.
template <Lane L>
struct Cross {
  L column;
  L row;
};

/// The sums of squares within the core, with each entry multiplied by `down`.
template <class T, Number S, Lane L>
SHOAL_INLINE Cross<L> square_sums(T team, SquareRef<S> a, Block<L> core, int i, Cross<L> down) {
  Cross<L> sums{L(0), L(0)};
  SHOAL_UNROLL_BY(2)
  for (int j = team.rank(); j < a.n; j += team.size) {
    const S in_column = select(core.contains(j), a(j, i) * down.column, zero<S>());
    const S in_row = select(core.contains(j), a(i, j) * down.row, zero<S>());
    sums = {dot_add(in_column, in_column, sums.column), dot_add(in_row, in_row, sums.row)};
  }
  return {team.sum(sums.column), team.sum(sums.row)};
}

/// The largest parts within `block`.
template <class T, Number S, Lane L>
SHOAL_INLINE Cross<L> peaks(T team, SquareRef<S> a, Block<L> block, int i) {
  Cross<L> largest{L(0), L(0)};
  SHOAL_NO_UNROLL
  for (int j = team.rank(); j < a.n; j += team.size) {
    largest = {max(largest.column, select(block.contains(j), largest_part(a(j, i)), L(0))),
               max(largest.row, select(block.contains(j), largest_part(a(i, j)), L(0)))};
  }
  return {team.max(largest.column), team.max(largest.row)};
}

/// Scales column i by a power of two f and row i by 1 / f where that repays, and returns whether it did anywhere.
///
/// With c and r their Euclidean lengths within the core, c f + r / f is least at f = sqrt(r / c). Both lengths count
/// the diagonal: a row that it dominates then stays as it is, where scaling would gain nothing and spoil the
/// eigenvectors (James, Langou and Lowery). Sums of moduli would do that harm too, as in Frank's matrix.
template <class T, Number S, Lane L>
SHOAL_INLINE bool even_out(T team, SquareRef<S> a, Block<L> core, int i, L* scales) {
  using Limit = Limits<Real<L>>;
  const L smallest(Limit::smallest_normal);
  // Most rows are even already, and have squares in range.
  Cross<L> squares = square_sums(team, a, core, i, Cross<L>{L(1), L(1)});
  Mask<L> wanted = core.contains(i) && !(max(max(squares.column, squares.row), smallest * L(8)) * L(0.25) <
                                         min(squares.column, squares.row));
  if (!anywhere(team, wanted)) {
    return false;
  }
  const Cross<L> inside = peaks(team, a, core, i);
  const Cross<L> down{downscale(inside.column), downscale(inside.row)};
  squares = square_sums(team, a, core, i, down);
  const auto length = [&](L square, L factor) SHOAL_INLINE_LAMBDA {  // Over 1024, so that it cannot overflow.
    return max(square * rsqrt(max(square, smallest)) * L(0x1p-10) * reciprocal(factor), smallest);
  };
  const L column = length(squares.column, down.column);
  const L row = length(squares.row, down.row);

  // No entry may overflow, not even outside the core, and D must leave room for the eigenvectors to grow.
  const Cross<L> all = peaks(team, a, Block<L>{Position<L>(0), Position<L>(a.n)}, i);
  const auto room = [&](L peak, L scale) SHOAL_INLINE_LAMBDA {
    return max(downscale(max(peak, max(scale, L(1)) * L(1 / Limit::negligible))) * L(1 / Limit::smallest_normal), L(1));
  };
  const L most = room(all.column, scales[i]);
  const L least = reciprocal(room(all.row, reciprocal(scales[i])));
  const L best = rsqrt(column) * (row * rsqrt(row)) * L(1.4142);
  L factor = floor_power_of_two(min(max(best, least), most));
  wanted = wanted && mul_add(column, factor, row * reciprocal(factor)) < (column + row) * L(0.95);
  factor = select(wanted, factor, L(1));

  const L inverse = reciprocal(factor);
  team.sync();
  SHOAL_NO_UNROLL
  for (int j = team.rank(); j < a.n; j += team.size) {
    if (j == i) {
      scales[i] = scales[i] * factor;
    } else {
      a(j, i) = a(j, i) * factor;
      a(i, j) = a(i, j) * inverse;
    }
  }
  team.sync();
  return anywhere(team, wanted);
}

}  // namespace detail

/// Balances the finite `a`, and returns its core. P D must start as the identity.
template <Number S, LaneTeam<LaneOf<S>> T>
SHOAL_INLINE Block<LaneOf<S>> balance(T team, SquareRef<S> a, Balancing<LaneOf<S>> balancing) {
  using L = LaneOf<S>;
  using P = Position<L>;
  const int n = a.n;
  Block<L> core{P(0), P(n - 1)};
  // Columns are isolated as the rows of the matrix mirrored in its antidiagonal. That frees no further rows.
  StridedRef<S> view{a.data, 1, a.pitch};
  StridedRef<L> origins{balancing.rows, 1, 0};
  SHOAL_NO_UNROLL
  for (int pass = 0; pass < 2; ++pass) {
    detail::isolate_rows(team, n, view, origins, core);
    view = {&a(n - 1, n - 1), -a.pitch, -1};
    origins = {balancing.rows + n - 1, -1, 0};
    core = {P(n - 1) - core.last, P(n - 1) - core.first};
  }

  // Any D is a similarity, so the limit on sweeps can cost only accuracy. A dense matrix takes two or three.
  bool changed = true;
  for (int sweeps = 0; changed && sweeps < 64 + 16 * n; ++sweeps) {
    changed = false;
    SHOAL_NO_UNROLL
    for (int i = 0; i < n; ++i) {
      changed |= detail::even_out(team, a, core, i, balancing.scales);
    }
  }
  return core;
}

}  // namespace shoal::algo
