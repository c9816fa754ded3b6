// What every route of a TriangleCall does alike.
#pragma once

#include "core/call.hpp"
#include "shoal/algo/scalar/bulk.hpp"
#include "shoal/status.hpp"

namespace shoal::detail {

template <algo::Number S>
SHOAL_INLINE bool is_finite_number(S x) {
  return algo::is_finite(algo::add_bulk(x, algo::LaneOf<S>(0)));
}

SHOAL_INLINE bool takes_product(const TriangleCall& call, Index row, Index col) {
  return (row >= col && call.writes_lower()) || (row <= col && call.writes_upper());
}

/// Writes the status of member b and, if it failed, NaN over its product. The work is shared among `threads` callers.
template <algo::Number S>
SHOAL_INLINE void finish_member(const TriangleCall& call, Index b, Status status, int thread = 0, int threads = 1) {
  if (thread == 0 && call.status.present()) {
    call.status.at<Status>(b) = status;
  }
  const bool by_rows = call.x.by_rows;
  SHOAL_NO_UNROLL
  for (Index line = 0; status != Status::ok && line < call.x.rows; ++line) {
    SHOAL_NO_UNROLL
    for (Index place = thread; place < call.x.rows; place += threads) {
      if (const Index row = by_rows ? line : place, col = by_rows ? place : line; takes_product(call, row, col)) {
        call.x.at<S>(b, row, col) = algo::not_a_number<S>();
      }
    }
  }
}

}  // namespace shoal::detail
