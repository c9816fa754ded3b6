// Moves one member between an operand and a column-major matrix.
#pragma once

#include <algorithm>

#include "core/patch.hpp"

namespace shoal::detail {

/// Calls `f(element, local)` for the entries of a patch that are in the operand's region. It goes down strips of a few
/// columns, so that both sides use whole cache lines whichever way the operand lies.
template <class S, class F>
void for_each_element(const Operand& operand, Index b, Patch patch, S* local, Index pitch, F f) {
  if (!operand.present()) {
    return;
  }
  const Operand x = operand;  // A copy, which the stores cannot alias.
  const std::intptr_t member = x.member<S>(b);
  const auto visit = [&](int i, int j) {
    if (x.region.contains(i, j)) {
      f(Operand::element<S>(member + x.entry<S>(patch.row + i, patch.col + j)), local[i + j * pitch]);
    }
  };
  constexpr int strip = 16;
  const bool by_rows = x.prefers_rows();
  for (int first = 0; by_rows && first < patch.cols; first += strip) {
    for (int i = 0; i < patch.rows; ++i) {
      for (int j = first; j < std::min(first + strip, patch.cols); ++j) {
        visit(i, j);
      }
    }
  }
  for (int j = 0; !by_rows && j < patch.cols; ++j) {
    for (int i = 0; i < patch.rows; ++i) {
      visit(i, j);
    }
  }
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
