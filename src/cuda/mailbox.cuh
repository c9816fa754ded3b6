// Numbers that pass between the threads of a running kernel.
//
// A mailbox in global memory starts with all bits set and is written once. Its content then says that it has arrived,
// which spares the round trip of a flag and a fence.
#pragma once

#include <bit>
#include <cstdint>

#include "shoal/algo/number.hpp"

namespace shoal::detail::cuda {

inline constexpr int empty_mailbox_byte = 0xff;

template <class R>
using BitsOf = std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t>;

template <class S>
__device__ void post(S* mailbox, S x) {
  if constexpr (algo::is_complex<S>) {
    post(&mailbox->re, x.re);
    post(&mailbox->im, x.im);
  } else {
    *static_cast<volatile S*>(mailbox) = x == x ? x : algo::Limits<S>::nan;  // Not the NaN that means empty.
  }
}

/// Waits, and sleeps so many nanoseconds between looks.
template <class S>
__device__ S receive(const S* mailbox, unsigned patience) {
  using R = algo::LaneOf<S>;
  const volatile auto* const parts = reinterpret_cast<const volatile BitsOf<R>*>(mailbox);
  while (true) {
    const BitsOf<R> re = parts[0];
    const BitsOf<R> im = algo::is_complex<S> ? parts[1] : 0;
    if (~re != 0 && ~im != 0) {
      return algo::from_complex<S>({std::bit_cast<R>(re), std::bit_cast<R>(im)});
    }
    if (patience > 0) {
      __nanosleep(patience);
    }
  }
}

}  // namespace shoal::detail::cuda
