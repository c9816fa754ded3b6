// Sorts eigenvalues, and their vectors with them, by a network: the same comparisons for every matrix.
#pragma once

#include "shoal/algo/lane/square.hpp"

namespace shoal::algo {

namespace detail {

/// Whether gap is 2^p 3^q, for gaps up to 2^10.
SHOAL_INLINE bool is_pratt_gap(int gap) { return (1024 * 729) % gap == 0; }

template <Number S>
SHOAL_INLINE void swap_where(Mask<LaneOf<S>> mask, S& x, S& y) {
  const S first = x;
  x = select(mask, y, x);
  y = select(mask, first, y);
}

}  // namespace detail

/// Sorts values[0..n) upwards. With `Vectors`, column j of z follows values[j].
///
/// This is Shell's sort on Pratt's gaps: once a list is sorted at strides 2g and 3g, no element is more than one
/// stride g out of place, so a single pass of exchanges sorts it at stride g.
template <bool Vectors, Number S>
SHOAL_INLINE void sort_eigenpairs(LaneOf<S>* values, SquareRef<S> z) {
  SHOAL_UNROLL
  for (int gap = z.n - 1; gap > 0; --gap) {
    if (!detail::is_pratt_gap(gap)) {
      continue;
    }
    SHOAL_UNROLL
    for (int j = 0; j + gap < z.n; ++j) {
      const Mask<LaneOf<S>> exchange = values[j + gap] < values[j];
      detail::swap_where(exchange, values[j], values[j + gap]);
      if constexpr (Vectors) {
        SHOAL_UNROLL
        for (int i = 0; i < z.n; ++i) {
          detail::swap_where(exchange, z(i, j), z(i, j + gap));
        }
      }
    }
  }
}

}  // namespace shoal::algo
