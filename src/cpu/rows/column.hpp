// Triangular solves for one right-hand side, which read the triangle once, where it lies, and nothing outside it.
//
// They take a few rows at a time. Unknowns that were found long before are taken in strips, and the latest ones singly:
// a strip could not be loaded until all its entries had reached the cache. By rows, each lane has a sum of its own. A
// triangle that lies by columns gives the same bits, since its columns take turns among as many sums.
#pragma once

#include <algorithm>

#include "cpu/prefetch.hpp"
#include "cpu/rows/strip.hpp"
#include "shoal/algo/lane/groups.hpp"

namespace shoal::detail::SHOAL_ISA {

template <algo::Number S>
class ColumnSolves {
  using Strips = Strip<S>;
  static constexpr int size = Strips::size;
  static constexpr int group = 4;
  /// So many rows take the same unknowns in strips.
  static constexpr int block = std::max(size, group);

 public:
  static std::size_t work_bytes(Index n) { return n * sizeof(Sums); }

  /// x <- T^-1 x, for a triangle of `stored` or, `ByColumns`, of its transpose. `divide(y, k)` divides by entry k of
  /// the diagonal. Unless `next` is zero, the triangle that lies so many bytes on is prefetched.
  template <bool Lower, bool ByColumns, class Divide>
  [[gnu::noinline]] static void substitute(ByRows<S> stored, Divide divide, S* x, int n, void* work, Index next) {
    const auto t = [&](int i, int j) SHOAL_INLINE_LAMBDA { return ByColumns ? stored(j, i) : stored(i, j); };
    const auto at = [&](int step) SHOAL_INLINE_LAMBDA { return Lower ? step : n - 1 - step; };
    algo::for_groups<group>(0, n, [&]<int Rows>(int first) SHOAL_INLINE_LAMBDA {
      for (int r = 0; next != 0 && r < Rows; ++r) {
        const int k = at(first + r);
        Lower != ByColumns ? fetch(&stored(k, 0), k + 1, next) : fetch(&stored(k, k), n - k, next);
      }
      const int far = far_steps(first);
      if (ByColumns && far > 0 && first == far + group) {
        subtract_by_columns<Lower>(stored, x, n, first, static_cast<Sums*>(work));
      }
      S sums[Rows];
      SHOAL_UNROLL_FIXED
      for (int r = 0; r < Rows; ++r) {
        sums[r] = x[at(first + r)];
      }
      if (!ByColumns && far > 0) {
        subtract_by_rows<Lower>(stored, x, n, first, sums);
      }
      for (int step = far; step < first; ++step) {
        SHOAL_UNROLL_FIXED
        for (int r = 0; r < Rows; ++r) {
          sums[r] = algo::neg_mul_add(t(at(first + r), at(step)), x[at(step)], sums[r]);
        }
      }
      SHOAL_UNROLL_FIXED
      for (int r = 0; r < Rows; ++r) {
        const int k = at(first + r);
        const S found = divide(sums[r], k);
        x[k] = found;
        SHOAL_UNROLL_FIXED
        for (int later = r + 1; later < Rows; ++later) {
          sums[later] = algo::neg_mul_add(t(at(first + later), k), found, sums[later]);
        }
      }
    });
  }

 private:
  /// Of so many unknowns, those that are taken in strips.
  SHOAL_INLINE static int far_steps(int count) { return std::max(count - group, 0) / block * block; }

  SHOAL_INLINE static void fetch(const S* entries, int count, Index offset) {
    Lines{reinterpret_cast<const std::byte*>(entries) + offset, count * Index{sizeof(S)}}.fetch_all();
  }

  /// The first unknown of the strip that is taken after so many.
  template <bool Lower>
  SHOAL_INLINE static int strip_at(int step, int n) {
    return Lower ? step : n - step - size;
  }

  /// A sum of products for each entry of a strip: one with the unknowns' real parts, and one with any imaginary ones.
  struct Sums {
    Strips of[algo::is_complex<S> ? 2 : 1];

    SHOAL_INLINE static Sums zero() {
      Sums sums;
      std::ranges::fill(sums.of, Strips::zero());
      return sums;
    }

    SHOAL_INLINE void add(typename Strips::Factor known, Strips entries) {
      of[0].v = mul_add(algo::real(known), entries.v, of[0].v);
      if constexpr (algo::is_complex<S>) {
        of[1].v = mul_add(known.im, entries.v, of[1].v);
      }
    }

    [[nodiscard]] SHOAL_INLINE Strips total() const {
      if constexpr (algo::is_complex<S>) {
        return {of[0].v + of[1].turned(Strips::signs(false))};
      } else {
        return of[0];
      }
    }
  };

  /// Takes the far unknowns from the rows that are solved from step `first` on.
  template <bool Lower, int Rows>
  SHOAL_INLINE static void subtract_by_rows(ByRows<S> t, const S* x, int n, int first, S (&from)[Rows]) {
    const auto row = [&](int step) SHOAL_INLINE_LAMBDA { return &t(Lower ? step : n - 1 - step, 0); };
    Sums sums[Rows];
    SHOAL_UNROLL_FIXED
    for (int r = 0; r < Rows; ++r) {
      sums[r] = Sums::zero();
    }
    for (int step = 0; step < far_steps(first); step += size) {
      const int k = strip_at<Lower>(step, n);
      const auto known = Strips::load(x + k).spread();
      SHOAL_UNROLL_FIXED
      for (int r = 0; r < Rows; ++r) {
        sums[r].add(known, Strips::load(row(first + r) + k));
        __builtin_prefetch(row(std::min(first + r + 2 * group, n - 1)) + k);
      }
    }
    SHOAL_UNROLL_FIXED
    for (int r = 0; r < Rows; ++r) {
      from[r] = from[r] - sums[r].total().sum();
    }
  }

  /// Adds the block of unknowns that has just become far to the `sums` of all rows from step `first` on. That completes
  /// a block of them, which are taken from x. The last strip overlaps the one before it.
  template <bool Lower>
  SHOAL_INLINE static void subtract_by_columns(ByRows<S> columns, S* x, int n, int first, Sums* sums) {
    const int begin = first - group - block;
    const Index ahead = (Lower ? 1 : -1) * std::max(block, 2 * group) * columns.pitch;
    typename Strips::Factor unknowns[block];
    SHOAL_UNROLL_FIXED
    for (int k = 0; k < block; ++k) {
      unknowns[k] = Strips::spread(x[strip_at<Lower>(begin + k / size * size, n) + k % size]);
    }
    for (int step = first; step < n; step += size) {
      const int top = strip_at<Lower>(std::min(step, n - size), n);
      Sums* const own = sums + step - group - block;
      SHOAL_UNROLL_FIXED
      for (int j = 0; j < size; ++j) {
        Sums sum = begin == 0 ? Sums::zero() : own[j];
        SHOAL_UNROLL_FIXED
        for (int known = 0; known < block; known += size) {
          const int k = strip_at<Lower>(begin + known, n) + j;
          sum.add(unknowns[known + j], Strips::load(&columns(k, top)));
          __builtin_prefetch(&columns(k, top) + ahead);
        }
        own[j] = sum;
      }
      if (step < first + block) {
        const Strips total = add_halves<0, 1>(own);
        if (step + size <= n) {
          Strips{Strips::load(x + top).v - total.v}.store(x + top);
        } else {
          S totals[size];
          total.store(totals);
          for (int i = Lower ? step : 0; i < (Lower ? n : n - step); ++i) {
            x[i] = x[i] - totals[i - top];
          }
        }
      }
    }
  }

  /// Of every `Step`th sum from `First` on, in the order of `Strip::sum`.
  template <int First, int Step>
  SHOAL_INLINE static Strips add_halves(const Sums* sums) {
    if constexpr (Step == size) {
      return sums[First].total();
    } else {
      return {add_halves<First, 2 * Step>(sums).v + add_halves<First + Step, 2 * Step>(sums).v};
    }
  }
};

}  // namespace shoal::detail::SHOAL_ISA
