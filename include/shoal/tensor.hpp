// A strided array of any rank, for operations whose axes have names of their own.
#pragma once

#include <utility>
#include <vector>

#include "shoal/types.hpp"

namespace shoal {

/// It owns no data. `{}` stands for an optional one that is left out.
struct Tensor {
  static constexpr int max_rank = 10;

  Tensor() = default;

  /// Strides count elements, and may be negative, or zero for an input. Without any, it is row-major with no gaps.
  template <class T>
  Tensor(const T* first, std::vector<Index> extents, std::vector<Index> steps = {})
      : Tensor(first, element_type<T>(), std::move(extents), std::move(steps)) {}

  Tensor(const void* first, ElementType element, std::vector<Index> extents, std::vector<Index> steps = {})
      : data(first), type(element), shape(std::move(extents)), strides(std::move(steps)), present(true) {
    if (strides.empty()) {
      strides.resize(shape.size());
      std::uint64_t count = 1;  // A shape that overflows it is refused by the operation.
      for (std::size_t axis = shape.size(); axis-- > 0; count *= static_cast<std::uint64_t>(shape[axis])) {
        strides[axis] = static_cast<Index>(count);
      }
    }
  }

  const void* data = nullptr;
  ElementType type = {};
  std::vector<Index> shape;
  std::vector<Index> strides;
  bool present = false;
};

struct OutputTensor : Tensor {
  OutputTensor() = default;
  explicit OutputTensor(Tensor writable) : Tensor(std::move(writable)) {}

  template <class T>
    requires(!std::is_const_v<T>)
  OutputTensor(T* first, std::vector<Index> extents, std::vector<Index> steps = {})
      : Tensor(first, std::move(extents), std::move(steps)) {}
};

}  // namespace shoal
