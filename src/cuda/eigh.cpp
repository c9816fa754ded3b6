#include "cuda/eigh.hpp"

#include <algorithm>

#include "cuda/kernels.hpp"
#include "cuda/runtime.hpp"

namespace shoal::detail::cuda {
namespace {

/// Shoal's own kernels: one launch, no workspace.
template <algo::Number S>
class KernelEigh final : public EighSolver {
 public:
  KernelEigh(int device, Route route)
      : device_(device), launch_(route == Route::cuda_lane ? launch_eigh_lane<S> : launch_eigh_team<S>) {}

  [[nodiscard]] std::size_t workspace_bytes() const override { return 0; }
  [[nodiscard]] bool capturable() const override { return true; }

  void run(const EighCall& call, std::byte* /*workspace*/, cudaStream_t stream) const override {
    const DeviceScope scope(device_);
    constexpr Index most = Index{1} << 30;  // A grid has fewer than 2^31 blocks, and a block may take one matrix.
    for (Index begin = 0; begin < call.a.batch; begin += most) {
      check(launch_(typed_slice<S>(call, begin, std::min(most, call.a.batch - begin)), stream), "launching eigh");
    }
  }

 private:
  int device_;
  cudaError_t (*launch_)(const TypedEighCall<S>&, cudaStream_t);
};

}  // namespace

std::unique_ptr<EighSolver> make_eigh(const Context& context, const EighProblem& problem, Route route) {
  if (route == Route::cusolver || route == Route::cusolver_batched) {
    return make_cusolver_eigh(context, problem, route == Route::cusolver_batched);
  }
  return with_number(problem.type, [&]<class S>(S) -> std::unique_ptr<EighSolver> {
    return std::make_unique<KernelEigh<S>>(context.device(), route);
  });
}

}  // namespace shoal::detail::cuda
