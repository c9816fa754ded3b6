#include "core/backend.hpp"

#include <new>

#include "core/fail.hpp"
#include "core/host_copy.hpp"
#include "core/problem_size.hpp"
#include "cpu/batch_split.hpp"
#include "cpu/dispatch.hpp"
#include "cpu/frame_tiles.hpp"
#include "cpu/jones_kernels.hpp"
#include "cpu/kernels.hpp"
#include "cpu/lapack.hpp"
#include "cpu/row_kernels.hpp"
#include "cpu/vendor_solvers.hpp"

namespace shoal::detail {
namespace {

bool has_kernel(Route route) {
  return route == Route::cpu_lane_fixed || route == Route::cpu_lane || route == Route::cpu_rows;
}

template <class Specific, InstructionSet Set, algo::Number S>
LaneKernel<Specific> kernel_for(const Problem& problem, Route route) {
  if constexpr (std::same_as<Specific, LinearCall>) {
    if (route == Route::cpu_lane && goes_line_by_line(problem)) {
      return substitution_kernel<Set, S>(problem);
    }
  }
  if constexpr (std::same_as<Specific, LinearCall> || std::same_as<Specific, TriangleCall>) {
    if (route == Route::cpu_rows || (route == Route::cpu_lane && goes_by_rows(problem))) {
      return row_kernel<Specific, Set, S>(problem);
    }
  }
  if constexpr (std::same_as<Specific, ProductCall> || std::same_as<Specific, EigCall>) {
    if (route == Route::cpu_rows) {
      return row_kernel<Specific, Set, S>(problem);
    }
  }
  return lane_kernel<Specific, Set, S>(problem, route == Route::cpu_lane_fixed);
}

template <class Specific>
class LaneSolver final : public Solver {
 public:
  LaneSolver(const Problem& problem, Route route, int threads)
      : kernel_(with_number(problem.type,
                            [&]<class S>(S) {
                              return with_instruction_set(
                                  [&]<InstructionSet Set>() { return kernel_for<Specific, Set, S>(problem, route); });
                            })),
        split_(problem, kernel_.width, kernel_.scratch_bytes, threads) {}

  [[nodiscard]] std::size_t workspace_bytes() const override { return split_.workspace_bytes(); }

  void run(const Call& call, std::byte* workspace, CUstream_st* /*stream*/) const override {
    const auto& specific = std::get<Specific>(call);
    split_.run(specific.a.batch, workspace,
               [&](Index begin, Index end, std::byte* scratch) { kernel_.run(specific, begin, end, scratch); });
  }

 private:
  LaneKernel<Specific> kernel_;
  BatchSplit split_;
};

class Copier final : public Solver {
 public:
  explicit Copier(int threads) : threads_(threads) {}

  void run(const Call& call, std::byte* /*workspace*/, CUstream_st* /*stream*/) const override {
    copy_on_host(std::get<ProductCall>(call).a, std::get<ProductCall>(call).c, threads_);
  }

 private:
  int threads_;
};

JonesKernels jones_kernels_for(ElementType type) {
  return with_instruction_set([&]<InstructionSet Set>() {
    return type == ElementType::complex64 ? jones_kernels<Set, float>() : jones_kernels<Set, double>();
  });
}

class CpuBackend final : public Backend {
 public:
  [[nodiscard]] std::byte* allocate(const Context& /*context*/, std::size_t bytes) const override {
    auto* const memory = new (std::nothrow) std::byte[bytes];
    if (memory == nullptr) {
      fail(ErrorCode::out_of_memory, "out of host memory: ", bytes, " bytes of workspace are needed");
    }
    return memory;
  }

  void release(const Context& /*context*/, std::byte* memory) const noexcept override { delete[] memory; }

  void fill(const Context& /*context*/, const Operand& output, int value) const override {
    for (Index b = 0; b < output.batch; ++b) {
      store_integer(output, b, value);
    }
  }

  void describe(SystemInfo& info) const override {
    info.instruction_set = name_of(instruction_set());
    info.threads = Context::cpu().threads();
    info.lapack = lapack::describe();
  }

  /// Beside an ILP64 BLAS, the Lanes take all small problems. Larger ones for it are refused with the reason.
  [[nodiscard]] bool fits(const Context& /*context*/, const Problem& problem, Route route) const override {
    return has_kernel(route) || route == Route::cpu_copy || size_of(problem) > cpu_lane_limit ||
           lapack::has_32_bit_integers();
  }

  [[nodiscard]] std::unique_ptr<FrameKernels> frame_kernels(const Context& context,
                                                            const FrameShape& shape) const override {
    return make_cpu_frame_kernels(
        shape, with_instruction_set([&]<InstructionSet Set>() { return frame_tiles<Set>(shape.type); }),
        context.threads());
  }

  void multiply_chain(const Context& context, const ChainCall& call) const override {
    multiply_chain_on_cpu(jones_kernels_for(call.product.type), call, context.threads());
  }

  [[nodiscard]] std::size_t predict_scratch_bytes(const Context& context, const PredictCall& call) const override {
    return cpu_predict_scratch_bytes(call, context.threads());
  }

  void predict(const Context& context, const PredictCall& call, std::byte* scratch) const override {
    predict_on_cpu(jones_kernels_for(call.type), call, scratch, context.threads());
  }

  void write(const Context& /*context*/, std::span<const std::byte> from, std::byte* to) const override {
    std::ranges::copy(from, to);
  }

  [[nodiscard]] std::unique_ptr<Solver> solver(const Context& context, const Problem& problem,
                                               Route route) const override {
    const int threads = context.threads();
    if (route == Route::cpu_copy) {
      return std::make_unique<Copier>(threads);
    }
    return with_call_type(problem.operation,
                          [&]<class Specific>(std::type_identity<Specific>) -> std::unique_ptr<Solver> {
                            if (has_kernel(route)) {
                              return std::make_unique<LaneSolver<Specific>>(problem, route, threads);
                            }
                            return make_vendor_solver<Specific>(
                                problem, route == Route::lapack_threaded || route == Route::blas_threaded, threads);
                          });
  }
};

}  // namespace

const Backend& cpu_backend() {
  static const CpuBackend backend;
  return backend;
}

}  // namespace shoal::detail
