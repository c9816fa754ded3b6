#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/fail.hpp"
#include "cpu/kernels.hpp"

namespace shoal::detail {
namespace {

InstructionSet best_supported() {
#ifdef __x86_64__
  // These builtins also ask whether the operating system saves the wider registers.
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) {
    return InstructionSet::avx512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return InstructionSet::avx2;
  }
#endif
  return InstructionSet::baseline;
}

InstructionSet choose() {
  const InstructionSet best = std::min(best_supported(), InstructionSet::SHOAL_WIDEST_ISA);
  const char* const wanted = std::getenv("SHOAL_ISA");
  if (wanted == nullptr || *wanted == '\0') {
    return best;
  }
  for (const auto set : {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
    if (name_of(set) == wanted) {
      if (set > best) {
        fail(ErrorCode::unavailable, "SHOAL_ISA is ", wanted, ", but this ",
             set > best_supported() ? "processor" : "build", " goes up to ", name_of(best));
      }
      return set;
    }
  }
  fail(ErrorCode::invalid_argument, "SHOAL_ISA is \"", wanted, "\", expected avx512, avx2 or baseline");
}

}  // namespace

std::string_view name_of(InstructionSet set) {
  constexpr std::array<std::string_view, 3> names{"baseline", "avx2", "avx512"};
  return names.at(static_cast<std::size_t>(set));
}

InstructionSet instruction_set() {
  static const InstructionSet chosen = choose();
  return chosen;
}

}  // namespace shoal::detail
