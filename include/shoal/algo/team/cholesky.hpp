// A = L L^H in a Team's memory, by panels. The lower triangle is read and overwritten; the upper is scratch.
#pragma once

#include "shoal/algo/scalar/divisor.hpp"
#include "shoal/algo/team/tile.hpp"

namespace shoal::algo {

namespace detail {

/// At each step the threads that hold the diagonal block publish their entries of the column, as a row of the upper
/// triangle. In the end L^H stands beside the panel, for the update.
template <class B, Team T, Number S>
SHOAL_INLINE bool factor_cholesky_panel(T team, int n, int start, Tile<S> a) {
  using R = LaneOf<S>;
  PanelRows<B::largest, B::panel, T, S> own(team, n, start, a);
  bool definite = true;
  SHOAL_UNROLL
  for (int k = 0; k < B::panel; ++k) {
    const int step = start + k;
    if (step >= n) {
      break;
    }
    SHOAL_UNROLL
    for (int r = 0; r * T::size < B::panel && r < own.slots; ++r) {
      if (step <= own.row[r] && own.row[r] < start + B::panel) {
        a(step, own.row[r]) = conj(own.entry[r][k]);
      }
    }
    team.sync();

    const S* const published = a.aligned_row(step, start);
    const R square = real(published[k]);
    definite = definite && is_positive(square);
    const Divisor<R> root = root_divisor(square);
    S multiplier[own.slots];
    SHOAL_UNROLL
    for (int r = 0; r < own.slots; ++r) {
      const S entry = own.row[r] == step ? from_real<S>(root.scaled) : divide_by_root(own.entry[r][k], root);
      own.entry[r][k] = entry;
      multiplier[r] = divide_by_root(entry, root);
    }
    SHOAL_UNROLL
    for (int j = k + 1; j < B::panel; ++j) {
      const S above = published[j];
      SHOAL_UNROLL
      for (int r = 0; r < own.slots; ++r) {
        own.entry[r][j] = neg_mul_add(multiplier[r], above, own.entry[r][j]);
      }
    }
  }
  team.sync();
  SHOAL_UNROLL
  for (int r = 0; r < own.slots; ++r) {
    if (own.row[r] >= 0) {
      S* const to = a.aligned_row(own.row[r], start);
      SHOAL_UNROLL
      for (int j = 0; j < B::panel; ++j) {
        to[j] = own.entry[r][j];
      }
    }
    if (B::panel < B::largest && own.row[r] >= start + B::panel) {
      SHOAL_UNROLL
      for (int j = 0; j < B::panel; ++j) {
        a(start + j, own.row[r]) = conj(own.entry[r][j]);
      }
    }
  }
  team.sync();
  return definite;
}

}  // namespace detail

/// Returns whether every pivot was positive. Ends synchronised.
template <class B, Team T, Number S>
SHOAL_INLINE bool factor_cholesky(T team, int n, Tile<S> a) {
  bool definite = true;
  SHOAL_NO_UNROLL
  for (int start = 0; start < n && start < B::largest; start += B::panel) {
    definite &= detail::factor_cholesky_panel<B>(team, n, start, a);
    if (const int next = start + B::panel; next < n && next < B::largest) {
      subtract_product<B::panel, B::columns>(team, n - next, n - next, B::panel, a.from(next, start),
                                             a.from(start, next), a.from(next, next));
      team.sync();
    }
  }
  return definite;
}

}  // namespace shoal::algo
