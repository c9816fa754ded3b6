// Householder reduction of a Hermitian matrix to a real tridiagonal one: A = Q T Q^H, Q = H_0 H_1 ... H_(n-2).
#pragma once

#include "shoal/algo/lane/square.hpp"
#include "shoal/algo/scalar/reflector.hpp"

namespace shoal::algo {

namespace detail {

/// B <- H^H B H for the block B from row and column k + 1 on, where column k holds H's vector u.
/// With p = weight B u and w = p - Re(conj(weight) u^H p) u / 2 this is B - w u^H - u w^H.
template <Number S>
SHOAL_INLINE void reflect_trailing_block(SquareRef<S> a, int k, S weight, S* w) {
  using L = LaneOf<S>;
  const S* u = &a(0, k);
  SHOAL_UNROLL
  for (int i = k + 1; i < a.n; ++i) {
    w[i] = u[i] * real(a(i, i));
  }
  L projection(0);
  SHOAL_UNROLL
  for (int j = k + 1; j < a.n; ++j) {
    const S u_j = u[j];
    S sum = w[j];
    SHOAL_UNROLL
    for (int i = j + 1; i < a.n; ++i) {
      const S entry = a(i, j);
      w[i] = mul_add(entry, u_j, w[i]);
      sum = mul_conj_add(u[i], entry, sum);
    }
    w[j] = weight * sum;
    projection = dot_add(weight * u_j, w[j], projection);
  }
  projection = projection * L(0.5);
  SHOAL_UNROLL
  for (int j = a.n - 1; j > k; --j) {
    w[j] = neg_mul_add(u[j], projection, w[j]);
    const S u_j = conj(u[j]);
    const S w_j = conj(w[j]);
    SHOAL_UNROLL
    for (int i = j; i < a.n; ++i) {
      a(i, j) = neg_mul_add(u[i], w_j, neg_mul_add(w[i], u_j, a(i, j)));
    }
  }
}

/// A real matrix needs no last reflector; a complex one does, to make the last coupling real.
template <Number S>
SHOAL_INLINE bool has_reflector(int k, int n) {
  return k < n - (is_complex<S> ? 1 : 2);
}

}  // namespace detail

/// Reads the lower triangle of the scaled `a` and writes T to d[0..n) and e[0..n), with e[n-1] = 0. Column k is left
/// holding H_k: its weight on the diagonal and its vector below. `work` has n entries.
template <Number S>
SHOAL_INLINE void tridiagonalize(SquareRef<S> a, LaneOf<S>* d, LaneOf<S>* e, S* work) {
  using L = LaneOf<S>;
  SHOAL_UNROLL
  for (int k = 0; k < a.n; ++k) {
    d[k] = real(a(k, k));
    if (!detail::has_reflector<S>(k, a.n)) {
      e[k] = k + 1 < a.n ? real(a(k + 1, k)) : L(0);
      continue;
    }
    L tail_square(0);
    SHOAL_UNROLL
    for (int i = k + 2; i < a.n; ++i) {
      tail_square = dot_add(a(i, k), a(i, k), tail_square);
    }
    const Reflector<S> h = make_reflector(a(k + 1, k), tail_square);
    e[k] = h.beta;
    a(k, k) = h.weight;
    a(k + 1, k) = h.head;
    detail::reflect_trailing_block(a, k, h.weight, work);
  }
}

/// Overwrites the output of `tridiagonalize` with Q. Working backwards, the product so far fills only the block from
/// k + 2 on, clear of the reflectors that are still to come.
template <Number S>
SHOAL_INLINE void accumulate_reflectors(SquareRef<S> a) {
  SHOAL_UNROLL
  for (int k = a.n - 2; k >= -1; --k) {
    const int edge = k + 1;
    if (k < 0 || !detail::has_reflector<S>(k, a.n)) {
      a(edge, edge) = one<S>();
      SHOAL_UNROLL
      for (int i = edge + 1; i < a.n; ++i) {
        a(i, edge) = a(edge, i) = zero<S>();
      }
      continue;
    }
    const S* u = &a(0, k);
    const S weight = a(k, k);
    SHOAL_UNROLL
    for (int j = edge + 1; j < a.n; ++j) {
      S sum = zero<S>();
      SHOAL_UNROLL
      for (int i = edge + 1; i < a.n; ++i) {
        sum = mul_conj_add(a(i, j), u[i], sum);
      }
      sum = weight * sum;
      a(edge, j) = neg_mul_add(u[edge], sum, zero<S>());
      SHOAL_UNROLL
      for (int i = edge + 1; i < a.n; ++i) {
        a(i, j) = neg_mul_add(u[i], sum, a(i, j));
      }
    }
    const S factor = weight * conj(u[edge]);
    SHOAL_UNROLL
    for (int i = edge; i < a.n; ++i) {
      a(i, edge) = neg_mul_add(u[i], factor, i == edge ? one<S>() : zero<S>());
    }
  }
}

}  // namespace shoal::algo
