// L^H L with a block or a cluster to a matrix, and a warp to each tile of the product, whose factors go straight from
// memory to the tensor cores. This header also compiles for the host, where the tests run it.
//
// A tile needs L from its own rows down, in its own columns and in those of the diagonal tile. So the tiles are taken
// by rows, in rounds, and once all of a round have been summed they may overwrite L.
#pragma once

#include "core/triangle_call.hpp"
#include "cuda/member.hpp"
#include "cuda/tile_sums.hpp"
#include "shoal/algo/scalar/outcome.hpp"

namespace shoal::detail::cuda {

inline constexpr int most_triangle_blocks = 16;

constexpr int triangle_tiles(Index n) {
  const auto across = static_cast<int>((n + tile_side - 1) / tile_side);
  return across * (across + 1) / 2;
}

/// The `a` of a `cho_inverse` is the inverse of its factor.
template <algo::Number S, class Cluster, algo::Team Block>
class TriangleBlock {
  using Sums = TileSums<S, tile_side>;
  using Place = typename Member<S>::Place;

 public:
  SHOAL_INLINE TriangleBlock(const TriangleCall& call, Index b, Cluster cluster, Block block, int threads)
      : call_(call),
        b_(b),
        n_(static_cast<int>(call.a.rows)),
        cluster_(cluster),
        block_(block),
        threads_(threads),
        l_(call.a, b),
        x_(call.x, b) {}

  /// `earlier` is the member's status so far. `faults` lies in shared memory, with room for each block's.
  SHOAL_INLINE void run(Status earlier, std::uint32_t* faults) {
    const int own = block_.rank() / warp_size * cluster_.blocks + cluster_.block;
    SHOAL_NO_UNROLL
    for (int first = 0; first < triangle_tiles(n_); first += threads_ / warp_size * cluster_.blocks) {
      int row = 0;
      int col = first + own;
      for (; col > row; col -= ++row) {
      }
      const Sums sums = negated_product(row * tile_side, col * tile_side);
      cluster_.sync();
      store(sums, row * tile_side, col * tile_side);
    }
    const std::uint32_t worst_here = block_.highest(worst_);
    if (block_.rank() < cluster_.blocks) {
      cluster_.in(block_.rank(), faults[cluster_.block]) = worst_here;
    }
    cluster_.sync();
    for (int other = 0; other < cluster_.blocks; ++other) {
      worst_ = faults[other] > worst_ ? faults[other] : worst_;
    }
    if (cluster_.block == 0) {
      const Status status = algo::status_of<float>({worst_ < nonfinite, worst_ == 0, Status::singular});
      finish_member<S>(call_, b_, earlier != Status::ok ? earlier : status, block_.rank(), threads_);
    }
  }

 private:
  static constexpr std::uint32_t out_of_range = 1;
  static constexpr std::uint32_t nonfinite = 2;

  [[nodiscard]] SHOAL_INLINE int lane() const { return block_.rank() % warp_size; }

  [[nodiscard]] SHOAL_INLINE Sums negated_product(int top, int left) const {
    Sums sums = {};
    LeftTile<S> next_a = {};
    RightTile<S> next_b = {};
    SHOAL_NO_UNROLL
    for (int k = top - tile_side; k < n_ && top < n_; k += tile_side) {
      const LeftTile<S> a = next_a;
      const RightTile<S> b = next_b;
      if (const int next = k + tile_side; next < n_) {
        // A thread's entries lie at fixed steps from its first.
        const auto take = [&](auto& tile, int col, auto across) SHOAL_INLINE_LAMBDA {
          const int row = next + tile.term(lane(), 0);
          l_.from(row, col).load(tile.entry, [&](int e) SHOAL_INLINE_LAMBDA {
            const int down = tile.term(0, e);
            return Place{down, across(e), col - row <= down - across(e) && down < n_ - row};
          });
        };
        take(next_a, top + a.row(lane(), 0), [&](int e) SHOAL_INLINE_LAMBDA { return a.row(0, e); });
        take(next_b, left + b.col(lane(), 0), [&](int e) SHOAL_INLINE_LAMBDA { return b.col(0, e); });
      }
      if (k >= top) {
        sums.subtract(a, true, b);
      }
    }
    return sums;
  }

  SHOAL_INLINE void store(const Sums& sums, int top, int left) {
    sums.for_each(lane(), [&](int down, int across, Wide<S> sum) SHOAL_INLINE_LAMBDA {
      const int i = top + down;
      const int j = left + across;
      if (i < n_ && j <= i) {
        put(i, j, narrowed<S>(algo::zero<Wide<S>>() - sum));
      }
    });
  }

  /// An entry of L that is not finite makes the same entry of L^H L so.
  SHOAL_INLINE void put(int i, int j, S product) {
    if (!is_finite_number(product)) {
      worst_ = worst_ == nonfinite || !(call_.inverts() || is_finite_number(l_.at(i, j))) ? nonfinite : out_of_range;
    }
    product = i == j ? algo::from_real<S>(algo::real(product)) : product;
    if (call_.writes_lower() || i == j) {
      x_.at(i, j) = product;
    }
    if (i != j && call_.writes_upper()) {
      x_.at(j, i) = algo::conj(product);
    }
    if (i != j && call_.copies_rest()) {
      const int row = call_.opposite ? i : j;
      x_.at(row, i + j - row) = l_.at(row, i + j - row);
    }
  }

  const TriangleCall& call_;
  Index b_;
  int n_;
  Cluster cluster_;
  Block block_;
  int threads_;
  Member<S> l_;
  Member<S> x_;
  std::uint32_t worst_ = 0;  ///< That this thread has seen.
};

}  // namespace shoal::detail::cuda
