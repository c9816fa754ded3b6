// eigh on host data: any GPU route, fed chunk by chunk.
#include "core/host_copy.hpp"
#include "cuda/eigh.hpp"
#include "cuda/staging.hpp"

namespace shoal::detail::cuda {
namespace {

template <algo::Number S>
class OffloadedEigh final : public EighSolver {
  using R = algo::LaneOf<S>;
  using Parts = AlignedParts<4>;

 public:
  OffloadedEigh(const Context& context, const EighProblem& problem, Route route) : context_(context) {
    const Index n = problem.n;
    const Index matrix_bytes = (problem.vectors ? 2 : 1) * n * n * sizeof(S) + n * sizeof(R) + sizeof(Status);
    const Index most = std::max<Index>((staging_bytes - 4 * workspace_alignment) / matrix_bytes, 1);
    chunk_size_ = divide_up(problem.batch, divide_up(problem.batch, most));
    on_device_ = make_eigh(context, {problem.type, chunk_size_, n, problem.vectors}, route);
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return 0; }

  void run(const EighCall& call, std::byte* /*workspace*/, cudaStream_t /*stream*/) const override {
    const Index size = std::min(chunk_size_, call.a.batch);
    const Index n = call.a.rows;
    const Parts parts({size * n * n * sizeof(S), size * call.values.size * sizeof(R),
                       size * n * call.vectors.cols * sizeof(S), size * sizeof(Status)});
    const auto original = [&](Chunk chunk) { return typed_slice<S>(call, chunk.begin, chunk.count); };
    const auto staged = [&](Chunk chunk) {
      const TypedEighCall<S> model = original(chunk);
      return TypedEighCall<S>{dense_like(parts.at<const S>(chunk.memory, 0), model.a),
                              vectors(parts.at<R>(chunk.memory, 1), chunk.count, model.values.size),
                              dense_like(parts.at<S>(chunk.memory, 2), model.vectors),
                              statuses(parts.at<Status>(chunk.memory, 3), chunk.count),
                              call.first,
                              call.conjugate};
    };
    const int threads = context_.threads();
    const auto fill = [&](Chunk chunk) {
      const MatrixView<const S> a = original(chunk).a;
      copy_on_host(a, dense_like(parts.at<S>(chunk.memory, 0), a), threads);
    };
    const auto compute = [&](Chunk chunk, std::byte* workspace, cudaStream_t stream) {
      on_device_->run(call_cast<void, void>(staged(chunk)), workspace, stream);
    };
    const auto drain = [&](Chunk chunk) {
      const TypedEighCall<S> from = staged(chunk);
      const TypedEighCall<S> to = original(chunk);
      copy_on_host(as_rows(from.values), as_rows(to.values), threads);
      copy_on_host(from.vectors, to.vectors, threads);
      copy_on_host(as_rows(from.status), as_rows(to.status), threads);
    };
    run_staged(context_.device(), {call.a.batch, size, parts.offset(1), parts.bytes() - parts.offset(1),
                                   on_device_->workspace_bytes(), fill, compute, drain});
  }

 private:
  Context context_;
  Index chunk_size_;
  std::unique_ptr<EighSolver> on_device_;
};

}  // namespace

std::unique_ptr<EighSolver> make_offloaded_eigh(const Context& context, const EighProblem& problem, Route route) {
  return with_number(problem.type, [&]<class S>(S) -> std::unique_ptr<EighSolver> {
    return std::make_unique<OffloadedEigh<S>>(context, problem, route);
  });
}

}  // namespace shoal::detail::cuda
