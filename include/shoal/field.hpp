// Views that reach their data through a table of pointers. Like those of view.hpp they own nothing.
#pragma once

#include <array>

#include "shoal/types.hpp"

namespace shoal {

/// Some of the cells of a 3-D box. In each array x comes first, and x runs fastest in memory and in the batch.
struct Window {
  std::array<Index, 3> box = {};  ///< The size of the allocation, ghost cells included.
  std::array<Index, 3> begin = {};
  std::array<Index, 3> size = {};

  /// `cells`, with so many ghost cells on each side.
  static constexpr Window interior(std::array<Index, 3> cells, std::array<Index, 3> ghosts = {}) {
    return {{cells[0] + 2 * ghosts[0], cells[1] + 2 * ghosts[1], cells[2] + 2 * ghosts[2]}, ghosts, cells};
  }

  [[nodiscard]] constexpr Index cells() const { return size[0] * size[1] * size[2]; }
};

/// A matrix in each cell of a window, with a box of its own for each entry. Nothing outside the window is touched.
///
/// `entries[i * cols + j]` points to the first cell of the box of entry (i, j). It may be null for an entry that is
/// neither read nor written. A vector has one column.
///
/// For a GPU the table may lie on either side. One in host memory is checked and uploaded with each call, in stream
/// order, and is free again when the call returns. One in GPU memory costs nothing and is not checked.
template <class T>
struct FieldView {
  T* const* entries = nullptr;
  Index rows = 0;
  Index cols = 0;
  Window window = {};
};

/// Entry (i, j) of matrix b is `matrices[b][i * row_stride + j * col_stride]`. The table lies where the matrices do.
/// Its pointers are not checked: those of an output must lead to memory that nothing else in the call uses.
template <class T>
struct PointerView {
  T* const* matrices = nullptr;
  Index batch = 0;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 0;
};

template <class T>
constexpr FieldView<T> field(T* const* entries, Index rows, Index cols, const Window& window) {
  return {entries, rows, cols, window};
}

/// Row-major matrices with no gaps.
template <class T>
constexpr PointerView<T> pointers(T* const* matrices, Index batch, Index rows, Index cols) {
  return {matrices, batch, rows, cols, cols, 1};
}

}  // namespace shoal
