// Operands as the kernels of the route cuda-direct take them. A short batch lasts little longer than its launch, and
// every cache line of code or arguments that a kernel touches then shows in its time.
#pragma once

#include <algorithm>

#include "core/call.hpp"

namespace shoal::detail::cuda {

/// An evenly spaced, strided operand in a seventh of an Operand's bytes.
struct ShortView {
  static bool takes(const Operand& x) { return !x.present() || (x.kind == Operand::Kind::strided && x.rank == 1); }

  /// With `backwards`, rows count from the last, and so do the columns of a `square`.
  template <class T>
  static ShortView of(const Operand& x, bool backwards = false, bool square = false) {
    if (!x.present()) {
      return {};
    }
    constexpr Index size = sizeof(T);
    const bool mirrored = backwards && square;
    return {x.member<T>(0) + x.entry<T>(backwards ? x.rows - 1 : 0, mirrored ? x.cols - 1 : 0), x.axes[0].stride * size,
            x.row_stride * (backwards ? -size : size), x.col_stride * (mirrored ? -size : size)};
  }

  [[nodiscard]] SHOAL_INLINE bool present() const { return address != 0; }

  template <class T>
  [[nodiscard]] SHOAL_INLINE T& at(unsigned b, unsigned i = 0, unsigned j = 0) const {
    return Operand::element<T>(address + b * batch_step + i * row_step + j * col_step);
  }

  std::intptr_t address;
  Index batch_step;  ///< In bytes.
  Index row_step;
  Index col_step;
};

/// The same for any operand.
struct LongView {
  template <class T>
  static LongView of(const Operand& x, bool backwards = false, bool square = false) {
    return {x, backwards, backwards && square};
  }

  [[nodiscard]] SHOAL_INLINE bool present() const { return x.present(); }

  template <class T>
  [[nodiscard]] SHOAL_INLINE T& at(unsigned b, unsigned i = 0, unsigned j = 0) const {
    return x.at<T>(b, backwards ? x.rows - 1 - i : i, mirrored ? x.cols - 1 - j : j);
  }

  Operand x;
  bool backwards;
  bool mirrored;
};

template <class Specific>
bool has_short_views(Specific call) {
  return std::ranges::all_of(call.operands(), [](const Operand* x) { return ShortView::takes(*x); });
}

}  // namespace shoal::detail::cuda
