// Plain NumPy arrays by NumPy's C API, which costs a small part of what DLPack does.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <numeric>
#include <span>

#include "core/element.hpp"
#include "shoal/argument.hpp"
#include "shoal/tensor.hpp"

namespace shoal::detail {

class NumpyArray {
 public:
  using Extents = std::span<const Py_ssize_t>;

  /// Before any other call.
  static void prepare();

  /// Takes any object, but only an array of exactly NumPy's class can then be `readable`.
  explicit NumpyArray(nanobind::handle object);
  /// A new array, of the shape `batch` and then `item`.
  NumpyArray(Extents batch, Extents item, ElementType type);

  /// Whether it holds integers, or native and aligned numbers of one of the four scalar types.
  [[nodiscard]] bool readable() const { return array_.is_valid(); }
  [[nodiscard]] bool writable_as(ElementType type) const;
  /// The type in which it would be solved.
  [[nodiscard]] ElementType type() const { return type_; }
  [[nodiscard]] Extents shape() const { return shape_; }
  [[nodiscard]] Index size() const { return std::reduce(shape_.begin(), shape_.end(), Index{1}, std::multiplies()); }

  /// Takes a copy, unless it is of this type already.
  void convert(ElementType type);

  /// The last `item_rank` axes are those of a member. The others are `batch`, or there are none.
  [[nodiscard]] Output view(int item_rank, Extents batch) const;
  [[nodiscard]] OutputTensor tensor() const;

  /// Like NumPy, this gives a scalar in place of an array without axes.
  [[nodiscard]] nanobind::object result() const;

 private:
  /// Takes over a new reference.
  void hold(PyObject* array, ElementType type);
  [[nodiscard]] Index stride(std::size_t axis) const { return byte_strides_[axis] / size_of(type_); }

  nanobind::object array_;
  ElementType type_ = {};
  void* data_ = nullptr;
  Extents shape_;
  const Py_ssize_t* byte_strides_ = nullptr;
};

}  // namespace shoal::detail
