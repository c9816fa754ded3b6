// DLPack arrays as the core's operands.
#pragma once

#include <nanobind/ndarray.h>

#include <string>
#include <vector>

#include "shoal/frames.hpp"
#include "shoal/tensor.hpp"

namespace shoal::detail {

/// The Python package checks that outputs may be written.
using NdArray = nanobind::ndarray<nanobind::ro>;
using Shape = std::vector<Index>;

/// Keeps its arrays alive. Their leading axes are broadcast to `batch_shape`, whose last axis runs fastest.
class ArrayView {
 public:
  /// The last `item_rank` axes are those of one member.
  ArrayView(std::string name, const NdArray& array, int item_rank, const Shape& batch_shape);

  /// A field, from its entries in row-major order.
  ArrayView(std::string name, std::vector<NdArray> entries, const Shape& item_shape, const Shape& batch_shape);

  [[nodiscard]] Output output() const;

  /// The last axis of the batch counts the frames of a stack.
  [[nodiscard]] OutputFrames frames() const;

 private:
  void add_batch_axes(std::size_t own_rank, const Shape& batch_shape);

  std::string name_;
  std::vector<NdArray> arrays_;
  std::vector<const void*> table_;
  Operand operand_;
  Index stacks_ = 1;
  Index depth_ = 1;
};

/// Keeps its array alive. Booleans are bytes.
class TensorView {
 public:
  TensorView(std::string_view name, NdArray array);

  [[nodiscard]] const OutputTensor& tensor() const { return tensor_; }

 private:
  NdArray array_;
  OutputTensor tensor_;
};

inline Output absent_or(const ArrayView* view) { return view != nullptr ? view->output() : Output{}; }

}  // namespace shoal::detail
