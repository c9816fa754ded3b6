// Shares a batch among threads, each with scratch of its own.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "core/call.hpp"
#include "core/parallel.hpp"
#include "core/sizes.hpp"

namespace shoal::detail {

class BatchSplit {
 public:
  /// A kernel takes `width` members at a time.
  BatchSplit(const Problem& problem, Index width, std::size_t scratch_bytes, int threads)
      : piece_(width * static_cast<Index>(std::ceil(piece_share(problem) / static_cast<double>(width)))),
        threads_(static_cast<int>(std::min<Index>(threads, divide_up(problem.batch, piece_)))),
        scratch_bytes_(aligned_size(scratch_bytes)) {}

  [[nodiscard]] std::size_t workspace_bytes() const { return threads_ * scratch_bytes_; }

  /// Calls `body(begin, end, scratch)` until the batch is covered.
  template <class Body>
  void run(Index batch, std::byte* workspace, Body body) const {
    parallel_for(batch, piece_, threads_, [&](Index begin, Index count, int thread) {
      body(begin, begin + count, workspace + thread * scratch_bytes_);
    });
  }

 private:
  /// The members that take some tens of microseconds, which repays waking a thread.
  static double piece_share(const Problem& problem) {
    const auto side = [](Index size) { return static_cast<double>(size) + 3; };
    const Index inner = is_product(problem.operation) ? problem.inner : problem.n;
    const Index columns = is_product(problem.operation) ? problem.columns : std::max(problem.n, problem.columns);
    const bool iterates = is_eigh(problem.operation) || is_eig(problem.operation);
    return (iterates ? 0x1p18 : 0x1p20) / (side(problem.n) * side(inner) * side(columns));
  }

  Index piece_;
  int threads_;
  std::size_t scratch_bytes_;
};

}  // namespace shoal::detail
