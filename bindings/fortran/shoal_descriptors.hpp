// Reads the descriptors in which Fortran passes arguments of assumed type and rank. Their layout is the compiler's own,
// so these sources are installed, and need nothing but shoal.h.
#pragma once

#include <ISO_Fortran_binding.h>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "shoal/shoal.h"

namespace shoal::detail::fortran {

/// Null for an optional argument that is absent.
using Descriptor = const CFI_cdesc_t*;

constexpr int failed_matrix = 100;

struct Failure : std::runtime_error {
  Failure(int stat, const std::string& message) : std::runtime_error(message), code(stat) {}

  int code;
};

template <class... Parts>
void require(bool holds, int code, const Parts&... parts) {
  if (!holds) {
    std::ostringstream message;
    message.imbue(std::locale::classic());
    (message << ... << parts);
    throw Failure(code, message.str());
  }
}

/// A real or complex array. Strides count elements.
struct Array {
  void* data = nullptr;
  std::int64_t type = 0;
  std::int64_t rank = 0;
  std::array<std::int64_t, 3> extents{};
  std::array<std::int64_t, 3> strides{};
};

/// The module's shoal_resident.
struct Resident {
  static constexpr std::int64_t allocated = 0x5245534944454e54;

  std::int64_t tag = 0;
  Array array;
};

/// Whether it is given, and allocated.
bool is_present(Descriptor x);

/// From a real or complex array, or a shoal_resident.
Array array_of(const char* name, Descriptor x);

/// Of a scalar or a vector of integers, or a matrix of them by columns.
std::vector<std::int64_t> integers_of(const char* name, Descriptor x);

/// Throws unless `x` holds integers of 4 or 8 bytes, in this shape.
void require_integers(const char* name, Descriptor x, const std::vector<std::int64_t>& shape);

/// Into integers that `require_integers` has passed.
void store_integers(const std::int32_t* numbers, Descriptor x);

std::optional<std::int64_t> integer_of(const char* name, Descriptor x);
bool logical_of(const char* name, Descriptor x, bool otherwise = false);
shoal_complex number_of(const char* name, Descriptor x, double otherwise);

/// The place of the string among `choices`, in either case, or 0 if it is absent.
int choice_of(const char* name, Descriptor x, std::initializer_list<std::string_view> choices);

}  // namespace shoal::detail::fortran
