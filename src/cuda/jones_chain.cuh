// A Jones chain with a thread to each item of the product.
#pragma once

#include "core/sizes.hpp"
#include "cuda/jones_io.cuh"
#include "cuda/stage.hpp"

namespace shoal::detail::cuda {

/// 2^64 over each extent, rounded down. A quotient by it is at most one too small.
struct Reciprocals {
  std::uint64_t of[ChainCall::most_axes];
};

template <int Count, class R>
__device__ __forceinline__ algo::Jones<R, Count>& leading(algo::Jones<R, 4>& x) {
  return reinterpret_cast<algo::Jones<R, Count>&>(x);
}

/// `Group` terms are loaded before any is used, which keeps enough bytes in flight.
template <class R, int Group, int Threads, int Blocks, bool Pairs>
__global__ void __launch_bounds__(Threads, Blocks)
    chain_kernel(const __grid_constant__ ChainCall call, const __grid_constant__ Reciprocals reciprocals,
                 Index first_item, Index items) {
  const Index own = first_item + Index{blockIdx.x} * Threads + threadIdx.x;
  if (own >= items) {
    return;
  }
  algo::Jones<R, 4> chain = {};
  std::intptr_t result = 0;
  SHOAL_NO_UNROLL
  for (int first = 0; first < call.term_count; first += Group) {
    static_assert(ChainCall::most_terms % Group == 0);
    const ChainCall::Term* const terms = call.terms + first;
    std::intptr_t addresses[Group];
    result = call.product.address;
    SHOAL_UNROLL
    for (int k = 0; k < Group; ++k) {
      addresses[k] = terms[k].address;
    }
    auto rest = static_cast<std::uint64_t>(own);
    SHOAL_NO_UNROLL
    for (int axis = 0; axis < call.rank; ++axis) {
      const auto extent = static_cast<std::uint64_t>(call.extents[axis]);
      std::uint64_t outer = __umul64hi(rest, reciprocals.of[axis]);
      std::uint64_t place = rest - outer * extent;
      if (place >= extent) {
        place -= extent;
        ++outer;
      }
      rest = outer;
      result += static_cast<Index>(place) * call.product.steps[axis];
      SHOAL_UNROLL
      for (int k = 0; k < Group; ++k) {
        addresses[k] += static_cast<Index>(place) * terms[k].steps[axis];
      }
    }
    algo::Jones<R, 4> loaded[Group];
    SHOAL_UNROLL
    for (int k = 0; k < Group; ++k) {
      if (const int count = first + k < call.term_count ? terms[k].count : 0; count == 4) {
        loaded[k] = load_jones<R, 4>(terms[k], addresses[k]);
      } else if (count == 2) {
        leading<2>(loaded[k]) = load_jones<R, 2>(terms[k], addresses[k]);
      } else if (count == 1) {
        leading<1>(loaded[k]) = load_jones<R, 1>(terms[k], addresses[k]);
      }
    }
    SHOAL_UNROLL
    for (int k = 0; k < Group; ++k) {
      if (const int count = first + k < call.term_count ? terms[k].count : 0; count == 4) {
        extend_chain(chain, first + k == 0, terms[k], loaded[k]);
      } else if (count == 2) {
        extend_chain(chain, first + k == 0, terms[k], leading<2>(loaded[k]));
      } else if (count == 1) {
        extend_chain(chain, first + k == 0, terms[k], leading<1>(loaded[k]));
      }
    }
  }
  if constexpr (Pairs) {
    if (call.product.aligned && (own | 31) < items) {
      const bool odd = threadIdx.x % 2 == 1;
      algo::Jones<R, 2> kept, got;
      SHOAL_UNROLL
      for (int k = 0; k < 2; ++k) {
        kept.entry[k] = algo::select(odd, chain.entry[2 + k], chain.entry[k]);
        const auto sent = algo::select(odd, chain.entry[k], chain.entry[2 + k]);
        got.entry[k] = {__shfl_xor_sync(~0U, sent.re, 1), __shfl_xor_sync(~0U, sent.im, 1)};
      }
      const std::intptr_t other = __shfl_xor_sync(~0U, result, 1);
      algo::Jones<R, 2> a, b;
      SHOAL_UNROLL
      for (int k = 0; k < 2; ++k) {
        a.entry[k] = algo::select(odd, got.entry[k], kept.entry[k]);
        b.entry[k] = algo::select(odd, kept.entry[k], got.entry[k]);
      }
      Operand::element<AlignedJones<R, 2>>(odd ? other + sizeof(a) : result) = {a};
      Operand::element<AlignedJones<R, 2>>(odd ? result + sizeof(a) : other) = {b};
      return;
    }
  }
  store_jones(call.product, result, chain);
}

template <class R, int Group, int Threads, int Blocks, bool Pairs>
cudaError_t launch_chain_as(const ChainCall& call, cudaStream_t stream) {
  Reciprocals reciprocals{};
  for (int axis = 0; axis < call.rank; ++axis) {
    reciprocals.of[axis] = ~std::uint64_t{0} / static_cast<std::uint64_t>(call.extents[axis]);
  }
  const Index items = call.items();
  const Index blocks = divide_up(items, Threads);
  for (Index first = 0; first < blocks; first += largest_grid) {
    chain_kernel<R, Group, Threads, Blocks, Pairs>
        <<<clipped(blocks, first, largest_grid), Threads, 0, stream>>>(call, reciprocals, first * Threads, items);
  }
  return cudaGetLastError();
}

}  // namespace shoal::detail::cuda
