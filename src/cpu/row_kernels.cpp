#include "cpu/row_kernels.hpp"

#include <array>

namespace shoal::detail {
namespace {

/// The largest n with a matrix to a lane, in float32, float64, complex64 and complex128. The less arithmetic an
/// operation has for each entry, the sooner it costs too much to transpose a Lane's worth of matrices. Narrow registers
/// fill up sooner by rows.
std::array<Index, 4> lane_limits(Operation operation) {
  using Limits = std::array<Index, 4>;
  const bool wide = instruction_set() == InstructionSet::avx512;
  switch (operation) {
    case Operation::solve_triangular:
      return wide ? Limits{40, 24, 28, 20} : Limits{23, 20, 28, 16};
    case Operation::lu_solve:
    case Operation::cho_solve:
      return {56, wide ? 32 : 28, 40, 24};
    case Operation::lauum:
    case Operation::cho_inverse:
      return {56, 36, 48, 32};
    default:
      return {wide || operation == Operation::cholesky ? 64 : 56, 48, 48, 32};
  }
}

}  // namespace

bool goes_by_rows(const Problem& problem) {
  return problem.n > lane_limits(problem.operation).at(static_cast<std::size_t>(problem.type));
}

}  // namespace shoal::detail
