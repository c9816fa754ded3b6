// The GPU's Team for small matrices: neighbouring threads of one warp.
#pragma once

#include <cstdint>

#include "cuda/stage.hpp"

namespace shoal::detail::cuda {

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
      const T other = __shfl_xor_sync(whole_warp, x, distance);
      x = x > other ? x : other;
    }
    return x;
  }

  template <class T>
  [[nodiscard]] __device__ int argmax(T value, int label) const {
    SHOAL_NO_UNROLL
    for (int distance = Size / 2; distance > 0; distance /= 2) {
      const T other = __shfl_xor_sync(whole_warp, value, distance);
      const int other_label = __shfl_xor_sync(whole_warp, label, distance);
      const bool better = other > value || (other == value && other_label < label);
      value = better ? other : value;
      label = better ? other_label : label;
    }
    return label;
  }

  [[nodiscard]] __device__ std::uint32_t highest(std::uint32_t word) const {
    if constexpr (per_warp == 1) {
      return __reduce_max_sync(whole_warp, word);
    } else if constexpr (per_warp == 2) {
      const std::uint32_t first = __reduce_max_sync(whole_warp, index_in_warp() == 0 ? word : 0);
      const std::uint32_t second = __reduce_max_sync(whole_warp, index_in_warp() == 0 ? 0 : word);
      return index_in_warp() == 0 ? first : second;
    } else {
      SHOAL_UNROLL
      for (int distance = Size / 2; distance > 0; distance /= 2) {
        word = ::max(word, __shfl_xor_sync(whole_warp, word, distance));
      }
      return word;
    }
  }

  [[nodiscard]] __device__ bool lockstep_any(bool vote) const {
    return __any_sync(whole_warp, static_cast<int>(vote)) != 0;
  }

  [[nodiscard]] __device__ std::uint32_t ballot(bool vote) const {
    return (__ballot_sync(whole_warp, vote) >> (index_in_warp() * Size)) & (whole_warp >> (warp_size - Size));
  }

  [[nodiscard]] __device__ std::uint32_t lockstep_or(std::uint32_t bits) const {
    return __reduce_or_sync(whole_warp, bits);
  }
};

/// A LaneTeam (algo/lane_team.hpp) in a block of one warp. Its size is a power of two that is chosen at run time.
struct FlexibleTeam {
  using Warp = WarpTeam<warp_size>;

  int size;

  [[nodiscard]] __device__ int rank() const { return static_cast<int>(threadIdx.x) & (size - 1); }
  __device__ void sync() const { __syncwarp(); }
  [[nodiscard]] __device__ bool lockstep_any(bool vote) const { return Warp{}.lockstep_any(vote); }

  template <class T>
  [[nodiscard]] __device__ T sum(T x) const {
    SHOAL_NO_UNROLL
    for (int distance = 1; distance < size; distance *= 2) {
      x += __shfl_xor_sync(Warp::whole_warp, x, distance);
    }
    return x;
  }

  template <class T>
  [[nodiscard]] __device__ T max(T x) const {
    SHOAL_NO_UNROLL
    for (int distance = 1; distance < size; distance *= 2) {
      const T other = __shfl_xor_sync(Warp::whole_warp, x, distance);
      x = x < other ? other : x;
    }
    return x;
  }
};

/// A kernel must ask for more than 48 KiB. It always asks for `limit`, so that host threads cannot lower it for each
/// other.
template <class Kernel>
void allow_shared_memory(Kernel kernel, int bytes, int limit) {
  if (bytes > 47 << 10) {
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, limit);
  }
}

}  // namespace shoal::detail::cuda
