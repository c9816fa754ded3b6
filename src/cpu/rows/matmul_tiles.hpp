// The product of two small matrices that lie by rows, touching nothing beyond the end of a row. A tile of the result
// stays in registers, and each sum has the bits that Lanes give it.
#pragma once

#include <array>
#include <span>

#include "core/call.hpp"
#include "core/routing.hpp"
#include "cpu/rows/strip.hpp"

namespace shoal::detail::SHOAL_ISA {

/// C <- alpha A B + beta C. `Exchanged` says that A is the caller's second factor, which decides the order of a complex
/// product's two terms.
template <algo::Number S, bool Exchanged>
class MatmulTiles {
  using R = algo::LaneOf<S>;
  using P = Pack<R>;
  using Strips = Strip<S>;

 public:
  /// The last strip of a row is masked, or else overlaps the one before and so needs a row that long.
  static constexpr int least_cols = has_masked_moves ? 1 : Strips::size;

  struct Pitches {
    Index a;
    Index b;
    Index c;
  };

  MatmulTiles(const ProductCall& call, Pitches pitches)
      : common_{pitches, call.a.cols, call.is_scaled(), call.c.read, rounded<S>(call.alpha), rounded<S>(call.beta)} {
    const int cols = std::max(static_cast<int>(call.c.cols), least_cols);
    for_even_groups(static_cast<int>(divide_up(cols, Strips::size)), most_strips, [&](int first, int strips) {
      const int left = first * Strips::size;
      const int last = std::min(cols - left - (strips - 1) * Strips::size, Strips::size) * Strips::parts;
      for_even_groups(static_cast<int>(call.c.rows), most_rows(strips), [&](int top, int count) {
        tiles_.at(count_++) = {kernel_for(count, strips), top * pitches.a, left, top * pitches.c + left, last};
      });
    });
  }

  [[nodiscard]] Index count() const { return static_cast<Index>(count_); }

  template <class BeforeTile>
  SHOAL_INLINE void run(const S* a, const S* b, S* c, BeforeTile before_tile) const {
    for (const Tile& tile : std::span(tiles_).first(count_)) {
      before_tile();
      tile.kernel(a + tile.a, b + tile.b, c + tile.c, common_, tile.last);
    }
  }

 private:
  static constexpr bool wide = sizeof(Strips) == 64;  ///< Then there are 32 registers, and otherwise 16.
  static constexpr int most_strips = wide ? 4 : Strips::complex ? 2 : 3;

  /// That leaves registers for the factors, and for the rows' addresses. Four long rows are quicker than six.
  static constexpr int most_rows(int strips) {
    const int free = (wide ? 32 : 16) - (strips + 1) * Strips::parts;
    return std::min(free / strips, strips == 1 ? 12 : strips == 4 ? 4 : 6);
  }

  static constexpr int most_cols = most_strips * Strips::size;
  static constexpr Index most_tiles =
      divide_up(cpu_lane_limit, most_rows(most_strips)) * divide_up(cpu_lane_limit, most_cols);

  struct Common {
    Pitches pitches;
    Index inner;
    bool scales;
    bool adds;
    S alpha;
    S beta;
  };

  using Kernel = void (*)(const S* a, const S* b, S* c, const Common& common, int last);

  /// A part of C that stays in registers, and where it starts in each matrix.
  struct Tile {
    Kernel kernel;
    Index a;
    Index b;
    Index c;
    int last;  ///< The reals of its last strip.
  };

  /// Calls `f(first, size)`. The sizes are as even as can be, so that no tile has too few sums to hide their latency.
  /// Nor does a strip then overlap one of another tile.
  template <class F>
  static void for_even_groups(int count, int most, F f) {
    for (auto groups = static_cast<int>(divide_up(count, most)), first = 0; groups > 0; --groups) {
      const int size = (count - first) / groups;
      f(first, size);
      first += size;
    }
  }

  static Kernel kernel_for(int rows, int strips) {
    static constexpr auto kernels = [] {
      std::array<std::array<Kernel, most_rows(1)>, most_strips> all{};
      [&]<int... E>(std::integer_sequence<int, E...>) {
        ((all[E % most_strips][E / most_strips] =
              multiply<std::min(E / most_strips + 1, most_rows(E % most_strips + 1)), E % most_strips + 1>),
         ...);
      }(std::make_integer_sequence<int, most_strips * most_rows(1)>());
      return all;
    }();
    return kernels.at(strips - 1).at(rows - 1);
  }

  /// Lanes add a complex product x y as re(x) y, and then im(x) i y. These are the two factors of each term.
  template <int Term>
  SHOAL_INLINE static P of_entry(const S& entry) {
    if constexpr (!Strips::complex) {
      return P(entry);
    } else if constexpr (Exchanged) {
      return Term == 0 ? Strips::load_repeated(entry).v : Strips::load_repeated(entry).template shuffled<-1, 1>();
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

  /// Strip K of the `Count` in a row.
  template <int K, int Count>
  SHOAL_INLINE static Strips load(const S* row, int last) {
    const R* const reals = reinterpret_cast<const R*>(row) + K * P::width;
    if constexpr (K + 1 < Count) {
      return {load_first(reals, WholePack<R>())};
    } else if constexpr (has_masked_moves) {
      return {load_first(reals, last)};
    } else {
      return {load_first(reals + (last - P::width), WholePack<R>())};
    }
  }

  template <int K, int Count>
  SHOAL_INLINE static void store(P strip, S* row, int last) {
    R* const reals = reinterpret_cast<R*>(row) + K * P::width;
    if constexpr (K + 1 < Count) {
      store_first(strip, reals, WholePack<R>());
    } else if constexpr (has_masked_moves) {
      store_first(strip, reals, last);
    } else {
      store_first(strip, reals + (last - P::width), WholePack<R>());
    }
  }

  template <int Rows, int Count>
  static void multiply(const S* a, const S* b, S* c, const Common& common, int last) {
    const auto each = [](auto f) SHOAL_INLINE_LAMBDA {
      for_constants<Rows * Count>([&]<int E>() SHOAL_INLINE_LAMBDA { f.template operator()<E % Count>(E / Count); });
    };
    const auto each_term = [](auto f) SHOAL_INLINE_LAMBDA {
      for_constants<Strips::parts * Count>([&]<int E>()
                                               SHOAL_INLINE_LAMBDA { f.template operator()<E / Count, E % Count>(); });
    };
    const Pitches pitches = common.pitches;
    P sums[Rows][Count];
    each([&]<int K>(int row) SHOAL_INLINE_LAMBDA { sums[row][K] = P(0); });
    for (const S* const stop = a + common.inner; a != stop; ++a, b += pitches.b) {
      P given[Strips::parts][Count];
      each_term([&]<int Term, int K>()
                    SHOAL_INLINE_LAMBDA { given[Term][K] = in_register(of_row<Term>(load<K, Count>(b, last))); });
      for_constants<Rows>([&]<int Row>() SHOAL_INLINE_LAMBDA {
        each_term([&]<int Term, int K>() SHOAL_INLINE_LAMBDA {
          sums[Row][K] = mul_add(of_entry<Term>(a[Row * pitches.a]), given[Term][K], sums[Row][K]);
        });
        if constexpr (Strips::complex) {  // Or GCC takes all the first terms first, and keeps their factors meanwhile.
          for_constants<Count>([&]<int K>() SHOAL_INLINE_LAMBDA { sums[Row][K] = in_register(sums[Row][K]); });
        }
      });
    }
    if (common.scales) [[unlikely]] {
      const auto alpha = Strips::spread(common.alpha);
      each([&]<int K>(int row) SHOAL_INLINE_LAMBDA { sums[row][K] = Strips{sums[row][K]}.times(alpha).v; });
    }
    if (common.adds) [[unlikely]] {
      const auto minus_beta = Strips::spread(common.beta * R(-1));
      each([&]<int K>(int row) SHOAL_INLINE_LAMBDA {
        sums[row][K] = Strips{sums[row][K]}.less(minus_beta, load<K, Count>(c + row * pitches.c, last)).v;
      });
    }
    each([&]<int K>(int row) SHOAL_INLINE_LAMBDA { store<K, Count>(sums[row][K], c + row * pitches.c, last); });
  }

  Common common_;
  std::size_t count_ = 0;
  std::array<Tile, most_tiles> tiles_;
};

}  // namespace shoal::detail::SHOAL_ISA
