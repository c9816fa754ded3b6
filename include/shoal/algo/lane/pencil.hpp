// The reduction of pencil.hpp by one thread, which keeps L beside the matrix.
#pragma once

#include "shoal/algo/pencil.hpp"

namespace shoal::algo {

/// A lower triangle, row after row.
template <Number S>
struct PackedLower {
  S* data;

  SHOAL_INLINE static constexpr int size(int n) { return n * (n + 1) / 2; }
  SHOAL_INLINE S& operator()(int row, int col) const { return data[size(row) + col]; }
};

namespace detail {

/// Overwrites B with L, but for the reciprocals on its diagonal, and returns where every pivot was positive.
/// Column j is found from those before it, `Lines` rows at a time. Rows beyond n stand for the first.
template <int Lines, Number S, class Lower>
SHOAL_INLINE Mask<LaneOf<S>> factor_metric(int n, Lower l) {
  using L = LaneOf<S>;
  Mask<L> definite = L(0) < L(1);
  SHOAL_UNROLL
  for (int j = 0; j < n; ++j) {
    L removed(0);
    SHOAL_UNROLL
    for (int k = 0; k < j; ++k) {
      removed = dot_add(l(j, k), l(j, k), removed);
    }
    const L square = real(l(j, j)) - removed;
    definite = definite && is_positive(square);
    const Divisor<L> root = root_divisor(select(definite, square, L(1)));
    SHOAL_UNROLL
    for (int first = j + 1; first < n; first += Lines) {
      int rows[Lines];
      S sum[Lines];
      for (int r = 0; r < Lines; ++r) {
        rows[r] = first + r < n ? first + r : first;
        sum[r] = l(rows[r], j);
      }
      SHOAL_UNROLL
      for (int k = 0; k < j; ++k) {
        for (int r = 0; r < Lines; ++r) {
          sum[r] = neg_mul_add(l(rows[r], k), conj(l(j, k)), sum[r]);
        }
      }
      for (int r = 0; r < Lines; ++r) {
        l(rows[r], j) = divide_by_root(sum[r], root);
      }
    }
    l(j, j) = from_real<S>(root.inverse);
  }
  return definite;
}

/// Which of L, conj(L) and L^H a substitution solves with.
enum class Factor { plain, conjugate, adjoint };

/// Solves for the first `length` entries of `Lines` lines from `first` on, which share the loads of L. Lines beyond n
/// stand for the first.
template <Factor Form, int Lines, Number S, class Lower>
SHOAL_INLINE void solve_lines(int n, int length, Lower l, StridedRef<S> x, int first) {
  S* lines[Lines];
  for (int r = 0; r < Lines; ++r) {
    lines[r] = &x(first + r < n ? first + r : first, 0);
  }
  SHOAL_UNROLL
  for (int step = 0; step < length; ++step) {
    const int i = Form == Factor::adjoint ? length - 1 - step : step;
    S sum[Lines];
    for (int r = 0; r < Lines; ++r) {
      sum[r] = lines[r][i * x.col_step];
    }
    SHOAL_UNROLL
    for (int earlier = 0; earlier < step; ++earlier) {
      const int k = Form == Factor::adjoint ? length - 1 - earlier : earlier;
      const S entry = Form == Factor::plain ? l(i, k) : conj(Form == Factor::adjoint ? l(k, i) : l(i, k));
      for (int r = 0; r < Lines; ++r) {
        sum[r] = neg_mul_add(entry, lines[r][k * x.col_step], sum[r]);
      }
    }
    const LaneOf<S> inverse = real(l(i, i));
    for (int r = 0; r < Lines; ++r) {
      lines[r][i * x.col_step] = sum[r] * inverse;
    }
  }
}

}  // namespace detail

/// From the lower triangles of A and of B, or with `factored` of L, to that of C in `a`. `l` is left for
/// `restore_vectors`. Where the status is not `ok`, C is NaN.
template <int Lines = 1, Number S, class Lower>
SHOAL_INLINE Reduction<LaneOf<S>> reduce_pencil(int n, StridedRef<S> a, Lower l, bool factored) {
  using L = LaneOf<S>;
  const L metric_bulk = lower_bulk(Solo{}, n, l);
  const Mask<L> definite = factored ? detail::adopt_factor(Solo{}, n, l) : detail::factor_metric<Lines, S>(n, l);
  const Reduction<L> reduction = reduction_for(lower_bulk(Solo{}, n, a), metric_bulk, definite);
  const L factor = reduction.down();
  SHOAL_UNROLL
  for (int i = 0; i < n; ++i) {
    a(i, i) = from_real<S>(real(a(i, i)) * factor);
    SHOAL_UNROLL
    for (int j = 0; j < i; ++j) {
      const S entry = a(i, j) * factor;
      a(i, j) = entry;
      a(j, i) = conj(entry);
    }
  }
  SHOAL_UNROLL
  for (int j = 0; j < n; j += Lines) {
    detail::solve_lines<detail::Factor::plain, Lines, S>(n, n, l, {a.data, a.col_step, a.row_step}, j);
  }
  SHOAL_UNROLL
  for (int i = 0; i < n; i += Lines) {
    detail::solve_lines<detail::Factor::conjugate, Lines>(n, i + Lines < n ? i + Lines : n, l, a, i);
  }
  return reduction;
}

/// X <- L^-H Y in place.
template <int Lines = 1, Number S, class Lower>
SHOAL_INLINE void restore_vectors(int n, StridedRef<S> x, Lower l) {
  SHOAL_UNROLL
  for (int j = 0; j < n; j += Lines) {
    detail::solve_lines<detail::Factor::adjoint, Lines, S>(n, n, l, {x.data, x.col_step, x.row_step}, j);
  }
}

}  // namespace shoal::algo
