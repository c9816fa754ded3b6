// Divide and conquer for a real symmetric tridiagonal T, scaled to size one, from blocks of two rows upwards.
//
// Tearing a coupling e out of T leaves two blocks and the term |e| v v^T, where v is +-1 in the two rows that it
// joined. In the basis of the blocks' eigenvectors their union is D + rho z z^T, whose eigenvalues solve the secular
// equation. All merges of one size run at once, with a group of threads to each eigenvalue. They are applied straight
// to Q.
#pragma once

#include "shoal/algo/block/secular.hpp"
#include "shoal/algo/lane/jacobi.hpp"

namespace shoal::algo {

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
template <SmallTeam T, Number S, int N, class R>
SHOAL_INLINE int sort_poles(T group, int j, Merge<R> merge, BlockScratch<S, N>& scratch) {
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
/// This is serial, and seldom needed. Every thread of the merge repeats it, and rotates its share of `rows` rows of Q.
template <Number S, int N, class R>
SHOAL_INLINE int deflate(int thread, int threads, int rows, int count, Merge<R> merge, BlockScratch<S, N>& scratch) {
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
      SHOAL_NO_UNROLL
      for (int i = thread; i < rows; i += threads) {
        rotate(g, scratch.matrix()(i, previous_column), scratch.matrix()(i, column));
      }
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

/// Replaces pole j, and with `vectors` column j of Q, by those of the union of two blocks.
template <SmallTeam T, Number S, int N, class R>
SHOAL_INLINE void merge_blocks(T group, int j, int rows, Merge<R> merge, BlockScratch<S, N>& scratch) {
  using Column = BlockRow<T, S, N>;
  const int r = j - merge.begin;
  const R rho = abs(merge.coupling);
  Pole<R>* const poles = scratch.kept + merge.begin;
  const int* const columns = scratch.kept_columns + merge.begin;
  int count = sort_poles(group, j, merge, scratch);
  group.sync();
  bool crowded = false;
  for_each_share<2>(group, merge.begin + 1, merge.begin + count, [&](int l, bool /*present*/) SHOAL_INLINE_LAMBDA {
    crowded |= are_close(scratch.sorted[l - 1], scratch.sorted[l]);
  });
  if (group.ballot(crowded) != 0) {
    count = deflate(r * T::size + group.rank(), (merge.end - merge.begin) * T::size, rows, count, merge, scratch);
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
  Column column;
  column.fill(group, [&](int i) SHOAL_INLINE_LAMBDA {
    return rows > 0 && r >= count && j < merge.end ? scratch.matrix()(i, columns[r]) : zero<S>();
  });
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
    if (rows > 0) {
      SHOAL_UNROLL
      for (int from = 0; from < T::size; ++from) {
        const S* const source = &scratch.matrix()(group.rank(), group.broadcast(own_source, from));
        const R component = group.broadcast(own, from);
        SHOAL_UNROLL
        for (int s = 0; s < Column::slots; ++s) {
          column.entry[s] = mul_add(source[s * T::size], component, column.entry[s]);
        }
      }
    }
  }
  square = group.sum(square);
  const R length = r < count ? rsqrt(square) : R(1);
  const Pole<R> merged{root.origin + root.offset, 0, group.sum(top) * length, group.sum(bottom) * length};
  group.sync();
  if (j < merge.end) {
    if (group.rank() == 0) {
      scratch.poles[j] = r < count ? merged : poles[r];
    }
    if (rows > 0) {
      column.for_each(group, [&](int i, S entry) SHOAL_INLINE_LAMBDA { scratch.matrix()(i, j) = entry * length; });
    }
  }
  group.sync();
}

/// One rotation solves each block of two rows. The first group of the two rotates their columns of Q.
template <SmallTeam T, Number S, int N, class Coupling>
SHOAL_INLINE void solve_pairs(T group, int j, bool vectors, Coupling coupling_before, BlockScratch<S, N>& scratch) {
  using R = LaneOf<S>;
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
  if (vectors) {
    SHOAL_UNROLL
    for (int s = 0; s < N / T::size; ++s) {
      const int i = group.rank() + s * T::size;
      rotate(g, scratch.matrix()(i, j), scratch.matrix()(i, j + 1));
    }
  }
}

}  // namespace detail

/// T has `scratch.values` on its diagonal, and `scratch.couplings` beside it. Its eigenvalues go to `scratch.poles`, in
/// no order, and with `vectors` the tile is multiplied by its eigenvectors. Group j takes column j. The block must have
/// synchronised, and has again at the end. Returns whether all roots converged.
template <SmallTeam T, Number S, int N>
SHOAL_INLINE bool divide_and_conquer(T group, int j, int n, bool vectors, BlockScratch<S, N>& scratch) {
  using R = LaneOf<S>;
  const auto coupling_before = [&](int i)
                                   SHOAL_INLINE_LAMBDA { return 0 < i && i < n ? scratch.couplings[i - 1] : R(0); };
  detail::solve_pairs(group, j, vectors, coupling_before, scratch);
  if (j == 0 && group.rank() == 0) {
    scratch.stalled = 0;
  }
  group.sync();
  SHOAL_NO_UNROLL
  for (int half = 2; half < n; half *= 2) {
    // A group beyond the matrix has an empty merge of its own.
    const int begin = j < n ? j & -(2 * half) : j;
    const int end = j < n ? (begin + 2 * half < n ? begin + 2 * half : n) : j;
    detail::merge_blocks(group, j, vectors ? n : 0,
                         detail::Merge<R>{begin, begin + half, end, coupling_before(begin + half)}, scratch);
  }
  return scratch.stalled == 0;
}

}  // namespace shoal::algo
