// The route cuda-stages: the kernels of eigh_stages.hpp, on chunks of the batch that bound the workspace.
#include "cuda/eigh_stages.hpp"
#include "cuda/kernels.hpp"
#include "cuda/runtime.hpp"
#include "cuda/solvers.hpp"
#include "cuda/vendor.hpp"

namespace shoal::detail::cuda {
namespace {

StageDevice describe_for_stages(int device) {
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "asking about the GPU");
    return value;
  };
  const int capability =
      10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
  return {shared_memory_limit(device), attribute(cudaDevAttrMultiProcessorCount),
          attribute(cudaDevAttrClusterLaunch) != 0 && runs_clusters(capability)};
}

template <algo::Number S>
class StagedEigh final : public Solver {
 public:
  StagedEigh(int device, const Problem& problem)
      : device_(device),
        limits_(describe_for_stages(device)),
        n_(problem.n),
        vectors_(finds_vectors(problem.operation)) {
    // Half of the limit is still several matrices for each multiprocessor.
    const auto each = static_cast<Index>(StageMemory<S>::layout(1, n_, vectors_).bytes());
    const Index most = std::min<Index>(workspace_limit / 2 / each, 1 << 15);
    chunk_ = divide_up(problem.batch, divide_up(problem.batch, most));
  }

  [[nodiscard]] std::size_t workspace_bytes() const override {
    return StageMemory<S>::layout(chunk_, n_, vectors_).bytes();
  }
  [[nodiscard]] bool capturable() const override { return true; }

  void run(const Call& any, std::byte* workspace, cudaStream_t stream) const override {
    const DeviceScope scope(device_);
    const auto& call = std::get<EighCall>(any);
    const StageMemory<S> memory(workspace, chunk_, n_, vectors_ && call.vectors.present());
    for (Index begin = 0; begin < call.a.batch; begin += chunk_) {
      const EighCall part = slice(call, begin, std::min(chunk_, call.a.batch - begin));
      check(launch_eigh_stages(part, memory, limits_, stream), "launching a kernel");
    }
  }

 private:
  int device_;
  StageDevice limits_;
  Index n_;
  bool vectors_;
  Index chunk_;
};

}  // namespace

bool fits_eigh_stages(int device, const Problem& problem) {
  const StageDevice limits = describe_for_stages(device);
  const int blocks =
      with_number(problem.type, [&]<class S>(S) { return least_cluster_blocks<S>(problem.n, limits.shared_limit); });
  return blocks == 1 || (blocks > 1 && limits.has_clusters);
}

std::unique_ptr<Solver> make_eigh_stages(int device, const Problem& problem) {
  return with_number(problem.type, [&]<class S>(S) -> std::unique_ptr<Solver> {
    return std::make_unique<StagedEigh<S>>(device, problem);
  });
}

}  // namespace shoal::detail::cuda
