// A Jones chain whose products stay in registers: a thread for each item.
//
// Finding an item in every term can cost more instructions than multiplying does, and a thread waits for one term after
// another. So the usual chains have kernels of their own, which are short, and so light that many threads run at once.
#pragma once

#include <limits>

#include "cuda/jones_io.cuh"

namespace shoal::detail::cuda {

constexpr int chain_threads = 128;

/// Counts the items of a product with at most `Axes` axes in the type `Count`.
template <int Axes, class Count>
struct ChainGrid {
  static constexpr int axes = Axes;
  static constexpr Count largest = std::numeric_limits<Count>::max();

  static bool holds(const ChainCall& call) {
    return call.rank <= Axes && static_cast<std::uint64_t>(call.items()) <= largest - chain_threads;
  }

  explicit ChainGrid(const ChainCall& call) {
    for (int axis = 0; axis < Axes; ++axis) {
      extents[axis] = axis < call.rank ? call.extents[axis] : 1;
      reciprocals[axis] = largest / extents[axis];
    }
  }

  Count extents[Axes];
  Count reciprocals[Axes];  ///< Scaled and rounded down. A quotient by one is at most one too small.
};

using NarrowChainGrid = ChainGrid<4, std::uint32_t>;
using WideChainGrid = ChainGrid<ChainCall::most_axes, std::uint64_t>;

__device__ __forceinline__ std::uint32_t high_product(std::uint32_t a, std::uint32_t b) { return __umulhi(a, b); }
__device__ __forceinline__ std::uint64_t high_product(std::uint64_t a, std::uint64_t b) { return __umul64hi(a, b); }

/// This thread's item. Threads past the end start again from the first, and so read nothing that is not there.
template <int Axes, class Count>
class ChainItem {
 public:
  __device__ __forceinline__ ChainItem(const ChainGrid<Axes, Count>& grid, int rank) : rank_(rank) {
    Count rest = Count{blockIdx.x} * chain_threads + threadIdx.x;
    for_each_axis([&](int axis) SHOAL_INLINE_LAMBDA {
      const Count low = high_product(rest, grid.reciprocals[axis]);
      const Count over = rest - low * grid.extents[axis];
      const bool one_more = over >= grid.extents[axis];
      places_[axis] = one_more ? over - grid.extents[axis] : over;
      rest = one_more ? low + 1 : low;
    });
    exists_ = rest == 0;
  }

  [[nodiscard]] __device__ __forceinline__ bool exists() const { return exists_; }

  [[nodiscard]] __device__ __forceinline__ std::intptr_t in(const ChainCall::Array& x) const {
    std::intptr_t address = x.address;
    for_each_axis([&](int axis) SHOAL_INLINE_LAMBDA { address += static_cast<Index>(places_[axis]) * x.steps[axis]; });
    return address;
  }

 private:
  /// A few axes of extent one cost less than the test for them.
  template <class F>
  __device__ __forceinline__ void for_each_axis(F f) const {
    SHOAL_UNROLL
    for (int axis = 0; axis < Axes; ++axis) {
      if (Axes > NarrowChainGrid::axes && axis == rank_) {
        break;
      }
      f(axis);
    }
  }

  int rank_;
  bool exists_;
  Count places_[Axes] = {};
};

/// `Plain` promises that the term is aligned, and is not inverted.
template <bool Plain, bool First, class R>
__device__ __forceinline__ void take_term(algo::Jones<R, 4>& chain, const ChainCall::Term& term,
                                          std::intptr_t address) {
  const auto take = [&]<int Count>(const algo::Jones<R, Count>& x) SHOAL_INLINE_LAMBDA {
    if (!Plain && term.inverse) {
      extend_chain(chain, First, term, x);
    } else if (term.adjoint) {  // With a product in each branch, conjugates are only signs within it.
      chain = First ? algo::as_full(algo::adjoint(x)) : chain * algo::adjoint(x);
    } else {
      chain = First ? algo::as_full(x) : chain * x;
    }
  };
  if (term.count == 4) {
    take(load_jones<R, 4, Plain>(term, address));
  } else if (term.count == 2) {
    take(load_jones<R, 2, Plain>(term, address));
  } else {
    take(load_jones<R, 1, Plain>(term, address));
  }
}

/// Stores each thread's aligned matrix, unless its address is zero. If a thread stored its own four entries, every
/// instruction would touch 16 cache lines and fill no sector; so they are dealt out again, four threads to a matrix.
__device__ __forceinline__ void store_by_warp(std::intptr_t address, const algo::Jones<double, 4>& matrix) {
  constexpr int warp = 32;
  const auto padded = [](unsigned entry) { return entry + entry / 8; };  // Against bank conflicts.
  __shared__ double2 entries[4 * chain_threads * 9 / 8];
  __shared__ std::intptr_t addresses[chain_threads];
  SHOAL_UNROLL
  for (int k = 0; k < 4; ++k) {
    entries[padded(4 * threadIdx.x + k)] = {matrix.entry[k].re, matrix.entry[k].im};
  }
  addresses[threadIdx.x] = address;
  __syncwarp();
  SHOAL_UNROLL
  for (int k = 0; k < 4; ++k) {
    const unsigned entry = (threadIdx.x / warp * 4 + k) * warp + threadIdx.x % warp;
    if (const std::intptr_t first = addresses[entry / 4]; first != 0) {
      Operand::element<double2>(first + entry % 4 * sizeof(double2)) = entries[padded(entry)];
    }
  }
}

/// `Plain` promises that all arrays are aligned, and that no term is inverted.
template <class R, bool Plain, class Grid>
__global__ void __launch_bounds__(chain_threads, sizeof(R) == 4 ? 10 : 7)
    chain_kernel(const __grid_constant__ ChainCall call, const __grid_constant__ Grid grid) {
  const ChainItem item(grid, call.rank);
  algo::Jones<R, 4> chain;
  take_term<Plain, true>(chain, call.terms[0], item.in(call.terms[0]));
  SHOAL_NO_UNROLL
  for (int k = 1; k < call.term_count; ++k) {
    take_term<Plain, false>(chain, call.terms[k], item.in(call.terms[k]));
  }
  const std::intptr_t address = item.in(call.product);
  if constexpr (std::is_same_v<R, double>) {
    if (Plain || call.product.aligned) {
      store_by_warp(item.exists() ? address : 0, chain);
      return;
    }
  }
  if (item.exists()) {
    store_jones<Plain>(call.product, address, chain);
  }
}

}  // namespace shoal::detail::cuda
