// The kernels of the route `cpu-rows`, which also take over on `cpu-lane` where a Lane's worth of matrices outgrows the
// cache. They take one matrix at a time, with neighbours in a row in a register's lanes.
#pragma once

#include "cpu/kernels.hpp"
#include "shoal/algo/lane/square.hpp"

namespace shoal::detail {

/// On `cpu-lane`. It depends on neither the batch nor the layout, and so neither do the bits.
bool goes_by_rows(const Problem& problem);

/// Whether `substitution_kernel` takes the problem, which then does not go by rows. Nor does this depend on them.
bool goes_line_by_line(const Problem& problem);

/// Defined by row_lane.cpp for a LinearCall and a TriangleCall, by product_lane.cpp for a ProductCall and by
/// eig_lane.cpp for an EigCall. All are compiled for each instruction set and type.
template <class Specific, InstructionSet Set, algo::Number S>
LaneKernel<Specific> row_kernel(const Problem& problem);

/// A = Q T Q^H, as LAPACK's ?hetrd leaves it in the lower triangle.
template <algo::Number S>
struct TridiagonalForm {
  static constexpr int work_columns = 5;

  algo::SquareRef<S> a;  ///< Scaled, and with columns of whole cache lines. It takes the reflectors.
  algo::LaneOf<S>* diagonal;
  algo::LaneOf<S>* couplings;
  S* weights;
  S* work;  ///< With the pitch of `a`.
};

/// Defined by row_lane.cpp. The LAPACK routes of `eigh` start with it.
template <InstructionSet Set, algo::Number S>
void tridiagonalize_in_strips(const TridiagonalForm<S>& form);

}  // namespace shoal::detail
