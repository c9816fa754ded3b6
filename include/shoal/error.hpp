// Misuse and broken machinery throw. A matrix that cannot be solved does not: it gets a Status.
#pragma once

#include <stdexcept>
#include <string>

#include "shoal/export.h"

namespace shoal {

enum class ErrorCode {
  invalid_argument = 1,  ///< A wrong shape, option or kind of memory, or overlapping outputs. Nothing was written.
  wrong_type = 2,        ///< A wrong element type. Nothing was written.
  unavailable = 3,       ///< The device or instruction set that was asked for cannot be used here.
  out_of_memory = 4,
  backend_failure = 5,  ///< CUDA, cuSOLVER or LAPACK reported an error.
};

class SHOAL_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace shoal
