// Triangular solves for one right-hand side, which read the triangle once, where it lies, and nothing outside it.
//
// They take a few rows at a time. Unknowns that were found long before are taken in strips, and the latest ones singly:
// a strip could not be loaded until all its entries had reached the cache.
#pragma once

#include <algorithm>

#include "cpu/rows/strip.hpp"
#include "shoal/algo/lane/groups.hpp"

namespace shoal::detail::SHOAL_ISA {

template <algo::Number S>
class ColumnSolves {
  using Strips = Strip<S>;
  static constexpr int size = Strips::size;
  static constexpr int group = 4;

 public:
  /// x <- T^-1 x, for a triangle of `t`. `divide(y, k)` divides by entry k of its diagonal.
  template <bool Lower, class Divide>
  [[gnu::noinline]] static void substitute(ByRows<S> t, Divide divide, S* x, int n) {
    const auto at = [&](int step) SHOAL_INLINE_LAMBDA { return Lower ? step : n - 1 - step; };
    algo::for_groups<group>(0, n, [&]<int Rows>(int first) SHOAL_INLINE_LAMBDA {
      const int far = far_steps(first);
      Strips direct[Rows];
      Strips crossed[Rows];
      SHOAL_UNROLL_FIXED
      for (int r = 0; r < Rows; ++r) {
        direct[r] = crossed[r] = Strips::zero();
      }
      for (int step = 0; step < far; step += size) {
        const int k = at(Lower ? step : step + size - 1);
        const auto known = Strips::load(x + k).spread();
        SHOAL_UNROLL_FIXED
        for (int r = 0; r < Rows; ++r) {
          const Strips row = Strips::load(&t(at(first + r), k));
          __builtin_prefetch(&t(at(std::min(first + r + 2 * group, n - 1)), k));
          direct[r].v = mul_add(algo::real(known), row.v, direct[r].v);
          if constexpr (algo::is_complex<S>) {
            crossed[r].v = mul_add(known.im, row.v, crossed[r].v);
          }
        }
      }
      S sums[Rows];
      SHOAL_UNROLL_FIXED
      for (int r = 0; r < Rows; ++r) {
        if constexpr (algo::is_complex<S>) {
          direct[r].v = direct[r].v + crossed[r].turned(Strips::signs(false));
        }
        sums[r] = far > 0 ? x[at(first + r)] - direct[r].sum() : x[at(first + r)];
      }
      for (int step = far; step < first; ++step) {
        SHOAL_UNROLL_FIXED
        for (int r = 0; r < Rows; ++r) {
          sums[r] = algo::neg_mul_add(t(at(first + r), at(step)), x[at(step)], sums[r]);
        }
      }
      SHOAL_UNROLL_FIXED
      for (int r = 0; r < Rows; ++r) {
        const int k = at(first + r);
        const S found = divide(sums[r], k);
        x[k] = found;
        SHOAL_UNROLL_FIXED
        for (int later = r + 1; later < Rows; ++later) {
          sums[later] = algo::neg_mul_add(t(at(first + later), k), found, sums[later]);
        }
      }
    });
  }

  /// x <- L^-H x, for the lower triangle of `l`.
  template <class Divide>
  [[gnu::noinline]] static void substitute_adjoint(ByRows<S> l, Divide divide, S* x, int n) {
    // Conjugating x, and not L, leaves plain products.
    const auto conjugate = [&]() SHOAL_INLINE_LAMBDA {
      ByRows<S>{x, 0}.transform(algo::is_complex<S> ? 1 : 0, n,
                                [](Strips y) SHOAL_INLINE_LAMBDA { return y.conjugate(); });
    };
    conjugate();
    algo::for_groups<group>(0, n, [&]<int Rows>(int done) SHOAL_INLINE_LAMBDA {
      const int top = n - done - Rows;
      S found[Rows];
      SHOAL_UNROLL_FIXED
      for (int r = Rows - 1; r >= 0; --r) {
        S sum = x[top + r];
        SHOAL_UNROLL_FIXED
        for (int earlier = Rows - 1; earlier > r; --earlier) {
          sum = algo::neg_mul_add(l(top + earlier, top + r), found[earlier], sum);
        }
        x[top + r] = found[r] = divide(sum, top + r);
      }
      const auto update = [&](auto sum, auto less) SHOAL_INLINE_LAMBDA {
        SHOAL_UNROLL_FIXED
        for (int r = Rows - 1; r >= 0; --r) {
          sum = less(sum, r);
        }
        return sum;
      };
      const int far = far_steps(top);
      for (int k = top - 1; k >= far; --k) {
        x[k] = update(
            x[k], [&](S sum, int r) SHOAL_INLINE_LAMBDA { return algo::neg_mul_add(l(top + r, k), found[r], sum); });
      }
      for (int k = far - size; k >= 0; k -= size) {
        update(Strips::load(x + k), [&](Strips sum, int r) SHOAL_INLINE_LAMBDA {
          return sum.less(Strips::spread(found[r]), Strips::load(&l(top + r, k)));
        }).store(x + k);
      }
    });
    conjugate();
  }

 private:
  /// Of so many unknowns, those that are taken in strips.
  SHOAL_INLINE static int far_steps(int count) { return std::max(count - group, 0) / size * size; }
};

}  // namespace shoal::detail::SHOAL_ISA
