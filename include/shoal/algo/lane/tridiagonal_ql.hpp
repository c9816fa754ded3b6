// Eigenvalues of a real symmetric tridiagonal matrix by the QL iteration.
//
// Each matrix of the Lane works on its own topmost unreduced block, so none waits for another's eigenvalue. Outside
// that block it keeps its bits and hands on identity rotations, which makes it independent of its neighbours.
#pragma once

#include "shoal/algo/scalar/ql_sweep.hpp"

namespace shoal::algo {

namespace detail {

/// Rows `first` to `last` inclusive, with the entries that start a sweep. Empty if the matrix is diagonal.
template <Lane L>
struct UnreducedBlock {
  Position<L> first = Position<L>(0);
  Position<L> last = Position<L>(0);
  L d_first = L(0);
  L e_first = L(1);
  L d_second = L(0);
  L d_last = L(0);
};

/// Also zeroes the negligible couplings, so that they stay dropped. All those before `settled` are zero already.
template <Lane L>
SHOAL_INLINE UnreducedBlock<L> topmost_block(int n, int settled, const L* d, L* e) {
  UnreducedBlock<L> block;
  Position<L> end(n - 1);
  L d_end = d[n - 1];
  SHOAL_UNROLL
  for (int i = n - 2; i >= settled; --i) {
    const Mask<L> coupled = couples(e[i], d[i], d[i + 1]);
    e[i] = select(coupled, e[i], L(0));
    block.first = select(coupled, Position<L>(i), block.first);
    block.last = select(coupled, end, block.last);
    block.d_first = select(coupled, d[i], block.d_first);
    block.e_first = select(coupled, e[i], block.e_first);
    block.d_second = select(coupled, d[i + 1], block.d_second);
    block.d_last = select(coupled, d_end, block.d_last);
    end = select(coupled, end, Position<L>(i));
    d_end = select(coupled, d_end, d[i]);
  }
  return block;
}

}  // namespace detail

/// Overwrites d with the eigenvalues, in no order, and destroys e. Returns where the iteration converged.
/// `Rotations` is one of rotations.hpp.
template <Lane L, class Rotations>
SHOAL_INLINE Mask<L> tridiagonal_ql(int n, L* d, L* e, Rotations& rotations) {
  int settled = 0;
  for (int sweeps = 0;; ++sweeps) {
    const detail::UnreducedBlock<L> block = detail::topmost_block(n, settled, d, e);
    const Mask<L> unfinished = block.first < block.last;
    if (!any(unfinished) || sweeps == max_sweeps_per_row * n) {
      rotations.flush();
      return !unfinished;
    }
    // A single matrix in registers needs constant loop bounds, and skips what is settled by branching.
    if constexpr (!std::floating_point<L>) {
      while (!any(unfinished && block.first == Position<L>(settled))) {
        ++settled;
      }
    }

    QlSweep<L> sweep(wilkinson_shift(block.d_first, block.e_first, block.d_second), block.d_last);
    SHOAL_UNROLL
    for (int i = n - 2; i >= settled; --i) {
      const Mask<L> inside = block.first <= Position<L>(i) && Position<L>(i) < block.last;
      if (!any(inside)) {
        continue;
      }
      // Outside, a coupling of one keeps the discarded arithmetic from raising floating-point exceptions.
      const auto [below, rotation] = sweep.step(inside, d[i], select(inside, e[i], L(1)));
      d[i + 1] = select(inside, below.d, d[i + 1]);
      e[i + 1] = select(inside, below.e, e[i + 1]);
      // Final if this is the block's first row; otherwise the next step overwrites it.
      const auto top = sweep.top();
      d[i] = select(inside, top.d, d[i]);
      e[i] = select(inside, top.e, e[i]);
      rotations.add(i, i + 1, rotation);
    }
  }
}

}  // namespace shoal::algo
