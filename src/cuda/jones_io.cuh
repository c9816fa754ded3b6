// A thread's loads and stores of a Jones matrix: 16 bytes at a time, where the array allows.
#pragma once

#include "core/jones_call.hpp"

namespace shoal::detail::cuda {

template <class R, int Count>
struct alignas(sizeof(algo::Jones<R, Count>) == 8 ? 8 : 16) AlignedJones {
  algo::Jones<R, Count> matrix;
};

/// `Aligned` promises what `x.aligned` would say.
template <class R, int Count, bool Aligned = false, int Rank>
__device__ __forceinline__ algo::Jones<R, Count> load_jones(const JonesArray<Rank>& x, std::intptr_t address) {
  if (Aligned || x.aligned) {
    const AlignedJones<R, Count> whole = Operand::element<const AlignedJones<R, Count>>(address);
    return whole.matrix;
  }
  return load_entries<R, Count>(x, address);
}

template <bool Aligned = false, class R, int Count, int Rank>
__device__ __forceinline__ void store_jones(const JonesArray<Rank>& x, std::intptr_t address,
                                            const algo::Jones<R, Count>& matrix) {
  if (Aligned || x.aligned) {
    Operand::element<AlignedJones<R, Count>>(address) = {matrix};
  } else {
    store_entries(x, address, matrix);
  }
}

}  // namespace shoal::detail::cuda
