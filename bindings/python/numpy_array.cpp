#include "numpy_array.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "core/element.hpp"

namespace nb = nanobind;

namespace shoal::detail {
namespace {

/// In the order of ElementType. The format of an unaligned or byte-swapped array has a prefix.
constexpr std::array<std::string_view, 4> formats{"f", "d", "Zf", "Zd"};
constexpr std::string_view integer_formats = "?bBhHiIlLqQ";

/// The module keeps these alive.
struct {
  nb::handle array_class;
  nb::handle empty;
  std::array<nb::handle, formats.size()> types;
} numpy;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

nb::handle dtype_of(ElementType type) { return numpy.types.at(static_cast<std::size_t>(type)); }

}  // namespace

void NumpyArray::prepare(nb::module_& module) {
  const nb::module_ package = nb::module_::import_("numpy");
  nb::list kept;
  const auto keep = [&](const nb::object& object) {
    kept.append(object);
    return nb::handle(object);
  };
  numpy.array_class = keep(package.attr("ndarray"));
  numpy.empty = keep(package.attr("empty"));
  for (std::size_t k = 0; k < formats.size(); ++k) {
    numpy.types.at(k) = keep(package.attr("dtype")(std::string(name_of(static_cast<ElementType>(k))).c_str()));
  }
  module.attr("_numpy_objects") = kept;
}

NumpyArray::NumpyArray(nb::handle object) {
  if (!object.type().is(numpy.array_class)) {
    return;
  }
  if (PyObject_GetBuffer(object.ptr(), &buffer_, PyBUF_RECORDS_RO) != 0) {  // As of dates.
    PyErr_Clear();
    return;
  }
  const std::string_view format = buffer_.format;
  const auto* const found = std::ranges::find(formats, format);
  if (found == formats.end()) {
    integers_ = format.size() == 1 && integer_formats.find(format[0]) != std::string_view::npos;
    type_ = integers_ ? std::optional(ElementType::float64) : std::nullopt;
  } else if (std::all_of(buffer_.strides, buffer_.strides + buffer_.ndim,
                         [&](Py_ssize_t bytes) { return bytes % buffer_.itemsize == 0; })) {
    type_ = static_cast<ElementType>(found - formats.begin());
  }
}

NumpyArray::NumpyArray(Extents batch, Extents item, ElementType type) : type_(type) {
  const auto shape = nb::steal<nb::tuple>(PyTuple_New(std::ssize(batch) + std::ssize(item)));
  if (!shape.is_valid()) {
    throw nb::python_error();
  }
  Py_ssize_t axis = 0;
  for (const Extents part : {batch, item}) {
    for (const Py_ssize_t extent : part) {
      PyTuple_SET_ITEM(shape.ptr(), axis++, nb::int_(extent).release().ptr());
    }
  }
  open(numpy.empty(shape, dtype_of(type)));
}

void NumpyArray::open(nb::handle array) {
  PyBuffer_Release(&buffer_);
  if (PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_STRIDES) != 0) {
    throw nb::python_error();
  }
}

void NumpyArray::convert(ElementType type) {
  if (integers_ || type_ != type) {
    open(nb::handle(buffer_.obj).attr("astype")(dtype_of(type)));
    type_ = type;
    integers_ = false;
  }
}

Output NumpyArray::view(int item_rank, Extents batch) const {
  const int row = buffer_.ndim - item_rank;
  Operand operand{.data = buffer_.buf,
                  .kind = Operand::Kind::strided,
                  .type = type(),
                  .batch = 1,
                  .rows = item_rank > 0 ? shape()[row] : 1,
                  .cols = item_rank > 1 ? shape()[row + 1] : 1,
                  .row_stride = item_rank > 0 ? stride(row) : 1,
                  .col_stride = item_rank > 1 ? stride(row + 1) : 1,
                  .item_rank = static_cast<std::int8_t>(item_rank)};
  for (auto axis = static_cast<int>(batch.size()) - 1; axis >= 0; --axis) {
    add_batch_axis(operand, batch[axis], row > 0 ? stride(axis) : 0);
  }
  return Output(operand);
}

OutputTensor NumpyArray::tensor() const {
  OutputTensor tensor(Tensor(buffer_.buf, type(), {}));
  tensor.shape.assign(shape().begin(), shape().end());
  for (int axis = 0; axis < buffer_.ndim; ++axis) {
    tensor.strides.push_back(stride(axis));
  }
  return tensor;
}

nb::object NumpyArray::result() const {
  const nb::handle array = buffer_.obj;
  return buffer_.ndim == 0 ? nb::object(array[nb::tuple()]) : nb::borrow(array);
}

}  // namespace shoal::detail
