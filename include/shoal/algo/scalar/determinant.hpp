// A product of pivots, kept as a mantissa and an exponent so that it neither overflows nor underflows on the way.
#pragma once

#include "shoal/algo/scalar/divisor.hpp"

namespace shoal::algo {

/// For one matrix.
template <Number S>
  requires std::floating_point<LaneOf<S>>
class Determinant {
  using R = LaneOf<S>;

 public:
  /// Whether even its square is far from the ends of the range.
  SHOAL_INLINE static bool is_moderate(S x) { return R(0x1p-40) < largest_part(x) && pivot_size(x) < R(0x1p40); }

  /// `exchanged` says whether the pivot's step exchanged two rows. After a zero, nothing counts.
  SHOAL_INLINE void multiply(S pivot, bool exchanged) {
    if (largest_part(mantissa_) != 0) {
      const S factor = tamed(pivot);
      mantissa_ = tamed(mantissa_ * factor * R(exchanged ? -1 : 1));
    }
  }

  /// Undoes a power of two by which all n rows were multiplied.
  SHOAL_INLINE void unscale(R factor, int n) { exponent_ -= factor == 1 ? 0 : n * std::ilogb(factor); }

  /// False if the elimination overflowed.
  [[nodiscard]] SHOAL_INLINE bool is_valid() const { return is_in_range(mantissa_); }

  [[nodiscard]] SHOAL_INLINE S value() const {
    return mul_add(exponent_ == 0 ? mantissa_ : shifted(mantissa_, exponent_), R(1), zero<S>());  // Never -0.
  }

  [[nodiscard]] SHOAL_INLINE S sign() const {
    if (largest_part(mantissa_) == 0) {
      return zero<S>();
    }
    if constexpr (is_complex<S>) {
      return {modulus().divide(mantissa_.re), modulus().divide(mantissa_.im)};
    } else {
      return mantissa_ < 0 ? -1 : 1;
    }
  }

  [[nodiscard]] SHOAL_INLINE R logarithm() const {
    constexpr double log_of_two = 0.693147180559945309417;
    const R size = is_complex<S> ? modulus().scaled : largest_part(mantissa_);
    // The two terms may cancel, so only then does single precision need more digits.
    if (sizeof(R) < sizeof(double) && exponent_ == 0) {
      return largest_part(mantissa_) == 0 ? -Limits<R>::infinity : std::log(size);
    }
    return largest_part(mantissa_) == 0 ? -Limits<R>::infinity
                                        : static_cast<R>(std::log(double{size}) + exponent_ * log_of_two);
  }

 private:
  [[nodiscard]] SHOAL_INLINE Divisor<R> modulus() const { return root_divisor(dot_add(mantissa_, mantissa_, R(0))); }

  SHOAL_INLINE static S shifted(S x, int exponent) {
    if constexpr (is_complex<S>) {
      return {std::ldexp(x.re, exponent), std::ldexp(x.im, exponent)};
    } else {
      return std::ldexp(x, exponent);
    }
  }

  /// Moves the exponent of x into `exponent_` unless it is moderate.
  SHOAL_INLINE S tamed(S x) {
    const R size = largest_part(x);
    if (is_moderate(x) || !is_positive(size)) {
      return x;
    }
    const int exponent = std::ilogb(size);
    exponent_ += exponent;
    return shifted(x, -exponent);
  }

  S mantissa_ = one<S>();
  int exponent_ = 0;
};

}  // namespace shoal::algo
