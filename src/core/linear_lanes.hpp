// A LinearCall with a matrix to a lane: for a GPU thread, a SIMD pack, and one matrix given to LAPACK.
#pragma once

#include "core/linear_call.hpp"
#include "shoal/algo/lane/cholesky.hpp"
#include "shoal/algo/lane/columns.hpp"

namespace shoal::detail {

/// Some columns of the right-hand sides, from column `first` on.
template <algo::Number S>
struct Columns {
  S* data;
  int pitch;
  int count;
  Index first;

  [[nodiscard]] SHOAL_INLINE S* column(int j) const { return data + j * pitch; }
};

/// Shoal's own algorithms, on up to `Group` rows or columns at a time.
template <algo::Number S, int Group>
struct LaneMethod {
  using Factors = algo::Factors<S>;

  SHOAL_INLINE static auto factor_lu(Factors f) {
    return algo::factor_lu<Group>(f, [] {});
  }
  SHOAL_INLINE static auto factor_cholesky(Factors f) { return algo::factor_cholesky<Group>(f.a); }
  SHOAL_INLINE static void order_multipliers(Factors f) { algo::order_multipliers(f); }

  /// Between phases. It is for a method whose matrix a compiler must not try to keep in registers.
  SHOAL_INLINE static void forget() {}

  /// A^-1 x, after `factor_lu`.
  SHOAL_INLINE static void solve(Factors f, Columns<S> x) {
    algo::for_groups<Group>(0, x.count, [&]<int Size>(int j) SHOAL_INLINE_LAMBDA {
      algo::replay_elimination<Size>(f, x.column(j), x.pitch);
    });
    substitute<false>(f, false, x);
  }

  SHOAL_INLINE static void exchange_rows(Factors f, Columns<S> x) {
    for (int j = 0; j < x.count; ++j) {
      SHOAL_UNROLL
      for (int k = 0; k < f.a.n - 1; ++k) {
        algo::exchange_rows(f.a.n, k, f.pivots[k], x.column(j));
      }
    }
  }

  template <bool Lower>
  SHOAL_INLINE static void substitute(Factors f, bool unit, Columns<S> x) {
    algo::for_groups<Group>(0, x.count, [&]<int Size>(int j) SHOAL_INLINE_LAMBDA {
      algo::substitute<Lower, Size>(f, unit, x.column(j), x.pitch);
    });
  }
};

/// From what was read to the matrix that is meant.
template <algo::Number S, class Io>
SHOAL_INLINE void complete_matrix(const LinearCall& call, const Io& io, algo::SquareRef<S> a) {
  if (call.a.region.side != 0) {
    SHOAL_UNROLL
    for (int j = 0; j < a.n; ++j) {
      if (call.a.region.gap != 0) {
        a(j, j) = call.diagonal.present() ? io.number(call.diagonal, j) : algo::one<S>();
      }
      a(j, j) = diagonal_entry(call, a(j, j));
      SHOAL_UNROLL
      for (int i = j + 1; i < a.n; ++i) {
        const S below = a(i, j);
        const S above = a(j, i);
        a(i, j) = lower_entry(call, call.a.region.side > 0 ? below : above);
        a(j, i) = call.operation == Operation::cholesky ? algo::zero<S>() : algo::conj(a(i, j));
      }
    }
  } else if (call.shifted) {
    const S scale = call.scale.present() ? io.number(call.scale, 0) : rounded<S>(call.common_scale);
    const S shift = call.shift.present() ? io.number(call.shift, 0) : rounded<S>(call.common_shift);
    SHOAL_UNROLL
    for (int j = 0; j < a.n; ++j) {
      algo::multiply(&a(0, j), a.n, scale);
      a(j, j) = a(j, j) + shift;
    }
  }
}

/// With the factors that the caller gave.
template <class Method, algo::Number S>
SHOAL_INLINE void substitute_given(const LinearCall& call, algo::Factors<S> f, Columns<S> x) {
  const auto conjugate_diagonal = [&]() SHOAL_INLINE_LAMBDA {
    SHOAL_UNROLL
    for (int k = 0; algo::is_complex<S> && call.operation == Operation::cho_solve && k < f.a.n; ++k) {
      f.a(k, k) = algo::conj(f.a(k, k));
      f.divisors[k] = f.divisors[k].conjugate();
    }
  };
  if (call.a.region.side >= 0) {
    if (call.operation == Operation::lu_solve) {
      Method::exchange_rows(f, x);
    }
    Method::template substitute<true>(f, call.operation == Operation::lu_solve, x);
  }
  if (call.operation != Operation::solve_triangular || call.a.region.side < 0) {
    conjugate_diagonal();
    Method::template substitute<false>(f, false, x);
    conjugate_diagonal();
  }
}

/// `f.a` holds what was read of A. `io` moves everything else:
///
/// - `number(operand, i)` returns entry i of a vector.
/// - `load_pivots` and `store_determinant` return where they succeeded; `store_factors` stores the pivots too.
/// - `for_each_columns(body)` loads some Columns of B if there is one, calls `body` on them, and stores them to X.
///
/// Members that fail leave anything in their outputs, for `finish_member`.
template <class Method, algo::Number S, class Io>
SHOAL_INLINE algo::Outcome<algo::LaneOf<S>> run_in_lanes(const LinearCall& call, const Method& method, const Io& io,
                                                         algo::Factors<S> f) {
  using L = algo::LaneOf<S>;
  const Operation operation = call.operation;
  const int n = f.a.n;
  complete_matrix(call, io, f.a);
  Method::forget();
  L input_bulk = algo::bulk_of(f.a);
  Method::forget();
  L result_bulk(0);
  const L factor = is_made_safe(operation) ? algo::make_safe(f.a, input_bulk) : L(1);
  Method::forget();

  algo::Mask<L> succeeded = L(0) < L(1);
  if (eliminates(operation)) {
    succeeded = method.factor_lu(f);
  } else if (operation == Operation::cholesky) {
    succeeded = Method::factor_cholesky(f);
  } else {
    succeeded = algo::take_divisors(f);
    if (operation == Operation::lu_solve) {
      succeeded = io.load_pivots(f) && succeeded;
    }
  }

  Method::forget();
  if (is_determinant(operation)) {
    succeeded = io.store_determinant(f, factor);
  } else if (writes_factors(operation)) {
    if (operation == Operation::lu_factor) {
      Method::order_multipliers(f);
      Method::forget();
      result_bulk = algo::bulk_of(f.a);
    }
    io.store_factors(f);
  } else {
    io.for_each_columns([&](Columns<S> x) SHOAL_INLINE_LAMBDA {
      for (int j = 0; j < x.count; ++j) {
        if (operation == Operation::inv) {
          SHOAL_UNROLL
          for (int i = 0; i < n; ++i) {
            x.column(j)[i] = algo::from_real<S>(i == static_cast<int>(x.first) + j ? factor : L(0));
          }
        } else {
          input_bulk = input_bulk + algo::bulk_of(x.column(j), n);
          algo::multiply(x.column(j), n, factor);
        }
      }
      if (eliminates(operation)) {
        method.solve(f, x);
      } else {
        substitute_given<Method>(call, f, x);
      }
      for (int j = 0; j < x.count; ++j) {
        result_bulk = result_bulk + algo::bulk_of(x.column(j), n);
      }
    });
  }
  return {algo::is_finite(input_bulk), succeeded && algo::is_finite(result_bulk), failure_of(operation)};
}

/// The part of that `io` which is the same wherever a Lane is a single member.
template <algo::Number S>
struct MemberIo {
  const LinearCall& call;
  Index b;
  bool active = true;  ///< Otherwise nothing is stored.

  [[nodiscard]] SHOAL_INLINE S number(const Operand& operand, int i) const { return operand.at<S>(b, i); }

  [[nodiscard]] SHOAL_INLINE bool load_pivots(algo::Factors<S> f) const {
    bool valid = true;
    SHOAL_UNROLL
    for (int k = 0; k < f.a.n; ++k) {
      valid &= take_pivot(call, b, k, f.pivots[k]);
    }
    return valid;
  }

  SHOAL_INLINE void store_pivots(algo::Factors<S> f) const {
    SHOAL_UNROLL
    for (int k = 0; active && call.pivots.present() && k < f.a.n; ++k) {
      call.pivots.at<std::int32_t>(b, k) = f.pivots[k];
    }
  }

  [[nodiscard]] SHOAL_INLINE bool store_determinant(algo::Factors<S> f, algo::LaneOf<S> factor) const {
    algo::Determinant<S> determinant;
    SHOAL_UNROLL
    for (int k = 0; k < f.a.n; ++k) {
      determinant.multiply(f.a(k, k), f.pivots[k] != k);
    }
    return active && detail::store_determinant(call, b, determinant, factor);
  }
};

}  // namespace shoal::detail
