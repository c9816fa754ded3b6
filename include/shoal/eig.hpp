// The eigenproblem A V = V diag(w) of general square matrices, for each matrix of a batch. A is not changed.
//
// w and V are complex, in A's precision. w has no order, but the conjugate pairs of a real matrix stand side by side,
// the one above the real axis first. Each column of V has length one, and its largest component real and positive.
#pragma once

#include "shoal/argument.hpp"
#include "shoal/plan.hpp"

namespace shoal {

struct EigOptions {
  /// Permute A and scale its rows and columns by powers of two first. That can gain many digits if their sizes differ.
  bool balance = true;
};

/// What `eigvals` does with imaginary parts.
enum class Imaginary {
  keep,
  discard,  ///< `values` is real, and gets the real parts.
  error,    ///< Likewise, but one beyond rounding error gives the status `complex_eigenvalue`.
};

struct EigvalsOptions {
  bool balance = true;
  Imaginary imaginary = Imaginary::keep;
};

/// `values` holds vectors of size n, and `vectors` holds n x n matrices of right eigenvectors.
SHOAL_API void eig(const Launch& launch, const Input& a, const Output& values, const Output& vectors,
                   const Output& status, const EigOptions& options = {});

SHOAL_API void eigvals(const Launch& launch, const Input& a, const Output& values, const Output& status,
                       const EigvalsOptions& options = {});

/// The real and the imaginary parts of w, each in real vectors of size n. A plan for `eigvals` serves.
SHOAL_API void eigvals_split(const Launch& launch, const Input& a, const Output& real_parts,
                             const Output& imaginary_parts, const Output& status, const EigOptions& options = {});

/// The largest real part in w: one real number for each member. n must be at least one.
SHOAL_API void spectral_abscissa(const Launch& launch, const Input& a, const Output& abscissa, const Output& status,
                                 const EigOptions& options = {});

}  // namespace shoal
