// Runs of neighbouring pixels, moved in one instruction where the layout allows it.
#pragma once

#include "core/frame_call.hpp"
#include "core/patch.hpp"

namespace shoal::detail::cuda {

template <class T, int Length>
struct alignas(sizeof(T) * Length) Run {
  T pixel[Length];
};

/// Whether every run that starts at a multiple of `Length` lies whole and aligned in one row.
template <class T, int Length>
bool has_whole_runs(const Planes& planes) {
  const Operand& x = planes.images;
  Index misalignment = planes.width | (planes.height > 1 ? planes.row_step : 0) | x.origin;
  for (int axis = 0; axis < x.rank; ++axis) {
    misalignment |= x.axes[axis].extent > 1 ? x.axes[axis].stride : 0;
  }
  return planes.col_step == 1 && misalignment % Length == 0 &&
         reinterpret_cast<std::uintptr_t>(x.data) % sizeof(Run<T, Length>) == 0;
}

/// Calls `f(k, offset)` for the first `count` pixels from `first` on, with k a constant after unrolling.
template <int Length, class F>
__device__ __forceinline__ void for_each_pixel(const Planes& planes, Index first, int count, F f) {
  const Index row = planes.height == 1 || count <= 0 ? 0 : first / planes.width;
  Index col = first - row * planes.width;
  Index offset = row * planes.row_step + col * planes.col_step;
  SHOAL_UNROLL
  for (int k = 0; k < Length; ++k) {
    if (k < count) {
      f(k, offset);
    }
    offset += planes.col_step;
    if (++col == planes.width) {
      offset += planes.row_step - col * planes.col_step;
      col = 0;
    }
  }
}

/// The run at pixel `first` of each of the planes at `starts`. What lies beyond `count` pixels is zero.
template <class T, int Length, int Count>
__device__ __forceinline__ void load_runs(const Planes& planes, bool whole, const T* const* starts, Index first,
                                          int count, Run<T, Length> (&runs)[Count]) {
  SHOAL_UNROLL
  for (Run<T, Length>& run : runs) {
    run = {};
  }
  if (!whole) {
    for_each_pixel<Length>(planes, first, count, [&](int k, Index offset) {
      SHOAL_UNROLL
      for (int r = 0; r < Count; ++r) {
        runs[r].pixel[k] = __ldg(starts[r] + offset);
      }
    });
  } else if (count > 0) {
    using Bits =
        std::conditional_t<sizeof(runs[0]) == 16, uint4, std::conditional_t<sizeof(runs[0]) == 8, uint2, unsigned>>;
    const Index offset = planes.offset(first);
    SHOAL_UNROLL
    for (int r = 0; r < Count; ++r) {
      const Bits bits = __ldg(reinterpret_cast<const Bits*>(starts[r] + offset));
      memcpy(&runs[r], &bits, sizeof(bits));
    }
  }
}

}  // namespace shoal::detail::cuda
