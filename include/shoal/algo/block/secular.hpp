// One root of the secular equation f(x) = 1 + rho sum z_l^2 / (d_l - x) = 0, by a group of threads.
//
// The poles d ascend strictly, and root r lies between poles r and r + 1, or beyond the last. It is sought as a
// distance from the nearer of the two. Each step fits c - s / x + t / (gap - x) to the value and slope of f, and goes
// to its root.
#pragma once

#include "shoal/algo/block/rows.hpp"

namespace shoal::algo {

/// Random matrices take about four.
inline constexpr int max_secular_steps = 240;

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
  for_each_share<2>(group, 0, count, [&](int l, bool present) SHOAL_INLINE_LAMBDA {
    const Pole<R> pole = poles[l];
    const R ratio = (present ? pole.z : R(0)) * reciprocal(x.distance_to(pole.d));
    sums.value = mul_add(ratio, pole.z, sums.value);
    sums.size = mul_add(abs(ratio), abs(pole.z), sums.size);
    sums.left_slope = mul_add(l <= r ? ratio : R(0), ratio, sums.left_slope);
    sums.right_slope = mul_add(l <= r ? R(0) : ratio, ratio, sums.right_slope);
  });
  return {mul_add(rho, group.sum(sums.value), R(1)), mul_add(rho, group.sum(sums.size), R(1)),
          rho * group.sum(sums.left_slope), rho * group.sum(sums.right_slope)};
}

/// The root in (0, gap) of c - s / x + t / (gap - x), whose value at x is f, and whose last two terms have the given
/// slopes there. It takes whichever form does not cancel.
template <std::floating_point R>
SHOAL_INLINE R model_root(R f, R x, R own_slope, R far_slope, R gap) {
  const R far = gap - x;
  const R s = own_slope * x * x;
  const R t = far_slope * far * far;
  const R rest = mul_add(x, own_slope, f);
  const R c = neg_mul_add(far, far_slope, rest);
  // c gap + t, without the terms that cancel when x is far smaller than the gap.
  const R middle = neg_mul_add(far_slope, far * x, rest * gap);
  const R linear = middle + s;
  const R skew = middle - s;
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
  const Pole<R> left = poles[done ? 0 : r];
  const Pole<R> right = poles[last ? 0 : r + 1];
  R x = gap / 2;
  R low = 0;
  R high = x;
  R least = Limits<R>::infinity;
  int slow_steps = 0;
  bool from_right = false;
  bool exact_weight = false;
  root = {left.d, x};
  // One warp waits for each result in turn, so a step has selects in place of branches, and goes on when it is done.
  SHOAL_NO_UNROLL
  for (int step = 0; step < max_secular_steps && group.lockstep_any(!done); ++step) {
    const auto sums = detail::evaluate_secular(group, poles, done ? 0 : count, rho, r, root);
    // At the midpoint, the sign of f tells which pole is nearer.
    from_right = step == 0 ? !last & (sums.value < 0) : from_right;
    const R f = from_right ? -sums.value : sums.value;
    done |= abs(f) <= epsilon * sums.size;
    low = f < 0 ? x : low;
    high = f < 0 ? high : x;

    // s is the slope of all terms on the nearer side, which is slow if the rest of f nearly vanishes at that pole. Or
    // it is that pole's own weight, which is slow if another lies just behind it. So they change places when f shrinks
    // slowly. The two can also send x back and forth for ever, so every third slow step in a row is a bisection.
    const bool slow = abs(f) > R(0.125) * least;
    slow_steps = !slow ? 0 : slow_steps == 3 ? 1 : slow_steps + 1;
    exact_weight = exact_weight != slow;
    least = min(least, abs(f));
    const R ratio = (from_right ? right.z : left.z) * reciprocal(x);
    const R near_slope = from_right ? sums.right_slope : sums.left_slope;
    const R own_slope = min(exact_weight ? rho * ratio * ratio : Limits<R>::infinity, near_slope);
    const R far_slope = (from_right ? sums.left_slope : sums.right_slope) + (near_slope - own_slope);
    const R next = detail::model_root(f, x, own_slope, far_slope, gap);
    // No pole is nearer than x, so the model is off by the square of the relative step.
    const bool ending = (abs(next - x) <= root_epsilon * x) | (high - low <= 2 * epsilon * high);
    const bool taken = !done & (low < next) & (next < high) & (ending | (slow_steps < 3));
    done |= ending;
    x = taken ? next : x;
    if (!(taken | done)) {
      x = low > 0 ? (low * rsqrt(low)) * (high * rsqrt(high)) : high / 8;
    }
    root = from_right ? Root<R>{right.d, -x} : Root<R>{left.d, x};
  }
  return done;
}

}  // namespace shoal::algo
