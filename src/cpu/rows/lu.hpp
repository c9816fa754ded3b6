// LU factors of a matrix by rows, in scratch. The columns are halved down to one strip, so that most of the work is in
// products.
#pragma once

#include "cpu/rows/products.hpp"

namespace shoal::detail::SHOAL_ISA {

template <algo::Number S>
class RowLu {
  using R = algo::LaneOf<S>;
  using P = Pack<R>;
  using Strips = Strip<S>;
  using Products = RowProducts<S>;
  static constexpr int size = Strips::size;

 public:
  SHOAL_INLINE RowLu(ByRows<S> a, int n, algo::Divisor<S>* divisors) : a_(a), n_(n), divisors_(divisors) {}

  /// P A = L U, where the first of equal candidates is the pivot. Returns whether no pivot is zero or out of range.
  [[nodiscard]] bool factor(int* pivots) const { return eliminate(0, n_, pivots); }

 private:
  /// At the edge of a tile, so that the products have few narrow ones.
  SHOAL_INLINE static int middle_of(int begin, int end) {
    const auto nearest = [&](int unit) SHOAL_INLINE_LAMBDA { return begin + (end - begin + unit) / (2 * unit) * unit; };
    return end - begin > Products::tile_cols ? nearest(Products::tile_cols) : nearest(size);
  }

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
    Search first{P(begin)};
    for (int i = begin; i < n; ++i) {
      first.show(Strips::load(&a(i, 0)));
    }
    P best = first.best;  // To have a lane picked it must be in memory, which a whole Search must not be.
    bool regular = true;
    for (int k = begin; k < end; ++k) {
      const int place = k - begin;
      const int pivot = static_cast<int>(lane_of(best, place * Strips::parts));
      const algo::Divisor<S> divisor = algo::divisor_for(a(pivot, place));
      regular &= algo::is_regular(a(pivot, place));
      pivots[k] = pivot;
      divisors_[k] = divisor;
      const auto top = Strips{select(P(place) < Strips::places(), Strips::load(&a(pivot, 0)).v, P(0))}.spread();
      const auto here = Strips::places() == P(place);
      whole.swap_rows(k, pivot, pivot == k ? 0 : n);
      Search search{P(k + 1)};
      for (int i = k + 1; i < n; ++i) {
        const Strips multiplier = Strips::repeat(a(i, place)).over(divisor);
        const Strips x = Strips::load(&a(i, 0)).less(top, multiplier);
        Strips{select(here, multiplier.v, x.v)}.store(&a(i, 0));
        search.show(x);
      }
      best = search.best;
    }
    return regular;
  }

  ByRows<S> a_;
  int n_;
  algo::Divisor<S>* divisors_;
};

}  // namespace shoal::detail::SHOAL_ISA
