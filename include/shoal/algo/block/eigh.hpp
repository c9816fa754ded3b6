// The Hermitian eigenproblem with a whole block on one matrix, under the conventions of lane/eigh.hpp.
#pragma once

#include "shoal/algo/block/tile_basis.hpp"
#include "shoal/algo/block/tridiagonalize.hpp"
#include "shoal/algo/scalar/outcome.hpp"
#include "shoal/algo/scalar/phase.hpp"
#include "shoal/algo/scalar/scaling.hpp"

namespace shoal::algo {

namespace detail {

/// As `normalise_phase`, for a unit vector that is spread over a group.
template <SmallTeam T, Number S, int N>
SHOAL_INLINE void normalise_column(T group, BlockRow<T, S, N>& x) {
  LaneOf<S> largest = 0;
  int own_row = group.rank();
  S own = zero<S>();
  x.for_each(group, [&](int i, S entry) SHOAL_INLINE_LAMBDA {
    const LaneOf<S> size = is_complex<S> ? dot_add(entry, entry, LaneOf<S>(0)) : abs(real(entry));
    const bool larger = size > largest;
    largest = larger ? size : largest;
    own_row = larger ? i : own_row;
    own = select(larger, entry, own);
  });
  const int row = group.argmax(largest, own_row);
  LeadingComponent<S> leading;
  leading.include(row, broadcast(group, own, row % T::size));
  const S phase = leading.phase();
  SHOAL_UNROLL
  for (int s = 0; s < x.slots; ++s) {
    x.entry[s] = leading.normalised(x.column(group, s), x.entry[s], phase);
  }
}

}  // namespace detail

/// Fills `a` from the lower triangle of the tile, with a real diagonal and padded with zeros. `mirrored` completes it
/// to a Hermitian matrix. The block must have synchronised, and has again at the end.
template <SmallTeam T, Number S, int N>
SHOAL_INLINE void take_rows(T group, int row, int n, bool mirrored, BlockScratch<S, N>& scratch, BlockRow<T, S, N>& a) {
  a.fill(group, [&](int j) SHOAL_INLINE_LAMBDA {
    const bool above = j > row;
    const S x =
        row < n && j < n && (mirrored || !above) ? scratch.matrix()(above ? j : row, above ? row : j) : zero<S>();
    return j == row ? from_real<S>(real(x)) : select(above, conj(x), x);
  });
  group.sync();
}

/// For 1 <= n <= N. `a` comes from `take_rows`, and `block` is the Team of all threads. Leaves w in `scratch.values`
/// and, if asked, q V in the tile. Only where q is the identity, as `unitary` says, is the phase of the vectors fixed.
template <class Whole, SmallTeam T, Number S, int N>
SHOAL_INLINE Status eigh(Whole block, T group, int n, bool vectors, bool unitary, BlockRow<T, S, N>& a,
                         BlockRow<T, S, N>& q, BlockScratch<S, N>& scratch) {
  using R = LaneOf<S>;
  const int own = block.rank() / T::size;
  const StridedRef<S> tile = scratch.matrix();
  Magnitude<R> magnitude;
  a.for_each(group, [&](int /*j*/, S entry) SHOAL_INLINE_LAMBDA { magnitude.include(entry); });
  // Scaling needs only the exponent.
  const Scaling<R> scaling = scaling_for(detail::from_leading_bits<R>(block.highest(leading_bits(magnitude.value()))));
  SHOAL_UNROLL
  for (S& entry : a.entry) {
    entry = scaling.finite ? entry * scaling.down : zero<S>();
  }
  tridiagonalize(group, own, n, vectors, a, q, scratch);
  a.for_each(group, [&](int j, S entry) SHOAL_INLINE_LAMBDA {
    if (j == own) {
      scratch.values[j] = real(entry);
    }
  });
  q.for_each(group, [&](int j, S entry) SHOAL_INLINE_LAMBDA { tile(own, j) = entry; });
  group.sync();
  const bool converged = divide_and_conquer(group, own, n, scratch, TileBasis<S, N>{tile, vectors ? n : 0});
  const bool solved = scaling.finite && converged;

  // From here on the group has column `own`, and moves it to its place.
  const R value = scratch.poles[own].d;
  const int before = place_of_column(group, own, n, scratch);
  const int place = solved && own < n ? before : own;
  if (group.rank() == 0) {
    scratch.values[place] = solved ? value * scaling.up : not_a_number<R>();
  }
  if (vectors) {
    q.fill(group, [&](int i) SHOAL_INLINE_LAMBDA { return tile(i, own); });
    if (unitary) {
      detail::normalise_column(group, q);
    }
    group.sync();
    q.for_each(group, [&](int i, S entry) SHOAL_INLINE_LAMBDA { tile(i, place) = solved ? entry : not_a_number<S>(); });
  }
  group.sync();
  return status_of<R>({scaling.finite, converged, Status::no_convergence});
}

}  // namespace shoal::algo
