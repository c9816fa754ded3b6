// Screens a matrix for NaN and infinity, and finds the power of two that brings it to size one. After that no square
// overflows, and whatever underflows is negligible, so the algorithms need no further guard.
#pragma once

#include "shoal/algo/number.hpp"

namespace shoal::algo {

/// The largest real or imaginary part among the entries shown to it.
template <Lane L>
class Magnitude {
 public:
  template <Number S>
  SHOAL_INLINE void include(S x) {
    if constexpr (is_complex<S>) {
      include(x.re);
      include(x.im);
    } else {
      largest_ = max(largest_, abs(x));
      poison_ = mul_add(x, L(0), poison_);
    }
  }

  /// Infinity if an entry was not finite, and never NaN, so that several of these combine by `max`.
  [[nodiscard]] SHOAL_INLINE L value() const { return select(poison_ == L(0), largest_, L(Limits<Real<L>>::infinity)); }

 private:
  L largest_ = L(0);
  L poison_ = L(0);  // 0 * x is NaN exactly when x is not finite, and the sum keeps it.
};

template <Lane L>
struct Scaling {
  Mask<L> finite;
  L down;  ///< Multiplies the matrix. NaN if it is not finite: every test for more work then fails at once.
  L up;    ///< Multiplies the results.
};

template <Lane L>
SHOAL_INLINE Scaling<L> scaling_for(L magnitude) {
  using Limit = Limits<Real<L>>;
  // Both factors stay normal. The scaled matrix is below 4, and at least 1 unless it was subnormal.
  const L up = floor_power_of_two(min(max(magnitude, L(Limit::smallest_normal)), L(1 / Limit::smallest_normal)));
  const Mask<L> finite = magnitude <= L(Limit::largest);
  return {finite, select(finite, reciprocal(up), L(Limit::nan)), up};
}

}  // namespace shoal::algo
