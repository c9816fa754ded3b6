// The SIMD kernels of the nonsymmetric eigenproblem, for the instruction set SHOAL_ISA and the element type SHOAL_TYPE.
#include "core/spectrum.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_io.hpp"
#include "cpu/row_kernels.hpp"
#include "cpu/rows/eig.hpp"

namespace shoal::detail {
namespace SHOAL_ISA {
namespace {

using S = NumberFor<ElementType::SHOAL_TYPE>;
using R = algo::LaneOf<S>;

template <class L>
void solve_packs(const EigCall& call, Index first, Index end, std::byte* memory) {
  const algo::EigScratch<Packed<S, L>> scratch{reinterpret_cast<Packed<S, L>*>(memory), static_cast<int>(call.a.rows),
                                               call.vectors.present()};
  const MatrixPort<L, S> input(call.a, scratch.matrix().data, scratch.pitch(),
                               reinterpret_cast<std::uint16_t*>(scratch.base + scratch.size()));
  const MatrixPort<L, algo::Complex<R>> vector_output(call.vectors, scratch.vector(), 0, nullptr);
  // Members that lie a multiple of 2 KiB apart have the same entry of each in one or two sets of the nearest cache.
  const bool lane_by_lane =
      !call.vectors.batch_is_fastest && call.vectors.axes[0].stride * Index{2 * sizeof(R)} % 2048 == 0;
  for (Index begin = first; begin < end; begin += L::width) {
    const Members members{begin, clipped(end, begin, L::width)};
    input.load(members);
    const L status = algo::eig(algo::Solo{}, scratch, {call.balance, call.real_only}, [&](int j) SHOAL_INLINE_LAMBDA {
      if (!lane_by_lane) {
        vector_output.store(members, j, 1);
      }
      for (int lane = 0; lane_by_lane && lane < members.count; ++lane) {
        store_column(call.vectors, begin + lane, j, 0, 1,
                     [&](int i) SHOAL_INLINE_LAMBDA { return lane_of(scratch.vector()[i], lane); });
      }
    });
    for (int lane = 0; lane < members.count; ++lane) {
      store_spectrum(call, begin + lane, 0, 1, status_in(status, lane),
                     [&](int j) SHOAL_INLINE_LAMBDA { return lane_of(scratch.values()[j], lane); });
    }
  }
}

void solve_in_bands(const EigCall& call, Index begin, Index end, std::byte* memory) {
  const BandScratch<S> scratch(memory, static_cast<int>(call.a.rows), call.vectors.present());
  for (Index b = begin; b < end; ++b) {
    const int status = scratch.solve({call.a, b}, {call.balance, call.real_only}, [&](int j) {
      store_column(call.vectors, b, j, 0, 1, [&](int i) { return scratch.vector()[i]; });
    });
    store_spectrum(call, b, 0, 1, static_cast<Status>(status), [&](int j) { return scratch.values()[j]; });
  }
}

}  // namespace
}  // namespace SHOAL_ISA

template <>
LaneKernel<EigCall> lane_kernel<EigCall, InstructionSet::SHOAL_ISA, SHOAL_ISA::S>(const Problem& problem,
                                                                                  bool /*fixed_size*/) {
  using namespace SHOAL_ISA;
  using L = Twin<Pack<R>>;
  const auto n = static_cast<int>(problem.n);
  const algo::EigScratch<Packed<S, L>> scratch{nullptr, n, problem.operation == Operation::eig};
  return {L::width, scratch.size() * sizeof(Packed<S, L>) + MatrixPort<L, S>::table_size(n, n) * sizeof(std::uint16_t),
          solve_packs<L>};
}

template <>
LaneKernel<EigCall> row_kernel<EigCall, InstructionSet::SHOAL_ISA, SHOAL_ISA::S>(const Problem& problem) {
  using namespace SHOAL_ISA;
  const BandScratch<S> scratch(nullptr, static_cast<int>(problem.n), problem.operation == Operation::eig);
  return {1, scratch.bytes(), solve_in_bands};
}

}  // namespace shoal::detail
