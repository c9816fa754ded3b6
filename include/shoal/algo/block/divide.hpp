// Divide and conquer for a real symmetric tridiagonal T, scaled to size one, from blocks of two rows upwards.
//
// Tearing a coupling e out of T leaves two blocks and the term |e| v v^T, where v is +-1 in the two rows that it
// joined. In the basis of the blocks' eigenvectors their union is D + rho z z^T, whose eigenvalues solve the secular
// equation. All merges of one size run at once, with a group of threads to each eigenvalue. A `Basis` is told what
// becomes of the eigenvectors, and applies that straight to a matrix (tile_basis.hpp) or records it (merge_log.hpp).
#pragma once

#include "shoal/algo/block/secular.hpp"
#include "shoal/algo/lane/jacobi.hpp"

namespace shoal::algo {

/// What a merge has made of one of its places. Its places hold poles in ascending order: `kept` that have a
/// root, then up to `rotated` those that a rotation has set aside, then those that were negligible.
template <std::floating_point R>
struct MergedColumn {
  R pole;
  R z;
  Root<R> root;
  R length;    ///< Normalises the root's eigenvector, z_l / (d_l - root).
  int source;  ///< The pole's column, before the merge.
  int place;   ///< Within the merge.
  int kept;
  int rotated;
};

namespace detail {

/// The columns from `begin` to `end`, joined by `coupling` just before `middle`.
template <std::floating_point R>
struct Merge {
  int begin;
  int middle;
  int end;
  R coupling;
};

/// Whether a pole is an eigenvalue already, to within rounding error.
template <std::floating_point R>
SHOAL_INLINE bool is_negligible(Merge<R> merge, R z) {
  return !(abs(merge.coupling * z) > Limits<R>::epsilon);
}

/// Whether two poles are so close that a rotation can move the z of one to the other.
template <std::floating_point R>
SHOAL_INLINE bool are_close(Pole<R> lower, Pole<R> upper) {
  return abs((upper.d - lower.d) * upper.z * lower.z) <=
         Limits<R>::epsilon * mul_add(upper.z, upper.z, lower.z * lower.z);
}

/// Puts pole j in its place among those of its merge, the negligible ones last, and returns the number of the others.
template <SmallTeam T, class R, int N>
SHOAL_INLINE int sort_poles(T group, int j, Merge<R> merge, MergeScratch<R, N>& scratch) {
  const Pole<R> given = scratch.poles[j];
  const Pole<R> own = j < merge.middle ? Pole<R>{given.d, given.bottom, given.top, 0}
                                       : Pole<R>{given.d, merge.coupling < 0 ? -given.top : given.top, 0, given.bottom};
  const bool own_aside = is_negligible(merge, own.z);
  int before = 0;
  int count = 0;
  for_each_share<2>(group, merge.begin, merge.end, [&](int l, bool present) SHOAL_INLINE_LAMBDA {
    const Pole<R> other = scratch.poles[l];
    const bool aside = is_negligible(merge, l < merge.middle ? other.bottom : other.top);
    const bool lower = l < j ? other.d <= own.d : other.d < own.d;
    before += static_cast<int>(present & (aside == own_aside ? lower : own_aside));
    count += static_cast<int>(present & !aside);
  });
  const int place = merge.begin + group.sum(before);
  if (group.rank() == 0 && j < merge.end) {
    scratch.sorted[place] = scratch.kept[place] = own;
    scratch.sorted_columns[place] = scratch.kept_columns[place] = j;
  }
  return group.sum(count);
}

/// Sets aside one of any two close poles among the first `count`, and returns how many are kept.
///
/// This is serial, and seldom needed. Every thread of the merge repeats it, and takes its share of the basis.
template <class R, int N, class Basis>
SHOAL_INLINE int deflate(int thread, int threads, int count, Merge<R> merge, MergeScratch<R, N>& scratch,
                         const Basis& basis) {
  int kept_end = merge.begin;
  int aside = merge.begin + count;
  const auto put = [&](int place, Pole<R> pole, int column) SHOAL_INLINE_LAMBDA {
    if (thread == 0) {
      scratch.kept[place] = pole;
      scratch.kept_columns[place] = column;
    }
  };
  Pole<R> previous = scratch.sorted[merge.begin];
  int previous_column = scratch.sorted_columns[merge.begin];
  SHOAL_NO_UNROLL
  for (int l = merge.begin + 1; l < merge.begin + count; ++l) {
    Pole<R> pole = scratch.sorted[l];
    const int column = scratch.sorted_columns[l];
    const bool close = are_close(previous, pole);
    if (close) {
      const R square = mul_add(pole.z, pole.z, previous.z * previous.z);
      const R inverse = rsqrt(square);
      const Rotation<R> g{pole.z * inverse, previous.z * inverse};
      rotate(g, previous.top, pole.top);
      rotate(g, previous.bottom, pole.bottom);
      const R move = min(g.s * g.s, R(1)) * (pole.d - previous.d);
      previous.d += move;
      pole.d -= move;
      pole.z = square * inverse;
      basis.set_aside(thread, threads, g, aside - 1, previous_column, column);
    }
    put(close ? --aside : kept_end++, previous, previous_column);
    previous = pole;
    previous_column = column;
  }
  put(kept_end++, previous, previous_column);
  return kept_end - merge.begin;
}

/// The z_i for which the computed roots are exact, up to a common factor (Loewner's formula). With these in place of
/// the given ones, the vectors are orthogonal however close the roots are (Gu and Eisenstat).
template <SmallTeam T, std::floating_point R>
SHOAL_INLINE R exact_component(T group, const Pole<R>* poles, const Root<R>* roots, int count, R rho, int i) {
  const R d = poles[i].d;
  R product = 1;
  for_each_share<2>(group, 0, count, [&](int l, bool present) SHOAL_INLINE_LAMBDA {
    const R factor = roots[l].distance_to(d) * reciprocal(l == i ? rho : d - poles[l].d);
    product *= present ? factor : R(1);
  });
  R square = 1;
  SHOAL_UNROLL
  for (int from = 0; from < T::size; ++from) {
    square *= group.broadcast(product, from);
  }
  square = max(abs(square), Limits<R>::smallest_normal);
  return (poles[i].z < 0 ? -square : square) * rsqrt(square);
}

/// Replaces pole j, and column j of the basis, by those of the union of two blocks.
template <SmallTeam T, class R, int N, class Basis>
SHOAL_INLINE void merge_blocks(T group, int j, Merge<R> merge, MergeScratch<R, N>& scratch, const Basis& basis) {
  const int r = j - merge.begin;
  const R rho = abs(merge.coupling);
  Pole<R>* const poles = scratch.kept + merge.begin;
  const int* const columns = scratch.kept_columns + merge.begin;
  const int sizable = sort_poles(group, j, merge, scratch);
  int count = sizable;
  group.sync();
  bool crowded = false;
  for_each_share<2>(group, merge.begin + 1, merge.begin + count, [&](int l, bool /*present*/) SHOAL_INLINE_LAMBDA {
    crowded |= are_close(scratch.sorted[l - 1], scratch.sorted[l]);
  });
  if (group.ballot(crowded) != 0) {
    count = deflate(r * T::size + group.rank(), (merge.end - merge.begin) * T::size, count, merge, scratch, basis);
  }
  group.sync();
  Root<R> root{};
  if (!solve_secular(group, poles, count, rho, r, root)) {
    scratch.stalled = 1;
  }
  if (group.rank() == 0) {
    scratch.roots[j] = root;
  }
  group.sync();
  const R z = exact_component(group, poles, scratch.roots + merge.begin, r < count ? count : 0, rho, r);
  if (group.rank() == 0) {
    scratch.sorted[j] = {poles[r].d, z, poles[r].top, poles[r].bottom};
  }
  group.sync();

  // The eigenvector of D + rho z z^T is z_l / (d_l - root). The threads of a group take turns to find its components.
  auto column = basis.start_column(group, r >= count && j < merge.end, columns[r]);
  const int terms = r < count ? count : 0;
  R square = 0;
  R top = 0;
  R bottom = 0;
  SHOAL_NO_UNROLL
  for (int first = 0; group.lockstep_any(first < terms); first += T::size) {
    const bool present = first + group.rank() < terms;
    const Pole<R> pole = scratch.sorted[present ? merge.begin + first + group.rank() : j];
    const int own_source = present ? columns[first + group.rank()] : j;
    const R quotient = pole.z * reciprocal(root.distance_to(pole.d));
    const R own = present ? quotient : R(0);
    square = mul_add(own, own, square);
    top = mul_add(own, pole.top, top);
    bottom = mul_add(own, pole.bottom, bottom);
    basis.add_columns(group, own_source, own, column);
  }
  square = group.sum(square);
  const R length = r < count ? rsqrt(square) : R(1);
  const Pole<R> merged{root.origin + root.offset, 0, group.sum(top) * length, group.sum(bottom) * length};
  group.sync();
  if (j < merge.end) {
    if (group.rank() == 0) {
      scratch.poles[j] = r < count ? merged : poles[r];
    }
    basis.finish_column(group, j, column, MergedColumn<R>{poles[r].d, z, root, length, columns[r], r, count, sizable});
  }
  group.sync();
}

/// One rotation solves each block of two rows. The first group of the two rotates their columns of the basis.
template <SmallTeam T, class R, int N, class Coupling, class Basis>
SHOAL_INLINE void solve_pairs(T group, int j, Coupling coupling_before, MergeScratch<R, N>& scratch,
                              const Basis& basis) {
  if (j % 2 != 0) {
    return;
  }
  Square<R, 2> pair;
  pair(0, 0) = scratch.values[j] - abs(coupling_before(j));
  pair(1, 0) = coupling_before(j + 1);
  pair(1, 1) = scratch.values[j + 1] - abs(coupling_before(j + 2));
  const Rotation<R> g = annihilate(0, 1, couples(pair(1, 0), pair(0, 0), pair(1, 1)), pair);
  if (group.rank() == 0) {
    scratch.poles[j] = {pair(0, 0), 0, g.c, -g.s};
    scratch.poles[j + 1] = {pair(1, 1), 0, g.s, g.c};
  }
  basis.rotate_pair(group, j, g);
}

}  // namespace detail

/// T has `scratch.values` on its diagonal, and `scratch.couplings` beside it. Its eigenvalues go to `scratch.poles`, in
/// no order, and the basis is multiplied by its eigenvectors. Group j takes column j. The block must have
/// synchronised, and has again at the end. Returns whether all roots converged.
template <SmallTeam T, class R, int N, class Basis>
SHOAL_INLINE bool divide_and_conquer(T group, int j, int n, MergeScratch<R, N>& scratch, Basis basis) {
  const auto coupling_before = [&](int i)
                                   SHOAL_INLINE_LAMBDA { return 0 < i && i < n ? scratch.couplings[i - 1] : R(0); };
  detail::solve_pairs(group, j, coupling_before, scratch, basis);
  if (j == 0 && group.rank() == 0) {
    scratch.stalled = 0;
  }
  group.sync();
  SHOAL_NO_UNROLL
  for (int half = 2; half < n; half *= 2) {
    // A group beyond the matrix has an empty merge of its own.
    const int begin = j < n ? j & -(2 * half) : j;
    const int end = j < n ? (begin + 2 * half < n ? begin + 2 * half : n) : j;
    basis.next_level();
    detail::merge_blocks(group, j, detail::Merge<R>{begin, begin + half, end, coupling_before(begin + half)}, scratch,
                         basis);
  }
  return scratch.stalled == 0;
}

/// How many eigenvalues come before that of column j in ascending order.
template <SmallTeam T, class R, int N>
SHOAL_INLINE int place_of_column(T group, int j, int n, const MergeScratch<R, N>& scratch) {
  const R value = scratch.poles[j].d;
  int before = 0;
  for_each_share<4>(group, 0, n, [&](int l, bool present) SHOAL_INLINE_LAMBDA {
    const R other = scratch.poles[l].d;
    before += static_cast<int>(present & (l < j ? other <= value : other < value));
  });
  return group.sum(before);
}

}  // namespace shoal::algo
