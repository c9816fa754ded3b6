// The generalized Hermitian eigenproblem A x = w B x as a standard one. With B = L L^H, the matrix C = L^-1 A L^-H has
// the same eigenvalues, and its eigenvectors y give x = L^-H y, for which x^H B x = 1.
#pragma once

#include "shoal/algo/lane/square.hpp"
#include "shoal/algo/lane_team.hpp"
#include "shoal/algo/scalar/bulk.hpp"
#include "shoal/algo/scalar/divisor.hpp"
#include "shoal/algo/scalar/outcome.hpp"
#include "shoal/algo/scalar/phase.hpp"

namespace shoal::algo {

/// A lower triangle, row after row.
template <Number S>
struct PackedLower {
  S* data;

  SHOAL_INLINE static constexpr int size(int n) { return n * (n + 1) / 2; }
  SHOAL_INLINE S& operator()(int row, int col) const { return data[size(row) + col]; }
};

/// A thread on its own has at most eight rows, in registers, and unrolls everything. A team has its matrices in shared
/// memory, and unrolls inner loops far enough for their loads to overlap.
template <class T>
inline constexpr int outer_unroll = std::same_as<T, Solo> ? 8 : 1;
template <class T>
inline constexpr int inner_unroll = std::same_as<T, Solo> ? 8 : 4;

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
  SHOAL_UNROLL_BY(outer_unroll<T>)
  for (int i = team.rank(); i < n; i += team.size) {
    bulk = add_bulk(real(a(i, i)), bulk);
    SHOAL_UNROLL_BY(inner_unroll<T>)
    for (int j = 0; j < i; ++j) {
      bulk = add_bulk(a(i, j), bulk);
    }
  }
  return team.sum(bulk);
}

namespace detail {

/// Overwrites B with L, but for the reciprocals on its diagonal, and returns where every pivot was positive.
/// Column j is found from those before it, `Lines` rows at a time. Rows beyond n stand for the first.
template <int Lines, class T, class Lower>
SHOAL_INLINE auto factor_metric(T team, int n, Lower l) {
  using S = std::remove_reference_t<decltype(l(0, 0))>;
  using L = LaneOf<S>;
  Mask<L> definite = L(0) < L(1);
  SHOAL_UNROLL_BY(outer_unroll<T>)
  for (int j = 0; j < n; ++j) {
    L removed(0);
    SHOAL_UNROLL_BY(inner_unroll<T>)
    for (int k = 0; k < j; ++k) {
      removed = dot_add(l(j, k), l(j, k), removed);
    }
    const L square = real(l(j, j)) - removed;
    definite = definite && is_positive(square);
    const Divisor<L> root = root_divisor(select(definite, square, L(1)));
    SHOAL_UNROLL_BY(outer_unroll<T>)
    for (int first = j + 1 + team.rank(); first < n; first += Lines * team.size) {
      int rows[Lines];
      S sum[Lines];
      for (int r = 0; r < Lines; ++r) {
        rows[r] = first + r * team.size < n ? first + r * team.size : first;
        sum[r] = l(rows[r], j);
      }
      SHOAL_UNROLL_BY(inner_unroll<T>)
      for (int k = 0; k < j; ++k) {
        for (int r = 0; r < Lines; ++r) {
          sum[r] = neg_mul_add(l(rows[r], k), conj(l(j, k)), sum[r]);
        }
      }
      for (int r = 0; r < Lines; ++r) {
        l(rows[r], j) = divide_by_root(sum[r], root);
      }
    }
    team.sync();
    if (team.rank() == 0) {
      l(j, j) = from_real<S>(root.inverse);
    }
  }
  return definite;
}

/// The same form from a given L. It returns where no diagonal entry is zero.
template <class T, class Lower>
SHOAL_INLINE auto adopt_factor(T team, int n, Lower l) {
  using S = std::remove_reference_t<decltype(l(0, 0))>;
  using L = LaneOf<S>;
  L zeros(0);
  SHOAL_UNROLL_BY(outer_unroll<T>)
  for (int j = team.rank(); j < n; j += team.size) {
    zeros = select(real(l(j, j)) == L(0), L(1), zeros);
    l(j, j) = from_real<S>(divisor_for(real(l(j, j))).divide(L(1)));
  }
  return team.max(zeros) == L(0);
}

/// Which of L, conj(L) and L^H a substitution solves with.
enum class Factor { plain, conjugate, adjoint };

/// Solves for the first `length` entries of the lines `first`, `first + size`, ..., `Lines` at a time to share the
/// loads of L. Lines beyond n stand for the first.
template <Factor Form, int Lines, class T, Number S, class Lower>
SHOAL_INLINE void solve_lines(T team, int n, int length, Lower l, StridedRef<S> x, int first) {
  S* lines[Lines];
  for (int r = 0; r < Lines; ++r) {
    lines[r] = &x(first + r * team.size < n ? first + r * team.size : first, 0);
  }
  SHOAL_UNROLL_BY(outer_unroll<T>)
  for (int step = 0; step < length; ++step) {
    const int i = Form == Factor::adjoint ? length - 1 - step : step;
    S sum[Lines];
    for (int r = 0; r < Lines; ++r) {
      sum[r] = lines[r][i * x.col_step];
    }
    SHOAL_UNROLL_BY(inner_unroll<T>)
    for (int earlier = 0; earlier < step; ++earlier) {
      const int k = Form == Factor::adjoint ? length - 1 - earlier : earlier;
      const S entry = Form == Factor::plain ? l(i, k) : conj(Form == Factor::adjoint ? l(k, i) : l(i, k));
      for (int r = 0; r < Lines; ++r) {
        sum[r] = neg_mul_add(entry, lines[r][k * x.col_step], sum[r]);
      }
    }
    const LaneOf<S> inverse = real(l(i, i));
    for (int r = 0; r < Lines; ++r) {
      lines[r][i * x.col_step] = sum[r] * inverse;
    }
  }
}

/// As `normalise_phase`, for column j, whose squares may be out of range. Returns its bulk.
template <class T, Number S>
SHOAL_INLINE LaneOf<S> fix_phase(StridedRef<S> x, int n, int j) {
  using L = LaneOf<S>;
  L bulk(0);
  LeadingComponent<S> leading;
  SHOAL_UNROLL_BY(inner_unroll<T>)
  for (int i = 0; i < n; ++i) {
    bulk = add_bulk(x(i, j), bulk);
    if constexpr (!is_complex<S>) {
      leading.include(i, x(i, j));
    }
  }
  if constexpr (is_complex<S>) {
    const L down = downscale(bulk) * L(0x1p-32);
    SHOAL_UNROLL_BY(inner_unroll<T>)
    for (int i = 0; i < n; ++i) {
      leading.include(i, x(i, j) * down);
    }
  }
  const S phase = leading.phase();
  SHOAL_UNROLL_BY(inner_unroll<T>)
  for (int i = 0; i < n; ++i) {
    x(i, j) = leading.normalised(i, x(i, j), phase);
  }
  return bulk;
}

}  // namespace detail

/// From the lower triangles of A and of B, or with `factored` of L, to that of C in `a`. `l` is left for
/// `restore_vectors`. Where the status is not `ok`, C is NaN. The team must have synchronised, and has again at the
/// end.
template <int Lines = 1, Number S, LaneTeam<LaneOf<S>> T, class Lower>
SHOAL_INLINE Reduction<LaneOf<S>> reduce_pencil(T team, int n, StridedRef<S> a, Lower l, bool factored) {
  using L = LaneOf<S>;
  const L bulk = lower_bulk(team, n, a);
  const L metric_bulk = lower_bulk(team, n, l);
  team.sync();
  const Reduction<L> reduction = reduction_for(
      bulk, metric_bulk, factored ? detail::adopt_factor(team, n, l) : detail::factor_metric<Lines>(team, n, l));
  const L factor = reduction.down();
  SHOAL_UNROLL_BY(outer_unroll<T>)
  for (int i = team.rank(); i < n; i += team.size) {
    a(i, i) = from_real<S>(real(a(i, i)) * factor);
    SHOAL_UNROLL_BY(inner_unroll<T>)
    for (int j = 0; j < i; ++j) {
      const S entry = a(i, j) * factor;
      a(i, j) = entry;
      a(j, i) = conj(entry);
    }
  }
  team.sync();
  SHOAL_UNROLL_BY(outer_unroll<T>)
  for (int j = team.rank(); j < n; j += Lines * team.size) {
    detail::solve_lines<detail::Factor::plain, Lines, T, S>(team, n, n, l, {a.data, a.col_step, a.row_step}, j);
  }
  team.sync();
  SHOAL_UNROLL_BY(outer_unroll<T>)
  for (int i = team.rank(); i < n; i += Lines * team.size) {
    const int length = i + (Lines - 1) * team.size + 1;
    detail::solve_lines<detail::Factor::conjugate, Lines>(team, n, length < n ? length : n, l, a, i);
  }
  team.sync();
  return reduction;
}

/// X <- L^-H Y in place. Column j belongs to thread j mod size, as in `finish_pencil`.
template <int Lines = 1, Number S, LaneTeam<LaneOf<S>> T, class Lower>
SHOAL_INLINE void restore_vectors(T team, int n, StridedRef<S> x, Lower l) {
  SHOAL_UNROLL_BY(outer_unroll<T>)
  for (int j = team.rank(); j < n; j += Lines * team.size) {
    detail::solve_lines<detail::Factor::adjoint, Lines, T, S>(team, n, n, l, {x.data, x.col_step, x.row_step}, j);
  }
}

/// From `count` eigenvalues of C, and `columns` restored vectors of n rows, to the results and their status. The
/// largest component of each vector becomes real and positive. The team has synchronised at the end.
///
/// `standard` is the status of C. If C or a result is not finite although A and B are, the pencil is `singular`.
template <class T, Number S, Lane L>
SHOAL_INLINE StatusCode<L> finish_pencil(T team, L* values, int count, StridedRef<S> x, int n, int columns,
                                         Reduction<L> reduction, StatusCode<L> standard) {
  L bulk(0);
  SHOAL_UNROLL_BY(outer_unroll<T>)
  for (int j = team.rank(); j < count; j += team.size) {
    values[j] = values[j] * reduction.up;
    bulk = add_bulk(values[j], bulk);
    if (columns > 0) {
      bulk = bulk + detail::fix_phase<T>(x, n, j);
    }
  }
  const Mask<L> stalled = standard == StatusCode<L>(static_cast<int>(Status::no_convergence));
  const StatusCode<L> status =
      or_failure<L>(or_failure<L>(reduction.status, stalled, Status::no_convergence),
                    !is_finite(team.sum(bulk)) || StatusCode<L>(0) < standard, Status::singular);
  if (const Mask<L> failed = StatusCode<L>(0) < status; any(failed)) {
    SHOAL_UNROLL_BY(outer_unroll<T>)
    for (int j = team.rank(); j < count; j += team.size) {
      values[j] = select(failed, not_a_number<L>(), values[j]);
      SHOAL_UNROLL_BY(inner_unroll<T>)
      for (int i = 0; columns > 0 && i < n; ++i) {
        x(i, j) = select(failed, not_a_number<S>(), x(i, j));
      }
    }
  }
  team.sync();
  return status;
}

}  // namespace shoal::algo
