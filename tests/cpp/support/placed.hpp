// A batch laid out in a context's memory in one of the ways that users have it, with poison in every gap.
#pragma once

#include <array>
#include <cstdlib>
#include <stdexcept>

#include "support/batch.hpp"
#include "support/memory.hpp"

namespace shoal::test {

enum class Arrangement { rows, columns, interleaved, padded, padded_columns, reversed, spaced, off_alignment };

inline constexpr std::array all_arrangements{Arrangement::rows,   Arrangement::columns,        Arrangement::interleaved,
                                             Arrangement::padded, Arrangement::padded_columns, Arrangement::reversed,
                                             Arrangement::spaced, Arrangement::off_alignment};

/// Batch, row and column strides.
inline std::array<Index, 3> strides_of(Arrangement arrangement, Index count, Index rows, Index cols) {
  switch (arrangement) {
    case Arrangement::columns:
      return {rows * cols, 1, rows};
    case Arrangement::interleaved:
      return {1, cols * count, count};
    case Arrangement::padded:
      return {rows * (cols + 3) + 5, cols + 3, 1};
    case Arrangement::padded_columns:
      return {cols * (rows + 1), 1, rows + 1};
    case Arrangement::reversed:
      return {-rows * cols, -cols, -1};
    case Arrangement::spaced:
      return {3 * rows * cols, -3 * cols, 3};
    default:
      return {rows * cols, cols, 1};
  }
}

template <class T>
class Placed {
 public:
  Placed(const Context& context, const Batch<T>& batch, Arrangement arrangement = Arrangement::rows)
      : context_(context) {
    const auto strides = strides_of(arrangement, batch.count, batch.rows, batch.cols);
    const std::array extents{batch.count, batch.rows, batch.cols};
    for (int axis = 0; axis < 3; ++axis) {
      const Index reach = std::max<Index>(extents.at(axis) - 1, 0) * strides.at(axis);
      origin_ -= std::min<Index>(reach, 0);
      size_ += std::abs(reach);
    }
    // A complex number need only be aligned like its parts.
    const std::size_t skew = arrangement == Arrangement::off_alignment ? alignof(T) : 0;
    memory_ = allocate(context, size_ * sizeof(T) + skew);
    start_ = reinterpret_cast<T*>(memory_.get() + skew);
    view_ = {start_ + origin_, batch.count, batch.rows, batch.cols, strides[0], strides[1], strides[2]};
    upload(batch);
  }

  void upload(const Batch<T>& batch) {
    std::vector<T> image(size_, poison<T>());
    for_each_entry(image, [&](T& entry, Index k) { entry = batch.entries[k]; });
    copy_bytes(context_, start_, image.data(), size_ * sizeof(T));
  }

  /// Throws if a gap has been written.
  [[nodiscard]] Batch<T> download() const {
    std::vector<T> image(size_);
    copy_bytes(context_, image.data(), start_, size_ * sizeof(T));
    Batch<T> batch{view_.batch, view_.rows, view_.cols};
    const T untouched = poison<T>();
    for_each_entry(image, [&](T& entry, Index k) { std::swap(entry, batch.entries[k]); });
    if (!std::ranges::all_of(image, [&](const T& entry) { return same_bits(&entry, &untouched, 1); })) {
      throw std::runtime_error("memory outside a view was written");
    }
    return batch;
  }

  [[nodiscard]] MatrixView<T> matrices() const { return view_; }
  [[nodiscard]] VectorView<T> vectors() const {
    return {view_.data, view_.batch, view_.cols, view_.batch_stride, view_.col_stride};
  }
  [[nodiscard]] StatusView statuses() const { return {view_.data, view_.batch, view_.batch_stride}; }

 private:
  static constexpr Index margin = 16;

  template <class F>
  void for_each_entry(std::vector<T>& image, F f) const {
    MatrixView<T> on_host = view_;
    on_host.data = image.data() + origin_;
    for (Index b = 0, k = 0; b < view_.batch; ++b) {
      for (Index i = 0; i < view_.rows; ++i) {
        for (Index j = 0; j < view_.cols; ++j) {
          f(on_host(b, i, j), k++);
        }
      }
    }
  }

  Context context_;
  Index origin_ = margin;
  Index size_ = 2 * margin + 1;
  std::shared_ptr<std::byte> memory_;
  T* start_ = nullptr;
  MatrixView<T> view_;
};

}  // namespace shoal::test
