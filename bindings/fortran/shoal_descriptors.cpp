#include "shoal_descriptors.hpp"

#include <algorithm>
#include <cctype>
#include <span>

namespace shoal::detail::fortran {
namespace {

constexpr int invalid = SHOAL_ERROR_INVALID_ARGUMENT;
constexpr int wrong_type = SHOAL_ERROR_WRONG_TYPE;

std::vector<std::int64_t> shape_of(Descriptor x) {
  std::vector<std::int64_t> shape(x->rank);
  std::transform(x->dim, x->dim + x->rank, shape.begin(), [](const CFI_dim_t& axis) { return axis.extent; });
  return shape;
}

std::string text_of(const std::vector<std::int64_t>& shape) {
  std::string text;
  for (const std::int64_t extent : shape) {
    text.append(text.empty() ? "" : ", ").append(std::to_string(extent));
  }
  return '(' + text + ')';
}

std::optional<shoal_type> scalar_type_of(Descriptor x) {
  constexpr std::array<CFI_type_t, 4> types{CFI_type_float, CFI_type_double, CFI_type_float_Complex,
                                            CFI_type_double_Complex};
  const auto index = static_cast<shoal_type>(std::ranges::find(types, x->type) - types.begin());
  return index <= SHOAL_COMPLEX128 ? std::optional(index) : std::nullopt;
}

bool holds_integers(Descriptor x) { return x->type == CFI_type_int32_t || x->type == CFI_type_int64_t; }

void require_integer_type(const char* name, Descriptor x) {
  require(is_present(x), invalid, name, " is not allocated");
  require(holds_integers(x), wrong_type, name, " has another type, expected integers of 4 or 8 bytes");
}

/// Calls `f` with a reference to each integer, in Fortran's order.
template <class F>
void for_each_integer(Descriptor x, F f) {
  const CFI_index_t rows = x->rank > 0 ? x->dim[0].extent : 1;
  const CFI_index_t cols = x->rank > 1 ? x->dim[1].extent : 1;
  for (CFI_index_t j = 0; j < cols; ++j) {
    for (CFI_index_t i = 0; i < rows; ++i) {
      void* const place =
          static_cast<char*>(x->base_addr) + (i > 0 ? i * x->dim[0].sm : 0) + (j > 0 ? j * x->dim[1].sm : 0);
      x->elem_len == 4 ? f(*static_cast<std::int32_t*>(place)) : f(*static_cast<std::int64_t*>(place));
    }
  }
}

template <class R>
shoal_complex number_at(const void* address, bool is_complex) {
  const auto* const parts = static_cast<const R*>(address);
  return {parts[0], is_complex ? parts[1] : 0};
}

}  // namespace

bool is_present(Descriptor x) { return x != nullptr && x->base_addr != nullptr; }

Array array_of(const char* name, Descriptor x) {
  require(is_present(x), invalid, name, " is not allocated");
  if (x->type == CFI_type_struct && x->rank == 0 && x->elem_len == sizeof(Resident)) {
    const auto& resident = *static_cast<const Resident*>(x->base_addr);
    require(resident.tag == Resident::allocated, invalid, name, " is not allocated");
    return resident.array;
  }
  const shoal_type type = scalar_type_of(x).value_or(-1);
  require(type >= 0, wrong_type, name, " has another type, expected real or complex numbers of 4 or 8 bytes a part");
  require(x->rank <= 3, invalid, name, " has rank ", int{x->rank}, ", expected at most 3");
  Array array{x->base_addr, type, x->rank};
  const auto bytes = static_cast<CFI_index_t>(x->elem_len);
  for (int axis = 0; axis < x->rank; ++axis) {
    const CFI_dim_t& dim = x->dim[axis];
    require(dim.extent >= 0, invalid, name, " has an assumed size, expected a section with bounds");
    require(dim.extent <= 1 || dim.sm % bytes == 0, invalid, name, " has elements ", dim.sm,
            " bytes apart, expected a multiple of their own ", bytes);
    array.extents.at(axis) = dim.extent;
    array.strides.at(axis) = dim.sm / bytes;
  }
  return array;
}

std::vector<std::int64_t> integers_of(const char* name, Descriptor x) {
  require_integer_type(name, x);
  require(x->rank <= 2, invalid, name, " has rank ", int{x->rank}, ", expected less");
  std::vector<std::int64_t> numbers;
  for_each_integer(x, [&](std::int64_t number) { numbers.push_back(number); });
  return numbers;
}

void require_integers(const char* name, Descriptor x, const std::vector<std::int64_t>& shape) {
  require_integer_type(name, x);
  require(shape_of(x) == shape, invalid, name, " has shape ", text_of(shape_of(x)), ", expected ",
          shape.empty() ? "a scalar" : text_of(shape));
}

void store_integers(const std::int32_t* numbers, Descriptor x) {
  for_each_integer(x, [&](auto& place) { place = *numbers++; });
}

std::optional<std::int64_t> integer_of(const char* name, Descriptor x) {
  if (!is_present(x)) {
    return std::nullopt;
  }
  require_integers(name, x, {});
  return integers_of(name, x).front();
}

bool logical_of(const char* name, Descriptor x, bool otherwise) {
  if (!is_present(x)) {
    return otherwise;
  }
  // The standard has a type code only for logical(c_bool), so the others are known by what they are not.
  require(x->rank == 0 && !scalar_type_of(x) && x->type != CFI_type_char && x->type != CFI_type_struct, wrong_type,
          name, " has another type or rank, expected one logical");
  const std::span bytes(static_cast<const char*>(x->base_addr), x->elem_len);
  return std::ranges::any_of(bytes, [](char byte) { return byte != 0; });
}

shoal_complex number_of(const char* name, Descriptor x, double otherwise) {
  if (!is_present(x)) {
    return {otherwise, 0};
  }
  require(x->rank == 0 && (holds_integers(x) || scalar_type_of(x)), wrong_type, name,
          " has another type or rank, expected one number");
  if (holds_integers(x)) {
    return {static_cast<double>(integers_of(name, x).front()), 0};
  }
  const bool is_complex = x->type == CFI_type_float_Complex || x->type == CFI_type_double_Complex;
  return x->elem_len == (is_complex ? 8 : 4) ? number_at<float>(x->base_addr, is_complex)
                                             : number_at<double>(x->base_addr, is_complex);
}

int choice_of(const char* name, Descriptor x, std::initializer_list<std::string_view> choices) {
  if (!is_present(x)) {
    return 0;
  }
  std::string_view given(static_cast<const char*>(x->base_addr), x->elem_len);
  given = given.substr(0, given.find_last_not_of(' ') + 1);
  const auto upper = [](unsigned char letter) { return std::toupper(letter); };
  std::string expected;
  int place = 0;
  for (const std::string_view choice : choices) {
    if (std::ranges::equal(given, choice, {}, upper, upper)) {
      return place;
    }
    expected.append(place++ == 0 ? "'" : " or '").append(choice).append("'");
  }
  throw Failure(invalid, std::string(name).append(" is '").append(given).append("', expected ").append(expected));
}

}  // namespace shoal::detail::fortran
