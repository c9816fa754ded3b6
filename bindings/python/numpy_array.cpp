#include "numpy_array.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>

#include "member_operand.hpp"

namespace nb = nanobind;

namespace shoal::detail {
namespace {

/// In the order of ElementType.
constexpr std::array type_numbers{NPY_FLOAT, NPY_DOUBLE, NPY_CFLOAT, NPY_CDOUBLE};

int number_of(ElementType type) { return type_numbers.at(static_cast<std::size_t>(type)); }

PyArrayObject* fields_of(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

}  // namespace

void NumpyArray::prepare() {
  if (PyArray_ImportNumPyAPI() < 0) {
    throw nb::python_error();
  }
}

NumpyArray::NumpyArray(nb::handle object) {
  if (!PyArray_CheckExact(object.ptr())) {
    return;
  }
  PyArrayObject* const array = fields_of(object);
  const auto* const found = std::ranges::find(type_numbers, PyArray_TYPE(array));
  if (found == type_numbers.end()) {
    if (PyArray_ISINTEGER(array) || PyArray_ISBOOL(array)) {
      hold(object.inc_ref().ptr(), ElementType::float64);
    }
  } else if (PyArray_ISBEHAVED_RO(array) &&
             std::all_of(PyArray_STRIDES(array), PyArray_STRIDES(array) + PyArray_NDIM(array),
                         [&](npy_intp bytes) { return (bytes & (PyArray_ITEMSIZE(array) - 1)) == 0; })) {
    hold(object.inc_ref().ptr(), static_cast<ElementType>(found - type_numbers.begin()));
  }
}

NumpyArray::NumpyArray(Extents batch, Extents item, ElementType type) {
  std::array<npy_intp, NPY_MAXDIMS + 2> shape;
  auto* const end = std::ranges::copy(item, std::ranges::copy(batch, shape.data()).out).out;
  hold(PyArray_SimpleNew(static_cast<int>(end - shape.data()), shape.data(), number_of(type)), type);
}

void NumpyArray::hold(PyObject* array, ElementType type) {
  if (array == nullptr) {
    throw nb::python_error();
  }
  array_ = nb::steal(array);
  type_ = type;
  PyArrayObject* const fields = fields_of(array_);
  data_ = PyArray_DATA(fields);
  shape_ = {PyArray_DIMS(fields), static_cast<std::size_t>(PyArray_NDIM(fields))};
  byte_strides_ = PyArray_STRIDES(fields);
}

bool NumpyArray::writable_as(ElementType type) const {
  return readable() && PyArray_TYPE(fields_of(array_)) == number_of(type) && PyArray_ISWRITEABLE(fields_of(array_));
}

void NumpyArray::convert(ElementType type) {
  if (PyArray_TYPE(fields_of(array_)) != number_of(type)) {
    hold(PyArray_Cast(fields_of(array_), number_of(type)), type);
  }
}

Output NumpyArray::view(int item_rank, Extents batch) const {
  const std::size_t row = shape_.size() - item_rank;
  Operand operand = member_operand(
      data_, type_, item_rank, row, [&](std::size_t axis) { return shape_[axis]; },
      [&](std::size_t axis) { return stride(axis); });
  for (std::size_t axis = batch.size(); axis-- > 0;) {
    add_batch_axis(operand, batch[axis], row > 0 ? stride(axis) : 0);
  }
  return Output(operand);
}

OutputTensor NumpyArray::tensor() const {
  OutputTensor tensor(Tensor(data_, type_, {}));
  tensor.shape.assign(shape_.begin(), shape_.end());
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    tensor.strides.push_back(stride(axis));
  }
  return tensor;
}

nb::object NumpyArray::result() const {
  PyObject* const result = PyArray_Return(fields_of(array_.inc_ref()));
  if (result == nullptr) {
    throw nb::python_error();
  }
  return nb::steal(result);
}

}  // namespace shoal::detail
