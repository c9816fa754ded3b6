// What every route of a LinearCall does alike.
#pragma once

#include "core/call.hpp"
#include "shoal/algo/scalar/determinant.hpp"
#include "shoal/algo/scalar/outcome.hpp"

namespace shoal::detail {

SHOAL_INLINE bool is_determinant(Operation operation) {
  return operation == Operation::det || operation == Operation::slogdet;
}

/// Whether it starts with Gaussian elimination.
SHOAL_INLINE bool eliminates(Operation operation) {
  return operation <= Operation::slogdet && operation != Operation::lu_solve;
}

/// Whether A is multiplied by its `safety_factor`. Factors that the caller sees are those of A itself.
SHOAL_INLINE bool is_made_safe(Operation operation) {
  return eliminates(operation) && operation != Operation::lu_factor;
}

/// Whether the result is the factors.
SHOAL_INLINE bool writes_factors(Operation operation) {
  return operation == Operation::lu_factor || operation == Operation::cholesky;
}

SHOAL_INLINE bool has_single_column(const LinearCall& call) { return call.b.present() && call.b.cols == 1; }

/// The columns to find, unless they are that single one.
inline Index several_columns(const LinearCall& call) {
  return call.operation == Operation::inv || call.b.cols > 1 ? call.x.cols : 0;
}

SHOAL_INLINE Status failure_of(Operation operation) {
  return operation == Operation::cholesky ? Status::not_positive_definite : Status::singular;
}

/// A triangle is completed to a Hermitian matrix, whose two triangles then serve for L and for L^H. This gives the
/// entry below the diagonal, from the one of a pair that was read.
template <algo::Number S>
SHOAL_INLINE S lower_entry(const LinearCall& call, S given) {
  return call.conjugate != (call.a.region.side < 0) ? algo::conj(given) : given;
}

template <algo::Number S>
SHOAL_INLINE S diagonal_entry(const LinearCall& call, S given) {
  if (call.operation == Operation::cholesky) {
    return algo::from_real<S>(algo::real(given));
  }
  return call.conjugate ? algo::conj(given) : given;
}

template <algo::Number S>
SHOAL_INLINE S coefficient(const Operand& each, algo::Complex<double> common, Index b) {
  return each.present() ? each.at<S>(b) : rounded<S>(common);
}

/// Sets `pivot` to a row from k to n - 1 whatever the caller gave, and returns whether that is it.
SHOAL_INLINE bool take_pivot(const LinearCall& call, Index b, int k, int& pivot) {
  const int given = call.pivots.at<std::int32_t>(b, k);
  const bool valid = k <= given && given < call.a.rows;
  pivot = valid ? given : k;
  return valid;
}

/// The matrix had been multiplied by `factor`. Returns false if its elimination overflowed.
template <algo::Number S>
SHOAL_INLINE bool store_determinant(const LinearCall& call, Index b, algo::Determinant<S> determinant,
                                    algo::LaneOf<S> factor) {
  determinant.unscale(factor, static_cast<int>(call.a.rows));
  call.x.at<S>(b) = call.logarithm.present() ? determinant.sign() : determinant.value();
  if (call.logarithm.present()) {
    call.logarithm.at<algo::LaneOf<S>>(b) = determinant.logarithm();
  }
  return determinant.is_valid();
}

/// Writes the status of member b and, if it failed, NaN over whatever has been stored for it. The work is shared among
/// `threads` callers.
template <algo::Number S>
SHOAL_INLINE void finish_member(const LinearCall& call, Index b, Status status, int thread = 0, int threads = 1) {
  if (thread == 0 && call.status.present()) {
    call.status.at<Status>(b) = status;
  }
  if (status == Status::ok) {
    return;
  }
  SHOAL_NO_UNROLL
  for (int row = thread; row < call.x.rows; row += threads) {
    SHOAL_NO_UNROLL
    for (Index col = 0; col < call.x.cols; ++col) {
      if (call.x.region.side == 0 || col <= row) {
        call.x.at<S>(b, row, col) = algo::not_a_number<S>();
      }
    }
    if (call.pivots.written) {
      call.pivots.at<std::int32_t>(b, row) = -1;
    }
    if (call.logarithm.present()) {
      call.logarithm.at<algo::LaneOf<S>>(b) = algo::not_a_number<algo::LaneOf<S>>();
    }
  }
}

}  // namespace shoal::detail
