// The generalized Hermitian eigenproblem A x = w B x as a standard one. With B = L L^H, the matrix C = L^-1 A L^-H has
// the same eigenvalues, and its eigenvectors y give x = L^-H y, for which x^H B x = 1.
// This has the steps that lane/pencil.hpp, team/pencil.hpp and block/pencil.hpp share.
#pragma once

#include "shoal/algo/lane/square.hpp"
#include "shoal/algo/lane_team.hpp"
#include "shoal/algo/scalar/bulk.hpp"
#include "shoal/algo/scalar/divisor.hpp"
#include "shoal/algo/scalar/outcome.hpp"
#include "shoal/algo/scalar/phase.hpp"

namespace shoal::algo {

template <Lane L>
struct Reduction {
  StatusCode<L> status;
  L up;  ///< Multiplies the eigenvalues of C.

  /// Multiplies A. NaN after a failure, so that the eigensolver gives up at once.
  [[nodiscard]] SHOAL_INLINE L down() const {
    return select(status == StatusCode<L>(0), reciprocal(up), not_a_number<L>());
  }
};

/// From the bulks (bulk.hpp) of A and B. B is not scaled: its factor has square roots, and may be graded to any degree.
template <Lane L>
SHOAL_INLINE Reduction<L> reduction_for(L bulk, L metric_bulk, Mask<L> definite) {
  const StatusCode<L> status =
      or_failure<L>(StatusCode<L>(0), !(is_finite(bulk) && is_finite(metric_bulk)), Status::nonfinite);
  return {or_failure<L>(status, !definite, Status::not_positive_definite), reciprocal(safety_factor(bulk))};
}

/// The bulk of the part of a Hermitian matrix, or of a factor, that is read.
template <class T, class Lower>
SHOAL_INLINE auto lower_bulk(T team, int n, Lower a) {
  decltype(real(a(0, 0))) bulk(0);
  SHOAL_UNROLL
  for (int i = team.rank(); i < n; i += team.size) {
    bulk = add_bulk(real(a(i, i)), bulk);
    SHOAL_UNROLL
    for (int j = 0; j < i; ++j) {
      bulk = add_bulk(a(i, j), bulk);
    }
  }
  return team.sum(bulk);
}

namespace detail {

/// Puts the reciprocals on the diagonal of a given L, and returns where none is zero.
template <class T, class Lower>
SHOAL_INLINE auto adopt_factor(T team, int n, Lower l) {
  using S = std::remove_reference_t<decltype(l(0, 0))>;
  using L = LaneOf<S>;
  L zeros(0);
  SHOAL_UNROLL
  for (int j = team.rank(); j < n; j += team.size) {
    zeros = select(real(l(j, j)) == L(0), L(1), zeros);
    l(j, j) = from_real<S>(divisor_for(real(l(j, j))).divide(L(1)));
  }
  return team.max(zeros) == L(0);
}

/// As `normalise_phase`, for column j, whose squares may be out of range. Returns its bulk.
template <Number S>
SHOAL_INLINE LaneOf<S> fix_phase(StridedRef<S> x, int n, int j) {
  using L = LaneOf<S>;
  L bulk(0);
  LeadingComponent<S> leading;
  SHOAL_UNROLL
  for (int i = 0; i < n; ++i) {
    bulk = add_bulk(x(i, j), bulk);
    if constexpr (!is_complex<S>) {
      leading.include(i, x(i, j));
    }
  }
  if constexpr (is_complex<S>) {
    const L down = downscale(bulk) * L(0x1p-32);
    SHOAL_UNROLL
    for (int i = 0; i < n; ++i) {
      leading.include(i, x(i, j) * down);
    }
  }
  const S phase = leading.phase();
  SHOAL_UNROLL
  for (int i = 0; i < n; ++i) {
    x(i, j) = leading.normalised(i, x(i, j), phase);
  }
  return bulk;
}

}  // namespace detail

/// From `count` eigenvalues of C, and `columns` restored vectors of n rows, to the results and their status. The
/// largest component of each vector becomes real and positive. The team has synchronised at the end.
///
/// `standard` is the status of C. If C or a result is not finite although A and B are, the pencil is `singular`.
template <class T, Number S, Lane L>
SHOAL_INLINE StatusCode<L> finish_pencil(T team, L* values, int count, StridedRef<S> x, int n, int columns,
                                         Reduction<L> reduction, StatusCode<L> standard) {
  L bulk(0);
  SHOAL_UNROLL
  for (int j = team.rank(); j < count; j += team.size) {
    values[j] = values[j] * reduction.up;
    bulk = add_bulk(values[j], bulk);
    if (columns > 0) {
      bulk = bulk + detail::fix_phase(x, n, j);
    }
  }
  const Mask<L> stalled = standard == StatusCode<L>(static_cast<int>(Status::no_convergence));
  const StatusCode<L> status =
      or_failure<L>(or_failure<L>(reduction.status, stalled, Status::no_convergence),
                    !is_finite(team.sum(bulk)) || StatusCode<L>(0) < standard, Status::singular);
  if (const Mask<L> failed = StatusCode<L>(0) < status; any(failed)) {
    SHOAL_UNROLL
    for (int j = team.rank(); j < count; j += team.size) {
      values[j] = select(failed, not_a_number<L>(), values[j]);
      SHOAL_UNROLL
      for (int i = 0; columns > 0 && i < n; ++i) {
        x(i, j) = select(failed, not_a_number<S>(), x(i, j));
      }
    }
  }
  team.sync();
  return status;
}

}  // namespace shoal::algo
