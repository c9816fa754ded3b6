// The Cholesky factorization of Hermitian positive definite matrices: A = L L^H, or A = U^H U in the upper triangle.
#pragma once

#include "shoal/argument.hpp"
#include "shoal/plan.hpp"

namespace shoal {

struct CholeskyOptions {
  Triangle triangle = Triangle::lower;
  bool zero_other_triangle = false;  ///< Otherwise it keeps its bits.
};

/// Reads one triangle of `a`, and of its diagonal the real part. `factor` may be the very view `a`.
SHOAL_API void cholesky(const Launch& launch, const Input& a, const Output& factor, const Output& status,
                        const CholeskyOptions& options = {});

/// A X = B from that triangle of A's factor. `x` may be the very view `b`.
SHOAL_API void cho_solve(const Launch& launch, const Input& factor, const Input& b, const Output& x,
                         const Output& status, Triangle triangle = Triangle::lower);

}  // namespace shoal
