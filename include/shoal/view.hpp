// Views of a batch in the caller's memory. They own nothing. Strides count elements, and may be negative or, for
// inputs, zero.
#pragma once

#include <concepts>
#include <type_traits>

#include "shoal/types.hpp"

namespace shoal {

/// Entry (i, j) of matrix b is `data[b * batch_stride + i * row_stride + j * col_stride]`.
template <class T>
struct MatrixView {
  T* data = nullptr;
  Index batch = 0;
  Index rows = 0;
  Index cols = 0;
  Index batch_stride = 0;
  Index row_stride = 0;
  Index col_stride = 0;

  constexpr auto& operator()(Index b, Index i, Index j) const {
    return data[b * batch_stride + i * row_stride + j * col_stride];
  }

  [[nodiscard]] constexpr MatrixView transposed() const {
    return {data, batch, cols, rows, batch_stride, col_stride, row_stride};
  }

  template <std::same_as<const T> U>
  constexpr operator MatrixView<U>() const {
    return {data, batch, rows, cols, batch_stride, row_stride, col_stride};
  }
};

/// Entry i of vector b is `data[b * batch_stride + i * stride]`.
template <class T>
struct VectorView {
  T* data = nullptr;
  Index batch = 0;
  Index size = 0;
  Index batch_stride = 0;
  Index stride = 0;

  constexpr auto& operator()(Index b, Index i) const { return data[b * batch_stride + i * stride]; }
};

/// One Status for each matrix. Pass `{}` to do without: a failed matrix then shows by its NaN alone.
struct StatusView {
  Status* data = nullptr;
  Index batch = 0;
  Index stride = 1;

  constexpr Status& operator()(Index b) const { return data[b * stride]; }
};

enum class Layout {
  row_major,
  column_major,
  interleaved,  ///< The batch index runs fastest, then the column: a "structure of arrays".
};

/// `batch` matrices with no gaps.
template <class T>
constexpr MatrixView<T> matrices(T* data, Index batch, Index rows, Index cols, Layout layout = Layout::row_major) {
  if (layout == Layout::interleaved) {
    return {data, batch, rows, cols, 1, cols * batch, batch};
  }
  if (layout == Layout::column_major) {
    return {data, batch, rows, cols, rows * cols, 1, rows};
  }
  return {data, batch, rows, cols, rows * cols, cols, 1};
}

/// `batch` vectors with no gaps.
template <class T>
constexpr VectorView<T> vectors(T* data, Index batch, Index size, Layout layout = Layout::row_major) {
  if (layout == Layout::interleaved) {
    return {data, batch, size, 1, batch};
  }
  return {data, batch, size, size, 1};
}

constexpr StatusView statuses(Status* data, Index batch) { return {data, batch, 1}; }

namespace detail {

template <class M>
concept MdspanLike = requires(const M& m) {
  M::rank();
  m.data_handle();
  m.extent(0);
  m.stride(0);
};

template <class M>
concept EigenLike = requires(M& m) {
  m.data();
  m.rows();
  m.cols();
  m.rowStride();
  m.colStride();
};

}  // namespace detail

/// From a strided `mdspan` of rank 3 (batch, row, column), or of rank 2 for one matrix.
template <detail::MdspanLike M>
  requires(M::rank() == 2 || M::rank() == 3)
constexpr auto matrices(const M& m) {
  constexpr auto row = M::rank() - 2;
  return MatrixView<std::remove_pointer_t<std::remove_cvref_t<decltype(m.data_handle())>>>{
      m.data_handle(),
      row == 0 ? 1 : static_cast<Index>(m.extent(0)),
      static_cast<Index>(m.extent(row)),
      static_cast<Index>(m.extent(row + 1)),
      static_cast<Index>(m.stride(0)),
      static_cast<Index>(m.stride(row)),
      static_cast<Index>(m.stride(row + 1))};
}

/// From a strided `mdspan` of rank 2 (batch, entry), or of rank 1 for one vector.
template <detail::MdspanLike M>
  requires(M::rank() == 1 || M::rank() == 2)
constexpr auto vectors(const M& m) {
  constexpr auto last = M::rank() - 1;
  return VectorView<std::remove_pointer_t<std::remove_cvref_t<decltype(m.data_handle())>>>{
      m.data_handle(), last == 0 ? 1 : static_cast<Index>(m.extent(0)), static_cast<Index>(m.extent(last)),
      static_cast<Index>(m.stride(0)), static_cast<Index>(m.stride(last))};
}

/// One matrix, from an Eigen matrix, map or block.
template <detail::EigenLike M>
constexpr auto matrices(M&& m) {
  return MatrixView<std::remove_pointer_t<decltype(m.data())>>{m.data(),     1, m.rows(), m.cols(), 0, m.rowStride(),
                                                               m.colStride()};
}

/// A vector for each column of an Eigen matrix, map or block.
template <detail::EigenLike M>
constexpr auto vectors(M&& m) {
  return VectorView<std::remove_pointer_t<decltype(m.data())>>{m.data(), m.cols(), m.rows(), m.colStride(),
                                                               m.rowStride()};
}

}  // namespace shoal
