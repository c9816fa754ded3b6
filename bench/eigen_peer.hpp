// Eigen's iterative solver at a size fixed at compile time. Its closed form for 3 x 3 is not backward stable.
#pragma once

#include <cstdint>

namespace shoal::bench {

using EigenSolver = void (*)(const double* matrices, double* values, double* vectors, std::int64_t count);

/// Null for a size that is not compiled.
EigenSolver eigen_solver(std::int64_t n);

}  // namespace shoal::bench
