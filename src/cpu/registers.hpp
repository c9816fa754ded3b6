// For kernels that say themselves what stays in a register.
#pragma once

#include <utility>

#include "cpu/pack.hpp"

namespace shoal::detail::SHOAL_ISA {

/// Calls `f.template operator()<K>()` for K from 0 to Count - 1.
template <int Count, class F>
SHOAL_INLINE void for_constants(F f) {
  [&]<int... K>(std::integer_sequence<int, K...>)
      SHOAL_INLINE_LAMBDA { (f.template operator()<K>(), ...); }(std::make_integer_sequence<int, Count>());
}

/// GCC would load a pack again for each of two uses, or put off computing it and spill what it is made from.
template <class R>
SHOAL_INLINE Pack<R> in_register(Pack<R> x) {
#if defined(__AVX2__)
  asm("" : "+v"(x.v.data));
#endif
  return x;
}

/// One of the registers of a Lane.
template <algo::Lane L>
SHOAL_INLINE Pack<algo::Real<L>>& pack_of(L& x, int part) {
  return reinterpret_cast<Pack<algo::Real<L>>*>(&x)[part];
}

}  // namespace shoal::detail::SHOAL_ISA
