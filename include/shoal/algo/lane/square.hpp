// The matrices that Lane algorithms work in.
#pragma once

#include "shoal/algo/number.hpp"

namespace shoal::algo {

/// An n x n column-major matrix in someone else's memory. If n is a constant, so is every index after inlining.
template <Number S>
struct SquareRef {
  S* data;
  int n;
  int pitch;

  SHOAL_INLINE S& operator()(int row, int col) const { return data[row + col * pitch]; }
};

/// A matrix with any two strides, in someone else's memory.
template <Number S>
struct StridedRef {
  S* data;
  int row_step;
  int col_step;

  SHOAL_INLINE S& operator()(int row, int col) const { return data[row * row_step + col * col_step]; }
};

/// An N x N matrix that a GPU thread keeps in registers.
template <Number S, int N>
struct Square {
  S entry[N * N];

  SHOAL_INLINE S& operator()(int row, int col) { return entry[row + col * N]; }
  SHOAL_INLINE SquareRef<S> ref() { return {entry, N, N}; }
};

}  // namespace shoal::algo
