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

/// Row-major patches of several members, in shared memory.
template <class S>
struct Stage {
  S* data;
  int member_pitch;
  int row_pitch;

  SHOAL_INLINE S& operator()(int member, int row, int col) const {
    return data[member * member_pitch + row * row_pitch + col];
  }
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
  staged = element;
#endif
}

template <class S>
SHOAL_INLINE void store_element(S& element, S value) {
#ifdef __CUDA_ARCH__
  if (Aligned<S>::holds(element)) {
    reinterpret_cast<Aligned<S>&>(element) = {value};
    return;
  }
#endif
  element = value;
}

template <algo::Team T>
SHOAL_INLINE void wait_for_loads(T team) {
#ifdef __CUDA_ARCH__
  __pipeline_commit();
  __pipeline_wait_prior(0);
#endif
  team.sync();
}

/// One of `Threads` that move `count` members together. The loop over members is unrolled `Unroll` times.
template <int Threads, int Unroll = 4>
struct Crew {
  int thread;
  Index begin;
  int count;

  template <class S>
  SHOAL_INLINE void load(const Operand& x, Patch patch, Stage<S> stage) const {
    for_each(x, patch, stage, [](S& element, S& staged) SHOAL_INLINE_LAMBDA { load_async(staged, element); });
  }

  template <class S>
  SHOAL_INLINE void store(const Operand& x, Patch patch, Stage<S> stage) const {
    for_each(x, patch, stage, [](S& element, S& staged) SHOAL_INLINE_LAMBDA { store_element(element, staged); });
  }

  /// Calls `f(element, staged)` for the entries of the patch that are in the operand's region; of an input, perhaps for
  /// the others too.
  template <class S, class F>
  SHOAL_INLINE void for_each(const Operand& x, Patch patch, Stage<S> stage, F f) const {
    const int length = patch.rows * patch.cols;
    if (stage.member_pitch == length && stage.row_pitch == patch.cols && x.dense && patch.covers(x)) {
      S* const elements = &x.at<S>(begin);
      SHOAL_UNROLL_BY(4)
      for (int k = thread; k < count * length; k += Threads) {
        f(elements[k], stage.data[k]);
      }
    } else if (x.batch_is_fastest) {
      along_members(x, Entries<S>(x, patch, stage), length, stage.member_pitch, f);
    } else {
      along_entries(x, Entries<S>(x, patch, stage), length, stage.member_pitch, f);
    }
  }

 private:
  /// Numbers the entries of a patch in the order in which the operand has them.
  template <class S>
  struct Entries {
    struct Entry {
      bool wanted;
      Index offset;  ///< In elements, or in the table of a field.
      S* staged;
    };

    SHOAL_INLINE Entries(const Operand& x, Patch patch, Stage<S> stage)
        : line_length(x.by_rows ? patch.cols : patch.rows),
          inverse(static_cast<unsigned>(0x1.00001p31F * algo::reciprocal(static_cast<float>(line_length))) + 1),
          region{x.by_rows ? x.region.side : -x.region.side, x.region.gap},
          corner(patch.row * x.row_stride + patch.col * x.col_stride),
          line_stride(x.by_rows ? x.row_stride : x.col_stride),
          step(x.by_rows ? x.col_stride : x.row_stride),
          staged(stage.data),
          staged_line(x.by_rows ? stage.row_pitch : 1),
          staged_step(x.by_rows ? 1 : stage.row_pitch) {}

    SHOAL_INLINE Entry operator[](int number) const {
      const auto line = static_cast<int>(std::uint64_t{2U * static_cast<unsigned>(number)} * inverse >> 32U);
      const int place = number - line * line_length;
      return {region.contains(line, place), corner + line * line_stride + place * step,
              staged + line * staged_line + place * staged_step};
    }

    int line_length;
    unsigned inverse;  ///< A little over 2^31 / line_length: quotients by it are exact for numbers below 2^15.
    Region region;
    Index corner;
    Index line_stride;
    Index step;
    S* staged;
    int staged_line;
    int staged_step;
  };

  /// Threads side by side along a fast index of this extent; those left over share out the other index.
  struct Grid {
    SHOAL_INLINE Grid(int thread, int extent)
        : across(extent < Threads ? extent : Threads),
          down(algo::small_quotient(Threads, across)),
          row(algo::small_quotient(thread, across)),
          col(row < down ? thread - row * across : extent) {}

    int across;
    int down;
    int row;
    int col;
  };

  template <class S, class F>
  SHOAL_INLINE void along_members(const Operand& x, const Entries<S>& entries, int length, int member_pitch,
                                  F f) const {
    const Grid grid(thread, count);
    SHOAL_NO_UNROLL
    for (int m = grid.col; m < count; m += grid.across) {
      const std::intptr_t member = x.member<S>(begin + m);
      SHOAL_UNROLL_BY(4)
      for (int number = grid.row; number < length; number += grid.down) {
        const auto entry = entries[number];
        const std::intptr_t address = member + x.entry_at<S>(entry.offset);
        if (entry.wanted) {
          f(Operand::element<S>(address), entry.staged[m * member_pitch]);
        }
      }
    }
  }

  template <class S, class F>
  SHOAL_INLINE void along_entries(const Operand& x, const Entries<S>& entries, int length, int member_pitch,
                                  F f) const {
    const Grid grid(thread, length);
    constexpr Index size = sizeof(S);
    // Evenly spaced members are one run, and any others each their own.
    const int run = x.evenly_spaced() ? count : 1;
    const std::intptr_t step = grid.down * x.axes[0].stride * size;
    SHOAL_NO_UNROLL
    for (int first = grid.row; first < count; first += run * grid.down) {
      const std::intptr_t member = x.member<S>(begin + first);
      const int steps = run == 1 ? 1 : algo::small_quotient(count - first - 1, grid.down) + 1;
      SHOAL_UNROLL_BY(Unroll == 1 ? 4 : 1)
      for (int number = grid.col; number < length; number += grid.across) {
        const auto entry = entries[number];
        std::intptr_t address = member + entry.offset * size;
        S* staged = entry.staged + first * member_pitch;
        SHOAL_NO_UNROLL
        for (int left = entry.wanted ? steps : 0; left > 0; left -= Unroll) {
          SHOAL_UNROLL
          for (int k = 0; k < Unroll; ++k) {
            if (k < left) {
              f(Operand::element<S>(address), *staged);
            }
            address += step;
            staged += grid.down * member_pitch;
          }
        }
      }
    }
  }
};

}  // namespace shoal::detail::cuda
