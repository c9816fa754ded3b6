// Fixes the free phase of an eigenvector: its largest component, the first of equals, becomes real and positive.
#pragma once

#include "shoal/algo/number.hpp"

namespace shoal::algo {

/// Show it every component of a unit vector with `include`, then replace each by `normalised`.
template <Number S>
class LeadingComponent {
  using L = LaneOf<S>;

 public:
  SHOAL_INLINE void include(int row, S x) {
    L size;
    if constexpr (is_complex<S>) {
      size = mul_add(x.re, x.re, x.im * x.im);
    } else {
      size = abs(x);
    }
    const Mask<L> larger = size_ < size;
    size_ = max(size_, size);
    value_ = select(larger, x, value_);
    if constexpr (is_complex<S>) {
      row_ = select(larger, Position<L>(row), row_);
    }
  }

  /// The factor of modulus one that the vector needs.
  [[nodiscard]] SHOAL_INLINE S phase() const {
    if constexpr (is_complex<S>) {
      return conj(value_) * rsqrt(size_);
    } else {
      return select(value_ < L(0), L(-1), L(1));
    }
  }

  /// x * phase. Adding zero makes every zero positive, the last trace that other lanes' rotations could leave.
  [[nodiscard]] SHOAL_INLINE S normalised(int row, S x, S phase) const {
    S result = mul_add(x, phase, zero<S>());
    if constexpr (is_complex<S>) {
      result.im = select(row_ == Position<L>(row), L(0), result.im);
    }
    return result;
  }

 private:
  S value_ = zero<S>();
  L size_ = L(0);
  Position<L> row_ = Position<L>(0);
};

/// Normalises the n components `x[0]`, `x[stride]`, ... in place.
template <Number S>
SHOAL_INLINE void normalise_phase(S* x, int n, int stride) {
  LeadingComponent<S> leading;
  SHOAL_UNROLL
  for (int i = 0; i < n; ++i) {
    leading.include(i, x[i * stride]);
  }
  const S phase = leading.phase();
  SHOAL_UNROLL
  for (int i = 0; i < n; ++i) {
    x[i * stride] = leading.normalised(i, x[i * stride], phase);
  }
}

}  // namespace shoal::algo
