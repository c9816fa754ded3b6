// One matrix in the GPU's memory, or a part of one, in a layout that BLAS can take.
#pragma once

#include <optional>

#include "core/blas_layout.hpp"
#include "core/call.hpp"

namespace shoal::detail::cuda {

/// Entry (i, j) is the same number in either storage order, so an algorithm on blocks is written once for both.
struct DeviceBlock {
  void* data;  ///< Aligned to a whole element, as cuBLAS needs even for complex ones.
  ElementType type;
  Index rows;
  Index cols;
  Index pitch;  ///< Elements from one column to the next, or from one row to the next if `by_rows`.
  bool by_rows = false;
  bool conjugate = false;  ///< Whether it stands for the conjugates of what is stored. Such a block is only read.

  /// With no gaps.
  static DeviceBlock dense(void* data, ElementType type, Index rows, Index cols, bool by_rows = false) {
    return {data, type, rows, cols, std::max<Index>(by_rows ? cols : rows, 1), by_rows};
  }

  [[nodiscard]] SHOAL_INLINE Index row_stride() const { return by_rows ? pitch : 1; }
  [[nodiscard]] SHOAL_INLINE Index col_stride() const { return by_rows ? 1 : pitch; }
  [[nodiscard]] bool empty() const { return rows == 0 || cols == 0; }

  [[nodiscard]] DeviceBlock block(Index row, Index col, Index height, Index width) const {
    std::byte* const corner = static_cast<std::byte*>(data) + (row * row_stride() + col * col_stride()) * size_of(type);
    return {corner, type, height, width, pitch, by_rows, conjugate};
  }

  [[nodiscard]] DeviceBlock transposed() const { return {data, type, cols, rows, pitch, !by_rows, conjugate}; }
  [[nodiscard]] DeviceBlock conjugated() const {
    return {data, type, rows, cols, pitch, by_rows, is_complex(type) && !conjugate};
  }
  [[nodiscard]] DeviceBlock adjoint() const { return transposed().conjugated(); }

  /// What is stored, as a batch of one.
  [[nodiscard]] Operand operand(Region region = {}) const {
    Operand x = dense_operand(data, type, 1, rows, cols);
    x.row_stride = row_stride();
    x.col_stride = col_stride();
    x.region = region;
    x.classify();
    return x;
  }
};

/// Member b of an operand on the GPU where it lies, if its layout and alignment allow that.
inline std::optional<DeviceBlock> device_block(const Operand& x, Index b = 0) {
  const auto layout = x.kind == Operand::Kind::strided ? blas_layout(x, false) : std::nullopt;
  if (!layout) {
    return std::nullopt;
  }
  void* const data = with_number(x.type, [&]<class S>(S) -> void* { return &x.at<S>(b); });
  if (reinterpret_cast<std::intptr_t>(data) % size_of(x.type) != 0) {
    return std::nullopt;
  }
  return DeviceBlock{data, x.type, x.rows, x.cols, layout->pitch, layout->transform != 'N'};
}

}  // namespace shoal::detail::cuda
