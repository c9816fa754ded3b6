// Any operation on host data: a GPU route, fed chunk by chunk.
#include <algorithm>

#include "cuda/chunk_layout.hpp"
#include "cuda/solvers.hpp"

namespace shoal::detail::cuda {
namespace {

class Offloaded final : public Solver {
 public:
  Offloaded(const Context& context, Problem problem, Route route) : context_(context) {
    const Index most = std::max<Index>((staging_bytes - 16 * workspace_alignment) / member_bytes(problem), 1);
    problem.batch = chunk_size_ = divide_up(problem.batch, divide_up(problem.batch, most));
    on_device_ = make_solver(context, problem, route);
  }

  void run(const Call& call, std::byte* /*workspace*/, cudaStream_t /*stream*/) const override {
    const Index batch = std::visit([](const auto& specific) { return specific.a.batch; }, call);
    const Index size = std::min(chunk_size_, batch);
    const ChunkLayout layout(call, size);
    const int threads = context_.threads();
    const auto fill = [&](Chunk chunk) {
      layout.stage(call, chunk, [&](const Operand& original, const Operand& staged) {
        if (original.read) {
          copy_on_host(original, staged, threads);
        }
      });
    };
    const auto compute = [&](Chunk chunk, std::byte* workspace, cudaStream_t stream) {
      on_device_->run(layout.stage(call, chunk), workspace, stream);
    };
    const auto drain = [&](Chunk chunk) {
      layout.stage(call, chunk, [&](const Operand& original, const Operand& staged) {
        if (original.written) {
          copy_on_host(staged, original, threads);
        }
      });
    };
    run_staged(context_.device(), {batch, size, layout.inputs_end(), layout.outputs_begin(), layout.outputs_end(),
                                   on_device_->workspace_bytes(), fill, compute, drain});
  }

 private:
  Context context_;
  Index chunk_size_;
  std::unique_ptr<Solver> on_device_;
};

}  // namespace

std::unique_ptr<Solver> make_offloaded(const Context& context, const Problem& problem, Route route) {
  if (runs_on_host(problem, route)) {
    return make_eig_on_host(context, problem, route);
  }
  return std::make_unique<Offloaded>(context, problem, route);
}

}  // namespace shoal::detail::cuda
