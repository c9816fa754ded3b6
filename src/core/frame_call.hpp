// A call on stacks of frames as the back ends see it, and what they do for it.
#pragma once

#include <array>
#include <memory>

#include "core/call.hpp"
#include "shoal/frames.hpp"

namespace shoal::detail {

/// Beyond this, G alone takes gigabytes.
inline constexpr Index depth_limit = 16384;

/// Frame f of stack b is member `b * depth + f` of `frames`, and likewise in `output`. The steps are: the means if it
/// `center`s and they are not given, G unless `vectors` are given, its eigenpairs unless it is the result, and the
/// output.
struct FrameCall {
  Operand frames = {};
  Operand means = {};
  Operand gram = {};
  Operand values = {};
  Operand vectors = {};
  Operand output = {};
  Operand status = {};
  Index batch = 0;
  Index depth = 0;
  Index first = 0;  ///< The band.
  Index count = 0;
  bool center = false;
  bool rebuild = false;  ///< Whether the output is V V^H X.

  auto operands() { return std::array{&frames, &means, &gram, &values, &vectors, &output, &status}; }
};

/// The type of G.
constexpr ElementType moment_type(ElementType pixels) {
  return is_complex(pixels) ? ElementType::complex128 : ElementType::float64;
}

constexpr ElementType projection_type(ElementType pixels) { return is_integer(pixels) ? ElementType::float32 : pixels; }

/// The frame of a plane, where each has one part or two. A GPU would be slow to divide.
template <class Integer>
SHOAL_INLINE Integer frame_of(Integer plane, int parts) {
  return plane >> (parts - 1);
}

SHOAL_INLINE int part_of(int plane, int parts) { return plane & (parts - 1); }

/// The kernels are real. They take a complex frame as two planes, of real and of imaginary parts, and a complex weight
/// as the 2 x 2 matrix that multiplies those.
struct Planes {
  Operand images;
  int parts;
  int count;  ///< In one stack.
  Index height;
  Index width;     ///< Rows that follow on without a gap are taken as one.
  Index row_step;  ///< In real numbers, like the next.
  Index col_step;

  Planes(const Operand& x, Index depth)
      : images(x),
        parts(is_complex(x.type) ? 2 : 1),
        count(static_cast<int>(depth) * parts),
        height(x.rows),
        width(x.cols),
        row_step(x.row_stride * parts),
        col_step(x.col_stride * parts) {
    if (width == 1) {
      col_step = row_step;
    }
    if (height == 1 || row_step == width * col_step) {
      width *= height;
      height = 1;
    }
  }

  [[nodiscard]] SHOAL_INLINE Index pixels() const { return height * width; }

  /// The first pixel of a plane of stack b.
  template <class T>
  [[nodiscard]] SHOAL_INLINE T* start(Index b, int plane) const {
    const Index frame = frame_of(b * count + plane, parts);
    return &Operand::element<T>(parts == 1 ? images.member<T>(frame) : images.member<T[2]>(frame)) +
           part_of(plane, parts);
  }

  /// From there to a pixel, counted along the rows.
  [[nodiscard]] SHOAL_INLINE Index offset(Index pixel) const {
    const Index row = height == 1 ? 0 : pixel / width;
    return row * row_step + (pixel - row * width) * col_step;
  }
};

/// The real or the imaginary part of an entry of a float64 or complex128 operand.
SHOAL_INLINE double& moment_part(const Operand& x, Index b, Index row, Index col, int part) {
  return x.type == ElementType::float64 ? x.at<double>(b, row, col)
                                        : (&x.at<algo::Complex<double>>(b, row, col).re)[part];
}

/// The mean of a plane, which is zero if `means` is absent.
SHOAL_INLINE double mean_of(const Operand& means, int parts, Index b, int plane) {
  return means.present() ? moment_part(means, b, frame_of(plane, parts), 0, part_of(plane, parts)) : 0;
}

/// What plane `from` adds to plane `to` of W^H X.
SHOAL_INLINE double weight_of(const Operand& w, int parts, Index b, int from, int to) {
  const double part = moment_part(w, b, frame_of(from, parts), frame_of(to, parts), part_of(from ^ to, parts));
  return part_of(to, parts) > part_of(from, parts) ? -part : part;
}

/// Writes entries (row, col) and (col, row) of G, row >= col, from `product(p, q)`: the sum over planes p >= q.
template <class Product>
SHOAL_INLINE void store_gram(const Operand& gram, Index b, int row, int col, Product product) {
  if (gram.type == ElementType::float64) {
    gram.at<double>(b, row, col) = gram.at<double>(b, col, row) = product(row, col);
    return;
  }
  const algo::Complex<double> entry{product(2 * row, 2 * col) + product(2 * row + 1, 2 * col + 1),
                                    row == col ? 0 : product(2 * row + 1, 2 * col) - product(2 * row, 2 * col + 1)};
  gram.at<algo::Complex<double>>(b, col, row) = algo::conj(entry);
  gram.at<algo::Complex<double>>(b, row, col) = entry;
}

/// Calls `f` with a value of the type of a plane's pixels.
template <class F>
decltype(auto) with_pixel(ElementType type, F f) {
  if (type == ElementType::uint8) {
    return f(std::uint8_t{});
  }
  if (type == ElementType::int16) {
    return f(std::int16_t{});
  }
  if (type == ElementType::uint16) {
    return f(std::uint16_t{});
  }
  return real_type(type) == ElementType::float32 ? f(float{}) : f(double{});
}

/// The type in which such pixels are projected.
template <class T>
using Projected = std::conditional_t<std::same_as<T, double>, double, float>;

/// The passes over the pixels, made ready for one shape. Each takes `batch` stacks, from 1 to the shape's.
class FrameKernels {
 public:
  virtual ~FrameKernels() = default;

  [[nodiscard]] virtual std::size_t workspace_bytes() const = 0;

  virtual void find_means(const Planes& frames, Index batch, const Operand& means, std::byte* workspace,
                          CUstream_st* stream) const = 0;
  /// `means`, which may be absent, is subtracted here and in `project`.
  virtual void find_gram(const Planes& frames, Index batch, const Operand& means, const Operand& gram,
                         std::byte* workspace, CUstream_st* stream) const = 0;
  /// output <- W^H X.
  virtual void project(const Planes& frames, Index batch, const Operand& means, const Operand& weights,
                       const Planes& output, std::byte* workspace, CUstream_st* stream) const = 0;
};

/// As a Solver is for a Call.
class FrameSolver {
 public:
  virtual ~FrameSolver() = default;

  [[nodiscard]] virtual std::size_t workspace_bytes() const { return 0; }
  [[nodiscard]] virtual bool capturable() const { return false; }
  virtual void run(const FrameCall& call, std::byte* workspace, CUstream_st* stream) const = 0;
};

/// The shape has at least one stack. A solver that does not `decompose` takes only calls that need no eigensolver.
SHOAL_API std::unique_ptr<FrameSolver> make_frame_solver(const Context& context, const FrameShape& shape,
                                                         bool decompose);

}  // namespace shoal::detail
