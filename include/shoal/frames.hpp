// Stacks of camera frames. Like the views of view.hpp they own nothing.
#pragma once

#include "shoal/argument.hpp"

namespace shoal {

/// `batch` independent stacks, each of `depth` frames.
struct FrameShape {
  ElementType type;
  Index batch;
  Index depth;
  Index height;
  Index width;

  friend bool operator==(const FrameShape&, const FrameShape&) = default;
};

/// Strides count pixels, so a crop, the sub-apertures along a row and frames that run fastest are all views.
/// T is a Scalar, or in an input also `std::uint8_t`, `std::int16_t` or `std::uint16_t`.
template <class T>
struct FrameView {
  T* data = nullptr;
  Index batch = 0;
  Index depth = 0;
  Index height = 0;
  Index width = 0;
  Index batch_stride = 0;
  Index frame_stride = 0;
  Index row_stride = 0;
  Index col_stride = 0;
};

/// Row-major frames with no gaps.
template <class T>
constexpr FrameView<T> frames(T* data, Index batch, Index depth, Index height, Index width) {
  return {data, batch, depth, height, width, depth * height * width, height * width, width, 1};
}

namespace detail {

/// An operand with a member for each frame of each stack.
struct FrameOperand {
  Operand images = {};
  Index batch = 0;
  Index depth = 0;
};

/// Throws if a size is negative. `images` has the pixels of one frame.
SHOAL_API FrameOperand stack_frames(Operand images, Operand::Axis stacks, Operand::Axis frames);

template <class T>
FrameOperand frames_of(const FrameView<T>& f) {
  const MatrixView<T> image{f.data, 1, f.height, f.width, 0, f.row_stride, f.col_stride};
  return stack_frames(operand_of(image), {f.batch, f.batch_stride}, {f.depth, f.frame_stride});
}

}  // namespace detail

/// Frames that are read.
class Frames {
 public:
  Frames() = default;
  template <class T>
  Frames(const FrameView<T>& view) : operand_(detail::frames_of(view)) {}
  explicit Frames(const detail::FrameOperand& operand) : operand_(operand) {}

  [[nodiscard]] FrameShape shape() const {
    return {operand_.images.type, operand_.batch, operand_.depth, operand_.images.rows, operand_.images.cols};
  }
  [[nodiscard]] const detail::FrameOperand& operand() const { return operand_; }

 private:
  detail::FrameOperand operand_;
};

/// Frames that are written. They may overlap no other argument. `{}` stands for optional ones that are left out.
class OutputFrames : public Frames {
 public:
  OutputFrames() = default;
  template <Scalar T>
  OutputFrames(const FrameView<T>& view) : Frames(view) {}
  explicit OutputFrames(const detail::FrameOperand& operand) : Frames(operand) {}
};

}  // namespace shoal
