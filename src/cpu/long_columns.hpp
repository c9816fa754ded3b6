// Screens, scales and signs for one matrix that goes to LAPACK. With a single running sum or maximum, as a Lane has,
// every entry would wait for the one before.
#pragma once

#include <array>

#include "shoal/algo/lane/square.hpp"
#include "shoal/algo/scalar/bulk.hpp"
#include "shoal/algo/scalar/phase.hpp"
#include "shoal/algo/scalar/scaling.hpp"

namespace shoal::detail {

/// Several accumulators, which take the entries in turn.
template <class Accumulator>
struct Interleaved {
  static constexpr int count = 8;

  std::array<Accumulator, count> parts{};

  template <class T, class Include>
  SHOAL_INLINE void include(const T* x, int length, Include f) {
    int i = 0;
    for (; i + count <= length; i += count) {
      for (int k = 0; k < count; ++k) {
        f(parts[k], x[i + k]);
      }
    }
    for (; i < length; ++i) {
      f(parts[0], x[i]);
    }
  }
};

/// Of a run of entries.
template <algo::Number S, class R = algo::LaneOf<S>>
R bulk_of_run(const S* x, int length) {
  Interleaved<R> sums;
  sums.include(reinterpret_cast<const R*>(x), length * (algo::is_complex<S> ? 2 : 1),
               [](R& sum, R part) SHOAL_INLINE_LAMBDA { sum = algo::add_bulk(part, sum); });
  R bulk = 0;
  for (const R sum : sums.parts) {
    bulk += sum;
  }
  return bulk;
}

/// The largest of `size(x[i])`, if none is NaN.
template <class T, class Size>
SHOAL_INLINE auto largest_of_run(const T* x, int length, Size size) {
  using R = decltype(size(*x));
  Interleaved<R> maxima;
  maxima.include(x, length, [&](R& most, T entry) SHOAL_INLINE_LAMBDA { most = algo::max(most, size(entry)); });
  R largest = 0;
  for (const R most : maxima.parts) {
    largest = algo::max(largest, most);
  }
  return largest;
}

/// Of the lower triangle, whose diagonal it makes real.
template <algo::Number S>
algo::LaneOf<S> hermitian_bulk(algo::SquareRef<S> a) {
  algo::LaneOf<S> bulk = 0;
  for (int j = 0; j < a.n; ++j) {
    a(j, j) = algo::from_real<S>(algo::real(a(j, j)));
    bulk += bulk_of_run(&a(j, j), a.n - j);
  }
  return bulk;
}

template <algo::Number S>
void multiply_lower(algo::SquareRef<S> a, algo::LaneOf<S> factor) {
  for (int j = 0; factor != 1 && j < a.n; ++j) {
    S* const column = &a(0, j);
    for (int i = j; i < a.n; ++i) {
      column[i] = column[i] * factor;
    }
  }
}

/// As `algo::scale_hermitian`.
template <algo::Number S, class R = algo::LaneOf<S>>
algo::Scaling<R> scale_long_hermitian(algo::SquareRef<S> a) {
  R magnitude = algo::is_finite(hermitian_bulk(a)) ? 0 : algo::Limits<R>::infinity;
  for (int j = 0; j < a.n && algo::is_finite(magnitude); ++j) {
    const int parts = (a.n - j) * (algo::is_complex<S> ? 2 : 1);
    magnitude = algo::max(magnitude, largest_of_run(reinterpret_cast<const R*>(&a(j, j)), parts,
                                                    [](R part) SHOAL_INLINE_LAMBDA { return algo::abs(part); }));
  }
  const algo::Scaling<R> scaling = algo::scaling_for(magnitude);
  multiply_lower(a, scaling.down);
  return scaling;
}

/// As `algo::normalise_phase`, for a vector that `down` brings to a size of about one.
template <algo::Number S, class R = algo::LaneOf<S>>
void normalise_long_phase(S* x, int n, R down = 1) {
  const auto size = [=](S entry) SHOAL_INLINE_LAMBDA {
    if constexpr (algo::is_complex<S>) {
      entry = entry * down;
      return algo::mul_add(entry.re, entry.re, entry.im * entry.im);
    } else {
      return algo::abs(entry);
    }
  };
  const R largest = largest_of_run(x, n, size);
  int row = 0;
  while (row + 1 < n && size(x[row]) != largest) {
    ++row;
  }
  algo::LeadingComponent<S> leading;
  leading.include(row, algo::is_complex<S> ? x[row] * down : x[row]);
  const S phase = leading.phase();
  const S real_one = leading.normalised(row, x[row], phase);
  for (int i = 0; i < n; ++i) {
    x[i] = algo::mul_add(x[i], phase, algo::zero<S>());
  }
  x[row] = real_one;
}

}  // namespace shoal::detail
