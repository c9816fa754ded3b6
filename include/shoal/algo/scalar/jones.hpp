// Complex 2 x 2 matrices, as Jones's calculus of polarization uses them.
#pragma once

#include "shoal/algo/scalar/divisor.hpp"

namespace shoal::algo {

/// Four entries are a matrix by rows, two its diagonal, and one a multiple of the identity.
template <Lane L, int Count>
struct Jones {
  Complex<L> entry[Count];

  SHOAL_INLINE static Jones zeros() {
    Jones x;
    SHOAL_UNROLL
    for (Complex<L>& own : x.entry) {
      own = zero<Complex<L>>();
    }
    return x;
  }
};

template <Lane L, int Count>
SHOAL_INLINE Jones<L, 4> as_full(const Jones<L, Count>& x) {
  if constexpr (Count == 4) {
    return x;
  } else {
    return {{x.entry[0], zero<Complex<L>>(), zero<Complex<L>>(), x.entry[Count - 1]}};
  }
}

template <Lane L, int Count>
SHOAL_INLINE Jones<L, Count> operator+(Jones<L, Count> a, const Jones<L, Count>& b) {
  SHOAL_UNROLL
  for (int k = 0; k < Count; ++k) {
    a.entry[k] = a.entry[k] + b.entry[k];
  }
  return a;
}

template <Lane L, int Count, int Other>
  requires(Other <= Count)
SHOAL_INLINE Jones<L, Count> operator*(const Jones<L, Count>& a, const Jones<L, Other>& b) {
  Jones<L, Count> product;
  SHOAL_UNROLL
  for (int k = 0; k < Count; ++k) {
    if constexpr (Other == 4) {
      product.entry[k] = mul_add(a.entry[k | 1], b.entry[2 + k % 2], a.entry[k & 2] * b.entry[k % 2]);
    } else {
      product.entry[k] = a.entry[k] * b.entry[k % Other];
    }
  }
  return product;
}

/// sum + A B^H.
template <Lane L, int Count>
SHOAL_INLINE Jones<L, Count> add_times_adjoint(Jones<L, Count> sum, const Jones<L, Count>& a,
                                               const Jones<L, Count>& b) {
  SHOAL_UNROLL
  for (int k = 0; k < Count; ++k) {
    if constexpr (Count == 4) {
      sum.entry[k] = mul_conj_add(a.entry[k & 2], b.entry[k % 2 * 2], sum.entry[k]);
      sum.entry[k] = mul_conj_add(a.entry[k | 1], b.entry[k % 2 * 2 + 1], sum.entry[k]);
    } else {
      sum.entry[k] = mul_conj_add(a.entry[k], b.entry[k], sum.entry[k]);
    }
  }
  return sum;
}

template <Lane L, int Count>
SHOAL_INLINE Jones<L, Count> adjoint(const Jones<L, Count>& x) {
  Jones<L, Count> result;
  SHOAL_UNROLL
  for (int k = 0; k < Count; ++k) {
    result.entry[k] = conj(x.entry[Count == 4 ? k % 2 * 2 + k / 2 : k]);
  }
  return result;
}

/// NaN if there is none. At this size the adjugate is as accurate as elimination: its error is epsilon times the
/// condition number. Each row is first brought to size one, which keeps the determinant in range.
template <Lane L, int Count>
SHOAL_INLINE Jones<L, Count> inverse(Jones<L, Count> x) {
  using C = Complex<L>;
  if constexpr (Count == 4) {
    const L upper = downscale(max(largest_part(x.entry[0]), largest_part(x.entry[1])));
    const L lower = downscale(max(largest_part(x.entry[2]), largest_part(x.entry[3])));
    const C a = x.entry[0] * upper;
    const C b = x.entry[1] * upper;
    const C c = x.entry[2] * lower;
    const C d = x.entry[3] * lower;
    const C reciprocal = invert_pivot(a * d - b * c);
    return {{d * reciprocal * upper, b * reciprocal * -lower, c * reciprocal * -upper, a * reciprocal * lower}};
  } else {
    SHOAL_UNROLL
    for (C& entry : x.entry) {
      entry = invert_pivot(entry);
    }
    return x;
  }
}

}  // namespace shoal::algo
