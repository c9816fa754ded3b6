// Sixteen rows of sums of products that a warp keeps in its registers, in float64 whatever the elements.
//
// On a GPU the tensor cores add them, as in tensor_product.cuh. On the host, where the tests run the kernels, each
// thread loads all the terms of its own sums and adds them in the same order.
#pragma once

#include "core/element.hpp"
#include "shoal/algo/team/tile.hpp"

#ifdef __CUDA_ARCH__
#include "cuda/tensor_product.cuh"
#endif

namespace shoal::detail::cuda {

/// The rows of a tile, and the terms of one product.
inline constexpr int tile_side = 16;

template <algo::Number S>
using Wide = std::conditional_t<algo::is_complex<S>, algo::Complex<double>, double>;

template <algo::Number S>
SHOAL_INLINE Wide<S> widened(S x) {
  return algo::from_complex<Wide<S>>({algo::as_complex(x).re, algo::as_complex(x).im});
}

template <algo::Number S>
SHOAL_INLINE S narrowed(Wide<S> x) {
  return rounded<S>(algo::as_complex(x));
}

/// Rows of `width` wide numbers this far apart give a product its right factor without conflicts between banks.
template <algo::Number S>
constexpr int conflict_free_pitch(int width) {
  return width + (algo::is_complex<S> ? 2 : 4);
}

#ifdef __CUDA_ARCH__
inline constexpr int terms_per_thread = 4;
#else
inline constexpr int terms_per_thread = tile_side;
#endif

/// One thread's part of a left factor. It stays as it was loaded, so that nothing waits for it before its product.
template <algo::Number S>
struct LeftTile {
  static constexpr int terms = terms_per_thread;

  /// Where `entry[k]` belongs.
  SHOAL_INLINE static int row(int lane, int k) { return lane / 4 + k / terms * 8; }
  SHOAL_INLINE static int term(int lane, int k) { return terms == tile_side ? k % terms : lane % 4 + k % terms * 4; }

  S entry[2 * terms];
};

/// The same of a right factor with 16 columns.
template <algo::Number S>
struct RightTile {
  static constexpr int terms = terms_per_thread;

  SHOAL_INLINE static int term(int lane, int k) { return LeftTile<S>::term(lane, k); }
  SHOAL_INLINE static int col(int lane, int k) {
    return terms == tile_side ? k / terms / 2 * 8 + lane % 4 * 2 + k / terms % 2 : LeftTile<S>::row(lane, k);
  }

  S entry[terms == tile_side ? 4 * terms : 2 * terms];
};

template <algo::Number S, int Width>
class TileSums {
  using W = Wide<S>;
  static constexpr int parts = algo::is_complex<S> ? 2 : 1;

 public:
  /// Rows of the tile start at multiples of 16 bytes.
  SHOAL_INLINE void load(int lane, algo::Tile<W> from) {
    SHOAL_UNROLL
    for (int k = 0; k < Width / 2; ++k) {
      set(k, from.template aligned_row<2>(row(lane, k), col(lane, k - k % 2))[k % 2]);
    }
  }

  /// Only the first `rows`.
  SHOAL_INLINE void store(int lane, algo::Tile<W> to, int rows = tile_side) const {
    SHOAL_UNROLL
    for (int k = 0; k < Width / 2; k += 2) {
      if (row(lane, k) < rows) {
        W* const pair = to.template aligned_row<2>(row(lane, k), col(lane, k));
        pair[0] = get(k);
        pair[1] = get(k + 1);
      }
    }
  }

  /// Calls `f(row, col, sum)` for each of this thread's.
  template <class F>
  SHOAL_INLINE void for_each(int lane, F f) const {
    SHOAL_UNROLL
    for (int k = 0; k < Width / 2; ++k) {
      f(row(lane, k), col(lane, k), get(k));
    }
  }

  /// Subtracts the product of `a`, or of its conjugate, with `right`.
  template <class T>
  SHOAL_INLINE void subtract(int lane, const LeftTile<T>& a, bool conjugate, algo::Tile<W> right) {
    subtract_product(a, conjugate, [&](int k) SHOAL_INLINE_LAMBDA {
      return right(RightTile<S>::term(lane, k), RightTile<S>::col(lane, k));
    });
  }

  SHOAL_INLINE void subtract(const LeftTile<S>& a, bool conjugate, const RightTile<S>& right) {
    subtract_product(a, conjugate, [&](int k) SHOAL_INLINE_LAMBDA { return widened(right.entry[k]); });
  }

 private:
  /// `right(k)` is entry k of a RightTile that is as wide as the sums.
  template <class T, class Right>
  SHOAL_INLINE void subtract_product(const LeftTile<T>& a, bool conjugate, Right right) {
    const auto left = [&](int half, int k) SHOAL_INLINE_LAMBDA {
      const W entry = widened(a.entry[half * a.terms + k]);
      return algo::select(conjugate, algo::conj(entry), entry);
    };
#ifdef __CUDA_ARCH__
    SHOAL_UNROLL
    for (int first = 0; first < 4; first += 2) {
      double minus_real[4];
      double imaginary[2][4];
      SHOAL_UNROLL
      for (int k = 0; k < 4; ++k) {
        const auto entry = algo::as_complex(left(k % 2, first + k / 2));
        minus_real[k] = -entry.re;
        imaginary[0][k] = entry.im;
        imaginary[1][k] = -entry.im;
      }
      SHOAL_UNROLL
      for (int j = 0; j < Width / 8; ++j) {
        const auto near = algo::as_complex(right(4 * j + first));
        const auto far = algo::as_complex(right(4 * j + first + 1));
        const double b[2][2] = {{near.re, far.re}, {near.im, far.im}};
        SHOAL_UNROLL
        for (int part = 0; part < parts; ++part) {
          DoubleCores::multiply(sums_[j][part], minus_real, b[part]);
          if constexpr (algo::is_complex<S>) {
            DoubleCores::multiply(sums_[j][part], imaginary[part], b[1 - part]);
          }
        }
      }
    }
#else
    for (int k = 0; k < Width / 2; ++k) {
      W sum = get(k);
      for (int term = 0; term < tile_side; ++term) {
        sum = algo::neg_mul_add(left(k % 4 / 2, term), right((k / 4 * 2 + k % 2) * tile_side + term), sum);
      }
      set(k, sum);
    }
#endif
  }

  SHOAL_INLINE static int row(int lane, int k) { return lane / 4 + k % 4 / 2 * 8; }
  SHOAL_INLINE static int col(int lane, int k) { return k / 4 * 8 + lane % 4 * 2 + k % 2; }

  [[nodiscard]] SHOAL_INLINE W get(int k) const {
    return algo::from_complex<W>({sums_[k / 4][0][k % 4], sums_[k / 4][parts - 1][k % 4]});
  }
  SHOAL_INLINE void set(int k, W x) {
    sums_[k / 4][parts - 1][k % 4] = algo::as_complex(x).im;
    sums_[k / 4][0][k % 4] = algo::real(x);
  }

  double sums_[Width / 8][parts][4];
};

}  // namespace shoal::detail::cuda
