// One root of the secular equation f(x) = 1 + rho sum z_l^2 / (d_l - x) = 0, by a group of threads.
//
// The poles d ascend strictly, and root r lies between poles r and r + 1, or beyond the last. It is sought as a
// distance from the nearer of the two. Each step fits c - s / x + t / (gap - x) to the value and slope of f, and goes
// to its root.
#pragma once

#include "shoal/algo/block/rows.hpp"

namespace shoal::algo {

/// Random matrices take about four.
inline constexpr int max_secular_steps = 120;

namespace detail {

template <std::floating_point R>
struct SecularSums {
  R value;
  R size;         ///< The sum of the terms' moduli.
  R left_slope;   ///< Of the terms up to pole r.
  R right_slope;  ///< Of the others.
};

template <SmallTeam T, std::floating_point R>
SHOAL_INLINE SecularSums<R> evaluate_secular(T group, const Pole<R>* poles, int count, R rho, int r, Root<R> x) {
  SecularSums<R> sums{0, 0, 0, 0};
  SHOAL_UNROLL_BY(4)
  for (int l = group.rank(); l < count; l += T::size) {
    const R ratio = poles[l].z * reciprocal(x.distance_to(poles[l].d));
    sums.value = mul_add(ratio, poles[l].z, sums.value);
    sums.size = mul_add(abs(ratio), abs(poles[l].z), sums.size);
    sums.left_slope = mul_add(l <= r ? ratio : R(0), ratio, sums.left_slope);
    sums.right_slope = mul_add(l <= r ? R(0) : ratio, ratio, sums.right_slope);
  }
  return {mul_add(rho, group.sum(sums.value), R(1)), mul_add(rho, group.sum(sums.size), R(1)),
          rho * group.sum(sums.left_slope), rho * group.sum(sums.right_slope)};
}

/// The root in (0, gap) of c - s / x + t / (gap - x), for s > 0 and t >= 0, in whichever form does not cancel.
template <std::floating_point R>
SHOAL_INLINE R model_root(R c, R s, R t, R gap) {
  const R linear = mul_add(c, gap, s + t);
  const R skew = mul_add(c, gap, t - s);
  // The squares may be out of range.
  const R down = downscale(abs(linear) + s + t);
  const R square = max(mul_add(skew * down, skew * down, (4 * down * s) * (down * t)), Limits<R>::smallest_normal);
  const R sum = mul_add(square, rsqrt(square), abs(linear) * down);
  const bool positive = linear >= 0;
  return (positive ? 2 * down * s * gap : sum) * reciprocal(positive ? sum : -2 * down * c);
}

}  // namespace detail

/// Finds root r if r < count, and returns whether that converged. Every group in lockstep must call it.
template <SmallTeam T, std::floating_point R>
SHOAL_INLINE bool solve_secular(T group, const Pole<R>* poles, int count, R rho, int r, Root<R>& root) {
  constexpr R epsilon = Limits<R>::epsilon;
  constexpr R root_epsilon = sizeof(R) == 4 ? R(0x1p-12) : R(0x1p-27);
  bool done = r >= count;
  const bool last = r >= count - 1;
  // |z|^2 is at most two, so the last root is less than 2 rho beyond its pole.
  const R gap = last ? R(4.5) * rho : poles[r + 1].d - poles[r].d;
  R x = gap / 2;
  R low = 0;
  R high = x;
  R sign = 1;
  R pole_weight = 0;
  R previous = Limits<R>::infinity;
  bool exact_weight = false;
  root = {done ? R(0) : poles[r].d, x};
  for (int step = 0; step < max_secular_steps && group.lockstep_any(!done); ++step) {
    const auto sums = detail::evaluate_secular(group, poles, done ? 0 : count, rho, r, root);
    if (done) {
      continue;
    }
    if (step == 0) {  // At the midpoint, the sign of f tells which pole is nearer.
      const int nearer = !last && sums.value < 0 ? r + 1 : r;
      sign = nearer == r ? 1 : -1;
      root = {poles[nearer].d, sign * x};
      pole_weight = rho * poles[nearer].z * poles[nearer].z;
    }
    const R f = sign * sums.value;
    if (abs(f) <= epsilon * sums.size) {
      done = true;
      continue;
    }
    (f < 0 ? low : high) = x;

    // s is the slope of all terms on the nearer side, which is slow if the rest of f nearly vanishes at that pole. Or
    // it is that pole's own weight, which is slow if another lies just behind it. So they change places when f shrinks
    // slowly.
    exact_weight = exact_weight != (abs(f) > R(0.125) * previous);
    previous = abs(f);
    const R inverse = reciprocal(x);
    const R near_slope = sign > 0 ? sums.left_slope : sums.right_slope;
    const R own_slope = exact_weight ? min(pole_weight * inverse * inverse, near_slope) : near_slope;
    const R far_slope = (sign > 0 ? sums.right_slope : sums.left_slope) + (near_slope - own_slope);
    const R far = gap - x;
    const R next = detail::model_root(neg_mul_add(far, far_slope, mul_add(x, own_slope, f)), own_slope * x * x,
                                      far_slope * far * far, gap);
    // No pole is nearer than x, so the model is off by the square of the relative step.
    done = abs(next - x) <= root_epsilon * x || high - low <= 2 * epsilon * high;
    if (low < next && next < high) {
      x = next;
    } else if (!done) {
      x = low > 0 ? (low * rsqrt(low)) * (high * rsqrt(high)) : high / 8;
    }
    root.offset = sign * x;
  }
  return done;
}

}  // namespace shoal::algo
