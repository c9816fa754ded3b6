// Moves a Lane's worth of matrices at a time between a view and a column-major matrix of Lanes.
#pragma once

#include "cpu/prefetch.hpp"
#include "cpu/transposed_io.hpp"
#include "shoal/view.hpp"

namespace shoal::detail::SHOAL_ISA {

/// T is a real or complex number, const for an input.
template <algo::Lane L, class T>
class MatrixPort {
  using S = std::remove_const_t<T>;
  using R = algo::Real<L>;
  static constexpr int parts = algo::is_complex<S> ? 2 : 1;

 public:
  static constexpr std::size_t table_size(int rows, int cols) { return static_cast<std::size_t>(parts) * rows * cols; }

  /// `table` is scratch with `table_size` entries.
  MatrixPort(MatrixView<T> view, Packed<S, L>* lanes, int pitch, std::uint16_t* table)
      : view_(view), lanes_(lanes), pitch_(pitch), records_{table, 0, parts * view.batch_stride} {
    const bool by_rows = view.col_stride == 1 && view.row_stride == view.cols;
    const bool by_columns = view.row_stride == 1 && view.col_stride == view.rows;
    if (view.batch >= L::width && (by_rows || by_columns)) {
      records_.length = static_cast<int>(parts * view.rows * view.cols);
      for (int j = 0; j < view.cols; ++j) {
        for (int i = 0; i < view.rows; ++i) {
          for (int part = 0; part < parts; ++part) {
            table[parts * (i * view.row_stride + j * view.col_stride) + part] = parts * (i + j * pitch) + part;
          }
        }
      }
    }
  }

  /// Reads the lower triangles of matrices `begin` to `begin + count`; what it leaves above them means nothing.
  void load_lower(Index begin, int count) const {
    const MatrixView<T> view = view_;
    T* const from = view.data + begin * view.batch_stride;
    if (is_transposable(count)) {
      records_.load(reinterpret_cast<const R*>(from), reinterpret_cast<L*>(lanes_));
      return;
    }
    for (int j = 0; j < view.cols; ++j) {
      for (int i = j; i < view.rows; ++i) {
        load_lanes(from + i * view.row_stride + j * view.col_stride, view.batch_stride, count, lanes_[i + j * pitch_]);
      }
    }
  }

  void store(Index begin, int count) const {
    const MatrixView<T> view = view_;
    if (view.cols == 0) {
      return;
    }
    T* const to = view.data + begin * view.batch_stride;
    if (is_transposable(count)) {
      records_.store(reinterpret_cast<const L*>(lanes_), reinterpret_cast<R*>(to));
      return;
    }
    for (int i = 0; i < view.rows; ++i) {
      for (int j = 0; j < view.cols; ++j) {
        store_lanes(lanes_[i + j * pitch_], count, to + i * view.row_stride + j * view.col_stride, view.batch_stride);
      }
    }
  }

  /// The memory of a Lane's worth of matrices from `begin` on, if it is all of one piece; else nothing.
  [[nodiscard]] Lines lines(Index begin) const {
    if (records_.stride != records_.length || begin + L::width > view_.batch) {
      return {};
    }
    const auto* const first = reinterpret_cast<const std::byte*>(view_.data + begin * view_.batch_stride);
    return {first, static_cast<Index>(L::width * records_.length * sizeof(R))};
  }

 private:
  [[nodiscard]] bool is_transposable(int count) const { return records_.length > 0 && count == L::width; }

  MatrixView<T> view_;
  Packed<S, L>* lanes_;
  int pitch_;
  Records<L> records_;
};

}  // namespace shoal::detail::SHOAL_ISA
