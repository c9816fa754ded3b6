// Host threads.
#pragma once

#include <omp.h>

#include <algorithm>

#include "core/platform.hpp"
#include "shoal/types.hpp"

namespace shoal::detail {

/// A forked child inherits libgomp's record of its threads but not the threads, and would wait for them forever.
inline int usable_threads(int wanted) { return fork_depth() > 0 ? 1 : wanted; }

/// Calls `body(begin, count, thread)` on ranges that cover [0, total), each starting at a multiple of `piece`, with
/// `thread` below `threads`. The body must not throw.
template <class Body>
void parallel_for(Index total, Index piece, int threads, Body body) {
  threads = static_cast<int>(std::min<Index>(usable_threads(threads), (total + piece - 1) / piece));
  if (threads <= 1) {
    body(0, total, 0);
    return;
  }
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (Index begin = 0; begin < total; begin += piece) {
    body(begin, std::min(piece, total - begin), omp_get_thread_num());
  }
}

}  // namespace shoal::detail
