// The kernels of row_kernels.hpp, for the instruction set SHOAL_ISA and the element type SHOAL_TYPE.
#include "cpu/row_kernels.hpp"
#include "cpu/rows/cholesky.hpp"
#include "cpu/rows/elimination.hpp"
#include "cpu/rows/given.hpp"
#include "cpu/rows/triangle.hpp"
#include "cpu/rows/tridiagonalize.hpp"

namespace shoal::detail {
namespace SHOAL_ISA {
namespace {

using S = NumberFor<ElementType::SHOAL_TYPE>;

template <class Member, class Specific>
void run(const Specific& call, Index begin, Index end, std::byte* scratch) {
  const Member member(call, scratch);
  for (Index b = begin; b < end; ++b) {
    finish_member<S>(call, b, member.run(b));
  }
}

}  // namespace
}  // namespace SHOAL_ISA

template <>
LaneKernel<LinearCall> row_kernel<LinearCall, InstructionSet::SHOAL_ISA, SHOAL_ISA::S>(const Problem& problem) {
  using namespace SHOAL_ISA;
  if (problem.operation == Operation::cholesky) {
    return {1, RowCholesky<S>::scratch_bytes(problem), run<RowCholesky<S>>};
  }
  if (eliminates(problem.operation)) {
    return {1, RowElimination<S>::scratch_bytes(problem), run<RowElimination<S>>};
  }
  return {1, RowGivenFactors<S>::scratch_bytes(problem), run<RowGivenFactors<S>>};
}

template <>
LaneKernel<TriangleCall> row_kernel<TriangleCall, InstructionSet::SHOAL_ISA, SHOAL_ISA::S>(const Problem& problem) {
  using namespace SHOAL_ISA;
  return {1, RowTriangle<S>::scratch_bytes(problem), run<RowTriangle<S>>};
}

template <>
void tridiagonalize_in_strips<InstructionSet::SHOAL_ISA>(const TridiagonalForm<SHOAL_ISA::S>& form) {
  SHOAL_ISA::StripReduction<SHOAL_ISA::S>::run(form);
}

}  // namespace shoal::detail
