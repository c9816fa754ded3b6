// A LinearCall by cuBLAS and cuSOLVER, in chunks, so that the workspace is bounded.
#include <algorithm>

#include "core/linear_call.hpp"
#include "core/patch.hpp"
#include "cuda/cublas.hpp"
#include "cuda/cusolver.hpp"
#include "cuda/lease.hpp"
#include "cuda/linear_dense.hpp"
#include "cuda/solvers.hpp"

namespace shoal::detail::cuda {
namespace {

template <algo::Number S>
class VendorLinear final : public Solver {
 public:
  VendorLinear(const Context& context, const Problem& problem, bool batched)
      : device_(context.device()),
        factoring_{problem.type, problem.n, problem.operation == Operation::cholesky},
        batched_(batched),
        room_(clipped(result_columns(problem), 0, most_columns)) {
    const DeviceScope scope(device_);
    require_no_capture(context.stream());
    if (batched) {
      const Index most = std::clamp<Index>(workspace_limit / static_cast<Index>(layout().bytes()), 1, 1 << 15);
      chunk_ = even_share(problem.batch, most);
    } else if (eliminates(problem.operation) || factoring_.cholesky) {
      sizes_ = Lease<Cusolver>(device_)->factor_workspace(factoring_);
    }
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return layout().bytes(); }

  void run(const Call& any, std::byte* workspace, cudaStream_t stream) const override {
    const DeviceScope scope(device_);
    require_no_capture(stream);
    const auto& call = std::get<LinearCall>(any);
    const Parts parts = layout();
    const DenseBatch<S> batch{parts.at<S>(workspace, 0),
                              parts.at<S>(workspace, 1),
                              parts.at<S*>(workspace, 2),
                              parts.at<S*>(workspace, 3),
                              parts.at<void>(workspace, 4),
                              parts.at<int>(workspace, 5),
                              parts.at<int>(workspace, 6),
                              parts.at<DenseNote>(workspace, 7),
                              room_,
                              batched_};
    for_each_chunk(call, chunk_,
                   [&](const LinearCall& part) { run_chunk(part, batch, parts.at<std::byte>(workspace, 8), stream); });
  }

 private:
  using Parts = AlignedParts<9>;

  /// Right-hand sides at a time: enough for cuBLAS to reach its full speed.
  static constexpr int most_columns = 4096;

  [[nodiscard]] Parts layout() const {
    const std::size_t count = chunk_;
    const std::size_t rows = count * factoring_.n;
    return Parts({rows * factoring_.n * sizeof(S), rows * room_ * sizeof(S), count * sizeof(S*), count * sizeof(S*),
                  rows * sizeof(Index), rows * sizeof(int), count * sizeof(int), count * sizeof(DenseNote),
                  sizes_.device_bytes});
  }

  void run_chunk(const LinearCall& call, const DenseBatch<S>& batch, std::byte* workspace, cudaStream_t stream) const {
    const auto step = [&](DenseStep which, Index first = 0) {
      check(launch_dense_step(which, call, batch, first, stream), "launching a kernel");
    };
    check(cudaMemsetAsync(batch.notes, 0, call.a.batch * sizeof(DenseNote), stream), "clearing the workspace");
    step(DenseStep::import_matrix);
    step(DenseStep::make_safe);
    if (eliminates(call.operation) || factoring_.cholesky) {
      factor(static_cast<int>(call.a.batch), batch, workspace, stream);
    }
    if (algo::is_complex<S> && batched_ && eliminates(call.operation)) {
      step(DenseStep::refactor);
    }
    step(DenseStep::inspect);
    if (writes_factors(call.operation)) {
      step(DenseStep::export_result);
    }
    for (Index first = 0; room_ > 0 && first < call.x.cols; first += room_) {
      step(DenseStep::import_columns, first);
      substitute(call, batch, clipped(call.x.cols, first, room_), stream);
      step(DenseStep::export_result, first);
    }
    step(DenseStep::finish);
  }

  void factor(int count, const DenseBatch<S>& batch, std::byte* workspace, cudaStream_t stream) const {
    const auto n = static_cast<int>(factoring_.n);
    void* const table = static_cast<void*>(batch.matrix_table);
    if (!batched_) {
      Lease<Cusolver>(device_)->factor(factoring_, batch.matrices, static_cast<Index*>(batch.pivots), batch.info,
                                       workspace, sizes_, stream);
    } else if (factoring_.cholesky) {
      Lease<Cusolver>(device_)->potrf_batched(factoring_.type, n, table, batch.info, count, stream);
    } else {
      Lease<Cublas>(device_)->getrf_batched(factoring_.type, n, table, static_cast<int*>(batch.pivots), batch.info,
                                            count, stream);
    }
  }

  void substitute(const LinearCall& call, const DenseBatch<S>& batch, int columns, cudaStream_t stream) const {
    const Lease<Cublas> cublas(device_);
    const auto with = [&](bool lower, bool unit, bool adjoint) {
      const TrsmProblem problem{factoring_.type, static_cast<int>(factoring_.n), columns, lower, unit, adjoint};
      if (batched_) {
        cublas->trsm_batched(problem, static_cast<void*>(batch.matrix_table), static_cast<void*>(batch.column_table),
                             static_cast<int>(call.a.batch), stream);
      } else {
        cublas->trsm(problem, batch.matrices, batch.columns, stream);
      }
    };
    const int side = call.a.region.side;
    with(side >= 0, side == 0, false);
    if (call.operation != Operation::solve_triangular) {
      with(side > 0, false, side > 0);
    }
  }

  int device_;
  FactorProblem factoring_;
  bool batched_;
  int room_;
  Index chunk_ = 1;
  VendorWorkspace sizes_;
};

}  // namespace

std::unique_ptr<Solver> make_vendor_linear(const Context& context, const Problem& problem, bool batched) {
  // Up to here a copy costs little, and gives the same bits in every layout.
  constexpr Index copied_limit = 512;
  if (!batched && problem.n > copied_limit && problem.operation >= Operation::cholesky) {
    return make_large_linear(context, problem);
  }
  return with_number(problem.type, [&]<class S>(S) -> std::unique_ptr<Solver> {
    return std::make_unique<VendorLinear<S>>(context, problem, batched);
  });
}

}  // namespace shoal::detail::cuda
