// The CPU's Lanes: SIMD registers with one matrix to an element.
//
// This header is compiled once for each instruction set, inside a namespace of that name. Whatever is instantiated
// over these types is then distinct too, and the linker cannot hand AVX-512 code to the baseline.
#pragma once

#include <xsimd/xsimd.hpp>

#include "shoal/algo/number.hpp"

namespace shoal::detail::SHOAL_ISA {

#if defined(__AVX512F__)
using Architecture = xsimd::avx512dq;
#elif defined(__AVX2__)
using Architecture = xsimd::fma3<xsimd::avx2>;
#else
using Architecture = xsimd::default_arch;
#endif

template <class R>
struct PackMask {
  xsimd::batch_bool<R, Architecture> bits;

  SHOAL_INLINE friend PackMask operator&&(PackMask a, PackMask b) { return {a.bits & b.bits}; }
  SHOAL_INLINE friend PackMask operator||(PackMask a, PackMask b) { return {a.bits | b.bits}; }
  SHOAL_INLINE friend PackMask operator!(PackMask a) { return {~a.bits}; }
  SHOAL_INLINE friend bool any(PackMask a) { return xsimd::any(a.bits); }
};

/// One register.
template <class R>
struct Pack {
  using Real = R;
  using Batch = xsimd::batch<R, Architecture>;
  static constexpr int width = Batch::size;

  Batch v;

  Pack() = default;
  SHOAL_INLINE Pack(Batch batch) : v(batch) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  SHOAL_INLINE explicit Pack(T value) : v(static_cast<R>(value)) {}

  SHOAL_INLINE friend Pack operator-(Pack a) { return a.v ^ Batch(R(-0.0)); }
  SHOAL_INLINE friend Pack operator+(Pack a, Pack b) { return a.v + b.v; }
  SHOAL_INLINE friend Pack operator-(Pack a, Pack b) { return a.v - b.v; }
  SHOAL_INLINE friend Pack operator*(Pack a, Pack b) { return a.v * b.v; }
  // By the compiler, since xsimd 8 only estimates a quotient of floats on NEON.
  SHOAL_INLINE friend Pack operator/(Pack a, Pack b) { return Batch(a.v.data / b.v.data); }
  SHOAL_INLINE friend PackMask<R> operator<(Pack a, Pack b) { return {a.v < b.v}; }
  SHOAL_INLINE friend PackMask<R> operator<=(Pack a, Pack b) { return {a.v <= b.v}; }
  SHOAL_INLINE friend PackMask<R> operator==(Pack a, Pack b) { return {a.v == b.v}; }
  SHOAL_INLINE friend Pack abs(Pack a) { return xsimd::abs(a.v); }
  SHOAL_INLINE friend Pack max(Pack a, Pack b) { return xsimd::max(a.v, b.v); }
  SHOAL_INLINE friend Pack min(Pack a, Pack b) { return xsimd::min(a.v, b.v); }
  SHOAL_INLINE friend Pack select(PackMask<R> mask, Pack a, Pack b) { return xsimd::select(mask.bits, a.v, b.v); }
  SHOAL_INLINE friend Pack reciprocal(Pack a) { return Pack(1) / a; }
  SHOAL_INLINE friend Pack floor_power_of_two(Pack a) { return a.v & Batch(algo::Limits<R>::infinity); }

  SHOAL_INLINE friend Pack downscale(Pack a) {
    using Limit = algo::Limits<R>;
    // Complementing the exponent of a power of two p gives 2 / p.
    const Pack power =
        min(max(floor_power_of_two(a), Pack(Limit::smallest_normal)), Pack(0.5 / Limit::smallest_normal));
    return (power.v ^ Batch(Limit::infinity)) * Batch(R(0.25));
  }

  // xsimd 8 has no AVX-512 form of these two, and would multiply and add apart.
  SHOAL_INLINE friend Pack mul_add(Pack a, Pack b, Pack c) {
#if defined(__AVX512F__)
    if constexpr (sizeof(R) == 4) {
      return Batch(_mm512_fmadd_ps(a.v, b.v, c.v));
    } else {
      return Batch(_mm512_fmadd_pd(a.v, b.v, c.v));
    }
#else
    return xsimd::fma(a.v, b.v, c.v);
#endif
  }

  SHOAL_INLINE friend Pack neg_mul_add(Pack a, Pack b, Pack c) {
#if defined(__AVX512F__)
    if constexpr (sizeof(R) == 4) {
      return Batch(_mm512_fnmadd_ps(a.v, b.v, c.v));
    } else {
      return Batch(_mm512_fnmadd_pd(a.v, b.v, c.v));
    }
#elif defined(__AVX2__)
    return xsimd::fnma(a.v, b.v, c.v);
#else
    return c.v - a.v * b.v;
#endif
  }

  SHOAL_INLINE friend Pack rsqrt(Pack x) {
#ifdef __AVX512F__
    // From a 14-bit estimate y with r = 1 - x y^2, the root is y (1 + r/2 + 3 r^2/8 + 5 r^3/16 + ...).
    if constexpr (sizeof(R) == 4) {
      const Pack y = Batch(_mm512_rsqrt14_ps(x.v));
      return mul_add(y * Pack(0.5), neg_mul_add(x * y, y, Pack(1)), y);
    } else {
      const Pack y = Batch(_mm512_rsqrt14_pd(x.v));
      const Pack r = neg_mul_add(x * y, y, Pack(1));
      return mul_add(y * r, mul_add(r, mul_add(r, Pack(0.3125), Pack(0.375)), Pack(0.5)), y);
    }
#else
#ifdef __aarch64__
    if constexpr (sizeof(R) == 4) {  // There xsimd 8 only estimates this root too.
      return reciprocal(Pack(Batch(vsqrtq_f32(x.v))));
    }
#endif
    return reciprocal(Pack(xsimd::sqrt(x.v)));
#endif
  }
};

template <class M>
struct TwinMask {
  M low;
  M high;

  SHOAL_INLINE friend TwinMask operator&&(TwinMask a, TwinMask b) { return {a.low && b.low, a.high && b.high}; }
  SHOAL_INLINE friend TwinMask operator||(TwinMask a, TwinMask b) { return {a.low || b.low, a.high || b.high}; }
  SHOAL_INLINE friend TwinMask operator!(TwinMask a) { return {!a.low, !a.high}; }
  SHOAL_INLINE friend bool any(TwinMask a) { return any(a.low || a.high); }
};

/// Two Lanes as one. Their instructions alternate, so one fills the time that the other waits for its last result.
template <algo::Lane L>
struct Twin {
  using Real = typename L::Real;
  using Mask = TwinMask<algo::Mask<L>>;
  static constexpr int width = 2 * L::width;

  L low;
  L high;

  Twin() = default;
  SHOAL_INLINE Twin(L first, L second) : low(first), high(second) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  SHOAL_INLINE explicit Twin(T value) : low(value), high(value) {}

  SHOAL_INLINE friend Twin operator-(Twin a) { return {-a.low, -a.high}; }
  SHOAL_INLINE friend Twin operator+(Twin a, Twin b) { return {a.low + b.low, a.high + b.high}; }
  SHOAL_INLINE friend Twin operator-(Twin a, Twin b) { return {a.low - b.low, a.high - b.high}; }
  SHOAL_INLINE friend Twin operator*(Twin a, Twin b) { return {a.low * b.low, a.high * b.high}; }
  SHOAL_INLINE friend Mask operator<(Twin a, Twin b) { return {a.low < b.low, a.high < b.high}; }
  SHOAL_INLINE friend Mask operator<=(Twin a, Twin b) { return {a.low <= b.low, a.high <= b.high}; }
  SHOAL_INLINE friend Mask operator==(Twin a, Twin b) { return {a.low == b.low, a.high == b.high}; }
  SHOAL_INLINE friend Twin abs(Twin a) { return {abs(a.low), abs(a.high)}; }
  SHOAL_INLINE friend Twin max(Twin a, Twin b) { return {max(a.low, b.low), max(a.high, b.high)}; }
  SHOAL_INLINE friend Twin min(Twin a, Twin b) { return {min(a.low, b.low), min(a.high, b.high)}; }
  SHOAL_INLINE friend Twin rsqrt(Twin a) { return {rsqrt(a.low), rsqrt(a.high)}; }
  SHOAL_INLINE friend Twin reciprocal(Twin a) { return {reciprocal(a.low), reciprocal(a.high)}; }
  SHOAL_INLINE friend Twin floor_power_of_two(Twin a) {
    return {floor_power_of_two(a.low), floor_power_of_two(a.high)};
  }
  SHOAL_INLINE friend Twin downscale(Twin a) { return {downscale(a.low), downscale(a.high)}; }
  SHOAL_INLINE friend Twin mul_add(Twin a, Twin b, Twin c) {
    return {mul_add(a.low, b.low, c.low), mul_add(a.high, b.high, c.high)};
  }
  SHOAL_INLINE friend Twin neg_mul_add(Twin a, Twin b, Twin c) {
    return {neg_mul_add(a.low, b.low, c.low), neg_mul_add(a.high, b.high, c.high)};
  }
  SHOAL_INLINE friend Twin select(Mask mask, Twin a, Twin b) {
    return {select(mask.low, a.low, b.low), select(mask.high, a.high, b.high)};
  }
};

/// The real or complex number S, over the Lane L.
template <algo::Number S, algo::Lane L>
using Packed = std::conditional_t<algo::is_complex<S>, algo::Complex<L>, L>;

}  // namespace shoal::detail::SHOAL_ISA
