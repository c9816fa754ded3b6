// Householder reduction A <- Q^H A Q to upper Hessenberg form, with exact zeros below the subdiagonal.
#pragma once

#include "shoal/algo/lane/groups.hpp"
#include "shoal/algo/lane/square.hpp"
#include "shoal/algo/lane_team.hpp"
#include "shoal/algo/scalar/divisor.hpp"
#include "shoal/algo/scalar/reflector.hpp"

namespace shoal::algo {

namespace detail {

/// Reflects `Lines` rows of a matrix, x <- x - (x v) conj(weight v) with v = (1, tail), or else as many columns,
/// x <- x - (weight v) (v^H x). Each group of entries is loaded before any is stored, so that the loads overlap.
template <bool Rows, int Lines, Number S>
SHOAL_INLINE void reflect_lines(StridedRef<S> lines, const S* tail, int length, S weight) {
  S sum[Lines];
  for (int r = 0; r < Lines; ++r) {
    sum[r] = lines(r, 0);
  }
  SHOAL_UNROLL_BY(4)
  for (int i = 0; i < length; ++i) {
    for (int r = 0; r < Lines; ++r) {
      sum[r] = Rows ? mul_add(lines(r, i + 1), tail[i], sum[r]) : mul_conj_add(lines(r, i + 1), tail[i], sum[r]);
    }
  }
  for (int r = 0; r < Lines; ++r) {
    sum[r] = sum[r] * (Rows ? conj(weight) : weight);
    lines(r, 0) = lines(r, 0) - sum[r];
  }
  for_groups<loads_in_flight<S>>(0, length, [&]<int Count>(int first) SHOAL_INLINE_LAMBDA {
    S x[Count][Lines];
    for (int i = 0; i < Count; ++i) {
      const S v = Rows ? conj(tail[first + i]) : tail[first + i];
      for (int r = 0; r < Lines; ++r) {
        x[i][r] = neg_mul_add(sum[r], v, lines(r, first + i + 1));
      }
    }
    for (int i = 0; i < Count; ++i) {
      for (int r = 0; r < Lines; ++r) {
        lines(r, first + i + 1) = x[i][r];
      }
    }
  });
}

/// The same for `count` lines, which the team shares out. Two at a time share the loads of v.
template <bool Rows, class T, Number S>
SHOAL_INLINE void reflect_all(T team, StridedRef<S> lines, int count, const S* tail, int length, S weight) {
  int line = team.rank();
  SHOAL_NO_UNROLL
  for (; line + team.size < count; line += 2 * team.size) {
    reflect_lines<Rows, 2, S>({&lines(line, 0), lines.row_step * team.size, lines.col_step}, tail, length, weight);
  }
  if (line < count) {
    reflect_lines<Rows, 1, S>({&lines(line, 0), 0, lines.col_step}, tail, length, weight);
  }
}

}  // namespace detail

/// By the reflector whose tail is in column k. A team may have an overload of its own.
template <Number S, LaneTeam<LaneOf<S>> T>
SHOAL_INLINE void reflect_both_sides(T team, SquareRef<S> a, int extra, int k, S weight) {
  const S* const tail = &a(k + 2, k);
  const int length = a.n - k - 2;
  detail::reflect_all<false, T, S>(team, {&a(k + 1, k + 1), a.pitch, 1}, length + 1, tail, length, weight);
  team.sync();
  detail::reflect_all<true, T, S>(team, {&a(-extra, k + 1), 1, a.pitch}, extra + a.n, tail, length, weight);
}

/// `extra` more rows above the prepared `a`, with the same pitch, are multiplied by Q.
template <Number S, LaneTeam<LaneOf<S>> T>
SHOAL_INLINE void reduce_to_hessenberg(T team, SquareRef<S> a, int extra) {
  using L = LaneOf<S>;
  for (int k = 0; k + 2 < a.n; ++k) {
    S* const tail = &a(k + 2, k);
    const int length = a.n - k - 2;
    L peak(0);
    SHOAL_NO_UNROLL
    for (int i = team.rank(); i < length; i += team.size) {
      peak = max(peak, largest_part(tail[i]));
    }
    peak = team.max(peak);
    const Mask<L> needed = L(0) < peak;
    if (!anywhere(team, needed)) {
      continue;
    }
    // A column of a graded matrix may be so small that its squares underflow.
    const S alpha = a(k + 1, k);
    const L down = downscale(max(peak, largest_part(alpha)));
    L square(0);
    SHOAL_NO_UNROLL
    for (int i = team.rank(); i < length; i += team.size) {
      square = dot_add(tail[i] * down, tail[i] * down, square);
    }
    square = dot_add(alpha * down, alpha * down, team.sum(square));
    const UnitReflector<S> h = make_unit_reflector(alpha * down, square, needed);
    SHOAL_NO_UNROLL
    for (int i = team.rank(); i < length; i += team.size) {
      tail[i] = tail[i] * down * h.tail_factor;
    }
    team.sync();
    reflect_both_sides(team, a, extra, k, h.weight);
    team.sync();
    SHOAL_NO_UNROLL
    for (int i = team.rank(); i < length; i += team.size) {
      tail[i] = zero<S>();
    }
    if (team.rank() == 0) {
      a(k + 1, k) = select(needed, from_real<S>(h.beta * reciprocal(down)), alpha);
    }
  }
  team.sync();
}

}  // namespace shoal::algo
