// eigh by cuSOLVER, in chunks of one size, so that the workspace is bounded and every matrix meets the same code.
#include <algorithm>

#include "cuda/cusolver.hpp"
#include "cuda/kernels.hpp"
#include "cuda/lease.hpp"
#include "cuda/solvers.hpp"

namespace shoal::detail::cuda {
namespace {

/// XsyevBatched has other code for a batch of one, which gives other bits and, up to this size, is slower than for two.
constexpr Index paired_limit = 128;

template <algo::Number S>
class CusolverEigh final : public Solver {
  using R = algo::LaneOf<S>;

 public:
  CusolverEigh(const Context& context, const Problem& problem, bool batched)
      : device_(context.device()), chunk_{problem.type, problem.n, 1, problem.operation == Operation::eigh, batched} {
    const DeviceScope scope(device_);
    require_no_capture(context.stream());
    const Lease<Cusolver> cusolver(device_);
    // cuSOLVER's need is close to proportional to the batch, so this takes two or three rounds.
    Index most = batched ? std::clamp<Index>(workspace_limit / (problem.n * problem.n * sizeof(S)), 1, 1 << 15) : 1;
    const Index batch = batched && problem.n <= paired_limit ? std::max<Index>(problem.batch, 2) : problem.batch;
    do {
      chunk_.batch = even_share(batch, most);
      sizes_ = cusolver->syev_workspace(chunk_);
      most = std::max<Index>(chunk_.batch * workspace_limit / static_cast<Index>(total_bytes()), 1);
    } while (most < chunk_.batch);
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return total_bytes(); }

  void run(const Call& any, std::byte* workspace, cudaStream_t stream) const override {
    const auto& call = std::get<EighCall>(any);
    const DeviceScope scope(device_);
    require_no_capture(stream);
    const Lease<Cusolver> cusolver(device_);
    const Parts parts = layout();
    const VendorBatch<S> batch{parts.at<S>(workspace, 0),
                               parts.at<R>(workspace, 1),
                               parts.at<VendorNote<R>>(workspace, 2),
                               parts.at<int>(workspace, 3),
                               chunk_.batch,
                               chunk_.vectors};
    for_each_chunk(call, chunk_.batch, [&](const EighCall& part) {
      check(launch_vendor_import(part, batch, stream), "launching the copy for cuSOLVER");
      cusolver->syev(chunk_, batch.matrices, batch.values, batch.info, parts.at<std::byte>(workspace, 4), sizes_,
                     stream);
      check(launch_vendor_export(batch, part, stream), "launching the copy from cuSOLVER");
    });
  }

 private:
  using Parts = AlignedParts<5>;

  [[nodiscard]] Parts layout() const {
    const std::size_t count = chunk_.batch;
    const std::size_t n = chunk_.n;
    return Parts({count * n * n * sizeof(S), count * n * sizeof(R), count * sizeof(VendorNote<R>), count * sizeof(int),
                  sizes_.device_bytes});
  }

  [[nodiscard]] std::size_t total_bytes() const { return layout().bytes(); }

  int device_;
  SyevProblem chunk_;
  VendorWorkspace sizes_;
};

}  // namespace

std::unique_ptr<Solver> make_cusolver_eigh(const Context& context, const Problem& problem, bool batched) {
  if (is_large_eigh(problem.n, batched)) {
    return make_large_eigh(context, problem);
  }
  return with_number(problem.type, [&]<class S>(S) -> std::unique_ptr<Solver> {
    return std::make_unique<CusolverEigh<S>>(context, problem, batched);
  });
}

}  // namespace shoal::detail::cuda
