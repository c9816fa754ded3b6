// The kernels that take over on the route `cpu-lane` where a Lane's worth of matrices outgrows the cache. They take one
// matrix at a time, with neighbours in a row in a register's lanes.
#pragma once

#include "cpu/kernels.hpp"

namespace shoal::detail {

/// It depends on neither the batch nor the layout, and so neither do the bits.
bool goes_by_rows(const Problem& problem);

/// For a LinearCall and a TriangleCall. Defined by row_lane.cpp, which is compiled for each instruction set and type.
template <class Specific, InstructionSet Set, algo::Number S>
LaneKernel<Specific> row_kernel(const Problem& problem);

}  // namespace shoal::detail
