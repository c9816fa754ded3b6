// Moves one entry of consecutive matrices between the caller's memory and a Lane.
#pragma once

#include <cstring>

#include "cpu/pack.hpp"
#include "shoal/types.hpp"

namespace shoal::detail::SHOAL_ISA {

/// Reads `count` reals, `stride` apart. Lanes beyond them get zero.
template <algo::Lane L>
SHOAL_INLINE void load_lanes(const algo::Real<L>* from, Index stride, int count, L& to) {
  constexpr std::size_t size = sizeof(algo::Real<L>);
  auto* const bytes = reinterpret_cast<std::byte*>(&to);
  if (count == L::width && stride == 1) {
    std::memcpy(bytes, from, sizeof(L));
  } else if (count == L::width) {
#pragma GCC unroll 32
    for (int lane = 0; lane < L::width; ++lane) {
      std::memcpy(bytes + lane * size, from + lane * stride, size);
    }
  } else {
    to = L(0);
    for (int lane = 0; lane < count; ++lane) {
      std::memcpy(bytes + lane * size, from + lane * stride, size);
    }
  }
}

template <algo::Lane L>
SHOAL_INLINE void store_lanes(const L& from, int count, algo::Real<L>* to, Index stride) {
  constexpr std::size_t size = sizeof(algo::Real<L>);
  const auto* const bytes = reinterpret_cast<const std::byte*>(&from);
  if (count == L::width && stride == 1) {
    std::memcpy(to, bytes, sizeof(L));
  } else if (count == L::width) {
#pragma GCC unroll 32
    for (int lane = 0; lane < L::width; ++lane) {
      std::memcpy(to + lane * stride, bytes + lane * size, size);
    }
  } else {
    for (int lane = 0; lane < count; ++lane) {
      std::memcpy(to + lane * stride, bytes + lane * size, size);
    }
  }
}

template <algo::Lane L>
SHOAL_INLINE void load_lanes(const algo::Complex<algo::Real<L>>* from, Index stride, int count, algo::Complex<L>& to) {
  load_lanes(&from->re, 2 * stride, count, to.re);
  load_lanes(&from->im, 2 * stride, count, to.im);
}

template <algo::Lane L>
SHOAL_INLINE void store_lanes(const algo::Complex<L>& from, int count, algo::Complex<algo::Real<L>>* to, Index stride) {
  store_lanes(from.re, count, &to->re, 2 * stride);
  store_lanes(from.im, count, &to->im, 2 * stride);
}

}  // namespace shoal::detail::SHOAL_ISA
