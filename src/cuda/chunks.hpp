// Long batches go in chunks, so that neither a workspace nor a grid grows with them.
#pragma once

#include <algorithm>

#include "core/call.hpp"
#include "core/sizes.hpp"

namespace shoal::detail::cuda {

/// Chunks keep within this, unless a single matrix needs more.
inline constexpr Index workspace_limit = (Index{1} << 30) - workspace_alignment;

/// The blocks that a grid can have along its second axis.
inline constexpr Index longest_grid_column = 65535;

/// Calls `f` with the call on each `size` of its members.
template <class Specific, class F>
void for_each_chunk(const Specific& call, Index size, F f) {
  for (Index begin = 0; begin < call.a.batch; begin += size) {
    f(slice(call, begin, std::min(size, call.a.batch - begin)));
  }
}

}  // namespace shoal::detail::cuda
