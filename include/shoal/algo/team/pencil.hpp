// The generalized problem of pencil.hpp in the scratch of a standard one, so that as many teams run at once.
//
// The matrix is in registers while L is in the tile. The eigensolver needs all of both, so B is loaded and factored a
// second time to restore the vectors. `load_metric()` puts its lower triangle in the tile, and synchronises.
#pragma once

#include "shoal/algo/pencil.hpp"
#include "shoal/algo/team/scratch.hpp"

namespace shoal::algo {

namespace detail {

/// Overwrites B with L, but for the reciprocals on its diagonal, and returns whether every pivot was positive. Each
/// column is found from those before it. Its loop is compiled for the slots from `First` on, which are still alive.
template <class Rows, int First = 0, SmallTeam T, Number S>
SHOAL_INLINE bool factor_tile(T team, int n, StridedRef<S> l, bool definite = true) {
  SHOAL_NO_UNROLL
  for (int j = First * T::size; j < (First + 1) * T::size && j < n; ++j) {
    S* rows[Rows::slots];
    S sums[Rows::slots];
    SHOAL_UNROLL
    for (int r = First; r < Rows::slots; ++r) {
      rows[r] = &l(Rows::exists(team, r) ? Rows::row(team, r) : j, 0);
      sums[r] = rows[r][j];
    }
    SHOAL_UNROLL_BY(4)
    for (int k = 0; k < j; ++k) {
      const S entry = conj(l(j, k));
      SHOAL_UNROLL
      for (int r = First; r < Rows::slots; ++r) {
        sums[r] = neg_mul_add(rows[r][k], entry, sums[r]);
      }
    }
    const LaneOf<S> square = team.broadcast(real(sums[First]), j % T::size);
    definite = definite && is_positive(square);
    const auto root = root_divisor(definite ? square : LaneOf<S>(1));
    team.sync();
    SHOAL_UNROLL
    for (int r = First; r < Rows::slots; ++r) {
      if (const int row = Rows::row(team, r); Rows::exists(team, r) && row >= j) {
        rows[r][j] = row == j ? from_real<S>(root.inverse) : divide_by_root(sums[r], root);
      }
    }
    team.sync();
  }
  if constexpr (First + 1 < Rows::slots) {
    return factor_tile<Rows, First + 1>(team, n, l, definite);
  } else {
    return definite;
  }
}

/// The same form from B, or with `factored` from L.
template <class Rows, SmallTeam T, Number S>
SHOAL_INLINE bool prepare_metric(T team, int n, StridedRef<S> l, bool factored) {
  const bool definite = factored ? adopt_factor(team, n, l) : factor_tile<Rows>(team, n, l);
  team.sync();
  return definite;
}

/// Calls `f(row, col, entry)` for the thread's entries.
template <SmallTeam T, Number S, int N, class F>
SHOAL_INLINE void for_each_entry(T team, TeamRows<T, S, N>& x, F f) {
  SHOAL_UNROLL
  for (int r = 0; r < x.slots; ++r) {
    if (x.exists(team, r)) {
      SHOAL_UNROLL
      for (int j = 0; j < N; ++j) {
        f(x.row(team, r), j, x.entry[r][j]);
      }
    }
  }
}

/// Each row x <- x L^-H, or `Backward` x <- x conj(L)^-1. Forward, an entry depends only on those before it.
template <bool Backward, SmallTeam T, Number S, int N>
SHOAL_INLINE void divide_rows(int n, TeamRows<T, S, N>& x, StridedRef<S> l) {
  SHOAL_UNROLL
  for (int step = 0; step < N; ++step) {
    if (const int k = Backward ? N - 1 - step : step; k < n) {
      const LaneOf<S> inverse = real(l(k, k));
      SHOAL_UNROLL
      for (auto& row : x.entry) {
        row[k] = row[k] * inverse;
      }
      SHOAL_UNROLL
      for (int later = step + 1; later < N; ++later) {
        const int j = Backward ? N - 1 - later : later;
        const S entry = conj(Backward ? l(k, j) : l(j, k));
        SHOAL_UNROLL
        for (auto& row : x.entry) {
          row[j] = neg_mul_add(row[k], entry, row[j]);
        }
      }
    }
  }
}

}  // namespace detail

/// From the lower triangle of A in the tile to that of C, which is NaN where the status is not `ok`. The team must have
/// synchronised, and has again at the end. What lies beyond n may be anything, and reaches nothing else.
template <SmallTeam T, Number S, int N, class Load>
SHOAL_INLINE Reduction<LaneOf<S>> reduce_pencil(T team, int n, bool factored, EighScratch<S, N>& scratch,
                                                Load load_metric) {
  using Rows = TeamRows<T, S, N>;
  const StridedRef<S> tile{scratch.tile, scratch.pitch, 1};
  const LaneOf<S> bulk = lower_bulk(team, n, tile);
  Rows x{};
  detail::for_each_entry(team, x, [&](int i, int j, S& entry) SHOAL_INLINE_LAMBDA {
    const S given = j > i ? conj(tile(j, i)) : tile(i, j);
    entry = j == i ? from_real<S>(real(given)) : given;
  });
  team.sync();
  load_metric();
  const LaneOf<S> metric_bulk = lower_bulk(team, n, tile);
  team.sync();
  const auto reduction = reduction_for(bulk, metric_bulk, detail::prepare_metric<Rows>(team, n, tile, factored));
  const LaneOf<S> down = reduction.down();
  detail::for_each_entry(team, x, [&](int, int, S& entry) SHOAL_INLINE_LAMBDA { entry = entry * down; });

  // The lower triangle of C needs only the upper one of A L^-H, which is turned round in the room that L leaves.
  SHOAL_NO_UNROLL
  for (int pass = 0; pass < 2; ++pass) {
    detail::divide_rows<false>(n, x, tile);
    team.sync();
    detail::for_each_entry(team, x, [&](int i, int j, S entry) SHOAL_INLINE_LAMBDA {
      if (pass == 1 || j >= i) {
        tile(i, j + 1 - pass) = entry;
      }
    });
    team.sync();
    if (pass == 0) {
      detail::for_each_entry(team, x,
                             [&](int i, int j, S& entry) SHOAL_INLINE_LAMBDA { entry = conj(tile(j, i + 1)); });
    }
  }
  return reduction;
}

/// X <- L^-H Y in the tile, with the same synchronisation.
template <SmallTeam T, Number S, int N, class Load>
SHOAL_INLINE void restore_vectors(T team, int n, bool factored, EighScratch<S, N>& scratch, Load load_metric) {
  using Rows = TeamRows<T, S, N>;
  const StridedRef<S> tile{scratch.tile, scratch.pitch, 1};
  Rows columns{};
  detail::for_each_entry(team, columns, [&](int j, int i, S& entry) SHOAL_INLINE_LAMBDA { entry = tile(i, j); });
  team.sync();
  load_metric();
  detail::prepare_metric<Rows>(team, n, tile, factored);
  detail::divide_rows<true>(n, columns, tile);
  team.sync();
  detail::for_each_entry(team, columns, [&](int j, int i, S entry) SHOAL_INLINE_LAMBDA { tile(i, j) = entry; });
  team.sync();
}

}  // namespace shoal::algo
