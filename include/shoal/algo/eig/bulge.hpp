// One sweep of Francis's implicit double-shift QR iteration on a Hessenberg matrix H.
//
// The first reflector is that of the first column of (H - s1)(H - s2). It raises a bulge below the subdiagonal, which
// the others chase off the end. Complex matrices take two shifts as well: that halves the passes over the matrix.
#pragma once

#include "shoal/algo/eig/prepare.hpp"
#include "shoal/algo/lane/groups.hpp"
#include "shoal/algo/scalar/reflector.hpp"
#include "shoal/algo/scalar/two_by_two.hpp"

namespace shoal::algo {

template <Number S>
struct Triple {
  S x, y, z;
};

namespace detail {

/// I - w v^H with v = (1, v1, v2), for three rows. Its conjugate serves three columns.
template <Number S>
struct BulgeReflector {
  S v1, v2;
  Triple<S> w;

  [[nodiscard]] SHOAL_INLINE BulgeReflector conjugate() const {
    return {conj(v1), conj(v2), {conj(w.x), conj(w.y), conj(w.z)}};
  }

  [[nodiscard]] SHOAL_INLINE Triple<S> operator()(Triple<S> t) const {
    const S sum = mul_conj_add(t.z, v2, mul_conj_add(t.y, v1, t.x));
    return {neg_mul_add(w.x, sum, t.x), neg_mul_add(w.y, sum, t.y), neg_mul_add(w.z, sum, t.z)};
  }
};

/// The reflector that leaves only the first entry of `bulge`, which it updates. It is the identity where the others are
/// zero, as they are in every matrix that takes no part in this step. However small they are, they carry the shifts.
template <Number S>
SHOAL_INLINE BulgeReflector<S> flatten(Triple<S>& bulge) {
  using L = LaneOf<S>;
  const auto square_of = [](Triple<S> t) SHOAL_INLINE_LAMBDA {
    return dot_add(t.x, t.x, dot_add(t.y, t.y, dot_add(t.z, t.z, L(0))));
  };
  Triple<S> t = bulge;
  const L tail_peak = max(largest_part(t.y), largest_part(t.z));
  const Mask<L> needed = L(0) < tail_peak;
  L square = square_of(t);
  L up(1);
  if (const Mask<L> tiny = needed && square < L(underflow_floor<Real<L>>); any(tiny)) {
    const L down = select(tiny, downscale(max(largest_part(t.x), tail_peak)), L(1));
    t = {t.x * down, t.y * down, t.z * down};
    square = square_of(t);
    up = reciprocal(down);
  }
  const UnitReflector<S> h = make_unit_reflector(t.x, square, needed);
  bulge.x = select(needed, from_real<S>(h.beta * up), bulge.x);
  const S v1 = t.y * h.tail_factor;
  const S v2 = t.z * h.tail_factor;
  return {v1, v2, {h.weight, h.weight * v1, h.weight * v2}};
}

/// Reflects `count` triples, `spacing` apart. The entries of one are at offsets 0, `second` and `third`. The last two
/// may be the same for a reflector of length two.
template <class T, Number S>
SHOAL_INLINE void reflect_triples(T team, BulgeReflector<S> h, S* first, int count, int spacing, int second,
                                  int third) {
  const auto load = [&](const S* at) SHOAL_INLINE_LAMBDA { return Triple<S>{at[0], at[second], at[third]}; };
  const auto store = [&](S* at, Triple<S> t) SHOAL_INLINE_LAMBDA {
    at[third] = t.z;
    at[second] = t.y;
    at[0] = t.x;
  };
  const int step = team.size * spacing;
  S* at = first + team.rank() * spacing;
  count -= team.rank();
  if constexpr (loads_in_flight<S> > 1) {
    SHOAL_NO_UNROLL
    for (; count > team.size; count -= 2 * team.size, at += 2 * step) {
      const Triple<S> one = load(at);
      const Triple<S> other = load(at + step);
      store(at, h(one));
      store(at + step, h(other));
    }
    if (count > 0) {
      store(at, h(load(at)));
    }
  } else {
    for (; count > 0; count -= team.size, at += step) {
      store(at, h(load(at)));
    }
  }
}

}  // namespace detail

/// A multiple of the first column of (H - s1)(H - s2), where H starts with `top` and has `below` under its d.
template <Number S>
SHOAL_INLINE Triple<S> first_bulge(TwoByTwo<S> top, S below, EigenvaluePair<LaneOf<S>> shifts) {
  using C = Complex<LaneOf<S>>;
  const C first = as_complex(top.a) - shifts.first;
  const C second = as_complex(top.a) - shifts.second;
  const LaneOf<S> down = downscale(max(largest_part(second), largest_part(top.c)));
  const S coupling = top.c * down;
  return {mul_add(top.b, coupling, from_complex<S>(first * (second * down))),
          coupling * from_complex<S>(first + (as_complex(top.d) - shifts.second)), coupling * below};
}

/// Rows and columns `begin` to `end`, both included, take in the blocks of all the matrices in lockstep. Each matrix
/// brings in its `bulge` at row `start`. With `extra` rows above `h`, they and all of `h` follow. Without, only the
/// diagonal blocks stay meaningful. A team may have an overload of its own.
template <Number S, LaneTeam<LaneOf<S>> T>
SHOAL_INLINE void chase_bulge(T team, SquareRef<S> h, int extra, int begin, int end, Position<LaneOf<S>> start,
                              Triple<S> bulge) {
  using L = LaneOf<S>;
  const int top = extra > 0 ? -extra : begin;
  const int right = extra > 0 ? h.n - 1 : end;
  SHOAL_NO_UNROLL
  for (int k = begin; k < end; ++k) {
    const int third = k + 1 < end ? 2 : 1;
    S* const column = &h(k, k > begin ? k - 1 : k);
    const Mask<L> starts = start == Position<L>(k);
    Triple<S> t{zero<S>(), zero<S>(), zero<S>()};
    if (k > begin) {
      t = {column[0], column[1], third == 2 ? column[third] : zero<S>()};
    }
    t = {select(starts, bulge.x, t.x), select(starts, bulge.y, t.y), select(starts, bulge.z, t.z)};
    const detail::BulgeReflector<S> reflector = detail::flatten(t);
    if (k == begin) {
      team.sync();  // The shifts have been read.
    }
    detail::reflect_triples(team, reflector, &h(k, k), right - k + 1, h.pitch, 1, third);
    team.sync();
    if (k > begin && team.rank() == 0) {
      column[0] = select(starts, zero<S>(), t.x);
      column[1] = column[third] = zero<S>();
    }
    const int bottom = k + 3 < end ? k + 3 : end;
    detail::reflect_triples(team, reflector.conjugate(), &h(top, k), bottom - top + 1, 1, h.pitch, third * h.pitch);
    team.sync();
  }
}

}  // namespace shoal::algo
