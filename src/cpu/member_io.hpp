// Moves one member between an operand and a column-major matrix.
#pragma once

#include <algorithm>

#include "core/patch.hpp"

namespace shoal::detail {

/// Calls `f(i, j)` for the entries of a patch that are in a region. By rows, it goes along strips of so few rows that
/// they stay in the cache, even if they lie a power of two apart.
template <class F>
SHOAL_INLINE void for_each_position(Patch patch, Region region, bool by_rows, F f) {
  constexpr int strip = 8;
  const int step = by_rows ? strip : patch.rows;
  for (int top = 0; top < patch.rows; top += step) {
    const int bottom = std::min(top + step, patch.rows);
    for (int j = region.side < 0 ? top : 0; j < (region.side > 0 ? bottom : patch.cols); ++j) {
      const int first = region.side > 0 ? std::max(top, j + region.gap) : top;
      const int end = region.side < 0 ? std::min(bottom, j + 1 - region.gap) : bottom;
      if (end - first == strip) {
        for (int k = 0; k < strip; ++k) {
          f(first + k, j);
        }
      } else {
        for (int i = first; i < end; ++i) {
          f(i, j);
        }
      }
    }
  }
}

/// Calls `f(element, local)` for the entries of a patch that are in the operand's region.
template <class S, class F>
void for_each_element(const Operand& x, Index b, Patch patch, S* local, Index pitch, F f) {
  if (!x.present() || patch.rows == 0 || patch.cols == 0) {
    return;
  }
  if (x.kind == Operand::Kind::field) {
    for_each_position(patch, x.region, false,
                      [&](int i, int j) { f(x.at<S>(b, patch.row + i, patch.col + j), local[i + j * pitch]); });
    return;
  }
  S* const corner = &x.at<S>(b, patch.row, patch.col);
  for_each_position(patch, x.region, x.prefers_rows(), [=, down = x.row_stride, across = x.col_stride](int i, int j) {
    f(corner[i * down + j * across], local[i + j * pitch]);
  });
}

template <class S>
void load_member(const Operand& operand, Index b, Patch patch, S* local, Index pitch) {
  for_each_element(operand, b, patch, local, pitch, [](const S& element, S& to) { to = element; });
}

template <class S>
void store_member(const Operand& operand, Index b, Patch patch, S* local, Index pitch) {
  for_each_element(operand, b, patch, local, pitch, [](S& element, const S& from) { element = from; });
}

}  // namespace shoal::detail
