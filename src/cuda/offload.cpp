// Any operation on host data: a GPU route, fed chunk by chunk.
#include <algorithm>
#include <vector>

#include "core/host_copy.hpp"
#include "cuda/solvers.hpp"
#include "cuda/staging.hpp"

namespace shoal::detail::cuda {
namespace {

/// At least what the operands of one member take.
Index member_bytes(const Problem& problem) {
  const Index n = problem.n;
  const Index elements =
      is_product(problem.operation)
          ? (n + problem.columns) * problem.inner + (problem.operation == Operation::copy ? 2 : 1) * n * problem.columns
          : (has_columns(problem.operation) ? n + 2 * problem.columns : 2 * n) * n + n + 3;
  return elements * size_of(problem.type);
}

/// Where the operands of a call lie in a chunk: first those that are only read, and last those that are only written.
class ChunkLayout {
 public:
  ChunkLayout(Call call, Index size) {
    std::vector<Operand> operands;
    for_each_operand(call, [&](const Operand& x) { operands.push_back(x); });
    offsets_.resize(operands.size());
    for (int role = 0; role < 3; ++role) {
      for (std::size_t i = 0; i < operands.size(); ++i) {
        if (const Operand& x = operands[i]; role == static_cast<int>(x.written) + static_cast<int>(!x.read)) {
          offsets_[i] = end_;
          end_ += aligned_size(size * x.rows * x.cols * size_of(x.type));
        }
      }
      role_ends_.at(role) = end_;
    }
  }

  [[nodiscard]] std::size_t outputs_begin() const { return role_ends_[0]; }
  [[nodiscard]] std::size_t inputs_end() const { return role_ends_[1]; }
  [[nodiscard]] std::size_t outputs_end() const { return end_; }

  /// Calls `f(original, staged)` for each operand, and returns the staged call.
  template <class F>
  Call stage(const Call& whole, Chunk chunk, F f) const {
    Call call =
        std::visit([&](const auto& specific) { return Call(slice(specific, chunk.begin, chunk.count)); }, whole);
    auto offset = offsets_.begin();
    for_each_operand(call, [&](Operand& x) {
      const Operand staged = dense_like(x, chunk.memory + *offset++);
      f(x, staged);
      x = staged;
    });
    return call;
  }

 private:
  std::vector<std::size_t> offsets_;
  std::array<std::size_t, 3> role_ends_{};
  std::size_t end_ = 0;
};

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
      on_device_->run(layout.stage(call, chunk, [](const Operand& /*original*/, const Operand& /*staged*/) {}),
                      workspace, stream);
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
  return std::make_unique<Offloaded>(context, problem, route);
}

}  // namespace shoal::detail::cuda
