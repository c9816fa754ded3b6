// The Hermitian eigenproblem A = V diag(w) V^H with a Team to a matrix, by the method of lane/eigh.hpp.
#pragma once

#include "shoal/algo/scalar/outcome.hpp"
#include "shoal/algo/scalar/phase.hpp"
#include "shoal/algo/scalar/scaling.hpp"
#include "shoal/algo/team/tridiagonal_ql.hpp"
#include "shoal/algo/team/tridiagonalize.hpp"

namespace shoal::algo {

namespace detail {

/// Fills `a` with full rows, scaled to size one and padded with zeros, from the lower triangle in the scratch.
template <SmallTeam T, Number S, int N>
SHOAL_INLINE Scaling<LaneOf<S>> take_hermitian(T team, int n, EighScratch<S, N>& scratch, TeamRows<T, S, N>& a) {
  using Rows = TeamRows<T, S, N>;
  // First make the tile the whole padded matrix, in a short loop: the unrolled one below then has no cases.
  Magnitude<LaneOf<S>> magnitude;
  SHOAL_NO_UNROLL
  for (int row = team.rank(); row < N; row += T::size) {
    for (int col = 0; col <= row; ++col) {
      S x = row < n ? scratch.matrix(row, col) : zero<S>();
      x = select(col == row, from_real<S>(real(x)), x);
      magnitude.include(x);
      scratch.matrix(col, row) = conj(x);
      if (row >= n) {
        scratch.matrix(row, col) = x;
      }
    }
  }
  const auto scaling = scaling_for(team.max(magnitude.value()));
  team.sync();
  SHOAL_UNROLL
  for (int r = 0; r < Rows::slots; ++r) {
    SHOAL_UNROLL
    for (int j = 0; j < N; ++j) {
      a.entry[r][j] = Rows::exists(team, r) ? scratch.matrix(Rows::row(team, r), j) * scaling.down : zero<S>();
    }
  }
  team.sync();
  return scaling;
}

template <SmallTeam T, Number S, int N>
SHOAL_INLINE void set_identity(T team, TeamRows<T, S, N>& q) {
  using Rows = TeamRows<T, S, N>;
  SHOAL_UNROLL
  for (int r = 0; r < Rows::slots; ++r) {
    SHOAL_UNROLL
    for (int j = 0; j < N; ++j) {
      q.entry[r][j] = select(j / T::size == r && j % T::size == team.rank(), one<S>(), zero<S>());
    }
  }
}

/// Finds each eigenvalue's place by counting those before it, and writes it there, times `factor`.
template <SmallTeam T, Number S, int N>
SHOAL_INLINE void sort_values(T team, int n, bool solved, LaneOf<S> factor, EighScratch<S, N>& scratch) {
  using R = LaneOf<S>;
  SHOAL_NO_UNROLL
  for (int j = team.rank(); j < n; j += T::size) {
    const R value = scratch.tridiagonal[j].d;
    int place = 0;
    for (int i = 0; i < n; ++i) {
      const R other = scratch.tridiagonal[i].d;
      place += static_cast<int>(i < j ? other <= value : other < value);
    }
    place = solved ? place : j;
    scratch.place[j] = static_cast<std::uint8_t>(place);
    scratch.values[place] = solved ? value * factor : not_a_number<R>();
  }
  team.sync();
}

/// Moves z to the scratch in sorted order, where a thread can see a whole column and fix its phase.
template <SmallTeam T, Number S, int N>
SHOAL_INLINE void publish_vectors(T team, int n, bool solved, const TeamRows<T, S, N>& z, EighScratch<S, N>& scratch) {
  using Rows = TeamRows<T, S, N>;
  SHOAL_UNROLL
  for (int j = 0; j < N; ++j) {
    const int place = j < n ? scratch.place[j] : j;
    SHOAL_UNROLL
    for (int r = 0; r < Rows::slots; ++r) {
      if (Rows::exists(team, r)) {
        scratch.matrix(Rows::row(team, r), place) = z.entry[r][j];
      }
    }
  }
  team.sync();
  SHOAL_NO_UNROLL
  for (int j = team.rank(); j < n; j += T::size) {
    normalise_phase(&scratch.matrix(0, j), N, scratch.pitch);
    for (int i = 0; !solved && i < n; ++i) {
      scratch.matrix(i, j) = not_a_number<S>();
    }
  }
  team.sync();
}

}  // namespace detail

/// For 1 <= n <= N; n and `vectors` must be the same for teams in lockstep. Reads the lower triangle of
/// `scratch.matrix`, which the team must have written and then synchronised. Leaves w in `scratch.values` and, if
/// asked, V in `scratch.matrix`, visible to all threads, under the conventions of lane/eigh.hpp.
template <SmallTeam T, Number S, int N>
SHOAL_INLINE Status eigh(T team, int n, bool vectors, EighScratch<S, N>& scratch) {
  TeamRows<T, S, N> rows;
  const auto scaling = detail::take_hermitian(team, n, scratch, rows);
  tridiagonalize(team, n, rows, scratch);
  team.sync();
  if (!vectors) {
    const bool converged = tridiagonal_ql<false>(team, n, scratch.tridiagonal, rows);
    detail::sort_values(team, n, scaling.finite && converged, scaling.up, scratch);
    return status_of<LaneOf<S>>({scaling.finite, converged, Status::no_convergence});
  }
  detail::set_identity(team, rows);
  append_reflectors(team, n, rows, scratch);
  const bool converged = tridiagonal_ql<true>(team, n, scratch.tridiagonal, rows);
  detail::sort_values(team, n, scaling.finite && converged, scaling.up, scratch);
  detail::publish_vectors(team, n, scaling.finite && converged, rows, scratch);
  return status_of<LaneOf<S>>({scaling.finite, converged, Status::no_convergence});
}

}  // namespace shoal::algo
