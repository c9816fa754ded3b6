// matmul and copy through shared memory. A block takes the same tile of several members: all of each, if they are
// small.
#pragma once

#include <algorithm>

#include "core/call.hpp"
#include "core/sizes.hpp"
#include "cuda/stage.hpp"

namespace shoal::detail::cuda {

inline constexpr int product_threads = 64;

/// How far a prefetch runs ahead. From 1 to 4 MiB serves alike; much further, lines are evicted before they are used.
inline constexpr int prefetch_bytes = 3 << 20;

/// The stages of A, B and C follow each other. Odd pitches spread rows, and members, over the banks.
struct Tiling {
  int per_unit;  ///< Elements.
  int members;
  int rows;
  int cols;
  int depth;  ///< Terms of the sums at a time; zero for a copy.
  Index tiles_across = 0;
  Index tiles = 0;  ///< Of one member.
  int ahead = 0;    ///< Members, for `Crew::prefetch`.
  /// Whether A is the caller's second factor, which decides the order of a complex product's two terms.
  bool exchanged = false;

  /// The bit that a pitch must have. Rows that are whole Units stay so. Other long ones spread well enough as they are,
  /// and then move in one run.
  [[nodiscard]] SHOAL_INLINE int odd_bit(int width) const {
    return (width & (per_unit - 1)) == 0 ? per_unit : width <= 16 ? 1 : 0;
  }
  [[nodiscard]] SHOAL_INLINE int row_pitch(int width) const { return width | odd_bit(width); }
  [[nodiscard]] SHOAL_INLINE int member_pitch(int height, int width) const {
    return height * width == 0 ? 0 : height * row_pitch(width) | odd_bit(width);
  }

  [[nodiscard]] int member_elements() const {
    return member_pitch(rows, depth) + member_pitch(depth, cols) + member_pitch(rows, cols);
  }
  [[nodiscard]] Index tasks(Index batch) const { return divide_up(batch, members) * tiles; }

  /// How many rows and columns of C a thread keeps in registers.
  [[nodiscard]] int thread_side(Index element_bytes) const {
    const int shorter = std::min(rows, cols);
    return shorter >= 16 && element_bytes < 16 ? 4 : std::min(shorter, 2);
  }
};

/// Within about `budget` bytes a block. With the 1 KiB that each is given besides, eight share a multiprocessor's 228.
inline Tiling tiling_for(const ProductCall& call, bool copying, int budget = 55 << 9) {
  const auto size = static_cast<int>(size_of(call.c.type));
  // Where the batch runs fastest, it takes several members to fill a cache line.
  const int least =
      call.a.batch_is_fastest || call.b.batch_is_fastest || call.c.batch_is_fastest ? clipped(call.c.batch, 0, 16) : 1;
  Tiling tiling{static_cast<int>(sizeof(Unit)) / size, 1, clipped(call.c.rows, 0, 32), clipped(call.c.cols, 0, 32), 0};
  tiling.depth = copying ? 0 : clipped(call.a.cols, 0, 2048 / (tiling.rows + tiling.cols));
  while (least * tiling.member_elements() * size > budget) {
    int& longest = tiling.depth >= std::max(tiling.rows, tiling.cols) ? tiling.depth
                   : tiling.rows >= tiling.cols                       ? tiling.rows
                                                                      : tiling.cols;
    longest = (longest + 1) / 2;
  }
  // With few members, rather many blocks than full ones.
  const int most = budget / (tiling.member_elements() * size);
  tiling.members = clipped(std::max<Index>(divide_up(call.c.batch, 1024), least), 0, most > 8 ? most / 8 * 8 : most);
  if (tiling.members > tiling.per_unit && tiling.member_pitch(tiling.rows, tiling.cols) % tiling.per_unit != 0) {
    tiling.members -= tiling.members % tiling.per_unit;  // Then a block's members are whole Units.
  }
  tiling.tiles_across = divide_up(call.c.cols, tiling.cols);
  tiling.tiles = tiling.tiles_across * divide_up(call.c.rows, tiling.rows);
  if (tiling.tiles == 1 && tiling.depth == call.a.cols) {
    tiling.ahead = prefetch_bytes / (tiling.member_elements() * size);
  }
  return tiling;
}

/// Stages lie by rows, and fill much sooner from operands that do. So this turns a call whose operands all lie by
/// columns into C^T = B^T A^T, or a copy's into one of the transposes. It returns the tiling of what `call` then is.
inline Tiling turn_and_tile(ProductCall& call, bool copying) {
  const bool turns = !call.c.dense && std::ranges::all_of(call.operands(), [](const Operand* x) {
    return !x->present() || x->dense_by_columns;
  });
  if (turns) {
    for (Operand* const x : call.operands()) {
      *x = x->transposed();
      x->classify();
    }
  }
  if (turns && !copying) {
    std::swap(call.a, call.b);
    std::swap(call.conjugate_a, call.conjugate_b);
  }
  Tiling tiling = tiling_for(call, copying);
  tiling.exchanged = turns;
  return tiling;
}

/// One thread's part of one of the tiling's tasks.
template <algo::Number S, algo::Team T>
class TileTask {
 public:
  SHOAL_INLINE TileTask(const ProductCall& call, const Tiling& tiling, T team, Index task, S* shared)
      : call_(call), tiling_(tiling), team_(team) {
    const Index group = tiling.tiles == 1 ? task : task / tiling.tiles;
    const Index tile = task - group * tiling.tiles;
    const Index down = tiling.tiles_across == 1 ? tile : tile / tiling.tiles_across;
    patch_.row = down * tiling.rows;
    patch_.col = (tile - down * tiling.tiles_across) * tiling.cols;
    patch_.rows = clipped(call.c.rows, patch_.row, tiling.rows);
    patch_.cols = clipped(call.c.cols, patch_.col, tiling.cols);
    crew_ = {team.rank(), group * tiling.members, clipped(call.c.batch, group * tiling.members, tiling.members)};
    const auto next_stage = [&](int rows, int cols) SHOAL_INLINE_LAMBDA {
      const Stage<S> stage{shared, tiling.member_pitch(rows, cols), tiling.row_pitch(cols)};
      shared += tiling.members * stage.member_pitch;
      return stage;
    };
    a_ = next_stage(tiling.rows, tiling.depth);
    b_ = next_stage(tiling.depth, tiling.cols);
    c_ = next_stage(tiling.rows, tiling.cols);
  }

  SHOAL_INLINE void copy() const {
    crew_.load(call_.a, patch_, c_);
    wait_for_loads(team_);
    crew_.store(call_.c, patch_, c_);
    team_.sync();
  }

  /// Each sum runs from its first term to its last, whatever the tiling.
  template <int Side>
  SHOAL_INLINE void multiply() const {
    crew_.template prefetch<S>(call_.a, tiling_.ahead);
    crew_.template prefetch<S>(call_.b, tiling_.ahead);
    SHOAL_NO_UNROLL
    for (Index k = 0; k == 0 || k < call_.a.cols; k += tiling_.depth > 0 ? tiling_.depth : 1) {
      const int depth = clipped(call_.a.cols, k, tiling_.depth);
      if (depth > 0) {
        crew_.load(call_.a, {patch_.rows, depth, patch_.row, k}, a_);
        crew_.load(call_.b, {depth, patch_.cols, k, patch_.col}, b_);
      }
      wait_for_loads(team_);
      if (algo::is_complex<S> && tiling_.exchanged) {
        accumulate<Side, algo::is_complex<S>>(depth, k == 0);
      } else {
        accumulate<Side, false>(depth, k == 0);
      }
      team_.sync();
    }
    if (call_.is_scaled() || call_.c.read) {
      const S alpha = rounded<S>(call_.alpha);
      const S beta = rounded<S>(call_.beta);
      crew_.for_each(call_.c, patch_, c_, [&](S& element, S sum) SHOAL_INLINE_LAMBDA {
        sum = call_.is_scaled() ? sum * alpha : sum;
        store_element(element, call_.c.read ? algo::mul_add(beta, element, sum) : sum);
      });
    } else {
      crew_.store(call_.c, patch_, c_);
    }
    team_.sync();
  }

 private:
  /// A thread takes every so many rows and columns, so that neighbours read neighbouring entries.
  template <int Side, bool Exchanged>
  SHOAL_INLINE void accumulate(int depth, bool first) const {
    const int down = (patch_.rows + Side - 1) / Side;
    const int across = (patch_.cols + Side - 1) / Side;
    SHOAL_NO_UNROLL
    for (int item = team_.rank(); item < crew_.count * down * across; item += T::size) {
      const int line = algo::small_quotient(item, across);
      const int m = algo::small_quotient(line, down);
      const int row = line - m * down;
      const int col = item - line * across;
      // Past the edge a thread repeats its first row or column.
      int rows[Side];
      int cols[Side];
      SHOAL_UNROLL
      for (int t = 0; t < Side; ++t) {
        rows[t] = row + t * down < patch_.rows ? row + t * down : row;
        cols[t] = col + t * across < patch_.cols ? col + t * across : col;
      }
      S sum[Side * Side];
      SHOAL_UNROLL
      for (int t = 0; t < Side * Side; ++t) {
        sum[t] = first ? algo::zero<S>() : c_(m, rows[t / Side], cols[t % Side]);
      }
      SHOAL_UNROLL_BY(4)
      for (int k = 0; k < depth; ++k) {
        S left[Side];
        S right[Side];
        SHOAL_UNROLL
        for (int t = 0; t < Side; ++t) {
          left[t] = call_.conjugate_a ? algo::conj(a_(m, rows[t], k)) : a_(m, rows[t], k);
          right[t] = call_.conjugate_b ? algo::conj(b_(m, k, cols[t])) : b_(m, k, cols[t]);
        }
        SHOAL_UNROLL
        for (int t = 0; t < Side * Side; ++t) {
          sum[t] = Exchanged ? algo::mul_add(right[t % Side], left[t / Side], sum[t])
                             : algo::mul_add(left[t / Side], right[t % Side], sum[t]);
        }
      }
      SHOAL_UNROLL
      for (int t = 0; t < Side * Side; ++t) {
        c_(m, rows[t / Side], cols[t % Side]) = sum[t];
      }
    }
  }

  const ProductCall& call_;
  const Tiling& tiling_;
  T team_;
  Patch patch_ = {};
  Crew<T::size> crew_ = {};
  Stage<S> a_ = {};
  Stage<S> b_ = {};
  Stage<S> c_ = {};
};

}  // namespace shoal::detail::cuda
