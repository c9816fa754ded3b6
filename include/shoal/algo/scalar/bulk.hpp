// Screens a matrix for NaN and infinity ahead of an elimination, and moves it away from the ends of the range.
//
// Elimination squares nothing, so it needs no scaling to size one. That would even do harm: diag(1e300, 1e-300) has
// determinant one, and would become singular.
#pragma once

#include "shoal/algo/number.hpp"

namespace shoal::algo {

/// `bulk` + |x| / 2^32. The bulk of a matrix cannot overflow, so it is finite exactly if every entry is.
template <Number S>
SHOAL_INLINE LaneOf<S> add_bulk(S x, LaneOf<S> bulk) {
  if constexpr (is_complex<S>) {
    return add_bulk(x.re, add_bulk(x.im, bulk));
  } else {
    return mul_add(abs(x), S(0x1p-32), bulk);
  }
}

template <Lane L>
SHOAL_INLINE Mask<L> is_finite(L bulk) {
  return bulk <= L(Limits<Real<L>>::largest);
}

/// A power of two that leaves room for entries to grow, or lifts their rounding errors out of the subnormal range.
/// It is one for all but extreme matrices.
template <Lane L>
SHOAL_INLINE L safety_factor(L bulk) {
  using Limit = Limits<Real<L>>;
  const Mask<L> huge = L(Limit::largest * Real<L>(0x1p-32) * Limit::epsilon) < bulk;
  const Mask<L> tiny = bulk < L(Limit::smallest_normal / Limit::negligible * Real<L>(0x1p-32));
  return select(huge, L(Limit::epsilon), select(tiny, L(1 / Limit::negligible), L(1)));
}

}  // namespace shoal::algo
