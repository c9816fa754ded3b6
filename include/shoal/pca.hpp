// Principal components of stacks of frames. With a stack as the F x (H W) matrix X, G = X X^H = V diag(w) V^H.
//
// w ascends, and the largest component of each column of V is real and positive. G, w and V are in double precision
// whatever the pixels are, so that weak components survive a bright background. Frames that come out have the type of
// those that went in, or float32 for integers. A stack is `nonfinite` if a pixel is, or if G is out of range.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "shoal/context.hpp"
#include "shoal/frames.hpp"

namespace shoal {

/// A half-open range of components, with 0 <= begin < end <= F. The strongest K are {F - K, F}.
struct Band {
  Index begin = 0;
  Index end = 0;
};

/// From `{"begin": 0, "end": 30}`. Both keys are required, and no other is allowed.
SHOAL_API Band band_from_json(std::string_view text);

struct PcaOptions {
  bool center = false;  ///< First subtract each frame's own mean, which takes one more pass. It is not put back.
};

/// What `pca` writes. With the band {0, F}, it is also what `pca_filter` writes.
SHOAL_API FrameShape projection_shape(const FrameShape& frames, Band band);

namespace detail {
struct PcaState;
struct PcaExecutor;
}  // namespace detail

/// Pass a plan to the functions below in place of the context. That call neither allocates nor waits. It may have any
/// band, options, buffers and strides, and any batch up to the planned one. Threads may share a plan but not a
/// workspace.
class SHOAL_API PcaPlan {
 public:
  PcaPlan(const Context& context, const FrameShape& frames);

  /// The same plan for another stream of its GPU. Nothing is rebuilt.
  [[nodiscard]] PcaPlan on(CUstream_st* stream) const;

  [[nodiscard]] const Context& context() const { return context_; }

  /// Host memory for a CPU context, GPU memory for a CUDA one; any alignment.
  [[nodiscard]] std::size_t workspace_bytes() const;

  /// Whether a call may be captured in a CUDA graph: up to a depth of 256.
  [[nodiscard]] bool capturable() const;

 private:
  friend detail::PcaExecutor;

  Context context_;
  std::shared_ptr<const detail::PcaState> state_;
};

/// The first argument of these functions: `context` or `{plan, workspace}`. It refers to them, and is not meant to be
/// kept.
class PcaLaunch {
 public:
  PcaLaunch(const Context& context) : context_(&context) {}
  PcaLaunch(const PcaPlan& plan, std::span<std::byte> workspace = {})
      : context_(&plan.context()), plan_(&plan), workspace_(workspace) {}

 private:
  friend detail::PcaExecutor;

  const Context* context_;
  const PcaPlan* plan_ = nullptr;
  std::span<std::byte> workspace_;
};

/// With k components in the band, `projection` gets the k frames of V^H X, `values` vectors of size k, and `vectors`
/// F x k matrices. Each may be left out.
SHOAL_API void pca(const PcaLaunch& launch, const Frames& frames, Band band, const OutputFrames& projection,
                   const Output& values, const Output& vectors, const Output& status, const PcaOptions& options = {});

/// V V^H X: the frames, rebuilt from the band alone. `values` may be left out.
SHOAL_API void pca_filter(const PcaLaunch& launch, const Frames& frames, Band band, const OutputFrames& filtered,
                          const Output& values, const Output& status, const PcaOptions& options = {});

// The first and the last step on their own, for stacks that come in tiles of pixels (gram_accumulator.hpp).

/// All of G. It is exact for integer pixels while its entries stay below 2^53. If `means` is given, it gets each
/// frame's mean, and G is that of the centred frames.
SHOAL_API void gram(const PcaLaunch& launch, const Frames& frames, const Output& matrices, const Output& means = {});

/// V^H X for F x k `vectors`, with k <= F. If `means` is given, it is first subtracted from the frames.
SHOAL_API void project_frames(const PcaLaunch& launch, const Frames& frames, const Input& vectors,
                              const OutputFrames& projection, const Input& means = {});

/// Likewise V V^H X.
SHOAL_API void filter_frames(const PcaLaunch& launch, const Frames& frames, const Input& vectors,
                             const OutputFrames& filtered, const Input& means = {});

}  // namespace shoal
