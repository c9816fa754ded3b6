// The Hermitian (or real symmetric) eigenproblem A = V diag(w) V^H, for each matrix of a batch.
//
// One triangle of A is read, and of the diagonal only the real part; A is not changed. w ascends. The eigenvectors are
// the columns of V, each with its largest component real and positive.
#pragma once

#include <optional>

#include "shoal/argument.hpp"
#include "shoal/plan.hpp"

namespace shoal {

/// The eigenvalues from `begin` up to but not including `end`, counted in ascending order.
struct Subset {
  Index begin = 0;
  Index end = 0;
};

struct EighOptions {
  Triangle triangle = Triangle::lower;
  std::optional<Subset> subset = std::nullopt;
};

/// With k eigenvalues in the subset, `values` holds real vectors of size k and `vectors` holds n x k matrices.
SHOAL_API void eigh(const Launch& launch, const Input& a, const Output& values, const Output& vectors,
                    const Output& status, const EighOptions& options = {});

SHOAL_API void eigvalsh(const Launch& launch, const Input& a, const Output& values, const Output& status,
                        const EighOptions& options = {});

struct GeneralizedOptions {
  Triangle triangle = Triangle::lower;  ///< Of both `a` and `b`.
  std::optional<Subset> subset = std::nullopt;
  bool factored = false;  ///< `b` holds what `cholesky` made of B in that triangle.
};

/// A V = B V diag(w) with V^H B V = I, for a positive definite B, which is read like A and not changed either.
/// A member is `not_positive_definite` if B is not, and `singular` if its results are out of range.
SHOAL_API void generalized_eigh(const Launch& launch, const Input& a, const Input& b, const Output& values,
                                const Output& vectors, const Output& status, const GeneralizedOptions& options = {});

SHOAL_API void generalized_eigvalsh(const Launch& launch, const Input& a, const Input& b, const Output& values,
                                    const Output& status, const GeneralizedOptions& options = {});

}  // namespace shoal
