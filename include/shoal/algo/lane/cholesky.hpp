// A = L L^H with a matrix to a lane. Only the lower triangle and the real part of the diagonal are read and written.
#pragma once

#include "shoal/algo/lane/solve.hpp"

namespace shoal::algo {

/// Returns where every pivot was positive. Elsewhere the rest of the factor is zero, which keeps it finite.
///
/// Column j is found from those before it, `Group` rows at a time: the sums stay in registers and are stored once.
template <int Group = 1, Number S>
SHOAL_INLINE Mask<LaneOf<S>> factor_cholesky(SquareRef<S> a) {
  using L = LaneOf<S>;
  Mask<L> definite = L(0) < L(1);
  SHOAL_UNROLL
  for (int j = 0; j < a.n; ++j) {
    L removed(0);
    SHOAL_UNROLL
    for (int k = 0; k < j; ++k) {
      removed = dot_add(a(j, k), a(j, k), removed);
    }
    const L square = real(a(j, j)) - removed;
    definite = definite && is_positive(square);
    Divisor<L> root = root_divisor(select(definite, square, L(1)));
    root.inverse = select(definite, root.inverse, L(0));
    a(j, j) = from_real<S>(root.scaled);
    for_groups<Group>(j + 1, a.n, [&]<int Rows>(int i) SHOAL_INLINE_LAMBDA {
      S sum[Rows];
      for (int r = 0; r < Rows; ++r) {
        sum[r] = a(i + r, j);
      }
      SHOAL_UNROLL
      for (int k = 0; k < j; ++k) {
        const S* const column = &a(0, k);
        const S shared = conj(column[j]);
        for (int r = 0; r < Rows; ++r) {
          sum[r] = neg_mul_add(column[i + r], shared, sum[r]);
        }
      }
      for (int r = 0; r < Rows; ++r) {
        a(i + r, j) = divide_by_root(sum[r], root);
      }
    });
  }
  return definite;
}

/// Overwrites the lower triangle with L. Where the outcome is not `ok`, with NaN.
template <Number S, int N>
SHOAL_INLINE Outcome<LaneOf<S>> cholesky(Square<S, N>& a) {
  LaneOf<S> bulk(0);
  SHOAL_UNROLL
  for (int j = 0; j < N; ++j) {
    a(j, j) = from_real<S>(real(a(j, j)));
    bulk = bulk + bulk_of(&a(j, j), N - j);
  }
  const Outcome<LaneOf<S>> outcome{is_finite(bulk), factor_cholesky(a.ref()), Status::not_positive_definite};
  SHOAL_UNROLL
  for (int j = 0; j < N; ++j) {
    SHOAL_UNROLL
    for (int i = j; i < N; ++i) {
      a(i, j) = select(outcome.finite && outcome.succeeded, a(i, j), not_a_number<S>());
    }
  }
  return outcome;
}

}  // namespace shoal::algo
