#include "cpu/batch_split.hpp"
#include "cpu/eigh.hpp"
#include "cpu/kernels.hpp"

namespace shoal::detail {
namespace {

template <algo::Number S>
class LaneEigh final : public EighSolver {
 public:
  LaneEigh(const EighProblem& problem, bool fixed_size, int threads)
      : kernel_(with_instruction_set(
            [&]<InstructionSet Set>() { return lane_eigh_kernel<Set, S>(static_cast<int>(problem.n), fixed_size); })),
        split_(problem.batch, problem.n, kernel_.width, kernel_.scratch_bytes, threads) {}

  [[nodiscard]] std::size_t workspace_bytes() const override { return split_.workspace_bytes(); }

  void run(const EighCall& call, std::byte* workspace, CUstream_st* /*stream*/) const override {
    split_.run(call.a.batch, workspace, [&](Index begin, Index count, std::byte* scratch) {
      kernel_.run(typed_slice<S>(call, begin, count), scratch);
    });
  }

 private:
  LaneEighKernel<S> kernel_;
  BatchSplit split_;
};

}  // namespace

std::unique_ptr<EighSolver> make_lane_eigh(const EighProblem& problem, bool fixed_size, int threads) {
  return with_number(problem.type, [&]<class S>(S) -> std::unique_ptr<EighSolver> {
    return std::make_unique<LaneEigh<S>>(problem, fixed_size, threads);
  });
}

}  // namespace shoal::detail
