// Products and copies of matrices of any shape. They have no status, and let NaN through.
#pragma once

#include "shoal/argument.hpp"
#include "shoal/plan.hpp"

namespace shoal {

struct MatmulOptions {
  Transform transform_a = Transform::none;
  Transform transform_b = Transform::none;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;  ///< With zero, C is not read.
};

/// C <- alpha transform(A) transform(B) + beta C.
SHOAL_API void matmul(const Launch& launch, const Input& a, const Input& b, const Output& c,
                      const MatmulOptions& options = {});

/// Converts between any two views of the same shape and scalar type, bit for bit.
SHOAL_API void copy(const Launch& launch, const Input& from, const Output& to);

}  // namespace shoal
