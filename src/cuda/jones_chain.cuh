// A Jones chain whose products stay in registers.
//
// Finding an item in every term costs more instructions than multiplying does. So a thread takes `Items` items that
// differ only along the longest axis, and finds them all at once. Their loads are also in flight together.
#pragma once

#include <algorithm>

#include "core/sizes.hpp"
#include "cuda/jones_io.cuh"

namespace shoal::detail::cuda {

/// The threads, as an array of the product's shape, but for the longest axis: that is cut into `Items` pieces.
struct ChainGrid {
  ChainGrid(const ChainCall& call, int items)
      : cut(static_cast<int>(std::max_element(call.extents, call.extents + call.rank) - call.extents)),
        piece(divide_up(call.extents[cut], items)) {
    for (int axis = 0; axis < call.rank; ++axis) {
      extents[axis] = axis == cut ? piece : call.extents[axis];
      reciprocals[axis] = ~std::uint64_t{0} / extents[axis];
      threads *= extents[axis];
    }
  }

  int cut;
  Index piece;
  std::uint64_t threads = 1;
  std::uint64_t extents[ChainCall::most_axes] = {};
  /// 2^64 over each extent, rounded down. A quotient by it is at most one too small.
  std::uint64_t reciprocals[ChainCall::most_axes] = {};
};

template <class R, int Items>
class ThreadChains {
 public:
  __device__ __forceinline__ ThreadChains(const ChainCall& call, const ChainGrid& grid, std::uint64_t thread)
      : call_(call), grid_(grid) {
    std::uint64_t rest = thread;
    Index along_cut = 0;
    SHOAL_UNROLL
    for (int axis = 0; axis < ChainCall::most_axes; ++axis) {
      if (axis == call.rank) {
        break;
      }
      const std::uint64_t low = __umul64hi(rest, grid.reciprocals[axis]);
      const std::uint64_t over = rest - low * grid.extents[axis];
      const bool one_more = over >= grid.extents[axis];
      const auto place = static_cast<std::uint32_t>(one_more ? over - grid.extents[axis] : over);
      places_[axis] = place;
      along_cut = axis == grid.cut ? place : along_cut;
      rest = one_more ? low + 1 : low;
    }
    SHOAL_UNROLL
    for (int k = 0; k < Items; ++k) {
      items_ += thread < grid.threads && along_cut + k * grid.piece < call.extents[grid.cut] ? 1 : 0;
    }
  }

  template <int Count>
  __device__ __forceinline__ void extend(const ChainCall::Term& term, bool first) {
    algo::Jones<R, Count> loaded[Items];
    if (term.aligned) {
      visit(term, [&](int k, std::intptr_t address)
                      SHOAL_INLINE_LAMBDA { loaded[k] = load_jones<R, Count, true>(term, address); });
    } else {
      visit(term, [&](int k, std::intptr_t address)
                      SHOAL_INLINE_LAMBDA { loaded[k] = load_entries<R, Count>(term, address); });
    }
    if (first || term.inverse || term.adjoint) {  // The usual term has a loop of its own, without branches.
      SHOAL_UNROLL
      for (int k = 0; k < Items; ++k) {
        extend_chain(chains_[k], first, term, loaded[k]);
      }
    } else {
      SHOAL_UNROLL
      for (int k = 0; k < Items; ++k) {
        chains_[k] = chains_[k] * loaded[k];
      }
    }
  }

  __device__ __forceinline__ void store() const {
    visit(call_.product, [&](int k, std::intptr_t address) SHOAL_INLINE_LAMBDA {
      if (k < items_) {
        store_jones(call_.product, address, chains_[k]);
      }
    });
  }

 private:
  /// Calls `f(k, address)` for each item. Those past the end repeat the last one.
  template <class F>
  __device__ __forceinline__ void visit(const ChainCall::Array& x, F f) const {
    std::intptr_t address = x.address;
    SHOAL_UNROLL
    for (int axis = 0; axis < ChainCall::most_axes; ++axis) {
      if (axis == call_.rank) {
        break;
      }
      address += places_[axis] * x.steps[axis];
    }
    const Index step = grid_.piece * x.steps[grid_.cut];
    SHOAL_UNROLL
    for (int k = 0; k < Items; ++k) {
      f(k, address);
      address += k + 1 < items_ ? step : 0;
    }
  }

  const ChainCall& call_;
  const ChainGrid& grid_;
  std::uint32_t places_[ChainCall::most_axes] = {};
  int items_ = 0;
  algo::Jones<R, 4> chains_[Items] = {};
};

constexpr int chain_threads = 128;

template <class R, int Items, int Blocks>
__global__ void __launch_bounds__(chain_threads, Blocks)
    chain_kernel(const __grid_constant__ ChainCall call, const __grid_constant__ ChainGrid grid) {
  ThreadChains<R, Items> chains(call, grid, std::uint64_t{blockIdx.x} * chain_threads + threadIdx.x);
  SHOAL_NO_UNROLL
  for (int k = 0; k < call.term_count; ++k) {
    if (const ChainCall::Term& term = call.terms[k]; term.count == 4) {
      chains.template extend<4>(term, k == 0);
    } else if (term.count == 2) {
      chains.template extend<2>(term, k == 0);
    } else {
      chains.template extend<1>(term, k == 0);
    }
  }
  chains.store();
}

}  // namespace shoal::detail::cuda
