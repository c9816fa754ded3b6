// An array's last axes as an Operand, whichever library describes the array.
#pragma once

#include "shoal/detail/operand.hpp"

namespace shoal::detail {

/// One member, whose `item_rank` axes start at the axis `row`. `add_batch_axis` makes a batch of it.
template <class Extent, class Stride>
Operand member_operand(const void* data, ElementType type, int item_rank, std::size_t row, Extent extent,
                       Stride stride) {
  return {.data = data,
          .kind = Operand::Kind::strided,
          .type = type,
          .batch = 1,
          .rows = item_rank > 0 ? extent(row) : 1,
          .cols = item_rank > 1 ? extent(row + 1) : 1,
          .row_stride = item_rank > 0 ? stride(row) : 1,
          .col_stride = item_rank > 1 ? stride(row + 1) : 1,
          .item_rank = static_cast<std::int8_t>(item_rank)};
}

}  // namespace shoal::detail
