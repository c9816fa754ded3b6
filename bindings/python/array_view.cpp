#include "array_view.hpp"

#include <nanobind/stl/complex.h>

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "member_operand.hpp"

namespace shoal::detail {
namespace {

ElementType type_of(const NdArray& array, std::string_view name) {
  using nanobind::dtype;
  const std::array types{
      dtype<float>(),        dtype<double>(),       dtype<std::complex<float>>(), dtype<std::complex<double>>(),
      dtype<std::int32_t>(), dtype<std::uint8_t>(), dtype<std::int16_t>(),        dtype<std::uint16_t>()};
  const auto* const type = std::ranges::find(types, array.dtype());
  if (type == types.end()) {
    fail(ErrorCode::wrong_type, name, " has a type that Shoal does not compute in");
  }
  return static_cast<ElementType>(type - types.begin());
}

Index extent_of(const NdArray& array, std::size_t axis) { return static_cast<Index>(array.shape(axis)); }

/// CuPy divides a negative byte stride by the item size without its sign. Multiplying back wraps round to it.
Index stride_of(const NdArray& array, std::size_t axis) {
  return static_cast<Index>(static_cast<std::uint64_t>(array.stride(axis)) * array.itemsize()) /
         static_cast<Index>(array.itemsize());
}

bool lie_alike(const NdArray& first, const NdArray& second) {
  bool alike = first.dtype() == second.dtype() && first.ndim() == second.ndim();
  for (std::size_t axis = 0; alike && axis < first.ndim(); ++axis) {
    alike = first.shape(axis) == second.shape(axis) &&
            (first.size() == 0 || first.shape(axis) == 1 || first.stride(axis) == second.stride(axis));
  }
  return alike;
}

}  // namespace

ArrayView::ArrayView(std::string name, const NdArray& array, int item_rank, const Shape& batch_shape)
    : name_(std::move(name)), arrays_{array} {
  require(0 <= item_rank && item_rank <= std::min<Index>(2, static_cast<Index>(array.ndim())), name_,
          " has too few axes");
  const std::size_t row = array.ndim() - item_rank;
  operand_ = member_operand(
      array.data(), type_of(array, name_), item_rank, row, [&](std::size_t axis) { return extent_of(array, axis); },
      [&](std::size_t axis) { return stride_of(array, axis); });
  add_batch_axes(row, batch_shape);
}

ArrayView::ArrayView(std::string name, std::vector<NdArray> entries, const Shape& item_shape, const Shape& batch_shape)
    : name_(std::move(name)), arrays_(std::move(entries)) {
  const Index rows = item_shape.at(0);
  const Index cols = item_shape.size() > 1 ? item_shape[1] : 1;
  require(!arrays_.empty() && std::ssize(arrays_) == rows * cols, name_, " has ", arrays_.size(), " entries, expected ",
          rows * cols);
  for (const NdArray& entry : arrays_) {
    require(lie_alike(entry, arrays_[0]), name_, " has entries with different strides, expected all to lie alike");
    table_.push_back(entry.data());
  }
  operand_ = {.kind = Operand::Kind::field,
              .type = type_of(arrays_[0], name_),
              .batch = 1,
              .rows = rows,
              .cols = cols,
              .row_stride = cols,
              .col_stride = 1,
              .item_rank = static_cast<std::int8_t>(item_shape.size())};
  add_batch_axes(arrays_[0].ndim(), batch_shape);
}

void ArrayView::add_batch_axes(std::size_t own_rank, const Shape& batch_shape) {
  require(own_rank <= batch_shape.size(), name_, " has more batch axes than the call");
  for (std::size_t back = 1; back <= batch_shape.size(); ++back) {
    const Index extent = batch_shape[batch_shape.size() - back];
    const Index own = back <= own_rank ? extent_of(arrays_[0], own_rank - back) : 1;
    require(own == extent || own == 1, name_, " does not broadcast to the batch");
    add_batch_axis(operand_, extent, own > 1 ? stride_of(arrays_[0], own_rank - back) : 0);
    (back == 1 ? depth_ : stacks_) *= extent;
  }
}

Output ArrayView::output() const {
  Operand operand = operand_;
  operand.name = name_.c_str();
  operand.data = table_.empty() ? operand.data : static_cast<const void*>(table_.data());
  return Output(operand);
}

TensorView::TensorView(std::string_view name, NdArray array) : array_(std::move(array)) {
  const ElementType type = array_.dtype() == nanobind::dtype<bool>() ? ElementType::uint8 : type_of(array_, name);
  tensor_ = OutputTensor(Tensor(array_.data(), type, {}));
  for (std::size_t axis = 0; axis < array_.ndim(); ++axis) {
    tensor_.shape.push_back(extent_of(array_, axis));
    tensor_.strides.push_back(stride_of(array_, axis));
  }
}

OutputFrames ArrayView::frames() const { return OutputFrames(FrameOperand{output().operand(), stacks_, depth_}); }

}  // namespace shoal::detail
