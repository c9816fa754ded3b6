#include "cpu/row_kernels.hpp"

#include <array>

#include "core/routing.hpp"

namespace shoal::detail {
namespace {

/// A size for each of float32, float64, complex64 and complex128.
using Limits = std::array<Index, 4>;

/// The largest n with a matrix to a lane. The less arithmetic an operation has for each entry, the sooner it costs too
/// much to transpose a Lane's worth of matrices. Narrow registers fill up sooner by rows.
Limits lane_limits(const Problem& problem) {
  const bool wide = instruction_set() == InstructionSet::avx512;
  switch (problem.operation) {
    case Operation::solve_triangular:
      return wide ? Limits{31, 20, 28, 15} : Limits{14, 11, 15, 10};
    case Operation::lu_solve:
      return wide ? Limits{56, 31, 40, 24} : Limits{24, 15, 24, 12};
    case Operation::cho_solve:
      return wide ? Limits{56, 31, 31, 23} : Limits{43, 24, 31, 17};
    case Operation::inv:
      return wide ? Limits{48, 32, 31, 24} : Limits{28, 19, 23, 23};
    case Operation::lu_factor:
      return wide ? Limits{52, 37, 44, 28} : Limits{35, 28, 31, 24};
    case Operation::det:
    case Operation::slogdet:
      return wide ? Limits{60, 44, 44, 31} : Limits{43, 31, 31, 24};
    case Operation::cholesky:
      return {64, 56, 48, 40};
    case Operation::lauum:
    case Operation::cho_inverse:
      return {56, 36, 48, 32};
    default:
      if (2 * problem.columns >= problem.n) {
        return wide ? Limits{37, 28, 28, 22} : Limits{30, 24, 28, 20};
      }
      return wide ? Limits{64, 48, 48, 32} : Limits{56, 40, 48, 32};
  }
}

}  // namespace

bool goes_line_by_line(const Problem& problem) {
  // From memory, lines stay ahead of rows for longer than from the cache. These limits lie between the two.
  const Limits limits = instruction_set() == InstructionSet::avx512 ? Limits{88, 56, 79, 63} : Limits{79, 63, 72, 56};
  // Here lines fall behind BLAS itself in a batch that comes from memory, and rows do not.
  const bool lags =
      problem.operation == Operation::solve_triangular && problem.type == ElementType::float64 && problem.n == 32;
  return is_given_factors(problem.operation) && problem.columns == 1 && !lags &&
         problem.n <= limits.at(static_cast<std::size_t>(problem.type));
}

bool goes_by_rows(const Problem& problem) {
  return problem.n > lane_limits(problem).at(static_cast<std::size_t>(problem.type));
}

}  // namespace shoal::detail
