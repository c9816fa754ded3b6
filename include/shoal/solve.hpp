// Linear systems, inverses and determinants, by Gaussian elimination with partial pivoting.
//
// B and X have n rows and any number of columns, and `x` may be the very view `b`. A member is `singular` if a pivot is
// zero or its result is out of range.
#pragma once

#include "shoal/argument.hpp"
#include "shoal/plan.hpp"

namespace shoal {

struct SolveOptions {
  Coefficient scale = 1.0;
  Coefficient shift = 0.0;
};

/// (scale A + shift I) X = B.
SHOAL_API void solve(const Launch& launch, const Input& a, const Input& b, const Output& x, const Output& status,
                     const SolveOptions& options = {});

/// P A = L U in LAPACK's form: `lu` holds U, and L without its unit diagonal. `pivots` holds int32 vectors, counted
/// from zero: step k exchanged rows k and pivots[k]. `lu` may be the very view `a`.
SHOAL_API void lu_factor(const Launch& launch, const Input& a, const Output& lu, const Output& pivots,
                         const Output& status);

/// A X = B from the results of `lu_factor`. Pivots that it cannot have written make a member `singular`.
SHOAL_API void lu_solve(const Launch& launch, const Input& lu, const Input& pivots, const Input& b, const Output& x,
                        const Output& status);

/// `inverse` may be the very view `a`.
SHOAL_API void inv(const Launch& launch, const Input& a, const Output& inverse, const Output& status);

/// One number for each member. Nothing overflows on the way to it. A singular matrix gives zero, and is `ok`.
SHOAL_API void det(const Launch& launch, const Input& a, const Output& determinant, const Output& status);

/// det A = sign exp(logarithm), with a real logarithm. A singular matrix gives 0 and minus infinity, and is `ok`.
SHOAL_API void slogdet(const Launch& launch, const Input& a, const Output& sign, const Output& logarithm,
                       const Output& status);

struct TriangularOptions {
  Transform transform = Transform::none;
  bool unit_diagonal = false;
  Input diagonal = {};  ///< Vectors that take the place of A's own diagonal, which is then not read.
};

/// transform(A) X = B, where A is one triangle of `a`. The other is not read.
SHOAL_API void solve_triangular(const Launch& launch, const Input& a, Triangle triangle, const Input& b,
                                const Output& x, const Output& status, const TriangularOptions& options = {});

}  // namespace shoal
