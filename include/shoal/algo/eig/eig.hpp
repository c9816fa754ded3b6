// The eigenproblem A V = V diag(w) of a general matrix: prepare, reduce to Hessenberg form, iterate, back-substitute.
//
// w has no order, but a real matrix's conjugate pairs stand side by side, the one above the real axis first. Each
// column of V has length one and its largest component real and positive. Where the status is not `ok`, all is NaN.
#pragma once

#include "shoal/algo/eig/hessenberg.hpp"
#include "shoal/algo/eig/vectors.hpp"

namespace shoal::algo {

/// The memory that a LaneTeam shares, laid out from `base`.
///
/// With vectors, Z stands on top of the matrix in one array of 2n rows, so that one loop transforms the columns of
/// both.
template <Number S>
struct EigScratch {
  using C = Complex<LaneOf<S>>;
  static constexpr int per_complex = is_complex<S> ? 1 : 2;

  S* base;
  int n;
  bool vectors;

  [[nodiscard]] SHOAL_INLINE int extra_rows() const { return vectors ? n : 0; }
  /// Odd, so that a row is spread over all banks, and all sets of a cache.
  [[nodiscard]] SHOAL_INLINE int pitch() const { return (extra_rows() + n) | 1; }
  [[nodiscard]] SHOAL_INLINE int lists() const { return vectors ? 3 : 1; }
  /// In numbers of type S.
  [[nodiscard]] SHOAL_INLINE int size() const { return n * (pitch() + lists() * per_complex); }

  [[nodiscard]] SHOAL_INLINE SquareRef<S> matrix() const { return {base + extra_rows(), n, pitch()}; }
  [[nodiscard]] SHOAL_INLINE C* values() const { return reinterpret_cast<C*>(base + n * pitch()); }
  [[nodiscard]] SHOAL_INLINE C* vector() const { return values() + n; }
  [[nodiscard]] SHOAL_INLINE C* unknowns() const { return values() + 2 * n; }

  /// It is done with before there are values.
  [[nodiscard]] SHOAL_INLINE Balancing<LaneOf<S>> balancing() const {
    auto* const reals = reinterpret_cast<LaneOf<S>*>(base + n * pitch());
    return {reals, reals + n};
  }
};

struct EigSettings {
  bool balance = true;
  bool real_only = false;  ///< See `finish_eigenvalues`.
};

/// Destroys `scratch.matrix()`, which the team must have written and then synchronised, and leaves w in
/// `scratch.values()`. With vectors, it calls `take_vector(j)` when `find_eigenvector` has left one in
/// `scratch.vector()`. Everything but the matrix must be the same for teams in lockstep.
template <Number S, LaneTeam<LaneOf<S>> T, template <Number> class Scratch, class TakeVector>
SHOAL_INLINE StatusCode<LaneOf<S>> eig(T team, Scratch<S> scratch, EigSettings settings, TakeVector take_vector) {
  using L = LaneOf<S>;
  const SquareRef<S> a = scratch.matrix();
  const Balancing<L> balancing = scratch.balancing();
  const int extra = scratch.extra_rows();
  Prepared<L> prepared = prepare_eig(team, a, settings.balance, balancing);
  // Z starts as P D. Scaling its rows by powers of two commutes with all that follows.
  SHOAL_NO_UNROLL
  for (int j = team.rank(); j < extra; j += team.size) {
    SHOAL_NO_UNROLL
    for (int i = 0; i < extra; ++i) {
      a(i - extra, j) = from_real<S>(select(balancing.rows[j] == L(i), balancing.scales[j], L(0)));
    }
  }
  reduce_to_hessenberg(team, a, extra);
  prepared.status =
      or_failure<L>(prepared.status, iterate_to_schur(team, a, extra, prepared.size), Status::no_convergence);
  read_eigenvalues(team, a, scratch.values());
  SHOAL_NO_UNROLL
  for (int j = 0; j < extra; ++j) {
    find_eigenvector(team, a, j, scratch.values(), prepared.status == StatusCode<L>(0), scratch.unknowns(),
                     scratch.vector());
    take_vector(j);
  }
  return finish_eigenvalues(team, a.n, scratch.values(), prepared, settings.real_only);
}

}  // namespace shoal::algo
