// Eigen's backward stable solvers, at sizes fixed at compile time. Its closed forms for the smallest sizes are not.
#pragma once

#include <cstdint>

namespace shoal::bench {

/// In place, as LAPACK does it.
using EigenSolver = void (*)(double* matrices, double* vectors, std::int64_t count);

/// Null for a size that is not compiled.
EigenSolver eigen_eigh(std::int64_t n);
EigenSolver eigen_eigvals(std::int64_t n);
EigenSolver eigen_solve(std::int64_t n);

}  // namespace shoal::bench
