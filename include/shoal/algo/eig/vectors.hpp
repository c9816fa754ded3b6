// Right eigenvectors from A = Z T Z^-1, one at a time: back-substitution for (T - w) x = 0, and then v = Z x.
#pragma once

#include "shoal/algo/eig/schur.hpp"
#include "shoal/algo/scalar/phase.hpp"

namespace shoal::algo {

namespace detail {

/// The entries of x in the diagonal block of eigenvalue j: rows j - 1 and j, row j alone, or rows j and j + 1.
template <Lane L>
struct BlockVector {
  Position<L> first_row;
  Complex<L> before, own, after;
};

/// In a block of two rows, x is orthogonal to the longer row of the block minus w. The other is then nearly a multiple.
template <Number S, Lane L>
SHOAL_INLINE BlockVector<L> block_vector(SquareRef<S> t, int j, Complex<L> w) {
  using C = Complex<L>;
  const Mask<L> never = L(1) < L(0);
  const Mask<L> second = j > 0 ? !is_zero(t(j, j - 1)) : never;
  const Mask<L> first = j + 1 < t.n ? !is_zero(t(j + 1, j)) : never;
  if (!any(first || second)) {
    return {Position<L>(j), zero<C>(), one<C>(), zero<C>()};
  }
  const TwoByTwo<S> m = select_block(second, block_at(t, j > 0 ? j - 1 : j), block_at(t, j + 1 < t.n ? j : j - 1));
  const C upper = w - as_complex(m.a);
  const C lower = w - as_complex(m.d);
  const L upper_size = max(largest_part(upper), largest_part(m.b));
  const L lower_size = max(largest_part(lower), largest_part(m.c));
  const L down = downscale(max(upper_size, lower_size));
  const C top = select(lower_size < upper_size, as_complex(m.b), lower) * down;
  const C bottom = select(lower_size < upper_size, upper, as_complex(m.c)) * down;
  return {select(second, Position<L>(j - 1), Position<L>(j)), select(second, top, zero<C>()),
          select(second, bottom, select(first, top, one<C>())), select(first, bottom, zero<C>())};
}

/// pivot x_i = side.
template <Lane L>
struct Equation {
  Complex<L> pivot;
  Complex<L> side;
};

/// Leaves x in rows 0 to `last`. Until row i is solved, x[i] holds its right-hand side.
///
/// Two guards make this safe for a defective matrix. A pivot below the rounding error of w is raised to that, a change
/// of T that does no harm. And where x_i would exceed 1 / epsilon, all of x is scaled down instead.
template <class T, Number S, Lane L>
SHOAL_INLINE void back_substitute(T team, SquareRef<S> t, int j, int last, Complex<L> w, Complex<L>* x) {
  using C = Complex<L>;
  using Limit = Limits<Real<L>>;
  const BlockVector<L> known = block_vector(t, j, w);
  const L least = max(largest_part(w) * L(Limit::epsilon), L(underflow_floor<Real<L>>));
  const auto raised = [&](C pivot) SHOAL_INLINE_LAMBDA {
    return select(largest_part(pivot) < least, from_real<C>(least), pivot);
  };
  SHOAL_NO_UNROLL
  for (int i = team.rank(); i <= last; i += team.size) {
    x[i] = zero<C>();
  }
  team.sync();

  Equation<L> row{one<C>(), zero<C>()};
  SHOAL_NO_UNROLL
  for (int i = last; i >= 0; --i) {
    // The row above comes along. If the two form a block, a step of elimination takes x_(i-1) out of the lower one.
    const TwoByTwo<S> m = i > 0 ? block_at(t, i - 1) : TwoByTwo<S>{zero<S>(), zero<S>(), zero<S>(), zero<S>()};
    Equation<L> above{as_complex(m.a) - w, i > 0 ? x[i - 1] : zero<C>()};
    C coupling = as_complex(m.b);
    const Mask<L> given = known.first_row <= Position<L>(i);
    if (const Mask<L> paired = !given && !is_zero(m.c); any(paired)) {
      C below = select(paired, as_complex(m.c), zero<C>());
      const Mask<L> exchange = largest_part(above.pivot) < largest_part(below);
      swap_where(exchange, above.pivot, below);
      swap_where(exchange, coupling, row.pivot);
      swap_where(exchange, above.side, row.side);
      const C multiplier = divisor_for(above.pivot).divide(below);
      row = {neg_mul_add(multiplier, coupling, row.pivot), neg_mul_add(multiplier, above.side, row.side)};
    }

    const Divisor<C> divisor = divisor_for(raised(row.pivot));
    const Mask<L> large = !given && L(1 / Limit::epsilon) < largest_part(row.side) * divisor.down;
    const L down = select(large, downscale(largest_part(row.side)), divisor.down);
    const C found = select(given,
                           i > j    ? known.after
                           : i == j ? known.own
                                    : known.before,
                           row.side * down * divisor.inverse);
    if (any(large)) {
      const L shrink = select(large, down * reciprocal(divisor.down), L(1));
      above.side = above.side * shrink;
      SHOAL_NO_UNROLL
      for (int l = team.rank(); l <= last; l += team.size) {
        if (l != i - 1) {
          x[l] = x[l] * shrink;
        }
      }
    }
    row = {above.pivot, neg_mul_add(coupling, found, above.side)};
    int l = team.rank();
    SHOAL_NO_UNROLL
    for (; l < i - 1; l += team.size) {
      x[l] = neg_mul_add(found, t(l, i), x[l]);
    }
    if (l == i || (l == i - 1 && team.size == 1)) {
      x[i] = found;
    }
    team.sync();
  }
}

}  // namespace detail

/// Scales v, of any size but zero, to length one with its largest component real and positive, or else fills it with
/// NaN. The team must have synchronised.
template <Lane L, LaneTeam<L> T>
SHOAL_INLINE void normalise_vector(T team, int n, Mask<L> solved, Complex<L>* v) {
  using C = Complex<L>;
  L peak(0);
  SHOAL_NO_UNROLL
  for (int i = team.rank(); i < n; i += team.size) {
    peak = max(peak, largest_part(v[i]));
  }
  const L down = downscale(team.max(peak));
  LeadingComponent<C> leading;
  L square(0);
  SHOAL_UNROLL_BY(2)
  for (int i = 0; i < n; ++i) {
    leading.include(i, v[i] * down);
    square = dot_add(v[i] * down, v[i] * down, square);
  }
  const C factor = leading.phase() * rsqrt(square);
  team.sync();
  SHOAL_NO_UNROLL
  for (int i = team.rank(); i < n; i += team.size) {
    v[i] = select(solved, leading.normalised(i, v[i] * down, factor), not_a_number<C>());
  }
}

/// v = Z x, for an x that ends with row `last`. Z is the n rows above `t`. A team may have an overload of its own.
template <Number S, LaneTeam<LaneOf<S>> T, class C>
SHOAL_INLINE void combine_columns(T team, SquareRef<S> t, int last, const C* x, C* v) {
  SHOAL_NO_UNROLL
  for (int i = team.rank(); i < t.n; i += team.size) {
    C sum = zero<C>();
    SHOAL_UNROLL_BY(4)
    for (int l = 0; l <= last; ++l) {
      sum = mul_add(x[l], t(i - t.n, l), sum);
    }
    v[i] = sum;
  }
}

/// Leaves the eigenvector of `values[j]` in v, where each thread may read the entries `rank`, `rank + size`, and so on.
/// For j > 0, v must hold the vector before. Z is the n rows above `t`, and x is scratch.
template <Number S, LaneTeam<LaneOf<S>> T, Lane L>
SHOAL_INLINE void find_eigenvector(T team, SquareRef<S> t, int j, const Complex<L>* values, Mask<L> solved,
                                   Complex<L>* x, Complex<L>* v) {
  const int n = t.n;
  // The second of a conjugate pair gets the same bits either way, as every step is symmetric in the sign of i.
  if (!is_complex<S> && !anywhere(team, !(values[j].im < L(0)))) {
    SHOAL_NO_UNROLL
    for (int i = team.rank(); i < n; i += team.size) {
      v[i].im = select(solved, L(0) - v[i].im, v[i].im);
    }
    return;
  }
  const int last = j + 1 < n ? j + 1 : j;
  detail::back_substitute(team, t, j, last, values[j], x);
  combine_columns(team, t, last, x, v);
  team.sync();
  normalise_vector(team, n, solved, v);
}

}  // namespace shoal::algo
