// The route cuda-slabs of a LinearCall: its tuning, and what passes between its kernels.
#pragma once

#include <algorithm>

#include "core/linear_call.hpp"
#include "core/sizes.hpp"
#include "cuda/column_slab.hpp"

namespace shoal::detail::cuda {

/// Columns that are factored at a time.
template <algo::Number S>
inline constexpr int factor_width = algo::is_complex<S> ? 16 : 32;

/// That share the slabs of one matrix, where the GPU would otherwise be idle.
inline constexpr int most_factoring_blocks = 8;

/// Right-hand sides to a block, unless there is just one: the first where they are few, the GPU would be idle, or
/// its shared memory is too small for the second.
inline constexpr int narrow_width = 8;
inline constexpr int broad_width = 32;

/// Where a complex matrix has just taken another warp, a multiprocessor has room for twice as many of these blocks.
inline constexpr int middle_width = 24;

/// Blocks to a member. They take turns at any more right-hand sides.
constexpr int slab_blocks(Index columns, int width) {
  return static_cast<int>(std::clamp<Index>(divide_up(columns, width), 1, 512));
}

/// For a chunk of the batch.
template <algo::Number S>
class SlabMemory {
 public:
  struct Note {
    algo::LaneOf<S> factor;  ///< By which A was multiplied.
    bool finite;
  };

  static AlignedParts<4> layout(Operation operation, std::size_t count, Index n, Index columns) {
    const std::size_t factored = eliminates(operation) ? count : 0;
    return AlignedParts<4>({factored * n * pitch(n) * sizeof(S), factored * n * sizeof(int), factored * sizeof(Note),
                            columns > narrow_width ? count * slab_blocks(columns, narrow_width) * sizeof(Status) : 0});
  }

  SlabMemory(std::byte* workspace, const AlignedParts<4>& parts, Index n)
      : n_(n),
        factors_(parts.at<S>(workspace, 0)),
        orders_(parts.at<int>(workspace, 1)),
        notes_(parts.at<Note>(workspace, 2)),
        statuses_(parts.at<Status>(workspace, 3)) {}

  /// No row ever moves: row i of L and U is stored where row `order(b)[i]` of A would be.
  [[nodiscard]] SHOAL_INLINE Member<S> factors(Index b) const { return {factors_ + b * n_ * pitch(n_), pitch(n_)}; }
  [[nodiscard]] SHOAL_INLINE int* order(Index b) const { return orders_ + b * n_; }
  [[nodiscard]] SHOAL_INLINE Note& note(Index b) const { return notes_[b]; }

  /// What each of a member's blocks has found, if it has several.
  [[nodiscard]] SHOAL_INLINE Status* statuses(Index b, int blocks) const { return statuses_ + b * blocks; }

 private:
  SHOAL_INLINE static int pitch(Index n) { return static_cast<int>(n + 7) / 8 * 8; }

  Index n_;
  S* factors_;
  int* orders_;
  Note* notes_;
  Status* statuses_;
};

/// Of a block, which must all call this. Writes made before it are visible after.
template <class Block>
SHOAL_INLINE Status agree_on_status(Block block, bool finite, bool failed, Operation operation) {
  const std::uint32_t worst = block.highest(finite ? (failed ? 1 : 0) : 2);
  block.sync();
  return algo::status_of<double>({worst < 2, worst == 0, failure_of(operation)});
}

SHOAL_INLINE Status worst_status(const Status* statuses, int count) {
  Status worst = Status::ok;
  SHOAL_UNROLL_BY(4)
  for (int index = 0; index < count; ++index) {
    worst = statuses[index] == Status::ok || worst == Status::nonfinite ? worst : statuses[index];
  }
  return worst;
}

}  // namespace shoal::detail::cuda
