// The route cuda-slabs: the kernels of slab_factors.hpp and slab_solve.hpp, on chunks that bound the workspace.
#include "cuda/chunks.hpp"
#include "cuda/kernels.hpp"
#include "cuda/runtime.hpp"
#include "cuda/slab_memory.hpp"
#include "cuda/solvers.hpp"

namespace shoal::detail::cuda {
namespace {

template <algo::Number S>
class SlabbedLinear final : public Solver {
 public:
  SlabbedLinear(int device, const Problem& problem) : device_(device), limits_(limits_of(device)), problem_(problem) {
    const Index each = std::max<Index>(static_cast<Index>(layout(1).bytes()), 1);
    chunk_ = even_share(problem.batch, std::min(workspace_limit / 2 / each, longest_grid_column));
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return layout(chunk_).bytes(); }
  [[nodiscard]] bool capturable() const override { return true; }

  void run(const Call& any, std::byte* workspace, cudaStream_t stream) const override {
    const DeviceScope scope(device_);
    const SlabMemory<S> memory(workspace, layout(chunk_), problem_.n);
    for_each_chunk(std::get<LinearCall>(any), chunk_, [&](const LinearCall& part) {
      check(launch_linear_slabs(part, memory, limits_, stream), "launching a kernel");
    });
  }

 private:
  [[nodiscard]] auto layout(Index count) const {
    return SlabMemory<S>::layout(problem_.operation, count, problem_.n, result_columns(problem_));
  }

  int device_;
  DeviceLimits limits_;
  Problem problem_;
  Index chunk_;
};

}  // namespace

std::unique_ptr<Solver> make_linear_slabs(int device, const Problem& problem) {
  return with_number(problem.type, [&]<class S>(S) -> std::unique_ptr<Solver> {
    return std::make_unique<SlabbedLinear<S>>(device, problem);
  });
}

}  // namespace shoal::detail::cuda
