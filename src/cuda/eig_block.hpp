// The nonsymmetric eigenproblem with a block to a matrix, which lies in the workspace. Shared memory would hold one
// such matrix at most, whereas here a multiprocessor works on many, and so has work while each waits for the caches.
// This header also compiles for the host, where the tests run it.
#pragma once

#include "core/sizes.hpp"
#include "cuda/eig_team.hpp"

namespace shoal::detail::cuda {

template <algo::Number S>
std::size_t eig_block_bytes(Index n, bool vectors) {
  return aligned_size(sizeof(S) * algo::EigScratch<S>{nullptr, static_cast<int>(n), vectors}.size());
}

/// With `eig_block_bytes` of `memory`. Ends synchronised.
template <algo::Number S, class Block>
SHOAL_INLINE void run_eig_block(const EigCall& call, Block block, Index b, S* memory) {
  const auto n = static_cast<int>(call.a.rows);
  const algo::EigScratch<S> scratch{memory, n, call.vectors.present()};
  const std::intptr_t member = call.a.member<S>(b);
  SHOAL_NO_UNROLL
  for (int along = block.rank(); along < n; along += block.size) {
    SHOAL_UNROLL_BY(4)
    for (int line = 0; line < n; ++line) {
      const int i = call.a.by_rows ? line : along;
      const int j = call.a.by_rows ? along : line;
      scratch.matrix()(i, j) = Operand::element<S>(member + call.a.entry<S>(i, j));
    }
  }
  block.sync();
  solve_and_store(call, block, b, true, scratch);
  block.sync();
}

}  // namespace shoal::detail::cuda
