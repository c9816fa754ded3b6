// The kernels of one instruction set, as a table of functions.
#pragma once

#include <cstddef>
#include <string_view>

#include "core/call.hpp"

namespace shoal::detail {

template <class Specific>
struct LaneKernel {
  int width;  ///< How many members it takes at once.
  std::size_t scratch_bytes;
  void (*run)(const Specific& call, Index begin, Index end, std::byte* scratch);
};

enum class InstructionSet { baseline, avx2, avx512 };

std::string_view name_of(InstructionSet set);

/// The best that this processor and this build have, or the one that SHOAL_ISA names.
InstructionSet instruction_set();

/// Defined for each kind of call by a file named *_lane.cpp, which is compiled for each instruction set and type.
template <class Specific, InstructionSet Set, algo::Number S>
LaneKernel<Specific> lane_kernel(const Problem& problem, bool fixed_size);

/// For given factors and one right-hand side. Defined in the same way, by substitution_lane.cpp.
template <InstructionSet Set, algo::Number S>
LaneKernel<LinearCall> substitution_kernel(const Problem& problem);

}  // namespace shoal::detail
