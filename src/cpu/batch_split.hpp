// Shares a batch among threads, each with scratch of its own.
#pragma once

#include <algorithm>
#include <cstddef>

#include "core/parallel.hpp"
#include "core/sizes.hpp"

namespace shoal::detail {

class BatchSplit {
 public:
  /// A kernel takes `width` matrices of size n at a time.
  BatchSplit(Index batch, Index n, Index width, std::size_t scratch_bytes, int threads)
      : piece_(width * divide_up(work_per_piece, width * (n + 3) * (n + 3) * (n + 3))),
        threads_(static_cast<int>(std::min<Index>(threads, divide_up(batch, piece_)))),
        scratch_bytes_(aligned_size(scratch_bytes)) {}

  [[nodiscard]] std::size_t workspace_bytes() const { return threads_ * scratch_bytes_; }

  /// Calls `body(begin, count, scratch)` until the batch is covered.
  template <class Body>
  void run(Index batch, std::byte* workspace, Body body) const {
    parallel_for(batch, piece_, threads_, [&](Index begin, Index count, int thread) {
      body(begin, count, workspace + thread * scratch_bytes_);
    });
  }

 private:
  /// In units of (n + 3)^3: some tens of microseconds, which repays waking a thread.
  static constexpr Index work_per_piece = 1 << 18;

  Index piece_;
  int threads_;
  std::size_t scratch_bytes_;
};

}  // namespace shoal::detail
