// The generalized Hermitian eigenproblem beyond Shoal's fused kernels, as the steps of algo/pencil.hpp on dense copies:
// a Cholesky factorization and triangular solves, around an eigensolver. A member that fails in one step is NaN
// in all later ones.
#include <algorithm>

#include "core/executor.hpp"
#include "core/patch.hpp"
#include "cuda/cublas.hpp"
#include "cuda/kernels.hpp"
#include "cuda/lease.hpp"
#include "cuda/solvers.hpp"
#include "cuda/vendor.hpp"
#include "shoal/algo/pencil.hpp"

namespace shoal::detail::cuda {
namespace {

template <algo::Number S>
class SteppedPencil final : public Solver {
  using R = algo::LaneOf<S>;

 public:
  SteppedPencil(const Context& context, const Problem& problem, Route route)
      : device_(context.device()),
        type_(problem.type),
        n_(problem.n),
        large_(is_large_eigh(n_, route != Route::cusolver)) {
    const Context on_device = Context::cuda(context.stream(), device_);
    const auto linear_solver = [&](Operation operation, Index columns) {
      const Problem step{operation, type_, chunk_, n_, columns};
      const Route vendor = route == Route::cusolver ? route : Route::cusolver_batched;
      return n_ <= cuda_linear_slabs_limit ? make_plan(on_device, step, {}).solver : make_solver(context, step, vendor);
    };
    const Operation standard = finds_vectors(problem.operation) ? Operation::eigh : Operation::eigvalsh;
    Index most = large_ ? 1 : std::clamp<Index>(workspace_limit / (4 * n_ * n_ * sizeof(S)), 1, 1 << 15);
    do {
      chunk_ = even_share(problem.batch, most);
      cholesky_ = linear_solver(Operation::cholesky, 0);
      triangular_ = linear_solver(Operation::solve_triangular, n_);
      eigh_ = make_solver(context, {standard, type_, chunk_, n_}, route);
      most = std::max<Index>(chunk_ * workspace_limit / static_cast<Index>(layout().bytes()), 1);
    } while (most < chunk_);
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return layout().bytes(); }
  [[nodiscard]] bool capturable() const override {
    return cholesky_->capturable() && triangular_->capturable() && eigh_->capturable();
  }

  void run(const Call& any, std::byte* workspace, cudaStream_t stream) const override {
    const DeviceScope scope(device_);
    if (!capturable()) {
      require_no_capture(stream);
    }
    const auto& call = std::get<EighCall>(any);
    const Parts parts = layout();
    const PencilBatch<S> batch{parts.at<S>(workspace, 5),      parts.at<S>(workspace, 0),
                               parts.at<R>(workspace, 1),      parts.at<algo::Reduction<R>>(workspace, 2),
                               parts.at<Status>(workspace, 3), parts.at<Status>(workspace, 4)};
    for_each_chunk(call, chunk_,
                   [&](const EighCall& part) { run_chunk(part, batch, parts.at<std::byte>(workspace, 6), stream); });
  }

 private:
  using Parts = AlignedParts<7>;

  [[nodiscard]] Parts layout() const {
    const std::size_t count = chunk_;
    const std::size_t squares = count * n_ * n_ * sizeof(S);
    // A large eigensolver works on C where it lies, so C is the start of its workspace.
    const std::size_t for_eigh = eigh_->workspace_bytes() - (large_ ? squares : 0);
    return Parts({squares, count * n_ * sizeof(R), count * sizeof(algo::Reduction<R>), count * sizeof(Status),
                  count * sizeof(Status), squares,
                  std::max({cholesky_->workspace_bytes(), triangular_->workspace_bytes(), for_eigh})});
  }

  /// The lower triangle of C L^-H, which needs no more than that of C, and a third of the work for the whole.
  void divide_lower(const DeviceBlock& c, const DeviceBlock& l, cudaStream_t stream) const {
    constexpr Index panel_width = 512;
    const Lease<Cublas> cublas(device_);
    for (Index first = 0; first < n_; first += panel_width) {
      const Index width = std::min(panel_width, n_ - first);
      const DeviceBlock panel = c.block(first, first, n_ - first, width);
      if (first > 0) {
        cublas->gemm(-1, c.block(first, 0, n_ - first, first), l.block(first, 0, width, first).adjoint(), 1, panel,
                     stream);
      }
      cublas->trsm(Side::right, {l.block(first, first, width, width).adjoint(), Triangle::upper}, 1, panel, stream);
    }
  }

  void run_chunk(const EighCall& call, const PencilBatch<S>& batch, std::byte* workspace, cudaStream_t stream) const {
    const Index count = call.a.batch;
    // The first rows and columns of dense members of n x `width`.
    const auto view = [&](const void* data, ElementType type, Index rows, Index cols, Index width) {
      Operand x = dense_operand(data, type, count, n_, width);
      x.rows = rows;
      x.cols = cols;
      return rows * cols > 0 ? x : Operand{};
    };
    const auto statuses = [&](Status* data) { return as_output(dense_operand(data, ElementType::int32, count, 1, 1)); };
    const auto lower = [&](S* data) {
      Operand x = view(data, type_, n_, n_, n_);
      x.region = {1, 0};
      return x;
    };
    const auto substitute = [&](const Operand& l, bool conjugate, const Operand& x) {
      const LinearCall step{
          .operation = Operation::solve_triangular, .a = l, .b = x, .x = as_output(x), .conjugate = conjugate};
      triangular_->run(step, workspace, stream);
    };
    const Operand l = lower(batch.factors);
    const Operand c = view(batch.matrices, type_, n_, n_, n_);
    // The eigensolver is done with C by the time that the vectors are written.
    const Operand y = view(batch.matrices, type_, n_, call.vectors.cols, n_);

    if (n_ <= cuda_linear_team_limit) {  // Lanes and Teams load a dense triangle with its rest, which they then drop.
      check(cudaMemsetAsync(batch.factors, 0, sizeof(S) * count * n_ * n_, stream), "clearing the workspace");
    }
    check(launch_pencil_import(call, batch, stream), "launching a kernel");
    if (!call.factored) {
      const LinearCall step{
          .operation = Operation::cholesky, .a = l, .x = as_output(l), .status = statuses(batch.factor_status)};
      cholesky_->run(step, workspace, stream);
    }
    substitute(l, false, c);
    if (large_) {
      divide_lower(DeviceBlock::dense(batch.matrices, type_, n_, n_, true),
                   DeviceBlock::dense(batch.factors, type_, n_, n_, true), stream);
    } else {
      substitute(l, true, c.transposed());
    }
    const EighCall step{.a = lower(batch.matrices),
                        .values = as_output(view(batch.values, real_type(type_), call.values.rows, 1, 1)),
                        .vectors = as_output(y),
                        .status = statuses(batch.eigh_status),
                        .first = call.first};
    eigh_->run(step, large_ ? reinterpret_cast<std::byte*>(batch.matrices) : workspace, stream);
    if (y.present()) {
      substitute(l.transposed(), true, y);
    }
    check(launch_pencil_export(batch, call, stream), "launching a kernel");
  }

  int device_;
  ElementType type_;
  Index n_;
  bool large_;
  Index chunk_ = 1;
  std::unique_ptr<Solver> cholesky_;
  std::unique_ptr<Solver> triangular_;
  std::unique_ptr<Solver> eigh_;
};

}  // namespace

std::unique_ptr<Solver> make_stepped_pencil(const Context& context, const Problem& problem, Route route) {
  return with_number(problem.type, [&]<class S>(S) -> std::unique_ptr<Solver> {
    return std::make_unique<SteppedPencil<S>>(context, problem, route);
  });
}

}  // namespace shoal::detail::cuda
