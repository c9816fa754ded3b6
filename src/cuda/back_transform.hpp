// Multiplies a slab of columns by the Q of algo/block/cluster_reduction.hpp, 16 reflectors at a time, on the tensor
// cores and in float64. This header also compiles for the host, where the tests run it.
//
// The reflectors I - w u u^H of a panel V turn X into X - V Y. The last acts first, so row q of Y is
// w_q (u_q^H X - the sum over r > q of (u_q^H u_r) Y_r). V lies beside X, and one product gives both V^H X and V^H V.
#pragma once

#include "cuda/stage.hpp"
#include "cuda/tile_sums.hpp"
#include "shoal/algo/block/cluster_reduction.hpp"

namespace shoal::detail::cuda {

/// What the reduction of a matrix leaves.
template <algo::Number S>
struct Reduced {
  algo::ReducedRow<S>* rows;
  S* reflectors;  ///< n apart.
};

/// For a block with a thread to each of N rows.
template <algo::Number S, int N, int Width>
struct alignas(16) ReflectedSlab {
  using W = Wide<S>;
  static constexpr int pitch = conflict_free_pitch<S>(Width + tile_side);

  [[nodiscard]] SHOAL_INLINE algo::Tile<W> x() { return {entries, pitch}; }

  /// Thread i has written row i of X, with zeros from row n on. Ends synchronised.
  template <class Block>
  SHOAL_INLINE void reflect(Block block, int n, const Reduced<S>& reduced) {
    const int row = block.rank();
    const int tiles = (n + tile_side - 1) / tile_side;
    S arriving[tile_side];
    S weight;
    const auto fetch = [&](int panel) SHOAL_INLINE_LAMBDA {
      SHOAL_UNROLL
      for (int q = 0; q < tile_side; ++q) {
        const int h = panel * tile_side + q;
        arriving[q] = 1 <= h && h <= row && row < n ? reduced.reflectors[h * n + row] : algo::zero<S>();
      }
      const int h = panel * tile_side + row;
      weight = row < tile_side && 1 <= h && h < n ? reduced.rows[h].weight : algo::zero<S>();
    };
    fetch(tiles - 1);
    SHOAL_NO_UNROLL
    for (int panel = tiles - 1; panel >= 0; --panel) {
      SHOAL_UNROLL
      for (int q = 0; q < tile_side && row >= panel * tile_side; ++q) {
        x().aligned_row(row, Width)[q] = widened(arriving[q]);
      }
      if (row < tile_side) {
        weights[row] = widened(weight);
      }
      block.sync();
      multiply_by_adjoint(row, panel, tiles);
      block.sync();
      if (row < Width) {
        find_multiples(row);
      }
      fetch(panel - 1);
      block.sync();
      subtract_multiples(row, panel, tiles);
      block.sync();
    }
  }

  W entries[N * pitch];
  W products[tile_side * pitch];  ///< -V^H [X V], and then Y in place of the first.
  W weights[tile_side];

 private:
  [[nodiscard]] SHOAL_INLINE algo::Tile<W> y() { return {products, pitch}; }

  SHOAL_INLINE static LeftTile<W> left_tile(int lane, algo::Tile<W> from) {
    LeftTile<W> left;
    SHOAL_UNROLL
    for (int k = 0; k < 2 * left.terms; ++k) {
      left.entry[k] = from(left.row(lane, k), left.term(lane, k));
    }
    return left;
  }

  /// A warp takes eight columns.
  SHOAL_INLINE void multiply_by_adjoint(int thread, int panel, int tiles) {
    const int lane = thread % warp_size;
    SHOAL_NO_UNROLL
    for (int col = thread / warp_size * 8; col < Width + tile_side; col += N / warp_size * 8) {
      TileSums<S, 8> sums = {};
      SHOAL_UNROLL_BY(2)
      for (int top = panel * tile_side; top < tiles * tile_side; top += tile_side) {
        sums.subtract(lane, left_tile(lane, {&x()(top, Width), 1, pitch}), true, x().from(top, col));
      }
      sums.store(lane, y().from(0, col));
    }
  }

  SHOAL_INLINE void find_multiples(int col) {
    W multiples[tile_side];
    SHOAL_UNROLL
    for (int q = tile_side - 1; q >= 0; --q) {
      const W* const overlaps = y().aligned_row(q, Width);
      W sum = y()(q, col) * -1.0;
      SHOAL_UNROLL
      for (int r = tile_side - 1; r > q; --r) {
        sum = algo::mul_add(overlaps[r], multiples[r], sum);
      }
      multiples[q] = weights[q] * sum;
    }
    SHOAL_UNROLL
    for (int q = 0; q < tile_side; ++q) {
      y()(q, col) = multiples[q];
    }
  }

  /// A warp takes a tile of rows.
  SHOAL_INLINE void subtract_multiples(int thread, int panel, int tiles) {
    const int lane = thread % warp_size;
    SHOAL_NO_UNROLL
    for (int tile = panel + thread / warp_size; tile < tiles; tile += N / warp_size) {
      const algo::Tile<W> own = x().from(tile * tile_side, 0);
      TileSums<S, Width> sums;
      sums.load(lane, own);
      sums.subtract(lane, left_tile(lane, own.from(0, Width)), false, y());
      sums.store(lane, own);
    }
  }
};

}  // namespace shoal::detail::cuda
