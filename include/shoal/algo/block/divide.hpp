// Divide and conquer for a real symmetric tridiagonal T, scaled to size one, from blocks of one row upwards.
//
// Tearing a coupling e out of T leaves two blocks and the term |e| v v^T, where v is +-1 in the two rows that it
// joined. In the basis of the blocks' eigenvectors their union is D + rho z z^T, whose eigenvalues solve the secular
// equation. All merges of one size run at once, with a group of threads to each eigenvalue. They are applied straight
// to Q.
#pragma once

#include "shoal/algo/block/secular.hpp"
#include "shoal/algo/scalar/rotation.hpp"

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

/// Puts pole j in its place among those of its merge.
template <SmallTeam T, Number S, int N, class R>
SHOAL_INLINE void sort_poles(T group, int j, Merge<R> merge, BlockScratch<S, N>& scratch) {
  const Pole<R> own = scratch.poles[j];
  int before = 0;
  SHOAL_UNROLL_BY(4)
  for (int l = merge.begin + group.rank(); l < merge.end; l += T::size) {
    before += static_cast<int>(l < j ? scratch.poles[l].d <= own.d : scratch.poles[l].d < own.d);
  }
  const int place = merge.begin + group.sum(before);
  if (group.rank() == 0 && j < merge.end) {
    scratch.sorted[place] = j < merge.middle ? Pole<R>{own.d, own.bottom, own.top, 0}
                                             : Pole<R>{own.d, merge.coupling < 0 ? -own.top : own.top, 0, own.bottom};
    scratch.sorted_columns[place] = j;
  }
}

/// Sets aside the poles that are eigenvalues already, to within rounding error, and returns how many are kept.
/// They are those with a negligible z, and one of any two so close that a rotation can move its z to the other.
///
/// This is serial. Every thread of the merge repeats it, and rotates its share of `rows` rows of Q.
template <Number S, int N, class R>
SHOAL_INLINE int deflate(int thread, int threads, int rows, Merge<R> merge, BlockScratch<S, N>& scratch) {
  constexpr R tolerance = Limits<R>::epsilon;
  int kept_end = merge.begin;
  int aside = merge.end;
  const auto put = [&](int place, Pole<R> pole, int column) SHOAL_INLINE_LAMBDA {
    if (thread == 0) {
      scratch.kept[place] = pole;
      scratch.kept_columns[place] = column;
    }
  };
  Pole<R> previous{0, 0, 0, 0};
  int previous_column = -1;
  SHOAL_NO_UNROLL
  for (int l = merge.begin; l < merge.end; ++l) {
    Pole<R> pole = scratch.sorted[l];
    const int column = scratch.sorted_columns[l];
    if (!(abs(merge.coupling * pole.z) > tolerance)) {
      put(--aside, pole, column);
      continue;
    }
    const R gap = pole.d - previous.d;
    const R square = mul_add(pole.z, pole.z, previous.z * previous.z);
    if (previous_column >= 0 && abs(gap * pole.z * previous.z) <= tolerance * square) {
      const R inverse = rsqrt(square);
      const Rotation<R> g{pole.z * inverse, previous.z * inverse};
      rotate(g, previous.top, pole.top);
      rotate(g, previous.bottom, pole.bottom);
      const R move = min(g.s * g.s, R(1)) * gap;
      previous.d += move;
      pole.d -= move;
      pole.z = square * inverse;
      SHOAL_NO_UNROLL
      for (int i = thread; i < rows; i += threads) {
        rotate(g, scratch.matrix()(i, previous_column), scratch.matrix()(i, column));
      }
      put(--aside, previous, previous_column);
    } else if (previous_column >= 0) {
      put(kept_end++, previous, previous_column);
    }
    previous = pole;
    previous_column = column;
  }
  if (previous_column >= 0) {
    put(kept_end++, previous, previous_column);
  }
  return kept_end - merge.begin;
}

/// The z_i for which the computed roots are exact, up to a common factor (Loewner's formula). With these in place of
/// the given ones, the vectors are orthogonal however close the roots are (Gu and Eisenstat).
template <SmallTeam T, std::floating_point R>
SHOAL_INLINE R exact_component(T group, const Pole<R>* poles, const Root<R>* roots, int count, R rho, int i) {
  const R d = poles[i].d;
  R product = 1;
  SHOAL_UNROLL_BY(4)
  for (int l = group.rank(); l < count; l += T::size) {
    product *= roots[l].distance_to(d) * reciprocal(l == i ? rho : d - poles[l].d);
  }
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
  sort_poles(group, j, merge, scratch);
  group.sync();
  const int count = deflate(r * T::size + group.rank(), (merge.end - merge.begin) * T::size, rows, merge, scratch);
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

  // The eigenvector of D + rho z z^T is z_l / (d_l - root).
  Pole<R> merged = poles[r];
  Column column;
  column.fill(group, [&](int i) SHOAL_INLINE_LAMBDA {
    return rows > 0 && r >= count && j < merge.end ? scratch.matrix()(i, columns[r]) : zero<S>();
  });
  R length = 1;
  if (r < count) {
    merged = {root.origin + root.offset, 0, 0, 0};
    R square = 0;
    SHOAL_UNROLL_BY(2)
    for (int l = 0; l < count; ++l) {
      const Pole<R> pole = scratch.sorted[merge.begin + l];
      const R component = pole.z * reciprocal(root.distance_to(pole.d));
      square = mul_add(component, component, square);
      merged.top = mul_add(component, pole.top, merged.top);
      merged.bottom = mul_add(component, pole.bottom, merged.bottom);
      if (rows > 0) {
        const S* const source = &scratch.matrix()(group.rank(), columns[l]);
        SHOAL_UNROLL
        for (int s = 0; s < Column::slots; ++s) {
          column.entry[s] = mul_add(source[s * T::size], component, column.entry[s]);
        }
      }
    }
    length = rsqrt(square);
  }
  group.sync();
  if (j < merge.end) {
    if (group.rank() == 0) {
      scratch.poles[j] = {merged.d, 0, merged.top * length, merged.bottom * length};
    }
    if (rows > 0) {
      column.for_each(group, [&](int i, S entry) SHOAL_INLINE_LAMBDA { scratch.matrix()(i, j) = entry * length; });
    }
  }
  group.sync();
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
  if (group.rank() == 0) {
    scratch.poles[j] = {scratch.values[j] - (abs(coupling_before(j)) + abs(coupling_before(j + 1))), 0, 1, 1};
    scratch.stalled = 0;
  }
  group.sync();
  SHOAL_NO_UNROLL
  for (int half = 1; half < n; half *= 2) {
    // A group beyond the matrix has an empty merge of its own.
    const int begin = j < n ? j & -(2 * half) : j;
    const int end = j < n ? (begin + 2 * half < n ? begin + 2 * half : n) : j;
    detail::merge_blocks(group, j, vectors ? n : 0,
                         detail::Merge<R>{begin, begin + half, end, coupling_before(begin + half)}, scratch);
  }
  return scratch.stalled == 0;
}

}  // namespace shoal::algo
