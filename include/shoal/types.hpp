// Indices and scalar types.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "shoal/export.h"
#include "shoal/status.hpp"

namespace shoal {

using Index = std::int64_t;

template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, std::complex<float>> ||
                 std::same_as<T, std::complex<double>>;

/// The type of a Scalar's real part.
template <Scalar T>
using RealOf = decltype(std::real(T{}));

/// An element type, for callers that know it only at run time. `int32` is that of Status and of pivots, and the
/// last three are only for the pixels of frames.
enum class ElementType { float32, float64, complex64, complex128, int32, uint8, int16, uint16 };

template <class T>
concept IntegerPixel = std::same_as<T, std::uint8_t> || std::same_as<T, std::int16_t> || std::same_as<T, std::uint16_t>;

template <class T>
  requires Scalar<T> || IntegerPixel<T> || std::same_as<T, Status> || std::same_as<T, std::int32_t>
consteval ElementType element_type() {
  if (IntegerPixel<T>) {
    return sizeof(T) == 1 ? ElementType::uint8 : std::is_signed_v<T> ? ElementType::int16 : ElementType::uint16;
  }
  if (std::same_as<T, float>) {
    return ElementType::float32;
  }
  if (std::same_as<T, double>) {
    return ElementType::float64;
  }
  if (std::same_as<T, std::complex<float>>) {
    return ElementType::complex64;
  }
  return Scalar<T> ? ElementType::complex128 : ElementType::int32;
}

}  // namespace shoal
