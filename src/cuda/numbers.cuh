// Shuffles and loads of real and complex numbers alike.
#pragma once

#include "cuda/warp.cuh"

namespace shoal::detail::cuda {

/// The x of that lane of the warp.
template <class S>
__device__ S from_lane(S x, int lane) {
  if constexpr (algo::is_complex<S>) {
    return {from_lane(x.re, lane), from_lane(x.im, lane)};
  } else {
    return WarpTeam<warp_size>{}.broadcast(x, lane);
  }
}

/// From an address that is aligned to the whole element. It passes the first-level cache, which may be out of date
/// where kernels overlap, and is of no use for what is read once.
template <class S>
__device__ S load_from_l2(const S* address) {
  if constexpr (algo::is_complex<S>) {
    using Pair = std::conditional_t<sizeof(S) == sizeof(float2), float2, double2>;
    const Pair pair = __ldcg(reinterpret_cast<const Pair*>(address));
    return {pair.x, pair.y};
  } else {
    return __ldcg(address);
  }
}

}  // namespace shoal::detail::cuda
