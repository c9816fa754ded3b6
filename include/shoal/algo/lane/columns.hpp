// The algorithms of lu.hpp and substitute.hpp, with the same bits, for a matrix of constant size that is too large for
// registers. One column at a time is in registers, and goes through all its steps before it is stored.
#pragma once

#include "shoal/algo/lane/substitute.hpp"

namespace shoal::algo {

template <Number S, int N>
struct Column {
  using L = LaneOf<S>;

  SHOAL_INLINE explicit Column(const S* from) {
    SHOAL_UNROLL_FIXED
    for (int i = 0; i < N; ++i) {
      x[i] = from[i];
    }
  }

  SHOAL_INLINE void store(S* to) const {
    SHOAL_UNROLL_FIXED
    for (int i = 0; i < N; ++i) {
      to[i] = x[i];
    }
  }

  /// Repeats the first `steps` steps, and then calls `then.template operator()<steps>()` if there are more to come.
  /// `chosen(i, k)` is where step k took row i for its pivot.
  template <int K = 0, class Chosen, class Then>
  SHOAL_INLINE void eliminate(Factors<S> f, int steps, Chosen chosen, Then then) {
    if (K == steps) {
      then.template operator()<K>();
    } else if constexpr (K + 1 < N) {
      const S top = x[K];
      S found = top;
      SHOAL_UNROLL_FIXED
      for (int i = K + 1; i < N; ++i) {
        const Mask<L> here = chosen(i, K);
        found = select(here, x[i], found);
        x[i] = select(here, top, x[i]);
      }
      x[K] = found;
      SHOAL_UNROLL_FIXED
      for (int i = K + 1; i < N; ++i) {
        x[i] = neg_mul_add(f.a(i, K), found, x[i]);
      }
      eliminate<K + 1>(f, steps, chosen, then);
    }
  }

  /// Makes step K, of which this is the column. Returns where its pivot is regular, and sets `chosen[i]` for i > K.
  template <int K>
  SHOAL_INLINE Mask<L> make_step(Factors<S> f, Mask<L>* chosen) {
    const S top = x[K];
    L size = pivot_size(top);
    Position<L> row(K);
    SHOAL_UNROLL_FIXED
    for (int i = K + 1; i < N; ++i) {
      const L candidate = pivot_size(x[i]);
      const Mask<L> larger = size < candidate;
      size = max(size, candidate);
      x[K] = select(larger, x[i], x[K]);
      row = select(larger, Position<L>(i), row);
    }
    const Divisor<S> divisor = divisor_for(x[K]);
    f.pivots[K] = row;
    f.divisors[K] = divisor;
    SHOAL_UNROLL_FIXED
    for (int i = K + 1; i < N; ++i) {
      chosen[i] = row == Position<L>(i);
      x[i] = divisor.divide(select(chosen[i], top, x[i]));
    }
    return is_regular(x[K]);
  }

  SHOAL_INLINE void substitute_upper(Factors<S> f) {
    SHOAL_UNROLL_FIXED
    for (int k = N - 1; k >= 0; --k) {
      x[k] = f.divisors[k].divide(x[k]);
      SHOAL_UNROLL_FIXED
      for (int i = N - 2; i >= 0; --i) {
        if (i < k) {
          x[i] = neg_mul_add(f.a(i, k), x[k], x[i]);
        }
      }
    }
  }

  S x[N];
};

/// `between` is called once for each column.
template <int N, Number S, class Between>
SHOAL_INLINE Mask<LaneOf<S>> factor_lu_by_columns(Factors<S> f, Between between) {
  Mask<LaneOf<S>> regular = LaneOf<S>(0) < LaneOf<S>(1);
  // A pack loads a mask for less than it takes to compare, whereas a GPU thread has no room for so many.
  Mask<LaneOf<S>> masks[N][N];
  const auto chosen = [&](int i, int k) SHOAL_INLINE_LAMBDA {
    if constexpr (std::floating_point<LaneOf<S>>) {
      return f.pivots[k] == i;
    } else {
      return masks[k][i];
    }
  };
  SHOAL_NO_UNROLL
  for (int j = 0; j < N; ++j) {
    between();
    Column<S, N> column(&f.a(0, j));
    column.eliminate(f, j, chosen, [&]<int K>() SHOAL_INLINE_LAMBDA {
      regular = column.template make_step<K>(f, masks[K]) && regular;
    });
    column.store(&f.a(0, j));
  }
  return regular;
}

/// Overwrites x with A^-1 x, after either form of the factorization.
template <int N, Number S>
SHOAL_INLINE void solve_column(Factors<S> f, S* x) {
  Column<S, N> column(x);
  column.eliminate(
      f, N, [&](int i, int k) SHOAL_INLINE_LAMBDA { return f.pivots[k] == Position<LaneOf<S>>(i); },
      [&]<int K>() SHOAL_INLINE_LAMBDA {});
  column.substitute_upper(f);
  column.store(x);
}

}  // namespace shoal::algo
