#pragma once

#include "shoal/detail/operand.hpp"

namespace shoal::detail {

/// A rectangle of a matrix.
struct Patch {
  int rows;
  int cols;
  Index row = 0;
  Index col = 0;

  SHOAL_INLINE static Patch whole(const Operand& x) { return {static_cast<int>(x.rows), static_cast<int>(x.cols)}; }

  [[nodiscard]] SHOAL_INLINE bool covers(const Operand& x) const { return rows == x.rows && cols == x.cols; }
};

/// How many of `total` there are from `first` on, up to `most`.
SHOAL_INLINE int clipped(Index total, Index first, int most) {
  return total - first < most ? static_cast<int>(total - first) : most;
}

}  // namespace shoal::detail
