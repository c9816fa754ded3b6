// Plain products of small matrices without gaps, with the bits of product_lane.cpp. A row takes a few registers, of
// which the last is masked, and so nothing is transposed.
#pragma once

#include <array>
#include <span>

#include "core/call.hpp"
#include "core/routing.hpp"
#include "cpu/dense_io.hpp"
#include "cpu/rows/strip.hpp"

namespace shoal::detail::SHOAL_ISA {

/// C = A B by rows. `Exchanged` says that A is the caller's second factor, which decides the order of a complex
/// product's two terms.
template <algo::Number S, bool Exchanged>
class DenseProducts {
  using R = algo::LaneOf<S>;
  using P = Pack<R>;
  using Strips = Strip<S>;

 public:
  DenseProducts(int rows, int cols, int inner) : rows_(rows), cols_(cols), inner_(inner) {
    for_even_groups(static_cast<int>(divide_up(cols, Strips::size)), most_strips, [&](int first, int strips) {
      const int left = first * Strips::size;
      const int last = std::min(cols - left - (strips - 1) * Strips::size, Strips::size) * Strips::parts;
      for_even_groups(rows, most_rows(strips),
                      [&](int top, int count) { tiles_.at(count_++) = {kernel_for(count, strips), top, left, last}; });
    });
  }

  /// One member is finished before the next, so that the processor's prefetcher sees three steady streams.
  void run(const S* a, const S* b, S* c, Index members) const {
    for (Index member = 0; member < members; ++member) {
      for (const Tile& tile : std::span(tiles_).first(count_)) {
        tile.kernel(a + (member * rows_ + tile.top) * inner_, b + member * inner_ * cols_ + tile.left,
                    c + (member * rows_ + tile.top) * cols_ + tile.left, inner_, cols_, tile.last);
      }
    }
  }

 private:
  static constexpr int most_strips = 4;

  /// That leaves registers for the rows' addresses.
  static constexpr int most_rows(int strips) { return strips == 1 ? 12 : 6; }

  static constexpr int most_cols = most_strips * Strips::size;
  static constexpr Index most_tiles =
      divide_up(cpu_lane_limit, most_rows(most_strips)) * divide_up(cpu_lane_limit, most_cols);

  using Kernel = void (*)(const S* a, const S* b, S* c, Index inner, Index cols, int last);

  /// A part of C that stays in registers.
  struct Tile {
    Kernel kernel;
    int top;
    int left;
    int last;  ///< The reals of its last strip.
  };

  /// Calls `f(first, size)`. The sizes are as even as can be, so that no tile has too few sums to hide their latency.
  template <class F>
  static void for_even_groups(int count, int most, F f) {
    for (auto groups = static_cast<int>(divide_up(count, most)), first = 0; groups > 0; --groups) {
      const int size = (count - first) / groups;
      f(first, size);
      first += size;
    }
  }

  static Kernel kernel_for(int rows, int strips) {
    Kernel kernel = nullptr;
    for_constants<most_strips>([&]<int J>() SHOAL_INLINE_LAMBDA {
      for_constants<most_rows(J + 1)>([&]<int I>() SHOAL_INLINE_LAMBDA {
        kernel = I + 1 == rows && J + 1 == strips ? multiply<I + 1, J + 1> : kernel;
      });
    });
    return kernel;
  }

  /// Lanes add a complex product x y as re(x) y, and then im(x) i y. These are the two factors of each term.
  template <int Term>
  SHOAL_INLINE static P of_entry(const S& entry) {
    if constexpr (!Strips::complex) {
      return P(entry);
    } else if constexpr (Exchanged) {
      return Strips::repeat(Term == 0 ? entry : S{entry.im, entry.re}).v;
    } else {
      return P(Term == 0 ? entry.re : entry.im);
    }
  }

  template <int Term>
  SHOAL_INLINE static P of_row(Strips row) {
    if constexpr (Exchanged) {
      return Term == 0 ? row.spread().re : P(row.spread().im.v ^ Strips::signs(false).v);
    } else {
      return Term == 0 ? row.v : row.turned(Strips::signs(false));
    }
  }

  template <int Rows, int Count>
  static void multiply(const S* a, const S* b, S* c, Index inner, Index cols, int last) {
    const auto each = [](auto f) SHOAL_INLINE_LAMBDA {
      for_constants<Rows * Count>([&]<int E>() SHOAL_INLINE_LAMBDA { f(E / Count, E % Count); });
    };
    const auto reals = [&](int strip) SHOAL_INLINE_LAMBDA { return strip + 1 < Count ? P::width : last; };
    P sums[Rows][Count];
    each([&](int row, int strip) SHOAL_INLINE_LAMBDA { sums[row][strip] = P(0); });
    for (const S* const stop = a + inner; a != stop; ++a, b += cols) {
      for_constants<Strips::parts>([&]<int Term>() SHOAL_INLINE_LAMBDA {
        P given[Count];
        for_constants<Count>([&]<int K>() SHOAL_INLINE_LAMBDA {
          given[K] = in_register(of_row<Term>({load_first(reinterpret_cast<const R*>(b) + K * P::width, reals(K))}));
        });
        each([&](int row, int strip) SHOAL_INLINE_LAMBDA {
          sums[row][strip] = mul_add(of_entry<Term>(a[row * inner]), given[strip], sums[row][strip]);
        });
      });
    }
    each([&](int row, int strip) SHOAL_INLINE_LAMBDA {
      store_first(sums[row][strip], reinterpret_cast<R*>(c + row * cols) + strip * P::width, reals(strip));
    });
  }

  Index rows_;
  Index cols_;
  Index inner_;
  std::size_t count_ = 0;
  std::array<Tile, most_tiles> tiles_;
};

/// Returns false, and does nothing, unless it has a kernel for the call that is quicker than Lanes.
template <algo::Number S>
bool multiply_dense(const ProductCall& call, Index begin, Index end) {
  if constexpr (has_masked_moves) {
    const auto lie = [&](bool by_rows) {
      return call.a.is_dense(by_rows) && call.b.is_dense(by_rows) && call.c.is_dense(by_rows);
    };
    const bool by_rows = lie(true);
    const auto rows = static_cast<int>(call.c.rows);
    const auto cols = static_cast<int>(call.c.cols);
    const auto inner = static_cast<int>(call.a.cols);
    const bool conjugates = algo::is_complex<S> && (call.conjugate_a || call.conjugate_b);
    if (!(by_rows || lie(false)) || conjugates || call.is_scaled() || call.c.read || std::min(rows, cols) < 5) {
      return false;
    }
    const S* const a = &call.a.at<S>(begin);
    const S* const b = &call.b.at<S>(begin);
    S* const c = &call.c.at<S>(begin);
    if (by_rows) {
      DenseProducts<S, false>(rows, cols, inner).run(a, b, c, end - begin);
    } else {  // C^T = B^T A^T.
      DenseProducts<S, algo::is_complex<S>>(cols, rows, inner).run(b, a, c, end - begin);
    }
    return true;
  }
  return false;
}

}  // namespace shoal::detail::SHOAL_ISA
