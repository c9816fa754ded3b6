// Copies between views in host memory, on several threads.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/parallel.hpp"
#include "core/sizes.hpp"
#include "shoal/view.hpp"

namespace shoal::detail {

template <class T>
bool prefers_rows(const MatrixView<T>& m) {
  return m.rows == 1 || (m.cols > 1 && std::abs(m.col_stride) <= std::abs(m.row_stride));
}

/// A view of `memory` with no gaps, of the shape of `model` and in the order that is nearer to it.
template <class T, class U>
MatrixView<T> dense_like(T* memory, const MatrixView<U>& model) {
  return matrices(memory, model.batch, model.rows, model.cols,
                  prefers_rows(model) ? Layout::row_major : Layout::column_major);
}

template <class T>
MatrixView<T> as_rows(VectorView<T> v) {
  return {v.data, v.batch, 1, v.size, v.batch_stride, v.size * v.stride, v.stride};
}

inline MatrixView<Status> as_rows(StatusView s) {
  return {s.data, s.batch, 1, s.data != nullptr ? 1 : 0, s.stride, 1, 1};
}

/// The views have the same shape.
template <class T>
void copy_on_host(MatrixView<const std::type_identity_t<T>> from, MatrixView<T> to, int threads) {
  if (to.rows == 0 || to.cols == 0) {
    return;
  }
  if (!prefers_rows(to)) {
    from = from.transposed();
    to = to.transposed();
  }
  const auto is_dense = [](const auto& m) {
    return m.batch_stride == m.rows * m.cols && (m.rows == 1 || m.row_stride == m.cols) &&
           (m.cols == 1 || m.col_stride == 1);
  };
  const Index rows_per_piece = divide_up(Index{1} << 18, to.cols * sizeof(T));
  parallel_for(to.batch * to.rows, rows_per_piece, threads, [&](Index begin, Index count, int /*thread*/) {
    if (is_dense(from) && is_dense(to)) {
      std::memcpy(to.data + begin * to.cols, from.data + begin * to.cols, count * to.cols * sizeof(T));
      return;
    }
    for (Index row = begin; row < begin + count; ++row) {
      const Index b = row / to.rows;
      const Index i = row % to.rows;
      for (Index j = 0; j < to.cols; ++j) {
        to(b, i, j) = from(b, i, j);
      }
    }
  });
}

}  // namespace shoal::detail
