// Moves members between the caller's memory and shared memory. Whatever the view, neighbouring threads go along the
// index that is fastest in it. This header also compiles for the host, where the tests run it.
#pragma once

#ifdef __CUDACC__
#include <cuda_pipeline_primitives.h>
#endif

#include "core/patch.hpp"
#include "shoal/algo/team/tile.hpp"

namespace shoal::detail::cuda {

inline constexpr int warp_size = 32;
inline constexpr int largest_grid = 1 << 30;

/// Patches of several members, in shared memory.
template <class S>
struct Stage {
  S* data;
  int member_pitch;
  int row_pitch;
  int col_pitch = 1;

  SHOAL_INLINE S& operator()(int member, int row, int col) const {
    return data[member * member_pitch + row * row_pitch + col * col_pitch];
  }
};

/// Division of numbers below 2^15, by a multiplier that is a little too large.
class SmallDivisor {
 public:
  SHOAL_INLINE explicit SmallDivisor(int divisor)
      : inverse_(static_cast<unsigned>(0x1.00001p31F * algo::reciprocal(static_cast<float>(divisor))) + 1) {}

  SHOAL_INLINE friend int operator/(int number, SmallDivisor divisor) {
    return static_cast<int>(std::uint64_t{2U * static_cast<unsigned>(number)} * divisor.inverse_ >> 32U);
  }

 private:
  unsigned inverse_;
};

/// The most that a thread moves in one instruction.
struct alignas(16) Unit {
  std::uint32_t words[4];
};

/// A complex number need be aligned only like its parts, but usually can move in one piece.
template <class S>
struct alignas(sizeof(S)) Aligned {
  S value;

  SHOAL_INLINE static bool holds(const S& x) {
    return !algo::is_complex<S> || reinterpret_cast<std::uintptr_t>(&x) % sizeof(S) == 0;
  }
};

/// Starts a copy, which `wait_for_loads` ends.
template <class S>
SHOAL_INLINE void load_async(S& staged, const S& element) {
#ifdef __CUDA_ARCH__
  if (Aligned<S>::holds(element)) {
    __pipeline_memcpy_async(&staged, &element, sizeof(S));
  } else if constexpr (algo::is_complex<S>) {
    load_async(staged.re, element.re);
    load_async(staged.im, element.im);
  }
#else
  std::memcpy(&staged, &element, sizeof(S));
#endif
}

template <class S>
SHOAL_INLINE void store_element(S& element, const S& value) {
#ifdef __CUDA_ARCH__
  if (Aligned<S>::holds(element)) {
    reinterpret_cast<Aligned<S>&>(element) = {value};
  } else {
    element = value;
  }
#else
  std::memcpy(&element, &value, sizeof(S));
#endif
}

template <class T>
SHOAL_INLINE void wait_for_loads(T team) {
#ifdef __CUDA_ARCH__
  __pipeline_commit();
  __pipeline_wait_prior(0);
#endif
  team.sync();
}

/// One of `Threads` that move `count` members together. It reads `Ahead` pointers of a field at a time.
template <int Threads, int Ahead = 4>
struct Crew {
  int thread;
  Index begin;
  int count;

  template <class S>
  SHOAL_INLINE void load(const Operand& x, Patch patch, Stage<S> stage) const {
    move(x, patch, stage, [](auto& element, auto& staged) SHOAL_INLINE_LAMBDA { load_async(staged, element); });
  }

  template <class S>
  SHOAL_INLINE void store(const Operand& x, Patch patch, Stage<S> stage) const {
    move(x, patch, stage, [](auto& element, auto& staged) SHOAL_INLINE_LAMBDA { store_element(element, staged); });
  }

  /// Starts the members that lie `ahead` further on toward the L2 cache, where a later block will find them. Shared
  /// memory holds too few members to keep enough loads in flight, while most of them are being worked on.
  template <class S>
  SHOAL_INLINE void prefetch([[maybe_unused]] const Operand& x, [[maybe_unused]] int ahead) const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    if (thread == 0 && ahead > 0 && (x.dense || x.dense_by_columns) && begin + ahead + count < x.batch) {
      const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(&x.at<S>(begin + ahead)) & -sizeof(Unit);
      const auto bytes = static_cast<unsigned>(count * x.rows * x.cols * sizeof(S) & -sizeof(Unit));
      if (bytes > 0) {
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(bytes));
      }
    }
#endif
  }

  /// Calls `f(element, staged)` for the entries of the patch that are in the operand's region; of an input, perhaps for
  /// the others too.
  template <class S, class F>
  SHOAL_INLINE void for_each(const Operand& x, Patch patch, Stage<S> stage, F f) const {
    if (x.dense && patch.covers(x)) {
      along_memory(&x.at<S>(begin), patch, stage, x.written ? x.region : Region{}, f);
    } else if (x.batch_is_fastest) {
      along_members(x, Lines<S>(x, patch, stage), stage.member_pitch, f);
    } else if (x.dense_by_columns && patch.covers(x)) {
      along_memory(&x.at<S>(begin), {patch.cols, patch.rows},
                   Stage<S>{stage.data, stage.member_pitch, stage.col_pitch, stage.row_pitch},
                   x.written ? Region{-x.region.side, x.region.gap} : Region{}, f);
    } else {
      along_entries(x, Lines<S>(x, patch, stage), stage.member_pitch, f);
    }
  }

 private:
  /// As `for_each`, but by whole Units where both sides have them.
  template <class S, class F>
  SHOAL_INLINE void move(const Operand& x, Patch patch, Stage<S> stage, F f) const {
    constexpr int per_unit = sizeof(Unit) / sizeof(S);
    if (stage.col_pitch == 1 && x.dense && patch.covers(x) && (!x.written || x.region.side == 0)) {
      S* const elements = &x.at<S>(begin);
      auto* const units = reinterpret_cast<Unit*>(elements);
      auto* const staged = reinterpret_cast<Unit*>(stage.data);
      const bool aligned =
          (reinterpret_cast<std::uintptr_t>(elements) | reinterpret_cast<std::uintptr_t>(stage.data)) % sizeof(Unit) ==
          0;
      const int total = count * stage.member_pitch;
      if (aligned && stage.row_pitch == patch.cols && stage.member_pitch == patch.rows * patch.cols &&
          total % per_unit == 0) {
        for_numbers(total / per_unit, [&](int k) SHOAL_INLINE_LAMBDA { f(units[k], staged[k]); });
        return;
      }
      if (aligned && (patch.cols | stage.row_pitch | stage.member_pitch) % per_unit == 0) {
        along_memory(units, {patch.rows, patch.cols / per_unit},
                     Stage<Unit>{staged, stage.member_pitch / per_unit, stage.row_pitch / per_unit}, {}, f);
        return;
      }
    }
    for_each(x, patch, stage, f);
  }

  /// This thread's share of the numbers below `total`.
  template <class F>
  SHOAL_INLINE void for_numbers(int total, F f) const {
    int first = thread;
    SHOAL_NO_UNROLL
    for (; first + 3 * Threads < total; first += 4 * Threads) {
      SHOAL_UNROLL
      for (int step = 0; step < 4; ++step) {
        f(first + step * Threads);
      }
    }
    SHOAL_NO_UNROLL
    for (; first < total; first += Threads) {
      f(first);
    }
  }

  /// Element k is in line `k / cols` of all the members' rows.
  template <class S, class F>
  SHOAL_INLINE void along_memory(S* elements, Patch patch, Stage<S> stage, Region region, F f) const {
    const SmallDivisor cols(patch.cols);
    const SmallDivisor length(patch.rows * patch.cols);
    const int line_gap = stage.row_pitch - patch.cols * stage.col_pitch;
    const int member_gap = stage.member_pitch - patch.rows * stage.row_pitch;
    const int total = count * patch.rows * patch.cols;
    const auto visit = [&](int k) SHOAL_INLINE_LAMBDA {
      f(elements[k], stage.data[k * stage.col_pitch + k / cols * line_gap + k / length * member_gap]);
    };
    if (region.side == 0) {
      for_numbers(total, visit);
      return;
    }
    SHOAL_UNROLL_BY(2)
    for (int k = thread; k < total; k += Threads) {
      if (region.contains(k / cols - k / length * patch.rows, k - k / cols * patch.cols)) {
        visit(k);
      }
    }
  }

  /// A patch as its rows or as its columns: whichever the operand has closer together.
  template <class S>
  struct Lines {
    SHOAL_INLINE Lines(const Operand& x, Patch patch, Stage<S> stage)
        : count(x.by_rows ? patch.rows : patch.cols),
          length(x.by_rows ? patch.cols : patch.rows),
          region{x.by_rows ? x.region.side : -x.region.side, x.region.gap},
          corner(patch.row * x.row_stride + patch.col * x.col_stride),
          stride(x.by_rows ? x.row_stride : x.col_stride),
          step(x.by_rows ? x.col_stride : x.row_stride),
          staged{stage.data, 0, x.by_rows ? stage.row_pitch : stage.col_pitch,
                 x.by_rows ? stage.col_pitch : stage.row_pitch} {}

    /// In elements, or in the table of a field.
    [[nodiscard]] SHOAL_INLINE Index offset(int line, int place) const { return corner + line * stride + place * step; }

    int count;
    int length;
    Region region;
    Index corner;
    Index stride;
    Index step;
    Stage<S> staged;
  };

  /// Threads side by side along a fast index of this extent; those left over share out the other index.
  struct Grid {
    SHOAL_INLINE explicit Grid(int thread) : across(Threads), down(1), row(0), col(thread) {}
    SHOAL_INLINE Grid(int thread, int extent)
        : across(extent < Threads ? extent : Threads),
          down(Threads / SmallDivisor(across)),
          row(thread / SmallDivisor(across)),
          col(row < down ? thread - row * across : extent) {}

    int across;
    int down;
    int row;
    int col;
  };

  template <class S, class F>
  SHOAL_INLINE void along_members(const Operand& x, const Lines<S>& lines, int member_pitch, F f) const {
    const Grid grid = count == Threads ? Grid(thread) : Grid(thread, count);
    const SmallDivisor length(lines.length);
    const int total = lines.count * lines.length;
    // A whole field is the common case: its table has the entries in the order of their numbers.
    const bool in_order = x.kind == Operand::Kind::field && lines.step == 1 &&
                          (lines.stride == lines.length || lines.count == 1) && lines.region.side == 0;
    SHOAL_NO_UNROLL
    for (int m = grid.col; m < count; m += grid.across) {
      const std::intptr_t member = x.member<S>(begin + m);
      S* const staged = lines.staged.data + m * member_pitch;
      const int line_gap = lines.staged.row_pitch - lines.length * lines.staged.col_pitch;
      const auto visit = [&](int k, std::intptr_t entry) SHOAL_INLINE_LAMBDA {
        f(Operand::element<S>(member + entry), staged[k * lines.staged.col_pitch + k / length * line_gap]);
      };
      int k = grid.row;
      SHOAL_NO_UNROLL
      for (; in_order && k + (Ahead - 1) * grid.down < total; k += Ahead * grid.down) {
        std::intptr_t entries[Ahead];
        SHOAL_UNROLL
        for (int t = 0; t < Ahead; ++t) {
          entries[t] = x.table(lines.corner + k + t * grid.down);
        }
        SHOAL_UNROLL
        for (int t = 0; t < Ahead; ++t) {
          visit(k + t * grid.down, entries[t]);
        }
      }
      SHOAL_NO_UNROLL
      for (; k < total; k += grid.down) {
        const int line = k / length;
        if (const int place = k - line * lines.length; lines.region.contains(line, place)) {
          visit(k, x.entry_at<S>(lines.offset(line, place)));
        }
      }
    }
  }

  template <class S, class F>
  SHOAL_INLINE void along_entries(const Operand& x, const Lines<S>& lines, int member_pitch, F f) const {
    constexpr Index size = sizeof(S);
    const int total = lines.count * lines.length;
    const Grid grid(thread, total);
    const SmallDivisor length(lines.length);
    // Evenly spaced members are one run, and any others each their own.
    const int run = x.evenly_spaced() ? count : 1;
    const std::intptr_t step = grid.down * x.axes[0].stride * size;
    SHOAL_NO_UNROLL
    for (int first = grid.row; first < count; first += run * grid.down) {
      const std::intptr_t member = x.member<S>(begin + first);
      const int end = run == 1 ? first + 1 : count;
      SHOAL_NO_UNROLL
      for (int k = grid.col; k < total; k += grid.across) {
        const int line = k / length;
        const int place = k - line * lines.length;
        std::intptr_t address = member + lines.offset(line, place) * size;
        S* const staged = &lines.staged(0, line, place);
        SHOAL_NO_UNROLL
        for (int m = lines.region.contains(line, place) ? first : end; m < end; m += grid.down, address += step) {
          f(Operand::element<S>(address), staged[m * member_pitch]);
        }
      }
    }
  }
};

}  // namespace shoal::detail::cuda
