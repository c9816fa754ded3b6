// Hides the wait for the caller's memory behind the products: a few lines are fetched before each tile.
#pragma once

#include <algorithm>

#include "core/sizes.hpp"
#include "cpu/prefetch.hpp"

namespace shoal::detail::SHOAL_ISA {

/// `count` runs of `bytes` each, whose starts lie `pitch` bytes apart.
struct Runs {
  const std::byte* first = nullptr;
  Index pitch = 0;
  Index bytes = 0;
  int count = 0;
};

class Lookahead {
 public:
  /// A large matrix has work enough in a tile to hide the fetching, even where it is not needed.
  SHOAL_INLINE static bool pays(const Operand& a) {
    return a.rows * a.cols * size_of(a.type) > (128 << 10) || outgrows(Cache::own, a);
  }

  Lookahead() = default;

  /// All is fetched in so many turns.
  SHOAL_INLINE Lookahead(Runs input, Runs output, int turns, Runs second_input = {})
      : input_(input, turns), output_(output, turns), second_input_(second_input, turns) {}

  SHOAL_INLINE void fetch() {
    input_.fetch();
    output_.fetch();
    second_input_.fetch();
  }

 private:
  class Cursor {
   public:
    Cursor() = default;
    SHOAL_INLINE Cursor(Runs runs, int turns)
        : runs_(runs),
          pieces_(runs.count * divide_up(runs.bytes, Lines::line)),
          share_(divide_up(pieces_, std::max(turns, 1))) {}

    /// By the last byte of each piece. If a short run lies across two lines, the panel before has had the first.
    SHOAL_INLINE void fetch() {
      const Index count = std::min(share_, pieces_);
      pieces_ -= count;
      Index end = end_;
      if (end + count * Lines::line < runs_.bytes) {  // Most turns stay within one long run.
        end_ += count * Lines::line;
        for (const std::byte* const run = runs_.first + start_; end < end_; end += Lines::line) {
          __builtin_prefetch(run + end + Lines::line - 1, 0, 2);
        }
        return;
      }
      Index start = start_;
      for (Index k = 0; k < count; ++k) {
        end += Lines::line;
        __builtin_prefetch(runs_.first + start + std::min(end, runs_.bytes) - 1, 0, 2);
        if (end >= runs_.bytes) {
          end = 0;
          start += runs_.pitch;
        }
      }
      start_ = start;
      end_ = end;
    }

   private:
    Runs runs_;
    Index pieces_ = 0;  ///< That are left, of a line each.
    Index share_ = 0;
    Index start_ = 0;  ///< Of the current run.
    Index end_ = 0;    ///< Of what has been fetched of it.
  };

  Cursor input_;
  Cursor output_;
  Cursor second_input_;
};

}  // namespace shoal::detail::SHOAL_ISA
