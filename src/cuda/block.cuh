// The GPU's Team for larger matrices: a whole block.
#pragma once

#include "cuda/warp.cuh"

namespace shoal::detail::cuda {

/// Neighbours in a warp, whose barrier is the block's.
template <int Size>
struct BlockGroup : WarpTeam<Size> {
  __device__ void sync() const { __syncthreads(); }
};

/// Unless `Exact`, the block may have been launched with fewer warps.
template <int Size, bool Exact = true>
struct BlockTeam {
  static_assert(Size % warp_size == 0);
  static constexpr int size = Size;

  [[nodiscard]] __device__ int rank() const { return static_cast<int>(threadIdx.x); }

  __device__ void sync() const { __syncthreads(); }

  template <class T>
  [[nodiscard]] __device__ T sum(T x) const {
    return fold(Warp{}.sum(x), [](T a, T b) { return a + b; });
  }

  template <class T>
  [[nodiscard]] __device__ T max(T x) const {
    return fold(Warp{}.max(x), [](T a, T b) { return a < b ? b : a; });
  }

  template <class T>
  [[nodiscard]] __device__ int argmax(T value, int label) const {
    struct Candidate {
      T value;
      int label;
    };
    __shared__ Candidate candidates[warps];
    // Several threads may have the winning label, but then not all with the largest value.
    const int winner = Warp{}.argmax(value, label * warp_size + Warp{}.rank());
    if (winner % warp_size == Warp{}.rank()) {
      candidates[threadIdx.x / warp_size] = {value, label};
    }
    __syncthreads();
    Candidate best = candidates[0];
    SHOAL_UNROLL
    for (int warp = 1; warp < warps && exists(warp); ++warp) {
      const Candidate other = candidates[warp];
      best = other.value > best.value || (other.value == best.value && other.label < best.label) ? other : best;
    }
    __syncthreads();
    return best.label;
  }

  [[nodiscard]] __device__ std::uint32_t highest(std::uint32_t word) const {
    __shared__ std::uint32_t words[warps];
    word = Warp{}.highest(word);
    if (Warp{}.rank() == 0) {
      words[threadIdx.x / warp_size] = word;
    }
    __syncthreads();
    if constexpr (!Exact) {
      return Warp{}.highest(exists(Warp{}.rank()) ? words[Warp{}.rank()] : 0);
    } else {
      SHOAL_UNROLL
      for (const std::uint32_t other : words) {
        word = ::max(word, other);
      }
      return word;
    }
  }

  [[nodiscard]] __device__ bool lockstep_any(bool vote) const { return __syncthreads_or(static_cast<int>(vote)) != 0; }

 private:
  using Warp = WarpTeam<warp_size>;
  static constexpr int warps = Size / warp_size;

  __device__ static bool exists(int warp) { return Exact || warp * warp_size < static_cast<int>(blockDim.x); }

  /// Joins the warps' results in their order.
  template <class T, class Join>
  __device__ static T fold(T x, Join join) {
    __shared__ T results[warps];
    if (Warp{}.rank() == 0) {
      results[threadIdx.x / warp_size] = x;
    }
    __syncthreads();
    x = results[0];
    SHOAL_UNROLL
    for (int warp = 1; warp < warps; ++warp) {
      x = exists(warp) ? join(x, results[warp]) : x;
    }
    __syncthreads();
    return x;
  }
};

}  // namespace shoal::detail::cuda
