// A block holds one tile in its registers. It subtracts the products of the tiles to the left as soon as those are
// finished, and then factors its own, or divides it by the diagonal tile above. Blocks draw their tiles from a counter,
// so that each waits only for blocks that are already running.
#pragma once

#include "cuda/device_block.hpp"
#include "cuda/numbers.cuh"
#include "shoal/algo/scalar/divisor.hpp"

namespace shoal::detail::cuda {

/// The threads form a square with this side, and each takes every 16th row and column of the tile.
inline constexpr int panel_side = 16;
inline constexpr int panel_threads = panel_side * panel_side;

template <class S>
inline constexpr int panel_tile = sizeof(S) > 8 ? 32 : 64;

struct Panel {
  DeviceBlock a;
  int tile_rows;
  int tile_cols;
  int* tickets;   ///< Starts as zero.
  int* finished;  ///< The tiles of each row that are. Starts as zeros.
  int* failed;

  [[nodiscard]] SHOAL_INLINE int tiles_in_square() const { return tile_cols * (tile_cols + 1) / 2; }
  [[nodiscard]] SHOAL_INLINE int tiles_below() const { return tile_cols * (tile_rows - tile_cols); }
};

template <class S>
struct PanelScratch {
  using Tile = S[panel_tile<S>][panel_tile<S> + 1];  ///< By columns.

  Tile own_row;
  Tile pivot_row;
  algo::LaneOf<S> inverses[panel_tile<S>];
  int ticket;
};

template <class S>
class PanelTile {
  using R = algo::LaneOf<S>;
  using Tile = typename PanelScratch<S>::Tile;
  static constexpr int tile = panel_tile<S>;
  static constexpr int each = tile / panel_side;

 public:
  /// The square comes first, since all else waits for it. Both parts go by columns.
  __device__ PanelTile(const Panel& panel, PanelScratch<S>& scratch) : panel_(panel), scratch_(scratch) {
    int rest = scratch.ticket;
    if (rest < panel.tiles_in_square()) {
      for (; rest >= panel.tile_cols - j_; ++j_) {
        rest -= panel.tile_cols - j_;
      }
      i_ = j_ + rest;
    } else {
      rest -= panel.tiles_in_square();
      j_ = rest / (panel.tile_rows - panel.tile_cols);
      i_ = panel.tile_cols + rest % (panel.tile_rows - panel.tile_cols);
    }
  }

  __device__ void run() {
    load(i_, j_, scratch_.own_row);
    __syncthreads();
    for_each_own([&](S& entry, int row, int col) { entry = scratch_.own_row[col][row]; });
    for (int k = 0; k < j_; ++k) {
      wait_for(k + 1, k + 1);
      load(i_, k, scratch_.own_row);
      if (i_ != j_) {
        load(j_, k, scratch_.pivot_row);
      }
      __syncthreads();
      subtract_product(scratch_.own_row, i_ == j_ ? scratch_.own_row : scratch_.pivot_row);
    }
    if (i_ == j_) {
      factor();
    } else {
      divide();
    }
    store();
  }

 private:
  __device__ static int rank() { return static_cast<int>(threadIdx.x); }
  __device__ static int own_row(int p) { return rank() / panel_side + p * panel_side; }
  __device__ static int own_col(int q) { return rank() % panel_side + q * panel_side; }

  template <class F>
  __device__ void for_each_own(F f) {
    SHOAL_UNROLL
    for (int k = 0; k < each * each; ++k) {
      f(entries_[k / each][k % each], own_row(k / each), own_col(k % each));
    }
  }

  /// Calls `f(k, row, col, address)` for this thread's share of a tile, in the order of memory. The address is null
  /// outside the lower triangle.
  template <class F>
  __device__ void for_each_stored(int i, int j, F f) const {
    const DeviceBlock& a = panel_.a;
    const int along = rank() % tile;
    const int across = rank() / tile;
    const int top = i * tile;
    const int left = j * tile;
    S* address = static_cast<S*>(a.data) + top * a.row_stride() + left * a.col_stride() + across * a.pitch + along;
    const int height = static_cast<int>(a.rows) - top;
    SHOAL_UNROLL
    for (int k = 0; k < each * each; ++k, address += panel_threads / tile * a.pitch) {
      const int line = across + k * (panel_threads / tile);
      const int row = a.by_rows ? line : along;
      const int col = a.by_rows ? along : line;
      f(k, row, col, row < height && (i != j || col <= row) ? address : nullptr);
    }
  }

  /// Rows beyond the matrix are those of the identity.
  __device__ void load(int i, int j, Tile& to) const {
    S arriving[each * each];
    for_each_stored(i, j, [&](int k, int row, int col, const S* address) {
      arriving[k] = address != nullptr ? load_from_l2(address) : algo::from_real<S>(i == j && row == col ? 1 : 0);
    });
    for_each_stored(i, j, [&](int k, int row, int col, const S* /*address*/) { to[col][row] = arriving[k]; });
  }

  __device__ void store() {
    __syncthreads();
    for_each_own([&](S entry, int row, int col) { scratch_.own_row[col][row] = entry; });
    __syncthreads();
    for_each_stored(i_, j_, [&](int /*k*/, int row, int col, S* address) {
      if (address != nullptr) {
        *address = scratch_.own_row[col][row];
      }
    });
    __syncthreads();
    if (rank() == 0) {
      __threadfence();
      static_cast<volatile int*>(panel_.finished)[i_] = j_ + 1;
    }
  }

  /// Until so many tiles are finished in this row, and in the row of the diagonal tile.
  __device__ void wait_for(int in_own_row, int in_pivot_row) const {
    if (rank() == 0) {
      const volatile int* const finished = panel_.finished;
      while ((finished[i_] < in_own_row) | (finished[j_] < in_pivot_row)) {
      }
      __threadfence();
    }
    __syncthreads();
  }

  __device__ void subtract_product(const Tile& x, const Tile& y) {
    SHOAL_UNROLL_BY(4)
    for (int k = 0; k < tile; ++k) {
      for_each_own(
          [&](S& entry, int row, int col) { entry = algo::neg_mul_add(x[k][row], algo::conj(y[k][col]), entry); });
    }
  }

  /// Makes `column` column c, which is in the q-th group of 16, and subtracts it from the later ones. `beside(col)` is
  /// the entry of L in that row and column c.
  template <class Beside>
  __device__ void eliminate(int q, int c, const S (&column)[each], Beside beside) {
    SHOAL_UNROLL
    for (int later = 0; later < each; ++later) {
      if (later >= q) {
        const S multiplier = own_col(later) > c ? algo::conj(beside(own_col(later))) : algo::zero<S>();
        SHOAL_UNROLL
        for (int p = 0; p < each; ++p) {
          S& entry = entries_[p][later];
          entry = later == q && own_col(q) == c ? column[p] : algo::neg_mul_add(column[p], multiplier, entry);
        }
      }
    }
  }

  __device__ void factor() {
    bool definite = true;
    __syncthreads();
    SHOAL_UNROLL
    for (int q = 0; q < each; ++q) {
      SHOAL_NO_UNROLL
      for (int c = q * panel_side; c < (q + 1) * panel_side; ++c) {
        S* const given = scratch_.pivot_row[c];
        if (own_col(q) == c) {
          SHOAL_UNROLL
          for (int p = 0; p < each; ++p) {
            given[own_row(p)] = entries_[p][q];
          }
        }
        __syncthreads();
        definite &= algo::is_positive(algo::real(given[c]));
        const algo::Divisor<R> root = algo::root_divisor(algo::real(given[c]));
        S column[each];
        SHOAL_UNROLL
        for (int p = 0; p < each; ++p) {
          const S below = own_row(p) > c ? given[own_row(p)] * root.inverse : algo::zero<S>();
          column[p] = own_row(p) == c ? algo::from_real<S>(root.scaled) : below;
        }
        eliminate(q, c, column, [&](int col) { return given[col] * root.inverse; });
      }
    }
    if (!definite && rank() == 0) {
      *panel_.failed = 1;
    }
  }

  /// Each row is in one half of a warp, so this needs no barrier between its steps.
  __device__ void divide() {
    wait_for(0, j_ + 1);
    load(j_, j_, scratch_.pivot_row);
    __syncthreads();
    if (rank() < tile) {
      scratch_.inverses[rank()] = algo::reciprocal(algo::real(scratch_.pivot_row[rank()][rank()]));
    }
    __syncthreads();
    SHOAL_UNROLL
    for (int q = 0; q < each; ++q) {
      SHOAL_UNROLL_BY(2)
      for (int c = q * panel_side; c < (q + 1) * panel_side; ++c) {
        S column[each];
        SHOAL_UNROLL
        for (int p = 0; p < each; ++p) {
          column[p] = from_lane(entries_[p][q], (rank() & panel_side) + c % panel_side) * scratch_.inverses[c];
        }
        eliminate(q, c, column, [&](int col) { return scratch_.pivot_row[c][col]; });
      }
    }
  }

  const Panel& panel_;
  PanelScratch<S>& scratch_;
  int i_ = 0;
  int j_ = 0;
  S entries_[each][each];
};

template <class S>
__global__ void __launch_bounds__(panel_threads, 2) cholesky_panel_kernel(const __grid_constant__ Panel panel) {
  extern __shared__ double2 memory[];
  auto& scratch = *reinterpret_cast<PanelScratch<S>*>(memory);
  if (threadIdx.x == 0) {
    scratch.ticket = atomicAdd(panel.tickets, 1);
  }
  __syncthreads();
  PanelTile<S>(panel, scratch).run();
}

}  // namespace shoal::detail::cuda
