// Writes one member's eigenvalues to whichever outputs an EigCall has.
#pragma once

#include "core/call.hpp"

namespace shoal::detail {

/// Writes `entry(i)` to the rows `rank`, `rank + size`, ... of a column of member b, if the operand is present.
template <class Entry>
SHOAL_INLINE void store_column(const Operand& x, Index b, int col, int rank, int size, Entry entry) {
  using T = decltype(entry(0));
  if (x.present()) {
    const std::intptr_t member = x.member<T>(b);
    SHOAL_NO_UNROLL
    for (int i = rank; i < x.rows; i += size) {
      Operand::element<T>(member + x.entry<T>(i, col)) = entry(i);
    }
  }
}

/// Thread `rank` of `size` does its share. `value(j)` is eigenvalue j, which is NaN unless the status is `ok`.
template <class Value>
SHOAL_INLINE void store_spectrum(const EigCall& call, Index b, int rank, int size, Status status, Value value) {
  store_column(call.values, b, 0, rank, size, value);
  store_column(call.real, b, 0, rank, size, [&](int j) SHOAL_INLINE_LAMBDA { return value(j).re; });
  store_column(call.imaginary, b, 0, rank, size, [&](int j) SHOAL_INLINE_LAMBDA { return value(j).im; });
  store_column(call.abscissa, b, 0, rank, size, [&](int /*row*/) SHOAL_INLINE_LAMBDA {
    auto largest = value(0).re;
    SHOAL_NO_UNROLL
    for (int j = 1; j < call.a.rows; ++j) {
      largest = largest < value(j).re ? value(j).re : largest;
    }
    return largest;
  });
  store_column(call.status, b, 0, rank, size, [&](int /*row*/) SHOAL_INLINE_LAMBDA { return status; });
}

}  // namespace shoal::detail
