// LU and Cholesky factors of a matrix by rows, in scratch. Both halve the columns down to one strip, so that most of
// the work is in products.
#pragma once

#include "cpu/rows/products.hpp"

namespace shoal::detail::SHOAL_ISA {

template <algo::Number S>
class RowFactors {
  using R = algo::LaneOf<S>;
  using P = Pack<R>;
  using Strips = Strip<S>;
  using Products = RowProducts<S>;
  static constexpr int size = Strips::size;

 public:
  SHOAL_INLINE RowFactors(ByRows<S> a, int n, algo::Divisor<S>* divisors) : a_(a), n_(n), divisors_(divisors) {}

  /// P A = L U, where the first of equal candidates is the pivot. Returns whether no pivot is zero or out of range.
  [[nodiscard]] bool factor_lu(int* pivots) const { return eliminate(0, n_, pivots); }

  /// A = U^H U from the upper triangle, with zeros below it. Returns whether every pivot was positive.
  [[nodiscard]] bool factor_cholesky() const { return take_roots(0, n_); }

 private:
  SHOAL_INLINE static int middle_of(int begin, int end) { return begin + (end - begin + size) / (2 * size) * size; }

  /// These columns have had all earlier steps.
  bool eliminate(int begin, int end, int* pivots) const {  // NOLINT(misc-no-recursion)
    if (end - begin <= size) {
      return eliminate_strip(begin, end, pivots);
    }
    const int middle = middle_of(begin, end);
    const bool regular = eliminate(begin, middle, pivots);
    const ByRows<S> upper = a_.from(begin, middle);
    Products::substitute(Coefficients<S>::of(a_.from(begin, begin)), {}, upper, middle - begin, end - middle);
    Products::subtract(Coefficients<S>::of(a_.from(middle, begin)), upper, a_.from(middle, middle), n_ - middle,
                       end - middle, middle - begin);
    return eliminate(middle, end, pivots) && regular;
  }

  /// The largest entry so far in each column of a strip, and its row.
  struct Search {
    P row;
    P best = row;
    P largest = P(-1);

    SHOAL_INLINE void show(Strips x) {
      const P sizes = x.pivot_sizes();
      const auto larger = largest < sizes;
      largest = max(largest, sizes);
      best = select(larger, row, best);
      row = row + P(1);
    }
  };

  /// A step goes down the rows once, and finds the next pivot as it does.
  [[gnu::noinline]] bool eliminate_strip(int begin, int end, int* pivots) const {
    const ByRows<S> whole = a_;
    const ByRows<S> a = whole.from(0, begin);
    const int n = n_;
    Search search{P(begin)};
    for (int i = begin; i < n; ++i) {
      search.show(Strips::load(&a(i, 0)));
    }
    bool regular = true;
    for (int k = begin; k < end; ++k) {
      const int place = k - begin;
      const int pivot = static_cast<int>(lane_of(search.best, place * Strips::parts));
      const algo::Divisor<S> divisor = algo::divisor_for(a(pivot, place));
      regular &= algo::is_regular(a(pivot, place));
      pivots[k] = pivot;
      divisors_[k] = divisor;
      const auto top = Strips{select(P(place) < Strips::places(), Strips::load(&a(pivot, 0)).v, P(0))}.spread();
      const auto here = Strips::places() == P(place);
      whole.swap_rows(k, pivot, pivot == k ? 0 : n);
      search = {P(k + 1)};
      for (int i = k + 1; i < n; ++i) {
        const Strips multiplier = Strips::repeat(a(i, place)).over(divisor);
        const Strips x = Strips::load(&a(i, 0)).less(top, multiplier);
        Strips{select(here, multiplier.v, x.v)}.store(&a(i, 0));
        search.show(x);
      }
    }
    return regular;
  }

  /// This square on the diagonal has had all earlier steps.
  bool take_roots(int begin, int end) const {  // NOLINT(misc-no-recursion)
    if (end - begin <= size) {
      return take_roots_in_strip(begin, end);
    }
    const int middle = middle_of(begin, end);
    if (!take_roots(begin, middle)) {
      return false;
    }
    const ByRows<S> upper = a_.from(begin, middle);
    Products::substitute(Coefficients<S>::adjoint_of(a_.from(begin, begin)), {divisors_ + begin}, upper, middle - begin,
                         end - middle);
    for (int left = middle; left < end; left += Products::tile_cols) {
      const int right = std::min(left + Products::tile_cols, end);
      const auto subtract = [&](int top, int bottom, int first) SHOAL_INLINE_LAMBDA {
        Products::subtract(Coefficients<S>::adjoint_of(a_.from(begin, top)), a_.from(begin, first), a_.from(top, first),
                           bottom - top, right - first, middle - begin);
      };
      subtract(middle, left, left);
      for (int top = left; top < right; top += size) {
        subtract(top, std::min(top + size, right), top);
      }
    }
    return take_roots(middle, end);
  }

  [[gnu::noinline]] bool take_roots_in_strip(int begin, int end) const {
    const ByRows<S> a = a_.from(begin, begin);
    for (int k = 0; k < end - begin; ++k) {
      const R square = algo::real(a(k, k));
      if (!algo::is_positive(square)) {
        return false;
      }
      const algo::Divisor<R> root = algo::root_divisor(square);
      const algo::Divisor<S> divisor{algo::from_real<S>(root.scaled), algo::from_real<S>(root.inverse), root.down};
      divisors_[begin + k] = divisor;
      const Strips row{select(P(k) < Strips::places(), Strips::load(&a(k, 0)).v, P(0))};
      const Strips top = row.over(divisor);
      Strips{select(P(k) == Strips::places(), Strips::repeat(divisor.scaled).v, top.v)}.store(&a(k, 0));
      for (int i = k + 1; i < end - begin; ++i) {
        Strips::load(&a(i, 0)).less(Strips::spread(a(k, i)), top, Strips::signs(true)).store(&a(i, 0));
      }
    }
    return true;
  }

  ByRows<S> a_;
  int n_;
  algo::Divisor<S>* divisors_;
};

}  // namespace shoal::detail::SHOAL_ISA
