// The GPU's Team for small matrices: neighbouring threads of one warp.
#pragma once

#include <cstdint>

#include "cuda/stage.hpp"

namespace shoal::detail::cuda {

/// Orders sizes from -1 up as unsigned integers, which a whole warp can reduce in one instruction.
__device__ inline unsigned high_key(float size) { return size < 0 ? 0 : __float_as_uint(size) + 1; }
__device__ inline unsigned high_key(double size) {
  return size < 0 ? 0 : static_cast<unsigned>(__double2hiint(size)) + 1;
}

/// All teams of a warp run in lockstep, so every collective names the whole warp: that is the fast form.
template <int Size>
struct WarpTeam {
  static_assert(warp_size % Size == 0);
  static constexpr int size = Size;
  static constexpr int per_warp = warp_size / Size;
  static constexpr unsigned whole_warp = ~0U;

  [[nodiscard]] __device__ int rank() const { return static_cast<int>(threadIdx.x % Size); }
  [[nodiscard]] __device__ int index_in_warp() const { return static_cast<int>(threadIdx.x % warp_size / Size); }

  __device__ void sync() const { __syncwarp(); }

  template <class T>
  [[nodiscard]] __device__ T broadcast(T x, int from) const {
    return __shfl_sync(whole_warp, x, from, Size);
  }

  template <class T>
  [[nodiscard]] __device__ T sum(T x) const {
    SHOAL_UNROLL
    for (int distance = Size / 2; distance > 0; distance /= 2) {
      x += __shfl_xor_sync(whole_warp, x, distance);
    }
    return x;
  }

  template <class T>
  [[nodiscard]] __device__ T max(T x) const {
    SHOAL_UNROLL
    for (int distance = Size / 2; distance > 0; distance /= 2) {
      x = algo::max(x, __shfl_xor_sync(whole_warp, x, distance));
    }
    return x;
  }

  template <class T>
  [[nodiscard]] __device__ int argmax(T value, int label) const {
    constexpr int none = 1 << 30;
    if constexpr (Size == warp_size) {
      const unsigned high = high_key(value);
      bool best = high == __reduce_max_sync(whole_warp, high);
      if constexpr (sizeof(T) == 8) {
        const unsigned low = best ? static_cast<unsigned>(__double2loint(value)) : 0;
        best &= low == __reduce_max_sync(whole_warp, low);
      }
      return __reduce_min_sync(whole_warp, best ? label : none);
    } else {
      SHOAL_UNROLL
      for (int distance = Size / 2; distance > 0; distance /= 2) {
        const T other = __shfl_xor_sync(whole_warp, value, distance);
        const int other_label = __shfl_xor_sync(whole_warp, label, distance);
        const bool better = other > value || (other == value && other_label < label);
        value = better ? other : value;
        label = better ? other_label : label;
      }
      return label;
    }
  }

  [[nodiscard]] __device__ std::uint32_t ballot(bool vote) const {
    return (__ballot_sync(whole_warp, vote) >> (index_in_warp() * Size)) & (whole_warp >> (warp_size - Size));
  }

  [[nodiscard]] __device__ std::uint32_t lockstep_or(std::uint32_t bits) const {
    return __reduce_or_sync(whole_warp, bits);
  }
};

}  // namespace shoal::detail::cuda
