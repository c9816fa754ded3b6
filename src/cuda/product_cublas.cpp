// matmul by cuBLAS, where it can take the operands as they lie.
#include "core/patch.hpp"
#include "core/problem_size.hpp"
#include "cuda/cublas.hpp"
#include "cuda/lease.hpp"
#include "cuda/solvers.hpp"

namespace shoal::detail::cuda {
namespace {

std::optional<BlasLayout> cublas_layout(const Operand& x, bool conjugate) {
  const bool aligned = reinterpret_cast<std::intptr_t>(x.data) % size_of(x.type) == 0;
  return x.evenly_spaced() && x.axes[0].stride >= 0 && aligned ? blas_layout(x, conjugate) : std::nullopt;
}

class CublasProduct final : public Solver {
 public:
  CublasProduct(int device, const Problem& problem, std::unique_ptr<Solver> otherwise)
      : device_(device), small_(size_of(problem) <= cuda_direct_product_limit), otherwise_(std::move(otherwise)) {}

  /// cuBLAS gains little on small products, and takes only some batches of them. Capture must not depend on that.
  [[nodiscard]] bool capturable() const override { return small_; }

  void run(const Call& any, std::byte* workspace, cudaStream_t stream) const override {
    const DeviceScope scope(device_);
    if (!small_) {
      require_no_capture(stream);
    }
    const ProductCall call = by_columns(std::get<ProductCall>(any));
    const auto a = cublas_layout(call.a, call.conjugate_a);
    const auto b = cublas_layout(call.b, call.conjugate_b);
    const auto c = cublas_layout(call.c, false);
    if (!a || !b || !c || (small_ && is_capturing(stream))) {
      otherwise_->run(any, workspace, stream);
      return;
    }
    const Lease<Cublas> cublas(device_);
    // Some of cuBLAS's kernels count members along a grid's second axis.
    for_each_chunk(call, longest_grid_column, [&](const ProductCall& part) { cublas->gemm(part, *a, *b, *c, stream); });
  }

 private:
  int device_;
  bool small_;
  std::unique_ptr<Solver> otherwise_;
};

}  // namespace

std::unique_ptr<Solver> make_cublas_product(const Context& context, const Problem& problem,
                                            std::unique_ptr<Solver> otherwise) {
  return std::make_unique<CublasProduct>(context.device(), problem, std::move(otherwise));
}

}  // namespace shoal::detail::cuda
