// The Basis of divide and conquer (divide.hpp) as a log, from which any few eigenvectors can be rebuilt on their own.
//
// The eigenvectors of T are U_0 U_1 ... U_top, with a block-diagonal factor for each level. A block is some rotations,
// a permutation, and the matrix z_l / (d_l - root_r) with its columns normalised, so a few numbers a row describe it.
// Multiplying from the right, a slab of columns needs no other column, and the largest factor costs no product.
#pragma once

#include "shoal/algo/block/divide.hpp"

namespace shoal::algo {

/// As MergedColumn.
template <std::floating_point R>
struct LoggedColumn {
  /// Of a width that leaves no padding, which would be copied without having been written.
  using Count = std::conditional_t<sizeof(R) == 4, std::int32_t, std::int16_t>;

  Root<R> root;
  R length;
  R pole;
  R z;
  Rotation<R> rotation;  ///< With `partner`, if that is what set this place's column aside.
  std::int16_t source;
  std::int16_t partner;
  Count kept;
  Count rotated;
};

/// The first level has the pairs.
SHOAL_INLINE constexpr int merge_levels(int n) {
  int levels = 1;
  while (1 << levels < n) {
    ++levels;
  }
  return levels;
}

template <std::floating_point R>
struct MergeLog {
  struct NoColumn {};

  LoggedColumn<R>* level;  ///< n for each level; or null, if no vectors are wanted.
  int n;

  SHOAL_INLINE void next_level() { level += level != nullptr ? n : 0; }

  /// This is a merge that keeps no pole, and rotates its first place.
  template <SmallTeam T>
  SHOAL_INLINE void rotate_pair(T group, int j, Rotation<R> g) const {
    if (const int own = j + group.rank(); level != nullptr && group.rank() < 2 && own < n) {
      level[own] = {{}, 0, 0, 0, g, narrow(own), narrow(j + 1), 0, narrow(j + 1 < n ? 1 : 0)};
    }
  }

  SHOAL_INLINE void set_aside(int thread, int /*threads*/, Rotation<R> g, int place, int /*column*/,
                              int partner) const {
    if (level != nullptr && thread == 0) {
      level[place].rotation = g;
      level[place].partner = narrow(partner);
    }
  }

  template <SmallTeam T>
  [[nodiscard]] SHOAL_INLINE NoColumn start_column(T /*group*/, bool /*deflated*/, int /*source*/) const {
    return {};
  }

  template <SmallTeam T>
  SHOAL_INLINE void add_columns(T /*group*/, int /*own_source*/, R /*own_factor*/, NoColumn /*column*/) const {}

  template <SmallTeam T>
  SHOAL_INLINE void finish_column(T group, int j, NoColumn /*column*/, MergedColumn<R> merged) const {
    if (level == nullptr || group.rank() != 0) {
      return;
    }
    LoggedColumn<R>& own = level[j];
    const bool rotated = merged.kept <= merged.place && merged.place < merged.rotated;
    own = {merged.root,
           merged.length,
           merged.pole,
           merged.z,
           rotated ? own.rotation : Rotation<R>{1, 0},
           narrow(merged.source),
           rotated ? own.partner : narrow(0),
           narrow(merged.kept),
           narrow(merged.rotated)};
  }

 private:
  SHOAL_INLINE static std::int16_t narrow(int x) { return static_cast<std::int16_t>(x); }
};

/// `Width` eigenvectors of a tridiagonal matrix of up to N rows, in shared memory.
template <std::floating_point R, int N, int Width>
struct Slab {
  /// The padding keeps the rows of neighbouring threads in different banks.
  struct alignas(16) Row {
    R entry[Width + 16 / sizeof(R)];
  };

  Row rows[N];
  LoggedColumn<R> level[N];
  int columns[Width];  ///< Which ones it is to hold.
};

/// Fills the slab from the log. Thread i of N has row i. The block has synchronised at the end.
template <class Block, std::floating_point R, int N, int Width>
SHOAL_INLINE void replay_merges(Block block, int n, const LoggedColumn<R>* log, Slab<R, N, Width>& slab) {
  const int i = block.rank();
  const int top = merge_levels(n) - 1;
  LoggedColumn<R> next = log[top * n + (i < n ? i : 0)];
  SHOAL_NO_UNROLL
  for (int level = top; level >= 0; --level) {
    const LoggedColumn<R> own = next;
    slab.level[i] = own;
    next = log[(level > 0 ? level - 1 : 0) * n + (i < n ? i : 0)];
    const int size = 2 << level;
    const int begin = i & -size;
    const bool has_root = i < n && i - begin < own.kept;
    const auto factor = [&](const LoggedColumn<R>& other) SHOAL_INLINE_LAMBDA {
      return own.z * reciprocal(other.root.distance_to(own.pole)) * other.length;
    };
    block.sync();

    R sum[Width];
    if (level == top) {
      SHOAL_UNROLL
      for (int c = 0; c < Width; ++c) {
        const int column = slab.columns[c];
        sum[c] = has_root && column < own.kept ? factor(slab.level[column]) : R(column == i ? 1 : 0);
      }
    } else {
      SHOAL_UNROLL
      for (int c = 0; c < Width; ++c) {
        sum[c] = has_root ? R(0) : slab.rows[i].entry[c];
      }
      SHOAL_UNROLL_BY(2)
      for (int r = begin; r < (has_root ? begin + own.kept : 0); ++r) {
        const R u = factor(slab.level[r]);
        SHOAL_UNROLL
        for (int c = 0; c < Width; ++c) {
          sum[c] = mul_add(u, slab.rows[r].entry[c], sum[c]);
        }
      }
    }
    block.sync();
    SHOAL_UNROLL
    for (int c = 0; c < Width; ++c) {
      slab.rows[i < n ? own.source : i].entry[c] = sum[c];
    }
    block.sync();

    // The rotations were logged from the last place down, and the last one acts first.
    const int threads = begin + size < n ? size : n - begin;
    SHOAL_NO_UNROLL
    for (int place = begin + own.kept; i < n && place < begin + own.rotated; ++place) {
      const LoggedColumn<R>& aside = slab.level[place];
      SHOAL_NO_UNROLL
      for (int c = i - begin; c < Width; c += threads) {
        rotate(Rotation<R>{aside.rotation.c, -aside.rotation.s}, slab.rows[aside.source].entry[c],
               slab.rows[aside.partner].entry[c]);
      }
    }
    block.sync();
  }
}

}  // namespace shoal::algo
