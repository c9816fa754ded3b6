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
        : runs_(runs), share_(divide_up(runs.count * divide_up(runs.bytes, Lines::line), std::max(turns, 1))) {}

    /// By the last byte of each piece. If a short run lies across two lines, the panel before has had the first.
    SHOAL_INLINE void fetch() {
      for (Index k = 0; k < share_ && run_ < runs_.count; ++k) {
        end_ = std::min(end_ + Lines::line, runs_.bytes);
        __builtin_prefetch(runs_.first + run_ * runs_.pitch + end_ - 1, 0, 2);
        if (end_ == runs_.bytes) {
          end_ = 0;
          ++run_;
        }
      }
    }

   private:
    Runs runs_;
    Index share_ = 0;
    Index run_ = 0;
    Index end_ = 0;
  };

  Cursor input_;
  Cursor output_;
  Cursor second_input_;
};

}  // namespace shoal::detail::SHOAL_ISA
