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

}  // namespace shoal
