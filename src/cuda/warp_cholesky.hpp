// A = L L^H with the lower triangle in one warp's registers, as 8 x 8 tiles of float64 in the tensor cores' own layout.
// A tile's columns are then both factors of a product just as they lie, and nothing but the pivots passes between the
// threads. This header also compiles for the host, where the tests run it.
#pragma once

#include "core/linear_call.hpp"
#include "core/routing.hpp"
#include "cuda/member.hpp"
#include "cuda/tile_sums.hpp"
#include "shoal/algo/scalar/bulk.hpp"
#include "shoal/algo/scalar/divisor.hpp"

namespace shoal::detail::cuda {

/// c += a b^T, for 8 x 4 factors. Thread 4 g + t gives entry (g, t) of each, and holds entries (g, 2 t) and
/// (g, 2 t + 1) of c.
template <algo::SmallTeam Warp>
SHOAL_INLINE void add_product([[maybe_unused]] Warp warp, double& even, double& odd, double a, double b) {
#ifdef __CUDA_ARCH__
  DoubleCores::multiply(even, odd, a, b);
#else
  const auto left = warp.all(a);
  const auto right = warp.all(b);
  for (int t = 0; t < 4; ++t) {
    even = algo::mul_add(left.at(warp.rank() / 4 * 4 + t), right.at(warp.rank() % 4 * 8 + t), even);
    odd = algo::mul_add(left.at(warp.rank() / 4 * 4 + t), right.at(warp.rank() % 4 * 8 + 4 + t), odd);
  }
#endif
}

template <algo::Number S, int Tiles, algo::SmallTeam Warp>
class WarpCholesky {
  using R = algo::LaneOf<S>;
  using W = Wide<S>;
  using Place = typename Member<S>::Place;
  static constexpr int side = 8;
  static constexpr int tiles = Tiles * (Tiles + 1) / 2;

 public:
  /// Rows and columns are dealt so that four neighbouring threads hold four neighbours in a row.
  SHOAL_INLINE WarpCholesky(Warp warp, int n)
      : warp_(warp), n_(n), row_(warp.rank() / 8 + warp.rank() / 4 % 2 * 4), col_(warp.rank() % 4) {}

  SHOAL_INLINE void run(const LinearCall& call, Index b) {
    const bool finite = load(Member<S>(call.a, b));
    bool definite = true;
    SHOAL_UNROLL
    for (int j = 0; j < Tiles; ++j) {
      definite &= factor_column(j);
      SHOAL_UNROLL
      for (int e = 0; e < 2 * Tiles; ++e) {
        if (const int k = e / 2; k > j) {
          update_column(k, algo::conj(tile(k, j)[e % 2]) * -1.0,
                        [&](int i) SHOAL_INLINE_LAMBDA { return tile(i, j)[e % 2]; });
        }
      }
    }
    const Status status =
        algo::status_of<R>({warp_.ballot(!finite) == 0, warp_.ballot(!definite) == 0, Status::not_positive_definite});
    if (status == Status::ok) {
      store(Member<S>(call.x, b), call.x.region.side == 0);
    }
    finish_member<S>(call, b, status, warp_.rank(), warp_size);
  }

 private:
  SHOAL_INLINE W* tile(int i, int j) { return entries_ + i * (i + 1) + 2 * j; }

  /// Of `entries_[k]`, from that of the first.
  [[nodiscard]] SHOAL_INLINE Place place(int k) const {
    int i = 0;
    SHOAL_UNROLL
    for (int above = 1; above < Tiles; ++above) {
      i += k >= above * (above + 1) ? 1 : 0;
    }
    const int quarter = k - i * (i + 1);
    return {side * i, 4 * quarter,
            (i + 1 < Tiles || side * i + row_ < n_) && (quarter < 2 * i || quarter % 2 * 4 + col_ <= row_)};
  }

  /// Padded with an identity. Returns whether this thread's entries are finite.
  SHOAL_INLINE bool load(const Member<S>& a) {
    S arriving[2 * tiles];
    a.from(row_, col_).load(arriving, [&](int k) SHOAL_INLINE_LAMBDA { return place(k); });
    SHOAL_UNROLL
    for (int e = 0; e < 2 * Tiles; ++e) {
      const int k = e / 2 * (e / 2 + 3) + e % 2;
      if (e % 2 * 4 + col_ == row_) {
        arriving[k] = algo::from_real<S>(place(k).wanted ? algo::real(arriving[k]) : 1);
      }
    }
    R bulk = 0;
    SHOAL_UNROLL
    for (int k = 0; k < 2 * tiles; ++k) {
      bulk = algo::add_bulk(arriving[k], bulk);
      entries_[k] = widened(arriving[k]);
    }
    return algo::is_finite(bulk);
  }

  SHOAL_INLINE void store(const Member<S>& l, bool zeros) {
    S leaving[2 * tiles];
    SHOAL_UNROLL
    for (int k = 0; k < 2 * tiles; ++k) {
      leaving[k] = narrowed<S>(entries_[k]);
    }
    l.from(row_, col_).store(leaving, [&](int k) SHOAL_INLINE_LAMBDA { return place(k); });
    const Member<S> lines = l.by_rows() ? l : l.transposed();
    SHOAL_NO_UNROLL
    for (int across = warp_.rank(); zeros && across < n_; across += warp_size) {
      SHOAL_UNROLL_BY(4)
      for (int line = 0; line < n_; ++line) {
        if (l.by_rows() ? line < across : across < line) {
          store_element(lines.at(line, across), algo::zero<S>());
        }
      }
    }
  }

  /// Adds `left(i)` `right`^T to each tile (i, j).
  template <class Left>
  SHOAL_INLINE void update_column(int j, W right, Left left) {
    SHOAL_UNROLL
    for (int i = 0; i < Tiles; ++i) {
      if (i < j) {
        continue;
      }
      const W a = left(i);
      W* const c = tile(i, j);
      if constexpr (algo::is_complex<S>) {
        add_product(warp_, c[0].re, c[1].re, a.re, right.re);
        add_product(warp_, c[0].im, c[1].im, a.re, right.im);
        add_product(warp_, c[0].re, c[1].re, a.im, -right.im);
        add_product(warp_, c[0].im, c[1].im, a.im, right.re);
      } else {
        add_product(warp_, c[0], c[1], a, right);
      }
    }
  }

  /// A step is a product in which all terms but one are zero. The columns are left undivided until all eight roots
  /// can be taken at once. Returns whether this thread's are sound.
  SHOAL_INLINE bool factor_column(int j) {
    double squares[2] = {};
    SHOAL_UNROLL
    for (int k = 0; k < side; ++k) {
      const double square = warp_.broadcast(algo::real(tile(j, j)[k / 4]), k % 4 * 9 + k / 4 * 4);
      squares[k / 4] = col_ == k % 4 ? square : squares[k / 4];
      if (k + 1 < side) {
        const double down = sizeof(R) == sizeof(double) ? algo::downscale(square) : 1;
        const W below = algo::select(col_ == k % 4 && row_ > k, tile(j, j)[k / 4], algo::zero<W>());
        update_column(j, algo::conj(below) * -down * algo::reciprocal(square * down),
                      [&](int i) SHOAL_INLINE_LAMBDA { return i == j ? below : tile(i, j)[k / 4]; });
      }
    }
    SHOAL_UNROLL
    for (int half = 0; half < 2; ++half) {
      const algo::Divisor<double> root = algo::root_divisor(squares[half]);
      SHOAL_UNROLL
      for (int i = 0; i < Tiles; ++i) {
        if (i >= j) {
          W& entry = tile(i, j)[half];
          entry =
              algo::select(i == j && row_ == 4 * half + col_, algo::from_real<W>(root.scaled), entry * root.inverse);
        }
      }
    }
    return algo::is_positive(squares[0]) && algo::is_positive(squares[1]);
  }

  Warp warp_;
  int n_;
  int row_;  ///< Within each tile.
  int col_;  ///< Likewise; its other entry is four columns on.
  W entries_[2 * tiles];
};

/// Returns `f(tiles)`, where the constant `tiles` is the least that cover n.
template <algo::Number S, int Tiles = 1, class F>
auto with_cholesky_tiles(Index n, F f) {
  if constexpr (8 * Tiles < cuda_direct_cholesky_limit(algo::is_complex<S>)) {
    if (n > Index{8} * Tiles) {
      return with_cholesky_tiles<S, Tiles + 1>(n, f);
    }
  }
  return f(std::integral_constant<int, Tiles>());
}

}  // namespace shoal::detail::cuda
