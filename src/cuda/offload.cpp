// Any operation on host data: a GPU route, fed chunk by chunk.
#include <algorithm>

#include "core/validate.hpp"
#include "cuda/chunk_layout.hpp"
#include "cuda/chunks.hpp"
#include "cuda/solvers.hpp"
#include "cuda/tile_mover.hpp"

namespace shoal::detail::cuda {
namespace {

/// What a chunk should weigh, inputs and outputs together: little enough to start the overlap early.
constexpr Index chunk_bytes = Index{32} << 20;

/// One for each of upload, computation and download.
constexpr Index most_slots = 3;

/// A solver for data on the GPU, and the members that it takes at a time.
template <class AnySolver>
class Chunked {
 public:
  /// `make(size)` gives the solver for chunks of that size. They are equal, and shrink to fit the budget.
  template <class Make>
  Chunked(const Context& context, Index batch, Index bytes_of_member, std::string description, Make make)
      : context_(context), description_(std::move(description)) {
    const std::size_t budget = context.offload().memory_budget;
    for (Index most = std::max<Index>(chunk_bytes / bytes_of_member, 1);; most = size_ / 2) {
      size_ = even_share(batch, most);
      solver_ = make(size_);
      const std::size_t slot_bytes = size_ * bytes_of_member + 16 * workspace_alignment;
      if (budget == 0 || size_ == 1 || slots_for(batch) * slot_bytes + solver_->workspace_bytes() <= budget) {
        break;
      }
    }
  }

  template <class AnyCall>
  void run(const AnyCall& call, Index batch) const {
    const Index chunks = divide_up(batch, size_);
    TileMover mover(context_, chunks > 1 ? TileMover::Mode::overlapping : TileMover::Mode::serial);
    const ChunkLayout layout(call, batch, std::min(size_, batch), lies_on_gpu);
    const std::size_t slot_bytes = layout.outputs_end();
    const Index slots = slots_that_fit(batch, slot_bytes);
    std::byte* const memory = mover.allocate(slots * slot_bytes + solver_->workspace_bytes(), description_);
    const auto chunk = [&](Index i) {
      return Chunk{i * size_, std::min(size_, batch - i * size_), memory + i % slots * slot_bytes};
    };

    std::array<Mark, most_slots> latest;  // The last step in each slot.
    for (Index i = 0, uploaded = 0; i < chunks; ++i) {
      for (; uploaded < std::min(i + slots, chunks); ++uploaded) {
        Mark& mark = latest.at(uploaded % slots);
        layout.stage(call, chunk(uploaded), [&](const Operand& original, const Operand& staged) {
          mark = original.read ? mover.upload(original, staged, {mark}) : mark;
        });
      }
      Mark& mark = latest.at(i % slots);
      mark = mover.compute({mark}, [&](cudaStream_t stream) {
        solver_->run(with_batch(layout.stage(call, chunk(i)), chunk(i).count), memory + slots * slot_bytes, stream);
      });
      layout.stage(call, chunk(i), [&](const Operand& original, const Operand& staged) {
        mark = original.written ? mover.download(staged, original, {mark}) : mark;
      });
    }
    mover.finish();
  }

 private:
  static Call with_batch(const Call& call, Index /*count*/) { return call; }
  static FrameCall with_batch(FrameCall call, Index count) {
    call.batch = count;
    return call;
  }

  [[nodiscard]] Index slots_for(Index batch) const { return std::min(divide_up(batch, size_), most_slots); }

  [[nodiscard]] Index slots_that_fit(Index batch, std::size_t slot_bytes) const {
    Index slots = slots_for(batch);
    if (slots > 1 && size_ == 1) {
      const std::size_t available = available_bytes(context_);
      while (slots > 1 && slots * slot_bytes + solver_->workspace_bytes() > available) {
        --slots;
      }
    }
    return slots;
  }

  Context context_;
  std::string description_;
  Index size_ = 1;
  std::unique_ptr<AnySolver> solver_;
};

bool has_operand_on_gpu(Call call) {
  const PresentOperands operands(call);
  return std::ranges::any_of(operands, [](const Operand* x) { return lies_on_gpu(*x); });
}

class Offloaded final : public Solver {
 public:
  Offloaded(const Context& context, const Problem& problem, Route route)
      : chunks_(context, problem.batch, member_bytes(problem), describe(problem), [&](Index size) {
          Problem chunk = problem;
          chunk.batch = size;
          return make_solver(context, chunk, route);
        }) {}

  void run(const Call& call, std::byte* /*workspace*/, cudaStream_t /*stream*/) const override {
    chunks_.run(call, std::visit([](const auto& specific) { return specific.a.batch; }, call));
  }

 private:
  Chunked<Solver> chunks_;
};

/// A copy between the host and a GPU's operand that can serve as a tile needs no memory of its own.
class OffloadedCopy final : public Solver {
 public:
  OffloadedCopy(const Context& context, const Problem& problem, Route route)
      : context_(context), otherwise_(context, problem, route) {}

  void run(const Call& any, std::byte* workspace, cudaStream_t stream) const override {
    const auto& call = std::get<ProductCall>(any);
    const bool uploads = lies_on_gpu(call.c);
    if (uploads == lies_on_gpu(call.a) || !is_tile(uploads ? call.c : call.a)) {
      otherwise_.run(any, workspace, stream);
      return;
    }
    TileMover mover(context_, TileMover::Mode::serial);
    uploads ? mover.upload(call.a, call.c) : mover.download(call.a, call.c);
    mover.finish();
  }

 private:
  static bool is_tile(const Operand& x) {
    const Operand by_rows = x.prefers_rows() ? x : x.transposed();
    return is_one_run(by_rows) || (x.batch == 1 && has_copyable_rows(by_rows));
  }

  Context context_;
  Offloaded otherwise_;
};

/// The routes of `eig` that iterate on the host take host data where it lies.
class OffloadedHostEig final : public Solver {
 public:
  OffloadedHostEig(const Context& context, const Problem& problem, Route route)
      : context_(context), problem_(problem), route_(route), on_host_(make_eig_on_host(context, problem, route)) {}

  void run(const Call& call, std::byte* workspace, cudaStream_t stream) const override {
    if (has_operand_on_gpu(call)) {
      Chunked<Solver>(context_, problem_.batch, member_bytes(problem_), describe(problem_), [&](Index size) {
        return make_eig_on_host(Context::cuda(nullptr, context_.device()),
                                {problem_.operation, problem_.type, size, problem_.n}, route_);
      }).run(call, std::get<EigCall>(call).a.batch);
      return;
    }
    TileMover clock(context_);
    clock.compute({}, [&](cudaStream_t /*own*/) { on_host_->run(call, workspace, stream); });
    clock.finish();
  }

 private:
  Context context_;
  Problem problem_;
  Route route_;
  std::unique_ptr<Solver> on_host_;
};

/// An operation on large triangles, which stream through the GPU in slabs unless whole members overlap as well.
class OffloadedTriangles final : public Solver {
 public:
  static bool takes(const Context& context, const Problem& problem) {
    using enum Operation;
    const Operation operation = problem.operation;
    const auto budget = static_cast<Index>(context.offload().memory_budget);
    return (operation == lauum || operation == cholesky || operation == cho_solve || operation == solve_triangular) &&
           problem.n > cuda_linear_team_limit &&
           (member_bytes(problem) > chunk_bytes || (budget > 0 && budget < whole_bytes(problem)));
  }

  OffloadedTriangles(const Context& context, const Problem& problem, Route route)
      : context_(context), problem_(problem), route_(route) {}

  void run(const Call& call, std::byte* workspace, cudaStream_t stream) const override {
    if (has_operand_on_gpu(call) ||
        (problem_.batch >= most_slots && whole_bytes(problem_) <= static_cast<Index>(available_bytes(context_)))) {
      Offloaded(context_, problem_, route_).run(call, workspace, stream);
    } else {
      (has_columns(problem_.operation) ? stream_substitution : stream_factor)(context_, problem_, call);
    }
  }

 private:
  /// For whole members in every slot, and as much as any route's workspace.
  static Index whole_bytes(const Problem& problem) { return (most_slots + 1) * member_bytes(problem); }

  Context context_;
  Problem problem_;
  Route route_;
};

bool is_better_in_tiles(const Context& context, const Problem& product) {
  const std::size_t budget = context.offload().memory_budget;
  return member_bytes(product) > chunk_bytes ||
         (budget > 0 && member_bytes(product) + 3 * workspace_alignment > budget);
}

Index stack_bytes(const FrameShape& shape) {
  const Index pixel_bytes = size_of(shape.type) + size_of(projection_type(shape.type));
  const Index moment_bytes = (shape.depth + 3) * size_of(moment_type(shape.type));
  return shape.depth * (shape.height * shape.width * pixel_bytes + moment_bytes);
}

class OffloadedFrames final : public FrameSolver {
 public:
  OffloadedFrames(const Context& context, FrameShape shape, bool decompose)
      : chunks_(context, shape.batch, stack_bytes(shape), "a stack of frames", [&](Index size) {
          shape.batch = size;
          return make_frame_solver(Context::cuda(nullptr, context.device()), shape, decompose);
        }) {}

  void run(const FrameCall& call, std::byte* /*workspace*/, cudaStream_t /*stream*/) const override {
    chunks_.run(call, call.batch);
  }

 private:
  Chunked<FrameSolver> chunks_;
};

}  // namespace

std::unique_ptr<Solver> make_offloaded(const Context& context, const Problem& problem, Route route) {
  if (runs_on_host(problem, route)) {
    return std::make_unique<OffloadedHostEig>(context, problem, route);
  }
  if (problem.operation == Operation::matmul && is_better_in_tiles(context, problem)) {
    return make_streamed_product(context, problem, route);
  }
  if (OffloadedTriangles::takes(context, problem)) {
    return std::make_unique<OffloadedTriangles>(context, problem, route);
  }
  if (problem.operation == Operation::copy) {
    return std::make_unique<OffloadedCopy>(context, problem, route);
  }
  return std::make_unique<Offloaded>(context, problem, route);
}

std::unique_ptr<FrameSolver> make_offloaded(const Context& context, const FrameShape& shape, bool decompose) {
  return std::make_unique<OffloadedFrames>(context, shape, decompose);
}

}  // namespace shoal::detail::cuda
