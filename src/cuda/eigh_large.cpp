// eigh of large matrices, one at a time on the whole GPU: Householder reduction, divide and conquer, and the way back.
// Shoal's kernels do what memory or latency bounds, and cuBLAS the products.
#include "cuda/eigh_io.hpp"
#include "cuda/reflectors.hpp"
#include "cuda/solvers.hpp"
#include "cuda/tridiagonal_eigen.hpp"

namespace shoal::detail::cuda {
namespace {

template <algo::Number S>
class LargeEigh final : public Solver {
  using R = algo::LaneOf<S>;

 public:
  LargeEigh(int device, const Problem& problem)
      : device_(device), type_(problem.type), n_(problem.n), vectors_(finds_vectors(problem.operation)) {}

  [[nodiscard]] std::size_t workspace_bytes() const override { return layout().bytes(); }

  void run(const Call& any, std::byte* workspace, cudaStream_t stream) const override {
    const DeviceScope scope(device_);
    require_no_capture(stream);
    const auto& call = std::get<EighCall>(any);
    for (Index b = 0; b < call.a.batch; ++b) {
      run_member(slice(call, b, 1), workspace, stream);
    }
  }

 private:
  using Parts = AlignedParts<9>;

  [[nodiscard]] Parts layout() const {
    const std::size_t n = n_;
    const std::size_t stages =
        std::max({tridiagonalize_workspace(type_, n_), tridiagonal_eigen_workspace(type_, n_, vectors_),
                  vectors_ ? apply_reflectors_workspace(type_, n_) : 0});
    return Parts({n * n * sizeof(S), vectors_ ? n * n * sizeof(S) : 0, n * sizeof(S), n * sizeof(S), n * sizeof(R),
                  n * sizeof(R), sizeof(VendorNote<R>), sizeof(int), stages});
  }

  void run_member(const EighCall& call, std::byte* workspace, cudaStream_t stream) const {
    const Parts parts = layout();
    S* const matrix = parts.at<S>(workspace, 0);
    S* const vectors = vectors_ ? parts.at<S>(workspace, 1) : nullptr;
    const Reflectors q{DeviceBlock::dense(matrix, type_, n_, n_), parts.at<S>(workspace, 2), parts.at<S>(workspace, 3)};
    R* const couplings = parts.at<R>(workspace, 4);
    VendorBatch<S> batch{
        matrix,  parts.at<R>(workspace, 5), parts.at<VendorNote<R>>(workspace, 6), parts.at<int>(workspace, 7), 1,
        vectors_};
    auto* const scratch = parts.at<std::byte>(workspace, 8);

    check(launch_plain_import(call, batch, stream), "launching a kernel");
    tridiagonalize(device_, q, batch.values, couplings, scratch, stream);
    solve_tridiagonal(device_, {type_, n_, batch.values, couplings, vectors, batch.info}, scratch, stream);
    if (vectors_) {
      apply_reflectors(device_, q, DeviceBlock::dense(vectors, type_, n_, n_), scratch, stream);
      batch.matrices = vectors;
    }
    check(launch_plain_export(batch, call, stream), "launching a kernel");
  }

  int device_;
  ElementType type_;
  Index n_;
  bool vectors_;
};

}  // namespace

std::unique_ptr<Solver> make_large_eigh(const Context& context, const Problem& problem) {
  const DeviceScope scope(context.device());
  require_no_capture(context.stream());
  return with_number(problem.type, [&]<class S>(S) -> std::unique_ptr<Solver> {
    return std::make_unique<LargeEigh<S>>(context.device(), problem);
  });
}

}  // namespace shoal::detail::cuda
