// A logarithm for kernels whose time is that of fetching their code: 45 instructions for a double, where CUDA's has 80.
// This header also compiles for the host, where the tests run it.
#pragma once

#include <bit>
#include <cstdint>
#include <numbers>

#include "shoal/algo/lane.hpp"

namespace shoal::detail::cuda {

/// To within two ulps, for an x that is positive and normal.
///
/// x = 2^e (1 + f), with 1 + f between the roots of 1/2 and 2. With s = f / (2 + f), the logarithm of 1 + f is
/// 2 artanh s = 2 s + s z p(z), where z = s^2 < 0.03 and p = 2/3 + 2 z/5 + 2 z^2/7 + ... And 2 s = f - s f, in which
/// the larger term is exact.
template <std::floating_point R>
SHOAL_INLINE R normal_logarithm(R x) {
  using algo::mul_add;
  constexpr bool single = sizeof(R) == 4;
  using Bits = std::conditional_t<single, std::int32_t, std::int64_t>;
  constexpr int fraction_bits = single ? 23 : 52;
  constexpr int low_bits = single ? 0 : 32;
  constexpr auto root_of_half =
      static_cast<std::int32_t>(std::bit_cast<Bits>(std::numbers::sqrt2_v<R> / 2) >> low_bits);
  const auto bits = std::bit_cast<Bits>(x);
  const int e = (static_cast<std::int32_t>(bits >> low_bits) - root_of_half) >> (fraction_bits - low_bits);
  const R m = std::bit_cast<R>(bits - (Bits{e} << fraction_bits));
  const R f = m - 1;
  const R s = f * algo::reciprocal(m + 1);
  const R z = s * s;
  const R z2 = z * z;
  R p = mul_add(z2, mul_add(z, R(2) / 9, R(2) / 7), mul_add(z, R(2) / 5, R(2) / 3));
  if constexpr (!single) {
    // The last terms need so few digits that they fit into their instructions: 2/13, 2/15, 2/17 and 2/19.
    const R tail = mul_add(z2, mul_add(z, 0x1.e1e1ep-4, 0x1.11111p-3), mul_add(z, 0x1.3b13bp-3, 2.0 / 11));
    p = mul_add(z2 * z2, mul_add(z2 * z2, 0x1.af287p-4, tail), p);
  }
  return mul_add(static_cast<R>(e), std::numbers::ln2_v<R>, algo::neg_mul_add(s, algo::neg_mul_add(z, p, f), f));
}

}  // namespace shoal::detail::cuda
