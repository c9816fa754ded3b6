// The inverse of a lower triangle, and its Hermitian product with itself. Neither touches the strict upper triangle.
#pragma once

#include "shoal/algo/lane/groups.hpp"
#include "shoal/algo/lane/square.hpp"
#include "shoal/algo/scalar/divisor.hpp"

namespace shoal::algo {

/// Row i of X = L^-1, from an L with its diagonal inverted. `to` may be `l`, if i is falling.
///
/// Solving by rows makes X L - I small. If L X - I were small in its place, the residual of X^H X as an inverse of
/// L L^H could be larger by the condition number of L.
template <class Matrix>
SHOAL_INLINE void invert_row(Matrix l, int i, Matrix to) {
  to(i, i) = l(i, i);
  for (int j = i - 1; j >= 0; --j) {
    auto sum = l(i, i) * l(i, j);
    for (int k = i - 1; k > j; --k) {
      sum = mul_add(to(i, k), l(k, j), sum);
    }
    to(i, j) = neg_mul_add(sum, l(j, j), zero<decltype(sum)>());
  }
}

template <Number S>
SHOAL_INLINE void invert_triangle(SquareRef<S> l) {
  for (int k = 0; k < l.n; ++k) {
    l(k, k) = invert_pivot(l(k, k));
  }
  for (int i = l.n - 1; i >= 0; --i) {
    invert_row(l, i, l);
  }
}

/// Entries j to j + Size of row i of L^H L, none of them right of the diagonal. They need the rows from i on.
template <int Size, class Matrix, Number S>
SHOAL_INLINE void sum_products(Matrix l, int n, int i, int j, S (&sums)[Size]) {
  SHOAL_UNROLL
  for (S& sum : sums) {
    sum = zero<S>();
  }
  for (int k = i; k < n; ++k) {
    const S left = l(k, i);
    SHOAL_UNROLL
    for (int t = 0; t < Size; ++t) {
      sums[t] = mul_conj_add(l(k, j + t), left, sums[t]);
    }
  }
}

/// L <- the lower triangle of L^H L.
template <int Group, Number S>
SHOAL_INLINE void multiply_triangle(SquareRef<S> l) {
  for (int i = 0; i < l.n; ++i) {
    for_groups<Group>(0, i + 1, [&]<int Size>(int j) SHOAL_INLINE_LAMBDA {
      S sums[Size];
      sum_products(l, l.n, i, j, sums);
      SHOAL_UNROLL
      for (int t = 0; t < Size; ++t) {
        l(i, j + t) = sums[t];
      }
    });
    l(i, i) = from_real<S>(real(l(i, i)));
  }
}

}  // namespace shoal::algo
