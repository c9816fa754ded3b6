// Hermitian products of a triangular matrix with itself, and the inverse from a Cholesky factor.
#pragma once

#include "shoal/argument.hpp"
#include "shoal/plan.hpp"

namespace shoal {

struct LauumOptions {
  Triangle triangle = Triangle::lower;  ///< The one that is read.
  bool write_opposite = false;          ///< Whether the product goes to the other triangle, diagonal included.
  /// Whether the strict triangle that the product does not take is copied from `a`. Otherwise it keeps its bits.
  bool copy_other_triangle = false;
};

/// One triangle of L^H L, or of U U^H. `product` may be the very view `a`.
SHOAL_API void lauum(const Launch& launch, const Input& a, const Output& product, const Output& status,
                     const LauumOptions& options = {});

/// All of A^-1, from that triangle of A's Cholesky factor. `inverse` may be the very view `factor`.
SHOAL_API void cho_inverse(const Launch& launch, const Input& factor, const Output& inverse, const Output& status,
                           Triangle triangle = Triangle::lower);

}  // namespace shoal
