#include "core/tensor_checks.hpp"

#include <cmath>

#include "core/element.hpp"
#include "core/sizes.hpp"
#include "core/validate.hpp"

namespace shoal::detail {

static_assert(Tensor::max_rank <= max_rank);

std::ostream& operator<<(std::ostream& out, Extents extents) {
  out << '(';
  for (std::size_t axis = 0; axis < extents.sizes.size(); ++axis) {
    out << (axis == 0 ? "" : ", ") << extents.sizes[axis];
  }
  return out << (extents.sizes.size() == 1 ? ",)" : ")");
}

void require_sound(std::string_view name, const Tensor& tensor) {
  require(tensor.present, name, " is left out, expected an array");
  require(tensor.shape.size() <= Tensor::max_rank, name, " has ", tensor.shape.size(), " axes, expected at most ",
          Tensor::max_rank);
  require(tensor.strides.size() == tensor.shape.size(), name, " has shape ", Extents{tensor.shape}, " and strides ",
          Extents{tensor.strides}, ", expected a stride for each axis");
  double count = 1;
  double span = 0;
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    require(tensor.shape[axis] >= 0, name, " has shape ", Extents{tensor.shape}, ", expected no negative size");
    const auto size = static_cast<double>(std::max<Index>(tensor.shape[axis], 1));
    count *= size;
    span += (size - 1) * std::abs(static_cast<double>(tensor.strides[axis]));
  }
  require(std::max(count, span) < max_extent / 16, name, " has shape ", Extents{tensor.shape}, " and strides ",
          Extents{tensor.strides}, ", which reach beyond any memory");
}

void require_complex(std::string_view name, ElementType type) {
  if (!is_complex(type)) {
    fail(ErrorCode::wrong_type, name, " has type ", name_of(type), ", expected complex64 or complex128");
  }
}

void require_type(std::string_view name, const Tensor& tensor, ElementType wanted) {
  if (tensor.type != wanted) {
    fail(ErrorCode::wrong_type, name, " has type ", name_of(tensor.type), ", expected ", name_of(wanted));
  }
}

Array array_at(const Tensor& tensor, const void* data) {
  Array array{reinterpret_cast<std::intptr_t>(data), tensor.type};
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    array.add({tensor.shape[axis], tensor.shape[axis] > 1 ? tensor.strides[axis] : 0});
  }
  return array;
}

void require_usable(const Context& context, std::string_view name, const Array& array) {
  if (!array.empty()) {
    require_addressable(context.kind() == Context::Kind::cuda ? context : Context::cpu(1), name, array.address,
                        array.type);
  }
}

void require_distinct(std::string_view name, const Array& output) {
  require(output.empty() || !may_overlap_itself(output), name,
          " overlaps itself, expected an output with distinct elements");
}

void require_apart(std::string_view output_name, const Array& output, std::string_view name, const Array& other) {
  require(output.empty() || other.empty() || !overlaps(output, other), output_name, " overlaps ", name,
          ", expected separate memory");
}

}  // namespace shoal::detail
