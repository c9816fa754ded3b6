// Plain NumPy arrays by Python's buffer protocol, which costs a tenth of what DLPack does.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <span>

#include "shoal/argument.hpp"
#include "shoal/tensor.hpp"

namespace shoal::detail {

class NumpyArray {
 public:
  using Extents = std::span<const Py_ssize_t>;

  /// Looks up what the others need of NumPy, once.
  static void prepare(nanobind::module_& module);

  /// Takes any object, but only an array of exactly NumPy's class is then `readable`.
  explicit NumpyArray(nanobind::handle object);
  /// A new array, of the shape `batch` and then `item`.
  NumpyArray(Extents batch, Extents item, ElementType type);
  NumpyArray(const NumpyArray&) = delete;
  NumpyArray& operator=(const NumpyArray&) = delete;
  ~NumpyArray() { PyBuffer_Release(&buffer_); }

  /// Whether it holds native, aligned numbers that are of one of the four scalar types, or are integers.
  [[nodiscard]] bool readable() const { return type_.has_value(); }
  [[nodiscard]] bool writable_as(ElementType type) const { return type_ == type && !integers_ && !buffer_.readonly; }
  /// The type in which it would be solved.
  [[nodiscard]] ElementType type() const { return type_.value_or(ElementType::float64); }
  [[nodiscard]] Extents shape() const { return {buffer_.shape, static_cast<std::size_t>(buffer_.ndim)}; }
  [[nodiscard]] Index size() const { return buffer_.len / buffer_.itemsize; }

  /// Takes a copy, unless it is of this type already.
  void convert(ElementType type);

  /// The last `item_rank` axes are those of a member. The others are `batch`, or there are none.
  [[nodiscard]] Output view(int item_rank, Extents batch) const;
  [[nodiscard]] OutputTensor tensor() const;

  /// Like NumPy, this gives a scalar in place of an array without axes.
  [[nodiscard]] nanobind::object result() const;

 private:
  void open(nanobind::handle array);
  [[nodiscard]] Index stride(int axis) const { return buffer_.strides[axis] / buffer_.itemsize; }

  Py_buffer buffer_{};
  std::optional<ElementType> type_;
  bool integers_ = false;
};

}  // namespace shoal::detail
