// The QR sweeps of algo/eig/bulge.hpp on one matrix, where a band holds neighbours in a column.
//
// The bulge passes through one window on the diagonal at a time. Then the rows above the window take all of its
// reflectors, and so do the columns beside it, which are transposed for that. A last reflector of length two leaves its
// third line as it is.
#pragma once

#include <algorithm>

#include "cpu/rows/band.hpp"
#include "cpu/rows/moves.hpp"
#include "shoal/algo/eig/bulge.hpp"

namespace shoal::detail::SHOAL_ISA {

template <algo::Number S>
class BandSweeps {
  using Bands = Band<S>;
  using Number = typename Bands::Number;
  using Reflector = algo::detail::BulgeReflector<S>;
  static constexpr int size = Bands::size;
  static constexpr int square = Strip<S>::size;  ///< The side of one that is transposed.

 public:
  static constexpr int window = algo::is_complex<S> ? 8 : 16;  ///< In rows.

  /// Z is the `extra` rows above `h`. Both need finite padding: up to a whole band above, a window or a band below, and
  /// a band's worth of columns.
  [[gnu::noinline]] static void chase(algo::SquareRef<S> h, int extra, int begin, int end, algo::Triple<S> bulge) {
    const ByRows<S> columns{h.data, h.pitch};
    for (int first = begin; first < end; first += window - 2) {
      const int count = std::min(window - 2, end - first);
      const int last = std::min(first + count + 1, end);
      Reflector for_rows[window - 2];
      Reflector for_columns[window - 2];
      for (int step = 0, k = first; step < count; ++step, ++k) {
        if (k > begin) {
          bulge = {h(k, k - 1), h(k + 1, k - 1), h(k + 2, k - 1)};
        }
        Reflector reflector = algo::detail::flatten(bulge);  // GCC keeps a constant structure in memory.
        if (k > begin) {
          h(k, k - 1) = bulge.x;
          h(k + 1, k - 1) = h(k + 2, k - 1) = algo::zero<S>();
        }
        for_rows[step] = reflector;
        for_columns[step] = reflector.conjugate();
        // Columns first: the load of a band would wait for single entries that had just been stored in it.
        for (int i = Bands::top_of(std::min(k + 3, end)); i >= Bands::top_of(first); i -= size) {
          reflect<1>(for_columns + step, 1, columns.from(k, i));
        }
        algo::detail::reflect_triples(algo::Solo{}, reflector, &h(k, k), last - k + 1, h.pitch, 1, 2);
      }
      Bands::for_groups(last + 1, extra > 0 ? h.n : end + 1, [&]<int Count>(int j) SHOAL_INLINE_LAMBDA {
        reflect_across<Count>(for_rows, count, columns.from(j, first));
      });
      Bands::for_groups(Bands::top_of(extra > 0 ? -extra : begin), Bands::top_of(first),
                        [&]<int Count>(int i)
                            SHOAL_INLINE_LAMBDA { reflect<Count>(for_columns, count, columns.from(first, i)); });
    }
  }

 private:
  /// Applies reflector k to the lines k to k + 2, for each of `count`. A line is `Count` bands, and is moved only once.
  template <int Count>
  SHOAL_INLINE static void reflect(const Reflector* reflectors, int count, ByRows<S> lines) {
    const auto each = [](auto f) SHOAL_INLINE_LAMBDA {
      for_constants<Count>([&]<int C>() SHOAL_INLINE_LAMBDA { f(C, C * size); });
    };
    Number x[Count];
    Number y[Count];
    each([&](int c, int i) SHOAL_INLINE_LAMBDA {
      x[c] = Bands::load(&lines(0, i));
      y[c] = Bands::load(&lines(1, i));
    });
    for (int k = 0; k < count; ++k) {
      const Reflector& h = reflectors[k];
      algo::detail::BulgeReflector<Number> spread{
          Bands::spread(h.v1), Bands::spread(h.v2), {Bands::spread(h.w.x), Bands::spread(h.w.y), Bands::spread(h.w.z)}};
      each([&](int c, int i) SHOAL_INLINE_LAMBDA {
        algo::Triple<Number> t = spread({x[c], y[c], Bands::load(&lines(k + 2, i))});
        Bands::store(t.x, &lines(k, i));
        x[c] = t.y;
        y[c] = t.z;
      });
    }
    each([&](int c, int i) SHOAL_INLINE_LAMBDA {
      Bands::store(x[c], &lines(count, i));
      Bands::store(y[c], &lines(count + 1, i));
    });
  }

  /// The same for lines that run across the `columns`.
  template <int Count>
  SHOAL_INLINE static void reflect_across(const Reflector* reflectors, int count, ByRows<S> columns) {
    alignas(64) S buffer[window * Count * size];
    const ByRows<S> rows{buffer, Count * size};
    for (int j = 0; j < Count * size; j += square) {
      for (int i = 0; i < window; i += square) {
        transpose_square(columns.from(j, i), rows.from(i, j));
      }
    }
    reflect<Count>(reflectors, count, rows);
    for (int j = 0; j < Count * size; j += square) {
      for (int i = 0; i < window; i += square) {
        transpose_square(rows.from(i, j), columns.from(j, i));
      }
    }
  }
};

}  // namespace shoal::detail::SHOAL_ISA
