// A Lane is one real number of each of several matrices. This header defines the concept and makes float and double
// Lanes of a single matrix: that is what a GPU thread uses. The CPU back end adds SIMD packs.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "shoal/algo/portable.hpp"

namespace shoal::algo {

/// Constants of a floating-point type, as variables so that device code may read them.
template <std::floating_point R>
struct Limits {
  static constexpr R epsilon = std::numeric_limits<R>::epsilon();
  static constexpr R smallest_normal = std::numeric_limits<R>::min();
  static constexpr R largest = std::numeric_limits<R>::max();
  static constexpr R infinity = std::numeric_limits<R>::infinity();
  static constexpr R nan = std::numeric_limits<R>::quiet_NaN();
  /// In a matrix scaled to size one, an entry below this is far under rounding error, and an entry above it has a
  /// square that is a normal number with digits to spare.
  static constexpr R negligible = epsilon * epsilon;
};

template <class T>
  requires std::is_arithmetic_v<T>
SHOAL_INLINE T select(bool take_first, T first, T second) {
  return take_first ? first : second;
}

SHOAL_INLINE bool any(bool mask) { return mask; }

/// a * b + c, rounded once where the hardware can.
template <std::floating_point R>
SHOAL_INLINE R mul_add(R a, R b, R c) {
#if defined(__CUDA_ARCH__) || defined(FP_FAST_FMA)
  return std::fma(a, b, c);
#elif __has_builtin(__builtin_assoc_barrier) && !defined(__CUDACC__)
  // Or GCC 12 counts terms twice when it vectorizes a sum that takes an imaginary part first (its bug 110381).
  return __builtin_assoc_barrier(a * b + c);
#else
  return a * b + c;
#endif
}

/// c - a * b.
template <std::floating_point R>
SHOAL_INLINE R neg_mul_add(R a, R b, R c) {
  return mul_add(-a, b, c);
}

template <std::floating_point R>
SHOAL_INLINE R abs(R x) {
  return std::fabs(x);
}

/// Unspecified if an operand is NaN, as is `min`.
template <std::floating_point R>
SHOAL_INLINE R max(R a, R b) {
  return a > b ? a : b;
}

template <std::floating_point R>
SHOAL_INLINE R min(R a, R b) {
  return a < b ? a : b;
}

/// 1 / sqrt(x) to within an ulp, for a positive normal x. Leaving out the other cases saves a GPU a branch.
template <std::floating_point R>
SHOAL_INLINE R rsqrt(R x) {
#ifdef __CUDA_ARCH__
  // From an estimate y with r = 1 - x y^2, the root is y (1 - r)^(-1/2) = y (1 + r/2 + 3 r^2/8 + ...).
  R y;
  if constexpr (sizeof(R) == 4) {
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return mul_add(R(0.5) * y, neg_mul_add(x * y, y, R(1)), y);
  } else {
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
    const R r = neg_mul_add(x * y, y, R(1));
    return mul_add(y * r, mul_add(r, R(0.375), R(0.5)), y);
  }
#else
  return R(1) / std::sqrt(x);
#endif
}

/// 1 / x to within an ulp, and exact for a power of two, where x and 1 / x are both normal.
template <std::floating_point R>
SHOAL_INLINE R reciprocal(R x) {
#ifdef __CUDA_ARCH__
  // From an estimate y with r = 1 - x y, the reciprocal is y (1 + r + r^2 + ...).
  R y;
  if constexpr (sizeof(R) == 4) {
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return mul_add(y, neg_mul_add(x, y, R(1)), y);
  } else {
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
    const R r = neg_mul_add(x, y, R(1));
    return mul_add(y, mul_add(r, r, r), y);
  }
#else
  return R(1) / x;
#endif
}

/// The first 32 bits of |x|. As integers they are in the order of the numbers.
template <std::floating_point R>
SHOAL_INLINE std::uint32_t leading_bits(R x) {
  std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t> bits = 0;
  std::memcpy(&bits, &x, sizeof(R));
  return static_cast<std::uint32_t>(bits >> (8 * sizeof(R) - 32)) & 0x7fffffffU;
}

namespace detail {

template <std::floating_point R>
SHOAL_INLINE R from_leading_bits(std::uint32_t leading) {
  const auto bits = std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t>{leading} << (8 * sizeof(R) - 32);
  R x = 0;
  std::memcpy(&x, &bits, sizeof(R));
  return x;
}

}  // namespace detail

/// The largest power of two that does not exceed the positive normal x.
template <std::floating_point R>
SHOAL_INLINE R floor_power_of_two(R x) {
  return detail::from_leading_bits<R>(leading_bits(x) & leading_bits(Limits<R>::infinity));
}

/// The power of two that brings |x| between 1/2 and 1, or as near as a normal number can. It takes no division.
template <std::floating_point R>
SHOAL_INLINE R downscale(R x) {
  const std::uint32_t infinity = leading_bits(Limits<R>::infinity);
  const std::uint32_t unit = leading_bits(Limits<R>::smallest_normal);
  const std::uint32_t exponent = leading_bits(x) & infinity;
  return detail::from_leading_bits<R>(infinity - 2 * unit -
                                      (exponent < infinity - 3 * unit ? exponent : infinity - 3 * unit));
}

template <class L>
struct LaneTraits {
  using Real = typename L::Real;
  using Position = L;  // A pack counts in floating point, so that one kind of mask serves numbers and indices.
};

template <std::floating_point R>
struct LaneTraits<R> {
  using Real = R;
  using Position = int;
};

/// float or double: the type of one matrix's number in the Lane.
template <class L>
using Real = typename LaneTraits<L>::Real;

/// A row or column index for each matrix of the Lane.
template <class L>
using Position = typename LaneTraits<L>::Position;

/// A truth value for each matrix of the Lane.
template <class L>
using Mask = decltype(std::declval<L>() < std::declval<L>());

template <class L>
concept Lane = requires(L x, Mask<L> mask) {
  { -x + x * x - L(1) } -> std::same_as<L>;
  { mul_add(x, x, x) + neg_mul_add(x, x, x) } -> std::same_as<L>;
  { abs(x) + max(x, x) + min(x, x) } -> std::same_as<L>;
  { rsqrt(x) + reciprocal(x) + floor_power_of_two(x) + downscale(x) } -> std::same_as<L>;
  { select(!mask && (x == x || x <= x), x, x) } -> std::same_as<L>;
  { any(mask) } -> std::same_as<bool>;
};

}  // namespace shoal::algo
