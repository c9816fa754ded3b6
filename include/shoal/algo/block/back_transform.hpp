// Multiplies a few columns by the Q of cluster_reduction.hpp. They stay in registers while the reflectors pass.
//
// A block of N threads forms 16 groups, as in rows.hpp, and each group has `Columns` columns. The matrix is taken to
// end at row N, so that neither its padding nor the rows above a reflector take any work.
#pragma once

#include "shoal/algo/block/cluster_reduction.hpp"

namespace shoal::algo {

inline constexpr int panel_size = 16;

/// What the reduction of a matrix leaves.
template <Number S>
struct Reduced {
  ReducedRow<S>* rows;
  S* reflectors;  ///< n apart.
};

template <Number S, int N>
struct ReflectorPanel {
  S vectors[panel_size][N];
  S weights[panel_size];
};

/// `thread` is this one's rank in the block, which must have synchronised.
template <SmallTeam T, Number S, int N, int Columns, int Panel = N / panel_size - 1>
SHOAL_INLINE void back_transform(int thread, T group, int n, const Reduced<S>& reduced, ReflectorPanel<S, N>& panel,
                                 BlockRow<T, S, N> (&x)[Columns]) {
  constexpr int first_slot = Panel * panel_size / T::size;
  constexpr int slots = N / T::size;
  const int first_head = Panel * panel_size - (N - n);
  if (first_head + panel_size <= 1) {
    return;
  }
  const int row = thread - (N - n);
  if (thread >= Panel * panel_size) {
    SHOAL_UNROLL
    for (int q = 0; q < panel_size; ++q) {
      const int h = first_head + q;
      panel.vectors[q][thread] = h >= 1 && row >= h ? reduced.reflectors[h * n + row] : zero<S>();
    }
  }
  if (thread < panel_size && first_head + thread >= 1) {
    panel.weights[thread] = reduced.rows[first_head + thread].weight;
  }
  group.sync();
  SHOAL_NO_UNROLL
  for (int q = panel_size - 1; q >= 0 && first_head + q >= 1; --q) {
    S u[slots];
    SHOAL_UNROLL
    for (int s = first_slot; s < slots; ++s) {
      u[s] = panel.vectors[q][group.rank() + s * T::size];
    }
    S along[Columns];
    SHOAL_UNROLL
    for (int c = 0; c < Columns; ++c) {
      S sums[2] = {zero<S>(), zero<S>()};
      SHOAL_UNROLL
      for (int s = first_slot; s < slots; ++s) {
        sums[s % 2] = mul_conj_add(x[c].entry[s], u[s], sums[s % 2]);
      }
      along[c] = panel.weights[q] * sum(group, sums[0] + sums[1]);
    }
    SHOAL_UNROLL
    for (int c = 0; c < Columns; ++c) {
      SHOAL_UNROLL
      for (int s = first_slot; s < slots; ++s) {
        x[c].entry[s] = neg_mul_add(along[c], u[s], x[c].entry[s]);
      }
    }
  }
  group.sync();
  if constexpr (Panel > 0) {
    back_transform<T, S, N, Columns, Panel - 1>(thread, group, n, reduced, panel, x);
  }
}

}  // namespace shoal::algo
