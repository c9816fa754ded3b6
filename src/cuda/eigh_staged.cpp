// The route cuda-stages: the kernels of eigh_stages.hpp, on chunks of the batch that bound the workspace.
#include "cuda/chunks.hpp"
#include "cuda/eigh_stages.hpp"
#include "cuda/kernels.hpp"
#include "cuda/runtime.hpp"
#include "cuda/solvers.hpp"

namespace shoal::detail::cuda {
namespace {

template <algo::Number S>
class StagedEigh final : public Solver {
 public:
  StagedEigh(int device, const Problem& problem)
      : device_(device), limits_(limits_of(device)), n_(problem.n), vectors_(finds_vectors(problem.operation)) {
    // Half of the limit is still several matrices for each multiprocessor.
    const auto each = static_cast<Index>(StageMemory<S>::layout(1, n_, vectors_).bytes());
    const Index most = std::min<Index>(workspace_limit / 2 / each, 1 << 15);
    chunk_ = even_share(problem.batch, most);
  }

  [[nodiscard]] std::size_t workspace_bytes() const override {
    return StageMemory<S>::layout(chunk_, n_, vectors_).bytes();
  }
  [[nodiscard]] bool capturable() const override { return true; }

  void run(const Call& any, std::byte* workspace, cudaStream_t stream) const override {
    const DeviceScope scope(device_);
    const auto& call = std::get<EighCall>(any);
    const StageMemory<S> memory(workspace, chunk_, n_, vectors_ && call.vectors.present());
    for_each_chunk(call, chunk_, [&](const EighCall& part) {
      check(launch_eigh_stages(part, memory, limits_, stream), "launching a kernel");
    });
  }

 private:
  int device_;
  DeviceLimits limits_;
  Index n_;
  bool vectors_;
  Index chunk_;
};

}  // namespace

bool fits_eigh_stages(int device, const Problem& problem) {
  const DeviceLimits limits = limits_of(device);
  return with_number(problem.type, [&]<class S>(S) {
    constexpr int most = cuda_eigh_stages_limit;
    const int blocks = least_cluster_blocks<S>(problem.n, limits.shared_limit);
    const std::size_t slab =
        problem.n <= most / 2 ? sizeof(SlabScratch<S, most / 2, 1>) : sizeof(SlabScratch<S, most, 1>);
    return (blocks == 1 || (blocks > 1 && limits.has_clusters)) &&
           slab <= static_cast<std::size_t>(limits.shared_limit);
  });
}

std::unique_ptr<Solver> make_eigh_stages(int device, const Problem& problem) {
  return with_number(problem.type, [&]<class S>(S) -> std::unique_ptr<Solver> {
    return std::make_unique<StagedEigh<S>>(device, problem);
  });
}

}  // namespace shoal::detail::cuda
