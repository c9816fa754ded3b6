// Strings the steps of a FrameCall together, on any back end. What the caller does not want goes to the workspace.
#include <algorithm>

#include "core/backend.hpp"
#include "core/frame_call.hpp"

namespace shoal::detail {
namespace {

/// Names a step for profilers.
class Range {
 public:
  Range(const Backend& backend, const char* name) : backend_(backend) { backend.begin_range(name); }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range() { backend_.end_range(); }

 private:
  const Backend& backend_;
};

class Steps final : public FrameSolver {
 public:
  Steps(const Context& context, const FrameShape& shape, bool decompose)
      : backend_(compute_backend(context)),
        type_(moment_type(shape.type)),
        kernels_(backend_.frame_kernels(context, shape)),
        projector_(backend_.solver(context,
                                   {Operation::matmul, type_, shape.batch, shape.depth, shape.depth, shape.depth},
                                   context.kind() == Context::Kind::cpu ? Route::blas : Route::cuda_tiles)) {
    if (decompose) {
      const Problem problem{Operation::eigh, type_, shape.batch, shape.depth};
      const Route usual = choose_route(context, problem, {});
      // A Lane takes as long for one matrix as for all that it holds.
      const bool mostly_idle = usual == Route::cpu_lane && shape.depth > 16 && shape.batch < 4;
      eigh_ = backend_.solver(context, problem, mostly_idle ? Route::lapack : usual);
    }
    const std::size_t lists = shape.batch * shape.depth * size_of(type_);
    parts_ = Parts(
        {lists, lists, lists * shape.depth, lists * shape.depth,
         std::max({kernels_->workspace_bytes(), projector_->workspace_bytes(), eigh_ ? eigh_->workspace_bytes() : 0})});
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return parts_.bytes(); }
  [[nodiscard]] bool capturable() const override { return eigh_->capturable(); }

  void run(const FrameCall& call, std::byte* workspace, CUstream_st* stream) const override {
    const Range whole(backend_, "shoal pca");
    const auto given_or = [&](const Operand& given, int part, ElementType type, Index rows, Index cols) {
      return given.present() ? given
                             : dense_operand(parts_.at<std::byte>(workspace, part), type, call.batch, rows, cols);
    };
    std::byte* const scratch = parts_.at<std::byte>(workspace, 4);
    const Planes frames(call.frames, call.depth);
    const Operand means = call.center ? given_or(call.means, 0, type_, call.depth, 1) : Operand{};
    const Operand square = given_or(call.gram, 2, type_, call.depth, call.depth);
    const Operand vectors = given_or(call.vectors, 3, type_, call.depth, call.count);

    if (!call.vectors.read) {
      const Range range(backend_, "gram");
      if (call.center) {
        kernels_->find_means(frames, call.batch, means, scratch, stream);
      }
      kernels_->find_gram(frames, call.batch, means, square, scratch, stream);
    }
    if (!call.vectors.read && !call.gram.present()) {
      const Range range(backend_, "eigh");
      EighCall step{.a = square,
                    .values = as_output(given_or(call.values, 1, ElementType::float64, call.count, 1)),
                    .vectors = as_output(vectors),
                    .status = call.status,
                    .first = call.first};
      step.a.region = {1, 0};
      eigh_->run(step, scratch, stream);
    }
    if (call.output.present()) {
      const Range range(backend_, "project");
      if (call.rebuild) {  // V V^H takes the place of G.
        projector_->run(
            ProductCall{.a = vectors, .b = vectors.transposed(), .c = as_output(square), .conjugate_b = true}, scratch,
            stream);
      }
      kernels_->project(frames, call.batch, means, call.rebuild ? square : vectors,
                        Planes(call.output, call.rebuild ? call.depth : call.count), scratch, stream);
    }
  }

 private:
  using Parts = AlignedParts<5>;

  const Backend& backend_;
  ElementType type_;
  std::unique_ptr<FrameKernels> kernels_;
  std::unique_ptr<Solver> projector_;
  std::unique_ptr<Solver> eigh_;
  Parts parts_{{}};
};

}  // namespace

std::unique_ptr<FrameSolver> make_frame_solver(const Context& context, const FrameShape& shape, bool decompose) {
  if (context.kind() == Context::Kind::cuda_offload) {
    return cuda_backend().offloaded(context, shape, decompose);
  }
  return std::make_unique<Steps>(context, shape, decompose);
}

}  // namespace shoal::detail
