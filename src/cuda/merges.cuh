// The kernels for one level of divide and conquer, with the mathematics of algo/block/divide.hpp. Each takes all merges
// of the level at once.
//
// A merge multiplies the vectors of its two halves by a matrix U. The rotations that deflate close poles go into U, and
// not into those vectors, so that the product keeps its two blocks and has a size that the host knows. They have a
// closed form: after the poles of a cluster have been rotated into one, its vector is the normalised z of that cluster.
#pragma once

#include "cuda/block.cuh"
#include "shoal/algo/block/divide.hpp"
#include "shoal/algo/scalar/scaling.hpp"

namespace shoal::detail::cuda {

inline constexpr int merge_threads = 256;
inline constexpr int merge_warps = merge_threads / warp_size;

/// A column of U that belongs to no root. It has `own` at the sorted pole `place`, and `along` times z at the earlier
/// ones of that pole's cluster.
template <class R>
struct DeflatedColumn {
  int place;
  R own;
  R along;
};

/// The arrays have n entries, of which each merge has its own range.
template <class R>
struct Level {
  algo::Pole<R>* poles;   ///< By column of the eigenvectors.
  algo::Pole<R>* sorted;  ///< By ascending d, but the negligible ones last.
  algo::Pole<R>* kept;    ///< By column of U: one for each cluster, and then those that have deflated.
  algo::Root<R>* roots;
  DeflatedColumn<R>* deflated;
  R* components;  ///< Of each kept pole: the z for which the roots are exact.
  R* lengths;     ///< Of each root: the factor that normalises its vector.
  int* places;    ///< Of each pole among the sorted ones.
  int* clusters;  ///< Of each sorted pole: the kept one that it went into, or -1 if it is negligible.
  int* counts;    ///< At the beginning of each merge: its roots.
  R* scale;       ///< One number, which multiplies the eigenvalues.
  R* values;
  R* couplings;
  int* stalled;
  int n;
  int merges = 1;  ///< They differ in size by one at most.

  [[nodiscard]] SHOAL_INLINE int half_boundary(int k) const { return static_cast<int>(Index{k} * n / (2 * merges)); }

  /// A merge of a single row has nothing to join.
  [[nodiscard]] __device__ algo::detail::Merge<R> merge(int k) const {
    const int begin = half_boundary(2 * k);
    const int end = half_boundary(2 * k + 2);
    const int middle = end - begin > 1 ? half_boundary(2 * k + 1) : end;
    return {begin, middle, end, middle < end ? couplings[middle - 1] : R(0)};
  }
  [[nodiscard]] __device__ algo::detail::Merge<R> merge_of(int j) const {
    return merge(static_cast<int>(((j + Index{1}) * merges - 1) / n));
  }
};

/// One block scales the matrix to size one, and tears it into single rows.
template <class R>
__global__ void __launch_bounds__(merge_threads) tear_kernel(const __grid_constant__ Level<R> level, R* vectors) {
  const BlockTeam<merge_threads> team;
  const auto coupling = [&](int i) { return 0 <= i && i + 1 < level.n ? algo::abs(level.couplings[i]) : R(0); };
  std::uint32_t largest = 0;
  for (int i = team.rank(); i < level.n; i += team.size) {
    largest = max(largest, algo::leading_bits(algo::max(algo::abs(level.values[i]), coupling(i))));
  }
  const auto scaling = algo::scaling_for(algo::detail::from_leading_bits<R>(team.highest(largest)));
  for (int i = team.rank(); i < level.n; i += team.size) {
    level.poles[i] = {(level.values[i] - coupling(i - 1) - coupling(i)) * scaling.down, 0, 1, 1};
    if (vectors != nullptr) {
      vectors[i] = 1;
    }
  }
  team.sync();
  for (int i = team.rank(); i + 1 < level.n; i += team.size) {
    level.couplings[i] *= scaling.down;
  }
  if (team.rank() == 0) {
    *level.scale = scaling.up;
    *level.stalled = 0;
  }
}

/// The steps in which a warp works for pole or root j.
template <class R>
class MergeColumn {
  using Pole = algo::Pole<R>;

 public:
  __device__ MergeColumn(const Level<R>& level, int j)
      : level_(level), merge_(level.merge_of(j)), j_(j), r_(j - merge_.begin) {}

  __device__ void sort() const {
    const Pole own = joined(j_);
    const bool own_aside = algo::detail::is_negligible(merge_, own.z);
    int before = 0;
    int count = 0;
    algo::for_each_share<4>(warp_, merge_.begin, merge_.end, [&](int l, bool present) {
      const Pole other = joined(l);
      const bool aside = algo::detail::is_negligible(merge_, other.z);
      const bool lower = l < j_ ? other.d <= own.d : other.d < own.d;
      before += static_cast<int>(present && (aside == own_aside ? lower : own_aside));
      count += static_cast<int>(present && !aside);
    });
    const int place = merge_.begin + warp_.sum(before);
    count = warp_.sum(count);
    if (warp_.rank() == 0) {
      level_.sorted[place] = level_.kept[place] = own;
      level_.places[j_] = place;
      level_.clusters[place] = own_aside ? -1 : place;
      level_.deflated[place] = {place, 1, 0};
      level_.counts[j_] = count;
    }
  }

  __device__ void find_root() const {
    algo::Root<R> root{};
    if (r_ < count() && !algo::solve_secular(warp_, kept(), count(), algo::abs(merge_.coupling), r_, root)) {
      *level_.stalled = 1;
    }
    if (warp_.rank() == 0) {
      level_.roots[j_] = root;
    }
  }

  __device__ void find_component() const {
    if (r_ < count()) {
      const R z = algo::detail::exact_component(warp_, kept(), level_.roots + merge_.begin, count(),
                                                algo::abs(merge_.coupling), r_);
      if (warp_.rank() == 0) {
        level_.components[j_] = z;
      }
    }
  }

  /// The eigenvector of D + rho z z^T is z_l / (d_l - root).
  __device__ void make_pole() const {
    Pole pole = level_.kept[j_];
    R length = 1;
    if (r_ < count()) {
      const algo::Root<R> root = level_.roots[j_];
      R square = 0;
      R top = 0;
      R bottom = 0;
      algo::for_each_share<4>(warp_, merge_.begin, merge_.begin + count(), [&](int l, bool present) {
        const Pole other = level_.kept[l];
        const R entry = (present ? level_.components[l] : R(0)) * algo::reciprocal(root.distance_to(other.d));
        square = algo::mul_add(entry, entry, square);
        top = algo::mul_add(entry, other.top, top);
        bottom = algo::mul_add(entry, other.bottom, bottom);
      });
      length = algo::rsqrt(warp_.sum(square));
      pole = {root.origin + root.offset, 0, warp_.sum(top) * length, warp_.sum(bottom) * length};
    }
    if (warp_.rank() == 0) {
      level_.poles[j_] = pole;
      level_.lengths[j_] = length;
      level_.values[j_] = pole.d * *level_.scale;
    }
  }

 private:
  [[nodiscard]] __device__ int count() const { return level_.counts[merge_.begin]; }
  [[nodiscard]] __device__ const Pole* kept() const { return level_.kept + merge_.begin; }

  /// Pole l of one half, as a pole of the whole.
  [[nodiscard]] __device__ Pole joined(int l) const {
    const Pole given = level_.poles[l];
    if (l < merge_.middle) {
      return {given.d, given.bottom, given.top, merge_.middle < merge_.end ? R(0) : given.bottom};
    }
    return {given.d, merge_.coupling < 0 ? -given.top : given.top, 0, given.bottom};
  }

  const Level<R>& level_;
  WarpTeam<warp_size> warp_;
  algo::detail::Merge<R> merge_;
  int j_;
  int r_;
};

enum class MergeStep { sort, find_root, find_component, make_pole };

template <class R>
__global__ void __launch_bounds__(merge_threads)
    merge_column_kernel(const __grid_constant__ Level<R> level, MergeStep step) {
  if (const auto j = static_cast<int>(blockIdx.x * merge_warps + threadIdx.x / warp_size); j < level.n) {
    const MergeColumn<R> column(level, j);
    switch (step) {
      case MergeStep::sort:
        return column.sort();
      case MergeStep::find_root:
        return column.find_root();
      case MergeStep::find_component:
        return column.find_component();
      case MergeStep::make_pole:
        return column.make_pole();
    }
  }
}

/// A block to a merge. If any neighbours are close, one thread goes through the poles and gathers them into clusters.
template <class R>
__global__ void __launch_bounds__(merge_threads) cluster_kernel(const __grid_constant__ Level<R> level) {
  const BlockTeam<merge_threads> team;
  const int begin = level.merge(static_cast<int>(blockIdx.x)).begin;
  const int end = begin + level.counts[begin];
  bool crowded = false;
  for (int l = begin + 1 + team.rank(); l < end; l += team.size) {
    crowded |= algo::detail::are_close(level.sorted[l - 1], level.sorted[l]);
  }
  if (!team.lockstep_any(crowded) || team.rank() != 0) {
    return;
  }
  int cluster = begin;
  int aside = end;
  algo::Pole<R> previous = level.sorted[begin];
  for (int l = begin + 1; l < end; ++l) {
    algo::Pole<R> pole = level.sorted[l];
    if (algo::detail::are_close(previous, pole)) {
      const R square = algo::mul_add(pole.z, pole.z, previous.z * previous.z);
      const R inverse = algo::rsqrt(square);
      const algo::Rotation<R> g{pole.z * inverse, previous.z * inverse};
      algo::rotate(g, previous.top, pole.top);
      algo::rotate(g, previous.bottom, pole.bottom);
      const R move = algo::min(g.s * g.s, R(1)) * (pole.d - previous.d);
      previous.d += move;
      pole.d -= move;
      pole.z = square * inverse;
      level.kept[--aside] = previous;
      level.deflated[aside] = {l, -g.s, g.c / previous.z};
    } else {
      level.kept[cluster++] = previous;
    }
    level.clusters[l] = cluster;
    previous = pole;
  }
  level.kept[cluster] = previous;
  level.counts[begin] = cluster + 1 - begin;
}

/// The columns of each merge's U from `first` on, `width` of them, by columns of n. A thread takes part of a row.
template <class R>
__global__ void __launch_bounds__(merge_threads)
    merge_matrix_kernel(const __grid_constant__ Level<R> level, int first, int width, R* u) {
  const auto i = static_cast<int>(blockIdx.x * merge_threads + threadIdx.x);
  if (i >= level.n) {
    return;
  }
  const auto merge = level.merge_of(i);
  const int roots_end = merge.begin + level.counts[merge.begin];
  const int place = level.places[i];
  const int cluster = level.clusters[place];
  const R z = level.sorted[place].z;
  const R d = cluster < 0 ? R(0) : level.kept[cluster].d;
  const R component = cluster < 0 ? R(0) : z / level.kept[cluster].z * level.components[cluster];
  for (int c = static_cast<int>(blockIdx.y); c < min(width, merge.end - merge.begin - first); c += gridDim.y) {
    const int j = merge.begin + first + c;
    R entry = 0;
    if (j >= roots_end) {
      const DeflatedColumn<R> column = level.deflated[j];
      const bool earlier = cluster >= 0 && place < column.place && cluster == level.clusters[column.place];
      entry = place == column.place ? column.own : earlier ? column.along * z : R(0);
    } else if (cluster >= 0) {
      entry = component * algo::reciprocal(level.roots[j].distance_to(d)) * level.lengths[j];
    }
    u[i + Index{c} * level.n] = entry;
  }
}

/// The product for merges that are too small to call cuBLAS for each. A thread takes one entry.
template <class R>
__global__ void __launch_bounds__(merge_threads)
    small_merge_kernel(const __grid_constant__ Level<R> level, const R* halves, const R* u, R* merged) {
  const auto i = static_cast<int>(blockIdx.x * merge_threads + threadIdx.x);
  if (i >= level.n) {
    return;
  }
  const auto merge = level.merge_of(i);
  if (static_cast<int>(blockIdx.y) >= merge.end - merge.begin) {
    return;
  }
  const Index n = level.n;
  const int begin = i < merge.middle ? merge.begin : merge.middle;
  const int end = i < merge.middle ? merge.middle : merge.end;
  R sum = 0;
  for (int l = begin; l < end; ++l) {
    sum = algo::mul_add(halves[i + (l - begin) * n], u[l + blockIdx.y * n], sum);
  }
  merged[i + blockIdx.y * n] = sum;
}

}  // namespace shoal::detail::cuda
