// A rectangle of every member of an operand, as an operand.
#pragma once

#include "core/patch.hpp"

namespace shoal::detail {

/// It keeps the region, which is right for a patch on the diagonal.
inline Operand block_of(Operand x, Patch patch) {
  const Index corner = patch.row * x.row_stride + patch.col * x.col_stride;
  if (x.kind == Operand::Kind::field) {
    x.data = static_cast<const void*>(static_cast<const void* const*>(x.data) + corner);
  } else {
    x.origin += corner;
  }
  x.rows = patch.rows;
  x.cols = patch.cols;
  x.classify();
  return x;
}

}  // namespace shoal::detail
