// Any operation on host data: a GPU route, fed chunk by chunk.
#include <algorithm>

#include "cuda/chunk_layout.hpp"
#include "cuda/solvers.hpp"

namespace shoal::detail::cuda {
namespace {

/// Chunks of equal size that fit a staging buffer, or else single members.
Index chunk_size_for(Index batch, Index bytes_of_member) {
  const Index most = std::max<Index>((staging_bytes - 16 * workspace_alignment) / bytes_of_member, 1);
  return divide_up(batch, divide_up(batch, most));
}

/// `compute(staged, count, workspace, stream)` gets the call on `count` members in the GPU's memory.
template <class AnyCall, class Compute>
void stream_through(const Context& context, const AnyCall& call, Index batch, Index chunk_size,
                    std::size_t workspace_bytes, Compute compute) {
  const Index size = std::min(chunk_size, batch);
  const ChunkLayout layout(call, batch, size);
  const auto fill = [&](Chunk chunk) {
    layout.stage(call, chunk, [&](const Operand& original, const Operand& staged) {
      if (original.read) {
        copy_on_host(original, staged, context.threads());
      }
    });
  };
  const auto run = [&](Chunk chunk, std::byte* workspace, cudaStream_t stream) {
    compute(layout.stage(call, chunk), chunk.count, workspace, stream);
  };
  const auto drain = [&](Chunk chunk) {
    layout.stage(call, chunk, [&](const Operand& original, const Operand& staged) {
      if (original.written) {
        copy_on_host(staged, original, context.threads());
      }
    });
  };
  run_staged(context.device(), {batch, size, layout.inputs_end(), layout.outputs_begin(), layout.outputs_end(),
                                workspace_bytes, fill, run, drain});
}

class Offloaded final : public Solver {
 public:
  Offloaded(const Context& context, Problem problem, Route route)
      : context_(context), chunk_size_(chunk_size_for(problem.batch, member_bytes(problem))) {
    problem.batch = chunk_size_;
    on_device_ = make_solver(context, problem, route);
  }

  void run(const Call& call, std::byte* /*workspace*/, cudaStream_t /*stream*/) const override {
    const Index batch = std::visit([](const auto& specific) { return specific.a.batch; }, call);
    stream_through(context_, call, batch, chunk_size_, on_device_->workspace_bytes(),
                   [&](const Call& staged, Index /*count*/, std::byte* workspace, cudaStream_t stream) {
                     on_device_->run(staged, workspace, stream);
                   });
  }

 private:
  Context context_;
  Index chunk_size_;
  std::unique_ptr<Solver> on_device_;
};

class OffloadedFrames final : public FrameSolver {
 public:
  OffloadedFrames(const Context& context, FrameShape shape, bool decompose) : context_(context) {
    const Index pixel_bytes = size_of(shape.type) + size_of(projection_type(shape.type));
    const Index moment_bytes = (shape.depth + 2) * size_of(moment_type(shape.type));
    shape.batch = chunk_size_ =
        chunk_size_for(shape.batch, shape.depth * (shape.height * shape.width * pixel_bytes + moment_bytes));
    on_device_ = make_frame_solver(Context::cuda(nullptr, context.device()), shape, decompose);
  }

  void run(const FrameCall& call, std::byte* /*workspace*/, cudaStream_t /*stream*/) const override {
    stream_through(context_, call, call.batch, chunk_size_, on_device_->workspace_bytes(),
                   [&](FrameCall staged, Index count, std::byte* workspace, cudaStream_t stream) {
                     staged.batch = count;
                     on_device_->run(staged, workspace, stream);
                   });
  }

 private:
  Context context_;
  Index chunk_size_;
  std::unique_ptr<FrameSolver> on_device_;
};

}  // namespace

std::unique_ptr<Solver> make_offloaded(const Context& context, const Problem& problem, Route route) {
  if (runs_on_host(problem, route)) {
    return make_eig_on_host(context, problem, route);
  }
  return std::make_unique<Offloaded>(context, problem, route);
}

std::unique_ptr<FrameSolver> make_offloaded(const Context& context, const FrameShape& shape, bool decompose) {
  return std::make_unique<OffloadedFrames>(context, shape, decompose);
}

}  // namespace shoal::detail::cuda
