// The QR iteration, from Hessenberg form to a block triangular T whose diagonal blocks have one or two rows.
//
// Each matrix works on its own lowest block of three rows or more. Those in lockstep share the loops over the union of
// their blocks, and outside its own a matrix meets only identities.
#pragma once

#include "shoal/algo/eig/bulge.hpp"
#include "shoal/algo/eig/shifts.hpp"

namespace shoal::algo {

/// What is done after so many sweeps on one block. A random matrix splits after two or three.
struct StallLimits {
  static constexpr int loose = 20;     ///< Drop couplings that are small beside the end of the block.
  static constexpr int normwise = 60;  ///< Drop those that are small beside the matrix.
  static constexpr int failure = 1500;
};

namespace detail {

template <Number S>
SHOAL_INLINE TwoByTwo<S> block_at(SquareRef<S> h, int i) {
  return {h(i, i), h(i, i + 1), h(i + 1, i), h(i + 1, i + 1)};
}

template <Number S>
SHOAL_INLINE TwoByTwo<S> select_block(Mask<LaneOf<S>> mask, TwoByTwo<S> x, TwoByTwo<S> y) {
  return {select(mask, x.a, y.a), select(mask, x.b, y.b), select(mask, x.c, y.c), select(mask, x.d, y.d)};
}

template <Number S>
SHOAL_INLINE Mask<LaneOf<S>> is_zero(S x) {
  return largest_part(x) == LaneOf<S>(0);
}

/// Whether c can be dropped. It must be small beside the diagonal, and so must the change b c / (a - d) that it makes
/// to d: that keeps the small eigenvalues of a graded matrix (Ahues and Tisseur). A stalled block has a `slack`.
template <Number S>
SHOAL_INLINE Mask<LaneOf<S>> splits(TwoByTwo<S> m, LaneOf<S> slack) {
  using L = LaneOf<S>;
  const L epsilon(Limits<Real<L>>::epsilon);
  const L c = largest_part(m.c);
  const L d = largest_part(m.d);
  const Mask<L> harmless = c * largest_part(m.b) <= epsilon * d * largest_part(m.a - m.d) || L(0) < slack;
  return (c <= epsilon * (largest_part(m.a) + d + slack) && harmless) || c < L(underflow_floor<Real<L>>);
}

/// Zeroes the couplings that can be dropped up to row `end`, and returns the lowest block of three rows or more.
/// If there is none, its `last` is -1.
template <class T, Number S, Lane L>
SHOAL_INLINE Block<L> next_block(T team, SquareRef<S> h, int end, Block<L> stalled, L slack) {
  using P = Position<L>;
  SHOAL_NO_UNROLL
  for (int i = 1 + team.rank(); i <= end; i += team.size) {
    const TwoByTwo<S> m = block_at(h, i - 1);
    h(i, i - 1) = select(splits(m, select(stalled.contains(i), slack, L(0))), zero<S>(), m.c);
  }
  team.sync();
  P last(-1);
  SHOAL_UNROLL_BY(2)
  for (int i = 2 + team.rank(); i <= end; i += team.size) {
    last = select(is_zero(h(i, i - 1)) || is_zero(h(i - 1, i - 2)), last, P(i));
  }
  last = team.max(last);
  P first(0);
  SHOAL_UNROLL_BY(2)
  for (int i = 1 + team.rank(); i <= end; i += team.size) {
    first = select(is_zero(h(i, i - 1)) && P(i) < last, P(i), first);
  }
  return {team.max(first), last};
}

}  // namespace detail

/// Returns where the iteration failed. `extra` is as in `chase_bulge`, and `size` as in `Prepared`.
template <Number S, LaneTeam<LaneOf<S>> T>
SHOAL_INLINE Mask<LaneOf<S>> iterate_to_schur(T team, SquareRef<S> h, int extra, LaneOf<S> size) {
  using L = LaneOf<S>;
  using P = Position<L>;
  Block<L> block{P(0), P(-1)};
  P stalls(0);
  ShiftStrategy<S> strategy;
  L slack(0);
  Mask<L> failed = L(1) < L(0);
  for (int end = h.n - 1;;) {
    const Block<L> next = detail::next_block(team, h, end, block, slack);
    const Mask<L> same = next.first == block.first && next.last == block.last;
    block = next;
    stalls = select(same, stalls + P(1), P(0));
    failed = failed || (P(0) < block.last && P(StallLimits::failure) <= stalls);
    const Mask<L> active = P(0) < block.last && !failed;
    if (!anywhere(team, active)) {
      return failed;
    }
    while (!anywhere(team, active && P(end) <= block.last)) {
      --end;
    }
    int begin = 0;
    while (!anywhere(team, active && block.first <= P(begin))) {
      ++begin;
    }

    TwoByTwo<S> corner{zero<S>(), zero<S>(), zero<S>(), zero<S>()};
    L distance(0);
    for_each_place<L>(block.last, active, end, [&](int i, Mask<L> here) SHOAL_INLINE_LAMBDA {
      corner = detail::select_block(here, detail::block_at(h, i - 1), corner);
      distance = select(here, largest_part(h(i, i - 1)) + largest_part(h(i - 1, i - 2)), distance);
    });
    const EigenvaluePair<L> shifts = strategy.next(same, corner, distance);
    slack = select(P(StallLimits::normwise) <= stalls, size, select(P(StallLimits::loose) <= stalls, distance, L(0)));

    TwoByTwo<S> top = corner;
    S below = zero<S>();
    for_each_place<L>(P(end) - block.first, active, end - begin, [&](int back, Mask<L> here) SHOAL_INLINE_LAMBDA {
      top = detail::select_block(here, detail::block_at(h, end - back), top);
      below = select(here, h(end - back + 2, end - back + 1), below);
    });
    chase_bulge(team, h, extra, begin, end, select(active, block.first, P(-1)), first_bulge(top, below, shifts));
  }
}

/// The eigenvalues of the diagonal blocks of T, which the team must have synchronised.
template <Number S, LaneTeam<LaneOf<S>> T>
SHOAL_INLINE void read_eigenvalues(T team, SquareRef<S> t, Complex<LaneOf<S>>* values) {
  using L = LaneOf<S>;
  const auto at = [&](int i, int j)
                      SHOAL_INLINE_LAMBDA { return 0 <= i && i < t.n && 0 <= j && j < t.n ? t(i, j) : zero<S>(); };
  SHOAL_NO_UNROLL
  for (int j = team.rank(); j < t.n; j += team.size) {
    const Mask<L> second = !detail::is_zero(at(j, j - 1));
    const Mask<L> paired = second || !detail::is_zero(at(j + 1, j));
    Complex<L> value = as_complex(t(j, j));
    if (any(paired)) {
      const EigenvaluePair<L> pair =
          eigenvalues_of(detail::select_block<S>(second, {at(j - 1, j - 1), at(j - 1, j), at(j, j - 1), t(j, j)},
                                                 {t(j, j), at(j, j + 1), at(j + 1, j), at(j + 1, j + 1)}));
      value = select(second, pair.second, select(paired, pair.first, value));
    }
    values[j] = value;
  }
  team.sync();
}

}  // namespace shoal::algo
