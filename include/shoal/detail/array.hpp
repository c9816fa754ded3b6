// An argument with its type and rank known only at run time: what every language's API hands to the core.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "shoal/view.hpp"

namespace shoal::detail {

/// The last axes are those of one matrix or vector; all before them count the batch.
struct Array {
  const void* data;
  ElementType type;
  std::span<const Index> shape;
  std::span<const Index> strides;

  [[nodiscard]] bool empty() const { return std::find(shape.begin(), shape.end(), 0) != shape.end(); }
};

/// An Array that holds its own shape and strides.
template <std::size_t Rank>
struct FixedArray {
  const void* data;
  ElementType type;
  std::array<Index, Rank> shape;
  std::array<Index, Rank> strides;

  [[nodiscard]] Array array() const { return {data, type, shape, strides}; }
};

template <class T>
FixedArray<3> erase(MatrixView<T> m) {
  return {m.data,
          element_type<std::remove_const_t<T>>(),
          {m.batch, m.rows, m.cols},
          {m.batch_stride, m.row_stride, m.col_stride}};
}

template <class T>
FixedArray<2> erase(VectorView<T> v) {
  return {v.data, element_type<T>(), {v.batch, v.size}, {v.batch_stride, v.stride}};
}

inline FixedArray<1> erase(StatusView s) { return {s.data, ElementType::int32, {s.batch}, {s.stride}}; }

}  // namespace shoal::detail
