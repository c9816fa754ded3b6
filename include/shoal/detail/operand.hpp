// Any view, with its kind and element type known only at run time. It goes unchanged from the API to the kernels.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <utility>

#include "shoal/algo/portable.hpp"
#include "shoal/field.hpp"
#include "shoal/view.hpp"

namespace shoal::detail {

/// The entries of a matrix that a call touches.
struct Region {
  int side = 0;  ///< 1 for the lower triangle, -1 for the upper, 0 for everything.
  int gap = 0;   ///< 1 leaves out the diagonal.

  [[nodiscard]] SHOAL_INLINE bool contains(int row, int col) const { return side * (row - col) >= gap; }
};

/// In every kind of view the address of an element is the sum of two parts: `member`, which depends on its place in
/// the batch, and `entry`, which depends on its place in the matrix.
struct Operand {
  enum class Kind { absent, strided, field, pointers };

  struct Axis {
    Index extent;
    Index stride;
  };

  static constexpr int max_axes = 8;

  const char* name = nullptr;  ///< For messages.
  const void* data = nullptr;  ///< Or the table.
  Kind kind = Kind::absent;
  ElementType type = {};
  Index batch = 0;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;  ///< For a field, these two step through the table.
  Index col_stride = 0;
  Index origin = 0;  ///< Elements from every pointer to the data.
  Index first = 0;   ///< The member at which a slice begins.
  Region region = {};
  bool read = false;
  bool written = false;
  bool replaceable = false;   ///< An output may be this very view.
  std::int8_t item_rank = 2;  ///< How the caller sees a member: 1 for a vector, 0 for a number.
  int rank = 1;
  Axis axes[max_axes] = {{1, 0}};  ///< Of the batch, fastest first.

  // Found by `classify`, so that no GPU thread has to.
  bool by_rows = false;
  bool batch_is_fastest = false;
  bool dense = false;  ///< By rows.
  bool dense_by_columns = false;

  void classify() {
    by_rows = prefers_rows();
    const Index spacing = std::abs(axes[0].stride);
    const Index step = std::abs(by_rows ? col_stride : row_stride);
    batch_is_fastest =
        kind == Kind::field || (kind == Kind::strided && rows * cols > 1 && 0 < spacing && spacing < step);
    dense = is_dense(true);
    dense_by_columns = is_dense(false);
  }

  [[nodiscard]] SHOAL_INLINE bool present() const { return kind != Kind::absent; }

  [[nodiscard]] Operand transposed() const {
    Operand other = *this;
    std::swap(other.rows, other.cols);
    std::swap(other.row_stride, other.col_stride);
    other.region.side = -region.side;
    return other;
  }

  /// Whether neighbours in a row lie closer than neighbours in a column.
  [[nodiscard]] bool prefers_rows() const {
    return rows == 1 || (cols > 1 && std::abs(col_stride) <= std::abs(row_stride));
  }

  /// Whether the entries of a member have no gaps, row after row or column after column.
  [[nodiscard]] SHOAL_INLINE bool is_packed(bool row_major) const {
    return kind != Kind::field && (rows == 1 || row_stride == (row_major ? cols : 1)) &&
           (cols == 1 || col_stride == (row_major ? 1 : rows));
  }

  /// Whether they are packed, and there is no gap between members either.
  [[nodiscard]] bool is_dense(bool row_major) const {
    return present() && is_packed(row_major) && evenly_spaced() && axes[0].stride == rows * cols;
  }

  /// Whether each member lies `axes[0].stride` after the one before.
  [[nodiscard]] SHOAL_INLINE bool evenly_spaced() const { return rank == 1 && kind != Kind::pointers; }

  template <class T>
  [[nodiscard]] SHOAL_INLINE std::intptr_t member(Index b) const {
    constexpr Index size = sizeof(T);
    b += first;
    if (kind == Kind::pointers) {
      return table(b) + origin * size;
    }
    Index offset = origin;
    int axis = 0;
    SHOAL_NO_UNROLL
    for (; axis + 1 < rank; ++axis) {
      const Index outer = b / axes[axis].extent;
      offset += (b - outer * axes[axis].extent) * axes[axis].stride;
      b = outer;
    }
    return (offset + b * axes[axis].stride) * size +
           (kind == Kind::strided ? reinterpret_cast<std::intptr_t>(data) : 0);
  }

  template <class T>
  [[nodiscard]] SHOAL_INLINE std::intptr_t entry(Index row, Index col) const {
    return entry_at<T>(row * row_stride + col * col_stride);
  }

  template <class T>
  [[nodiscard]] SHOAL_INLINE std::intptr_t entry_at(Index offset) const {
    return kind == Kind::field ? table(offset) : offset * Index{sizeof(T)};
  }

  template <class T>
  [[nodiscard]] SHOAL_INLINE T& at(Index b, Index row = 0, Index col = 0) const {
    return element<T>(member<T>(b) + entry<T>(row, col));
  }

  template <class T>
  SHOAL_INLINE static T& element(std::intptr_t address) {
    T* const pointer = reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
#if defined(__CUDA_ARCH__) && defined(__NVCC__)
    __builtin_assume(__isGlobal(pointer));
#endif
    return *pointer;
  }

  [[nodiscard]] SHOAL_INLINE std::intptr_t table(Index i) const {
    const void* const* const pointer = static_cast<const void* const*>(data) + i;
#if defined(__CUDA_ARCH__) && defined(__NVCC__)
    std::intptr_t address = 0;  // The data that streams by must not push the table out of the cache.
    asm volatile("ld.global.nc.L1::evict_last.s64 %0, [%1];" : "=l"(address) : "l"(pointer));
    return address;
#else
    return reinterpret_cast<std::intptr_t>(*pointer);
#endif
  }
};

/// Appends a slower batch axis to an operand that began with a batch of one, merging it with the last if it can.
SHOAL_API void add_batch_axis(Operand& operand, Index extent, Index stride);

/// Throws if the window leaves its box.
SHOAL_API Operand field_operand(const void* table, ElementType type, Index rows, Index cols, const Window& window);

template <class T>
Operand operand_of(const MatrixView<T>& m) {
  return {.data = m.data,
          .kind = Operand::Kind::strided,
          .type = element_type<std::remove_const_t<T>>(),
          .batch = m.batch,
          .rows = m.rows,
          .cols = m.cols,
          .row_stride = m.row_stride,
          .col_stride = m.col_stride,
          .axes = {{m.batch, m.batch_stride}}};
}

template <class T>
Operand operand_of(const VectorView<T>& v) {
  Operand operand = operand_of(MatrixView<T>{v.data, v.batch, v.size, 1, v.batch_stride, v.stride, 1});
  operand.item_rank = 1;
  return operand;
}

inline Operand operand_of(const StatusView& s) {
  Operand operand = operand_of(MatrixView<Status>{s.data, s.batch, 1, 1, s.stride, 1, 1});
  operand.item_rank = 0;
  return s.data != nullptr || s.batch != 0 ? operand : Operand{};
}

template <class T>
Operand operand_of(const FieldView<T>& f) {
  return field_operand(static_cast<const void*>(f.entries), element_type<std::remove_const_t<T>>(), f.rows, f.cols,
                       f.window);
}

template <class T>
Operand operand_of(const PointerView<T>& p) {
  Operand operand = operand_of(MatrixView<T>{nullptr, p.batch, p.rows, p.cols, 1, p.row_stride, p.col_stride});
  operand.data = static_cast<const void*>(p.matrices);
  operand.kind = Operand::Kind::pointers;
  return operand;
}

}  // namespace shoal::detail
