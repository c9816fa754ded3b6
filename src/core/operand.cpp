#include "shoal/detail/operand.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "core/sizes.hpp"

namespace shoal::detail {

void add_batch_axis(Operand& operand, Index extent, Index stride) {
  require(static_cast<double>(operand.batch) * static_cast<double>(extent) < max_extent,
          "the batch has more members than any memory holds");
  Operand::Axis& last = operand.axes[operand.rank - 1];
  operand.batch *= extent;
  if (operand.batch == 0) {
    operand.rank = 1;
    operand.axes[0] = {0, 0};
  } else if (last.extent == 1) {
    last = {extent, stride};
  } else if (extent == 1 || (stride % last.extent == 0 && stride / last.extent == last.stride)) {
    last.extent *= extent;
  } else {
    require(operand.rank < Operand::max_axes, "an array has more than ", Operand::max_axes,
            " batch axes that cannot be merged; expected fewer, or a contiguous copy");
    operand.axes[operand.rank++] = {extent, stride};
  }
}

Operand field_operand(const void* table, ElementType type, Index rows, Index cols, const Window& window) {
  Operand operand{.data = table,
                  .kind = Operand::Kind::field,
                  .type = type,
                  .batch = 1,
                  .rows = rows,
                  .cols = cols,
                  .row_stride = cols,
                  .col_stride = 1};
  Index stride = 1;
  for (std::size_t axis = 0; axis < window.box.size(); ++axis) {
    const Index box = window.box.at(axis);
    const Index begin = window.begin.at(axis);
    const Index size = window.size.at(axis);
    require(0 <= begin && 0 <= size && begin <= box && size <= box - begin, "a field's window has ", size,
            " cells from cell ", begin, " along ", std::string_view("xyz").at(axis), ", expected it inside the box of ",
            box);
    require(static_cast<double>(stride) * static_cast<double>(box) < max_extent / 16,
            "a field's box has more cells than any memory holds");
    add_batch_axis(operand, size, stride);
    operand.origin += begin * stride;
    stride *= box;
  }
  return operand;
}

}  // namespace shoal::detail
