// The arguments of the functions of shoal/pca.hpp, and their plans.
#include "shoal/pca.hpp"

#include <algorithm>
#include <ostream>

#include "core/backend.hpp"
#include "core/executor.hpp"
#include "core/fail.hpp"
#include "core/frame_call.hpp"
#include "core/signature.hpp"
#include "core/validate.hpp"

namespace shoal {
namespace detail {
namespace {

/// Prints as a tuple.
struct Sizes {
  FrameShape shape;

  friend std::ostream& operator<<(std::ostream& out, const Sizes& sizes) {
    const FrameShape& s = sizes.shape;
    return out << '(' << s.batch << ", " << s.depth << ", " << s.height << ", " << s.width << ')';
  }
};

void require_sound(const FrameShape& shape) {
  if (shape.type == ElementType::int32) {
    fail(ErrorCode::wrong_type, "frames has type int32, expected uint8, int16, uint16, or floating point");
  }
  require(std::min({shape.batch, shape.height, shape.width}) >= 0, "frames has shape ", Sizes{shape},
          ", expected no negative size");
  require(1 <= shape.depth && shape.depth <= depth_limit, "frames has shape ", Sizes{shape},
          ", expected a depth from 1 to ", depth_limit);
  const auto counted = [](Index size) { return static_cast<double>(std::max<Index>(size, 1)); };
  require(counted(shape.batch) * counted(shape.depth) *
                  std::max(counted(shape.height) * counted(shape.width), counted(shape.depth)) <
              max_extent / 16,
          "frames has shape ", Sizes{shape}, ", which is more than any memory holds");
}

class FrameDraft {
 public:
  explicit FrameDraft(const Frames& frames) : shape_(frames.shape()) {
    require(frames.operand().images.present(), "frames is missing");
    require_sound(shape_);
    call = {.frames = frames.operand().images, .batch = shape_.batch, .depth = shape_.depth};
    call.frames.name = call.frames.name != nullptr ? call.frames.name : "frames";
    call.frames.read = true;
  }

  [[nodiscard]] const FrameShape& shape() const { return shape_; }

  /// For the arguments that have one member for each stack.
  [[nodiscard]] Signature signature() const {
    return {"frames", Input(dense_operand(nullptr, moment_type(shape_.type), shape_.batch, 0, 0))};
  }

  void add_band(Band band, const Output& values, const Output& status, const PcaOptions& options) {
    call.count = projection_shape(shape_, band).depth;
    call.first = band.begin;
    call.center = options.center;
    call.status = signature().status(status);
    if (values.operand().present()) {
      call.values = signature().output("values", values, call.count, 1, ElementType::float64);
    }
  }

  void add_vectors(const Input& vectors, const Input& means) {
    call.vectors = signature().input("vectors", vectors, shape_.depth, vectors.operand().cols);
    call.count = call.vectors.cols;
    require(1 <= call.count && call.count <= shape_.depth, call.vectors.name, " has shape ", shape_of(call.vectors),
            ", expected from 1 to ", shape_.depth, " columns");
    call.center = means.operand().present();
    call.means = call.center ? signature().input("means", means, shape_.depth, 1) : Operand{};
  }

  void add_output(const char* name, const OutputFrames& output, bool rebuild) {
    const FrameShape expected = projection_shape(shape_, {0, rebuild ? shape_.depth : call.count});
    call.rebuild = rebuild;
    call.output = as_output(output.operand().images);
    name = call.output.name = call.output.name != nullptr ? call.output.name : name;
    require(call.output.present(), name, " is missing");
    if (call.output.type != expected.type) {
      fail(ErrorCode::wrong_type, name, " has type ", name_of(call.output.type), ", expected ", name_of(expected.type));
    }
    require(output.shape() == expected, name, " has shape ", Sizes{output.shape()}, ", expected ", Sizes{expected});
  }

  FrameCall call;

 private:
  FrameShape shape_;
};

}  // namespace

struct PcaState {
  PcaState(const Context& context, const FrameShape& given, bool decompose)
      : shape(given), solver(shape.batch > 0 ? make_frame_solver(context, shape, decompose) : nullptr) {}

  [[nodiscard]] std::size_t workspace_bytes() const { return solver ? solver->workspace_bytes() : 0; }

  FrameShape shape;
  std::unique_ptr<FrameSolver> solver;
};

struct PcaExecutor {
  static void run(const PcaLaunch& launch, const FrameDraft& draft) {
    const Context& context = *launch.context_;
    if (launch.plan_ == nullptr) {
      const PcaState state(context, draft.shape(), !draft.call.gram.present() && !draft.call.vectors.read);
      run(context, state, draft.call, Workspace(context, with_alignment_slack(state.workspace_bytes())));
      return;
    }
    const PcaState& state = *launch.plan_->state_;
    FrameShape shape = draft.shape();
    shape.batch = std::max(shape.batch, state.shape.batch);
    require(shape == state.shape, "frames is ", name_of(shape.type), ' ', Sizes{draft.shape()},
            ", but the plan is for ", name_of(state.shape.type), ' ', Sizes{state.shape});
    run(context, state, draft.call, launch.workspace_);
  }

  static void run(const Context& context, const PcaState& state, FrameCall call, std::span<std::byte> given) {
    compute_backend(context);  // Throws in a forked child, before CUDA is touched.
    if (call.batch == 0) {
      return;
    }
    if (call.frames.rows * call.frames.cols == 0) {
      call.frames.kind = call.output.kind = Operand::Kind::absent;
    }
    const PresentOperands operands(call);
    const auto workspace = usable_workspace(context, given, state.workspace_bytes());
    require_usable_memory(context, operands, workspace);
    const Workspace tables = upload_tables(context, operands);
    state.solver->run(call, workspace.data(), context.stream());
  }
};

FrameOperand stack_frames(Operand images, Operand::Axis stacks, Operand::Axis frames) {
  require(std::min(stacks.extent, frames.extent) >= 0, "frames have a batch of ", stacks.extent, " and a depth of ",
          frames.extent, ", expected no negative size");
  add_batch_axis(images, frames.extent, frames.stride);
  add_batch_axis(images, stacks.extent, stacks.stride);
  return {images, stacks.extent, frames.extent};
}

}  // namespace detail

using namespace detail;

FrameShape projection_shape(const FrameShape& frames, Band band) {
  require_sound(frames);
  require(0 <= band.begin && band.begin < band.end && band.end <= frames.depth, "the band is (", band.begin, ", ",
          band.end, "), expected 0 <= begin < end <= ", frames.depth);
  return {projection_type(frames.type), frames.batch, band.end - band.begin, frames.height, frames.width};
}

PcaPlan::PcaPlan(const Context& context, const FrameShape& frames) : context_(context) {
  require_sound(frames);
  state_ = std::make_shared<const PcaState>(context, frames, true);
}

PcaPlan PcaPlan::on(CUstream_st* stream) const {
  require(context_.kind() == Context::Kind::cuda, "the plan is for host memory, and has no stream to change");
  PcaPlan other = *this;
  other.context_ = Context::cuda(stream, context_.device());
  return other;
}

std::size_t PcaPlan::workspace_bytes() const { return with_alignment_slack(state_->workspace_bytes()); }

bool PcaPlan::capturable() const {
  return state_->solver ? state_->solver->capturable() : context_.kind() == Context::Kind::cuda;
}

void pca(const PcaLaunch& launch, const Frames& frames, Band band, const OutputFrames& projection, const Output& values,
         const Output& vectors, const Output& status, const PcaOptions& options) {
  FrameDraft draft(frames);
  draft.add_band(band, values, status, options);
  if (vectors.operand().present()) {
    draft.call.vectors = draft.signature().output("vectors", vectors, draft.call.depth, draft.call.count);
  }
  if (projection.operand().images.present()) {
    draft.add_output("projection", projection, false);
  }
  PcaExecutor::run(launch, draft);
}

void pca_filter(const PcaLaunch& launch, const Frames& frames, Band band, const OutputFrames& filtered,
                const Output& values, const Output& status, const PcaOptions& options) {
  FrameDraft draft(frames);
  draft.add_band(band, values, status, options);
  draft.add_output("filtered", filtered, true);
  PcaExecutor::run(launch, draft);
}

void gram(const PcaLaunch& launch, const Frames& frames, const Output& matrices, const Output& means) {
  FrameDraft draft(frames);
  FrameCall& call = draft.call;
  call.gram = draft.signature().output("matrices", matrices, call.depth, call.depth);
  call.center = means.operand().present();
  call.means = call.center ? draft.signature().output("means", means, call.depth, 1) : Operand{};
  PcaExecutor::run(launch, draft);
}

void project_frames(const PcaLaunch& launch, const Frames& frames, const Input& vectors, const OutputFrames& projection,
                    const Input& means) {
  FrameDraft draft(frames);
  draft.add_vectors(vectors, means);
  draft.add_output("projection", projection, false);
  PcaExecutor::run(launch, draft);
}

void filter_frames(const PcaLaunch& launch, const Frames& frames, const Input& vectors, const OutputFrames& filtered,
                   const Input& means) {
  FrameDraft draft(frames);
  draft.add_vectors(vectors, means);
  draft.add_output("filtered", filtered, true);
  PcaExecutor::run(launch, draft);
}

}  // namespace shoal
