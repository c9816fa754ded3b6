// The kernels of one instruction set, as a table of functions.
#pragma once

#include <cstddef>
#include <string_view>

#include "core/eigh_call.hpp"

namespace shoal::detail {

template <algo::Number S>
struct LaneEighKernel {
  int width;  ///< How many matrices it solves at once.
  std::size_t scratch_bytes;
  void (*run)(const TypedEighCall<S>& call, std::byte* scratch);
};

enum class InstructionSet { baseline, avx2, avx512 };

std::string_view name_of(InstructionSet set);

/// The best that this processor has, or the one that SHOAL_ISA names.
InstructionSet instruction_set();

/// Defined by eigh_lane.cpp, which is compiled once for each instruction set and scalar type.
template <InstructionSet Set, algo::Number S>
LaneEighKernel<S> lane_eigh_kernel(int n, bool fixed_size);

/// Calls `f.template operator()<Set>()` for the instruction set in use.
template <class F>
auto with_instruction_set(F f) {
#ifdef __x86_64__
  if (instruction_set() == InstructionSet::avx512) {
    return f.template operator()<InstructionSet::avx512>();
  }
  if (instruction_set() == InstructionSet::avx2) {
    return f.template operator()<InstructionSet::avx2>();
  }
#endif
  return f.template operator()<InstructionSet::baseline>();
}

}  // namespace shoal::detail
