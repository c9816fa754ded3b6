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

std::size_t bytes_of(const Operand& x) { return x.batch * x.rows * x.cols * size_of(x.type); }

/// Of an operand that is evenly spaced.
std::byte* start_of(const Operand& x) {
  return static_cast<std::byte*>(const_cast<void*>(x.data)) + (x.origin + x.first * x.axes[0].stride) * size_of(x.type);
}

/// Whether the operand can go over the bus as it lies. A triangle cannot come back so: the other must keep its bits.
bool needs_no_staging(const Operand& x) {
  return x.is_packed(x.prefers_rows()) && x.evenly_spaced() && (x.batch == 1 || x.axes[0].stride == x.rows * x.cols) &&
         (!x.written || x.region.side == 0) && is_pinned({start_of(x), bytes_of(x)});
}

/// `compute(staged, count, workspace, stream)` gets the call on `count` members in the GPU's memory.
template <class AnyCall, class Compute>
void stream_through(const Context& context, const AnyCall& call, Index batch, Index chunk_size,
                    std::size_t workspace_bytes, Compute compute) {
  const Index size = std::min(chunk_size, batch);
  AnyCall pageable = call;  // In which the other operands take no room.
  for_each_operand(pageable, [](Operand& x) { x.rows = needs_no_staging(x) ? 0 : x.rows; });
  const ChunkLayout on_host(pageable, batch, size);
  const ChunkLayout on_device(call, batch, size);
  const auto fill = [&](Chunk chunk) {
    on_host.stage(pageable, chunk, [&](const Operand& original, const Operand& staged) {
      if (original.read && original.rows > 0) {
        copy_on_host(original, staged, context.threads());
      }
    });
  };
  const auto move = [&](Chunk host, Chunk device, cudaMemcpyKind direction, cudaStream_t stream) {
    std::vector<Operand> mirrors;
    on_host.stage(pageable, host,
                  [&](const Operand& /*original*/, const Operand& staged) { mirrors.push_back(staged); });
    auto mirror = mirrors.begin();
    on_device.stage(call, device, [&](const Operand& original, const Operand& staged) {
      std::byte* const place = start_of(mirror->rows > 0 ? *mirror : original);
      ++mirror;
      if (direction == cudaMemcpyHostToDevice && original.read) {
        check(cudaMemcpyAsync(start_of(staged), place, bytes_of(staged), direction, stream), "uploading");
      } else if (direction == cudaMemcpyDeviceToHost && original.written) {
        check(cudaMemcpyAsync(place, start_of(staged), bytes_of(staged), direction, stream), "downloading");
      }
    });
  };
  const auto run = [&](Chunk chunk, std::byte* workspace, cudaStream_t stream) {
    compute(on_device.stage(call, chunk), chunk.count, workspace, stream);
  };
  const auto drain = [&](Chunk chunk) {
    on_host.stage(pageable, chunk, [&](const Operand& original, const Operand& staged) {
      if (original.written && original.rows > 0) {
        copy_on_host(staged, original, context.threads());
      }
    });
  };
  run_staged(context.device(),
             {batch, size, on_host.outputs_end(), on_device.outputs_end(), workspace_bytes, fill, move, run, drain});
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
