// Plain products of small real matrices without gaps, with the bits of product_lane.cpp. A row takes a few registers,
// of which the last is masked, and so nothing is transposed.
#pragma once

#include "core/call.hpp"
#include "cpu/dense_io.hpp"

namespace shoal::detail::SHOAL_ISA {

/// C = A B by rows, for members that follow one another.
template <std::floating_point R>
struct DenseProducts {
  using P = Pack<R>;

  /// Rows of C at a time, which leaves registers for their addresses.
  static constexpr int most_rows = 6;

  const R* a;
  const R* b;
  R* c;
  int rows;
  int cols;
  int inner;

  /// `Packs` registers hold a row of C.
  template <int Packs = 4>
  void run(Index count) const {
    if constexpr (Packs > 1) {
      if (cols <= (Packs - 1) * P::width) {
        return run<Packs - 1>(count);
      }
    }
    // Groups of rows are as even as they can be, so that none has too few sums to hide their latency.
    const auto groups = static_cast<int>(divide_up(rows, Packs == 1 ? 2 * most_rows : most_rows));
    const int size = rows / groups;
    const int larger = rows % groups;
    constexpr Index run_length = 8;
    for (Index first = 0; first < count; first += run_length) {
      const Index end = std::min(first + run_length, count);
      for (int group = 0, top = 0; group < groups; top += size + (group++ < larger ? 1 : 0)) {
        for_constants<Packs == 1 ? 2 * most_rows : most_rows>([&]<int K>() SHOAL_INLINE_LAMBDA {
          if (K + 1 == size + (group < larger ? 1 : 0)) {
            multiply<K + 1, Packs>(*this, top, first, end);
          }
        });
      }
    }
  }

 private:
  template <int Rows, int Packs>
  [[gnu::noinline]] static void multiply(DenseProducts x, int top, Index first, Index end) {
    const auto each = [](auto f) SHOAL_INLINE_LAMBDA {
      for_constants<Rows * Packs>([&]<int E>() SHOAL_INLINE_LAMBDA { f(E / Packs, E % Packs); });
    };
    const int last = x.cols - (Packs - 1) * P::width;
    const Index inner = x.inner;
    const Index cols = x.cols;
    for (Index member = first; member < end; ++member) {
      const R* left = x.a + (member * x.rows + top) * inner;
      const R* right = x.b + member * inner * cols;
      R* const result = x.c + (member * x.rows + top) * cols;
      P sums[Rows][Packs];
      each([&](int row, int pack) SHOAL_INLINE_LAMBDA { sums[row][pack] = P(0); });
      for (const R* const stop = left + inner; left != stop; ++left, right += cols) {
        P given[Packs];
        for_constants<Packs>([&]<int K>() SHOAL_INLINE_LAMBDA {
          given[K] = in_register(load_first(right + K * P::width, K + 1 < Packs ? P::width : last));
        });
        each([&](int row, int pack) SHOAL_INLINE_LAMBDA {
          sums[row][pack] = mul_add(P(left[row * inner]), given[pack], sums[row][pack]);
        });
      }
      each([&](int row, int pack) SHOAL_INLINE_LAMBDA {
        store_first(sums[row][pack], result + row * cols + pack * P::width, pack + 1 < Packs ? P::width : last);
      });
    }
  }
};

/// Returns false, and does nothing, unless it has a kernel for the call that is quicker than Lanes.
template <algo::Number S>
bool multiply_dense(const ProductCall& call, Index begin, Index end) {
  if constexpr (has_masked_moves && !algo::is_complex<S>) {
    const auto lie = [&](bool by_rows) {
      return call.a.is_packed(by_rows) && call.b.is_packed(by_rows) && call.c.is_packed(by_rows);
    };
    const bool by_rows = lie(true);
    // By columns, it is C^T = B^T A^T.
    const auto rows = static_cast<int>(by_rows ? call.c.rows : call.c.cols);
    const auto cols = static_cast<int>(by_rows ? call.c.cols : call.c.rows);
    if (!(by_rows || lie(false)) || !is_gapless(call.a) || !is_gapless(call.b) || !is_gapless(call.c) ||
        call.is_scaled() || call.c.read || std::min(rows, cols) < 5 || cols > 4 * Pack<S>::width) {
      return false;
    }
    const DenseProducts<S> products{&(by_rows ? call.a : call.b).at<S>(begin),
                                    &(by_rows ? call.b : call.a).at<S>(begin),
                                    &call.c.at<S>(begin),
                                    rows,
                                    cols,
                                    static_cast<int>(call.a.cols)};
    products.run(end - begin);
    return true;
  }
  return false;
}

}  // namespace shoal::detail::SHOAL_ISA
