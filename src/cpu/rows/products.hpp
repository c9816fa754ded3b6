// Products and triangular solves on whole rows. A tile of the result stays in registers while the rows that it depends
// on stream past, each times one coefficient.
#pragma once

#include <algorithm>
#include <numeric>

#include "cpu/rows/lookahead.hpp"
#include "cpu/rows/strip.hpp"

namespace shoal::detail::SHOAL_ISA {

/// A matrix whose entries are read one at a time, and so may lie in any order.
template <algo::Number S>
struct Coefficients {
  const S* data;
  Index row_step;
  Index col_step;
  bool conjugated = false;

  SHOAL_INLINE static Coefficients of(ByRows<S> a) { return {a.data, a.pitch, 1}; }
  SHOAL_INLINE static Coefficients transpose_of(ByRows<S> a) { return {a.data, 1, a.pitch}; }
  SHOAL_INLINE static Coefficients adjoint_of(ByRows<S> a) { return of(a).adjoint(); }

  [[nodiscard]] SHOAL_INLINE Coefficients adjoint() const { return {data, col_step, row_step, !conjugated}; }

  [[nodiscard]] SHOAL_INLINE Coefficients from(Index row, Index col) const {
    return {data + row * row_step + col * col_step, row_step, col_step, conjugated};
  }

  /// Last row and column first, which makes an upper triangle a lower one.
  [[nodiscard]] SHOAL_INLINE Coefficients reversed(int n) const {
    return {from(n - 1, n - 1).data, -row_step, -col_step, conjugated};
  }
};

/// The diagonal of a triangle. It is one if there are no divisors.
template <algo::Number S>
struct Diagonal {
  const algo::Divisor<S>* divisors = nullptr;
  int step = 1;
  bool conjugated = false;

  [[nodiscard]] SHOAL_INLINE bool is_unit() const { return divisors == nullptr; }
  SHOAL_INLINE algo::Divisor<S> operator[](int k) const {
    return conjugated ? divisors[k * step].conjugate() : divisors[k * step];
  }
  [[nodiscard]] SHOAL_INLINE Diagonal from(int k) const {
    return {is_unit() ? nullptr : divisors + k * step, step, conjugated};
  }
  [[nodiscard]] SHOAL_INLINE Diagonal reversed(int n) const { return {from(n - 1).divisors, -step, conjugated}; }
};

template <algo::Number S>
class RowProducts {
  using Strips = Strip<S>;
  static constexpr bool wide = sizeof(Strips) == 64;
  /// Sixteen registers hold only eight complex sums, whose two multiply-adds a step would wait for each other. So the
  /// imaginary parts of the coefficients have sums of their own, which are multiplied by i once, at the end.
  static constexpr bool parts_apart = algo::is_complex<S> && !wide;

 public:
  static constexpr int tile_rows = parts_apart ? 3 : 4;
  static constexpr int tile_strips = wide ? 4 : parts_apart ? 2 : 3;
  static constexpr int tile_cols = tile_strips * Strips::size;
  /// Whole tiles cover a square of this side.
  static constexpr int panel_cols = std::lcm(tile_rows, tile_cols);

  /// C <- C - A B.
  static void subtract(Coefficients<S> a, ByRows<S> b, ByRows<S> c, int rows, int cols, int inner) {
    for_each_tile(rows, cols, [&](int i, int j, Tile& tile) SHOAL_INLINE_LAMBDA {
      tile = {Finish::subtract, a.from(i, 0), b.from(0, j), c.from(i, j), inner};
    });
  }

  /// X <- L^-1 X, for the lower triangle of `l`. `ahead` has a turn before each tile.
  SHOAL_INLINE static void substitute(Coefficients<S> l, Diagonal<S> diagonal, ByRows<S> x, int n, int cols,
                                      Lookahead* ahead = nullptr) {
    substitute_after(0, l, diagonal, x, n, cols, ahead);
  }

  /// `substitute` for `rows` more rows of X, after the first `known`. `l` starts at the first of them.
  SHOAL_INLINE static void substitute_after(int known, Coefficients<S> l, Diagonal<S> diagonal, ByRows<S> x, int rows,
                                            int cols, Lookahead* ahead = nullptr) {
    for_each_column_of_tiles(cols, [&]<int Count>(int j) SHOAL_INLINE_LAMBDA {
      solve_tiles<Count>({Finish::solve, l, x.from(0, j), x.from(known, j), known, diagonal.from(known)}, rows, ahead);
    });
  }

  /// X <- U^-1 X, for the upper triangle of `u`.
  SHOAL_INLINE static void substitute_upper(Coefficients<S> u, Diagonal<S> diagonal, ByRows<S> x, int n, int cols,
                                            Lookahead* ahead = nullptr) {
    substitute(u.reversed(n), diagonal.reversed(n), x.reversed(n), n, cols, ahead);
  }

  /// C <- A B.
  SHOAL_INLINE static void multiply(Coefficients<S> a, ByRows<S> b, ByRows<S> c, int rows, int cols, int inner) {
    for_each_tile(rows, cols, [&](int i, int j, Tile& tile) SHOAL_INLINE_LAMBDA {
      tile = {Finish::assign, a.from(i, 0), b.from(0, j), c.from(i, j), inner};
    });
  }

 private:
  /// `solve` subtracts, and then solves with the triangle of A that follows.
  enum class Finish { subtract, solve, assign };

  struct Tile {
    Finish finish;
    Coefficients<S> a;
    ByRows<S> b;
    ByRows<S> c;
    int inner;
    Diagonal<S> diagonal = {};
  };

  /// Calls `f<Count>(j)` for so many strips from column j on.
  template <class F>
  SHOAL_INLINE static void for_each_column_of_tiles(int cols, F f) {
    for (int j = 0; j < cols;) {
      // A single strip at the end would wait on its own sums, so it shares with the tile before.
      const auto rest = static_cast<int>(divide_up(cols - j, Strips::size));
      const int strips = rest == tile_strips + 1 ? (rest + 1) / 2 : std::min(rest, tile_strips);
      for_constants<tile_strips>([&]<int K>() SHOAL_INLINE_LAMBDA {
        if (strips == K + 1) {
          f.template operator()<K + 1>(j);
        }
      });
      j += strips * Strips::size;
    }
  }

  template <class Describe>
  SHOAL_INLINE static void for_each_tile(int rows, int cols, Describe describe) {
    for_each_column_of_tiles(cols, [&]<int Count>(int j) SHOAL_INLINE_LAMBDA {
      for (int i = 0; i < rows; i += tile_rows) {
        Tile tile;
        describe(i, j, tile);
        run_rows<tile_rows, Count>(rows - i, tile);
      }
    });
  }

  template <int Rows, int Count>
  SHOAL_INLINE static void run_rows(int rows, const Tile& tile) {
    if constexpr (Rows > 0) {
      rows >= Rows ? run<Rows, Count>(tile) : run_rows<Rows - 1, Count>(rows, tile);
    }
  }

  /// A tile and those below it. In a small matrix, a call for each would take as long as its products.
  template <int Count>
  [[gnu::noinline]] static void solve_tiles(const Tile& top, int rows, Lookahead* ahead) {
    const auto tile = [t = top](int i) SHOAL_INLINE_LAMBDA {
      return Tile{Finish::solve, t.a.from(i, 0), t.b, t.c.from(i, 0), t.inner + i, t.diagonal.from(i)};
    };
    int i = 0;
    for (; i + tile_rows <= rows; i += tile_rows) {
      if (ahead != nullptr) {
        ahead->fetch();
      }
      compute<tile_rows, Count>(tile(i));
    }
    if (i < rows) {
      run_rows<tile_rows - 1, Count>(rows - i, tile(i));
    }
  }

  template <int Rows, int Count>
  [[gnu::noinline]] static void run(const Tile& tile) {
    compute<Rows, Count>(tile);
  }

  /// Up to eight floats pass through the divider as quickly as through a Divisor's four steps, and leave the
  /// multipliers free. A pivot that is not regular has failed its member already.
  SHOAL_INLINE static Strips quotient(Strips x, const algo::Divisor<S>& divisor) {
    if constexpr (std::same_as<S, float> && !wide) {
      return {x.v / Pack<float>(divisor.scaled / divisor.down)};
    } else {
      return x.over(divisor);
    }
  }

  template <int Rows, int Count>
  SHOAL_INLINE static void compute(const Tile& tile) {
    const auto each = [](auto f) SHOAL_INLINE_LAMBDA {
      SHOAL_UNROLL_FIXED
      for (int e = 0; e < Rows * Count; ++e) {
        f(e / Count, e % Count);
      }
    };
    const ByRows<S> c = tile.c;
    const Index row_step = tile.a.row_step;
    const Index col_step = tile.a.col_step;
    const auto signs = Strips::signs(tile.a.conjugated);
    Strips sums[Rows][Count];
    if (tile.finish == Finish::assign) {
      each([&](int r, int s) SHOAL_INLINE_LAMBDA { sums[r][s] = Strips::zero(); });
    } else {
      each([&](int r, int s) SHOAL_INLINE_LAMBDA { sums[r][s] = Strips::load(&c(r, s * Strips::size)); });
    }
    Strips imaginary[Rows][Count];
    each([&](int r, int s) SHOAL_INLINE_LAMBDA { imaginary[r][s] = Strips::zero(); });
    const S* a = tile.a.data;
    const S* b = tile.b.data;
    for (int k = tile.inner; k > 0; --k, a += col_step, b += tile.b.pitch) {
      Strips row[Count];
      SHOAL_UNROLL_FIXED
      for (int s = 0; s < Count; ++s) {
        row[s] = {in_register(Strips::load(b + s * Strips::size).v)};
      }
      each([&](int r, int s) SHOAL_INLINE_LAMBDA {
        const auto factor = Strips::spread(a[r * row_step]);
        if constexpr (parts_apart) {
          sums[r][s].v = neg_mul_add(factor.re, row[s].v, sums[r][s].v);
          imaginary[r][s].v = mul_add(factor.im, row[s].v, imaginary[r][s].v);
        } else {
          sums[r][s] = sums[r][s].less(factor, row[s], signs);
        }
      });
    }
    if constexpr (parts_apart) {
      each([&](int r, int s) SHOAL_INLINE_LAMBDA { sums[r][s].v = sums[r][s].v - imaginary[r][s].turned(signs); });
    }
    if (tile.finish == Finish::assign) {
      each([&](int r, int s) SHOAL_INLINE_LAMBDA { sums[r][s] = {Strips::zero().v - sums[r][s].v}; });
    } else if (tile.finish == Finish::solve) {
      SHOAL_UNROLL_FIXED
      for (int k = 0; k < Rows; ++k) {
        if (!tile.diagonal.is_unit()) {
          const algo::Divisor<S> divisor = tile.diagonal[k];
          SHOAL_UNROLL_FIXED
          for (int s = 0; s < Count; ++s) {
            sums[k][s] = quotient(sums[k][s], divisor);
          }
        }
        each([&](int r, int s) SHOAL_INLINE_LAMBDA {
          if (r > k) {
            sums[r][s] = sums[r][s].less(Strips::spread(a[r * row_step + k * col_step]), sums[k][s], signs);
          }
        });
      }
    }
    each([&](int r, int s) SHOAL_INLINE_LAMBDA { sums[r][s].store(&c(r, s * Strips::size)); });
  }
};

}  // namespace shoal::detail::SHOAL_ISA
