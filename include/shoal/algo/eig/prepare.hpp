// What comes before the nonsymmetric eigenproblem, whoever solves it: screening, balancing and scaling.
#pragma once

#include "shoal/algo/eig/balance.hpp"
#include "shoal/algo/scalar/outcome.hpp"
#include "shoal/algo/scalar/scaling.hpp"

namespace shoal::algo {

/// The size to which a matrix is scaled. Sums of squares stay in range, and the entries that matter in a graded matrix
/// have most of the exponents below them. It is also just short of where LAPACK would scale again.
template <std::floating_point R>
inline constexpr R working_size = static_cast<R>(sizeof(R) == 4 ? 0x1p36 : 0x1p452);

/// An entry below this may have lost digits to underflow.
template <std::floating_point R>
inline constexpr R underflow_floor = Limits<R>::smallest_normal / Limits<R>::epsilon;

template <Lane L>
struct Prepared {
  StatusCode<L> status;
  Block<L> core;
  L up;    ///< Multiplies the eigenvalues.
  L size;  ///< Of the largest part. A tiny matrix stays short of the working size.
};

namespace detail {

template <class T, Number S>
SHOAL_INLINE LaneOf<S> magnitude_of(T team, SquareRef<S> a) {
  Magnitude<LaneOf<S>> magnitude;
  SHOAL_NO_UNROLL
  for (int j = team.rank(); j < a.n; j += team.size) {
    SHOAL_UNROLL_BY(4)
    for (int i = 0; i < a.n; ++i) {
      magnitude.include(a(i, j));
    }
  }
  return team.max(magnitude.value());
}

template <class T, Number S, class F>
SHOAL_INLINE void transform_entries(T team, SquareRef<S> a, F f) {
  team.sync();
  SHOAL_NO_UNROLL
  for (int j = team.rank(); j < a.n; j += team.size) {
    SHOAL_UNROLL_BY(2)
    for (int i = 0; i < a.n; ++i) {
      a(i, j) = f(a(i, j));
    }
  }
  team.sync();
}

}  // namespace detail

/// A matrix that is not finite becomes zero. Scaling comes after balancing, which needs even the entries that are 1e600
/// times smaller than others.
template <Number S, LaneTeam<LaneOf<S>> T>
SHOAL_INLINE Prepared<LaneOf<S>> prepare_eig(T team, SquareRef<S> a, bool balanced, Balancing<LaneOf<S>> balancing) {
  using L = LaneOf<S>;
  using P = Position<L>;
  using Limit = Limits<Real<L>>;
  SHOAL_NO_UNROLL
  for (int j = team.rank(); j < a.n; j += team.size) {
    balancing.rows[j] = L(j);
    balancing.scales[j] = L(1);
  }
  L magnitude = detail::magnitude_of(team, a);
  const Mask<L> finite = magnitude <= L(Limit::largest);
  if (anywhere(team, !finite)) {
    detail::transform_entries(team, a, [&](S x) SHOAL_INLINE_LAMBDA { return select(finite, x, zero<S>()); });
    magnitude = select(finite, magnitude, L(0));
  }

  Block<L> core{P(0), P(a.n - 1)};
  if (balanced) {
    team.sync();
    core = balance(team, a, balancing);
    magnitude = detail::magnitude_of(team, a);
  }
  const L up = floor_power_of_two(max(magnitude * L(1 / working_size<Real<L>>), L(4 * Limit::smallest_normal)));
  const L down = reciprocal(up);
  detail::transform_entries(team, a, [&](S x) SHOAL_INLINE_LAMBDA { return x * down; });
  return {or_failure<L>(P(0), !finite, Status::nonfinite), core, up, magnitude * down};
}

/// From the eigenvalues of the prepared matrix to the results, which are NaN where the status that it returns is not
/// `ok`. With `real_only` an eigenvalue fails whose imaginary part exceeds the rounding error of the core's largest:
/// less than that appears even in a Hermitian matrix.
template <Lane L, LaneTeam<L> T>
SHOAL_INLINE StatusCode<L> finish_eigenvalues(T team, int n, Complex<L>* values, const Prepared<L>& prepared,
                                              bool real_only) {
  StatusCode<L> status = prepared.status;
  if (real_only) {
    L radius(0);
    L imaginary(0);
    SHOAL_NO_UNROLL
    for (int j = team.rank(); j < n; j += team.size) {
      radius = max(radius, select(prepared.core.contains(j), largest_part(values[j]), L(0)));
      imaginary = max(imaginary, abs(values[j].im));
    }
    const L tolerance = team.max(radius) * L(4 * (n < 4 ? 4 : n) * Limits<Real<L>>::epsilon);
    status = or_failure<L>(status, tolerance < team.max(imaginary), Status::complex_eigenvalue);
  }
  team.sync();
  SHOAL_NO_UNROLL
  for (int j = team.rank(); j < n; j += team.size) {
    // Adding zero makes every zero positive, the last trace that other matrices in lockstep could leave.
    const Complex<L> value = values[j] * prepared.up + zero<Complex<L>>();
    values[j] = select(status == StatusCode<L>(0), value, not_a_number<Complex<L>>());
  }
  team.sync();
  return status;
}

}  // namespace shoal::algo
