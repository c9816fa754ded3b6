#pragma once

#include <cstdint>

namespace shoal {

/// What became of one matrix of a batch. Unless it is `ok`, that matrix's outputs hold NaN.
enum class Status : std::int32_t {
  ok = 0,
  nonfinite = 1,  ///< The part of the input that is read holds a NaN or an infinity.
  singular = 2,   ///< A pivot is zero, or the result is out of range.
  not_positive_definite = 3,
  no_convergence = 4,  ///< An iteration reached its limit.
  complex_eigenvalue = 5,
};

}  // namespace shoal
