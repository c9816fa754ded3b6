// Whether strided arrays share memory. Bounding ranges would not do: the fields of an array of structures interleave
// without touching, and that is a layout users have.
#pragma once

#include <algorithm>
#include <array>

#include "shoal/detail/operand.hpp"

namespace shoal::detail {

inline constexpr std::size_t max_rank = Operand::max_axes + 2;

/// Elements in memory, with no meaning to their axes.
struct Array {
  std::intptr_t address;
  ElementType type;
  std::size_t rank = 0;
  std::array<Operand::Axis, max_rank> axes = {};

  void add(Operand::Axis axis) { axes.at(rank++) = axis; }

  [[nodiscard]] bool empty() const {
    return std::any_of(axes.begin(), axes.begin() + rank, [](Operand::Axis axis) { return axis.extent == 0; });
  }
};

/// Exact, except that a search which grows too long ends in `true`.
bool overlaps(const Array& first, const Array& second);

/// False if each axis steps over everything that the axes with smaller strides span, which proves the elements
/// distinct.
bool may_overlap_itself(const Array& array);

}  // namespace shoal::detail
