// From an ElementType to its properties, and to the type that the algorithms compute in.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <tuple>

#include "shoal/algo/number.hpp"
#include "shoal/types.hpp"

namespace shoal::detail {

constexpr std::string_view name_of(ElementType type) {
  constexpr std::array<std::string_view, 8> names{"float32", "float64", "complex64", "complex128",
                                                  "int32",   "uint8",   "int16",     "uint16"};
  return names.at(static_cast<std::size_t>(type));
}

constexpr Index size_of(ElementType type) {
  constexpr std::array<Index, 8> sizes{4, 8, 8, 16, 4, 1, 2, 2};
  return sizes.at(static_cast<std::size_t>(type));
}

constexpr bool is_complex(ElementType type) {
  return type == ElementType::complex64 || type == ElementType::complex128;
}

constexpr bool is_integer(ElementType type) { return type >= ElementType::int32; }

constexpr ElementType real_type(ElementType type) {
  if (type == ElementType::complex64) {
    return ElementType::float32;
  }
  return type == ElementType::complex128 ? ElementType::float64 : type;
}

constexpr ElementType complex_type(ElementType type) {
  return real_type(type) == ElementType::float32 ? ElementType::complex64 : ElementType::complex128;
}

template <ElementType Type>
using NumberFor = std::tuple_element_t<static_cast<std::size_t>(Type),
                                       std::tuple<float, double, algo::Complex<float>, algo::Complex<double>>>;

/// Rounds a constant to the type of the matrices. If that is real, so is the constant.
template <algo::Number S>
SHOAL_INLINE S rounded(algo::Complex<double> x) {
  using L = algo::LaneOf<S>;
  if constexpr (algo::is_complex<S>) {
    return {L(static_cast<algo::Real<L>>(x.re)), L(static_cast<algo::Real<L>>(x.im))};
  } else {
    return L(static_cast<algo::Real<L>>(x.re));
  }
}

/// Calls `f` with a value of the algorithms' type for one of the four scalar types.
template <class F>
decltype(auto) with_number(ElementType type, F f) {
  if (type == ElementType::float32) {
    return f(float{});
  }
  if (type == ElementType::float64) {
    return f(double{});
  }
  if (type == ElementType::complex64) {
    return f(algo::Complex<float>{});
  }
  return f(algo::Complex<double>{});
}

}  // namespace shoal::detail
