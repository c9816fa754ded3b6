#pragma once

#include "cpu/kernels.hpp"

namespace shoal::detail {

/// Calls `f.template operator()<Set>()` for the instruction set in use, which is one of those that were built.
template <InstructionSet Set = InstructionSet::SHOAL_WIDEST_ISA, class F>
auto with_instruction_set(F f) {
  if constexpr (Set != InstructionSet::baseline) {
    if (instruction_set() != Set) {
      return with_instruction_set<static_cast<InstructionSet>(static_cast<int>(Set) - 1)>(f);
    }
  }
  return f.template operator()<Set>();
}

}  // namespace shoal::detail
