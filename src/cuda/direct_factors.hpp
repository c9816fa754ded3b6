// LU factors and determinants of small matrices, and inverses of the smallest, in as few instructions as they can take.
// This header also compiles for the host, where the tests run it.
#pragma once

#include "core/linear_call.hpp"
#include "core/routing.hpp"
#include "cuda/direct_views.hpp"
#include "shoal/algo/lane/solve.hpp"
#include "shoal/algo/team.hpp"

namespace shoal::detail::cuda {

template <algo::Number S, class View>
struct DirectFactors {
  explicit DirectFactors(const LinearCall& call)
      : a(View::template of<S>(call.a)),
        x(View::template of<S>(call.x)),
        pivots(View::template of<std::int32_t>(call.pivots)),
        status(View::template of<Status>(call.status)),
        batch(static_cast<int>(call.a.batch)),
        n(static_cast<int>(call.a.rows)),
        inverts(call.operation == Operation::inv),
        logarithm(View::template of<algo::LaneOf<S>>(call.logarithm)) {}

  /// `Factors` says whether they are the result, here and below.
  template <bool Factors, int N>
  SHOAL_INLINE void eliminate_alone(int member) const {
    using R = algo::LaneOf<S>;
    algo::Square<S, N> lu;
    int rows[N];
    algo::Divisor<S> divisors[N];
    const algo::Factors<S> f{lu.ref(), rows, divisors};
    SHOAL_UNROLL
    for (int e = 0; e < N * N; ++e) {
      lu(e / N, e % N) = a.template at<S>(member, e / N, e % N);
    }
    const R bulk = algo::bulk_of(f.a);
    const R factor = Factors ? 1 : algo::make_safe(f.a, bulk);
    const bool regular = algo::factor_lu<1>(f, [] {});
    if (!Factors && !inverts) {
      algo::Determinant<S> determinant;
      SHOAL_UNROLL
      for (int k = 0; k < N; ++k) {
        determinant.multiply(lu(k, k), rows[k] != k);
      }
      store(member, determinant, factor, algo::is_finite(bulk));
      return;
    }
    algo::Square<S, N> inverse;
    if constexpr (Factors) {
      algo::order_multipliers(f);
    } else {
      SHOAL_UNROLL
      for (int e = 0; e < N * N; ++e) {
        inverse(e / N, e % N) = algo::from_real<S>(e / N == e % N ? factor : 0);
      }
      algo::replay_elimination<N>(f, &inverse(0, 0), N);
      algo::substitute<false, N>(f, false, &inverse(0, 0), N);
    }
    const algo::SquareRef<S> result = Factors ? f.a : inverse.ref();
    const bool ok = regular && algo::is_finite(algo::bulk_of(result));
    SHOAL_UNROLL
    for (int e = 0; e < N * N; ++e) {
      x.template at<S>(member, e / N, e % N) = algo::select(ok, result(e / N, e % N), algo::not_a_number<S>());
    }
    SHOAL_UNROLL
    for (int k = 0; Factors && k < N; ++k) {
      pivots.template at<std::int32_t>(member, k) = ok ? rows[k] : -1;
    }
    report(member, algo::status_of<R>({algo::is_finite(bulk), ok, Status::singular}));
  }

  /// A row stays with its thread, and only its place changes.
  template <bool Factors, algo::SmallTeam T>
  SHOAL_INLINE void factor(T team, int member) const {
    using R = algo::LaneOf<S>;
    constexpr int size = T::size;
    const bool active = member < batch && team.rank() < n;
    S row[size];
    R input_bulk = 0;
    SHOAL_UNROLL
    for (int j = 0; j < size; ++j) {
      row[j] = active && j < n ? a.template at<S>(member, team.rank(), j) : algo::zero<S>();
    }
    SHOAL_UNROLL
    for (const S entry : row) {
      input_bulk = algo::add_bulk(entry, input_bulk);
    }

    input_bulk = Factors ? input_bulk : team.sum(input_bulk);
    const R safety = Factors ? 1 : algo::safety_factor(input_bulk);
    algo::multiply(row, Factors ? 0 : size, safety);

    algo::Determinant<S> determinant;
    int place = team.rank();
    int own_pivot = team.rank();
    bool regular = true;
    SHOAL_UNROLL
    for (int k = 0; k < size; ++k) {
      if (k + 1 >= n || k + 1 == size) {
        if constexpr (Factors) {
          regular &= place != k || algo::is_regular(row[k]);
        } else {
          determinant.multiply(row[k], false);
        }
        break;
      }
      const R candidate = algo::pivot_size(row[k]);
      const int winner =
          team.argmax(place >= k && candidate > 0 ? candidate : R(0), (place >= k ? place : size) * size + team.rank());
      own_pivot = team.rank() == k ? winner / size : own_pivot;
      place = team.rank() == winner % size ? k : (place == k ? winner / size : place);
      const S top = algo::broadcast(team, row[k], winner % size);
      if constexpr (Factors) {
        regular &= algo::is_regular(top);
      } else {
        determinant.multiply(top, winner / size != k);
      }
      const S multiplier = algo::divisor_for(top).divide(algo::select(place > k, row[k], algo::zero<S>()));
      row[k] = algo::select(place > k, multiplier, row[k]);
      SHOAL_UNROLL
      for (int j = k + 1; j < size; ++j) {
        row[j] = algo::neg_mul_add(multiplier, algo::broadcast(team, row[j], winner % size), row[j]);
      }
    }

    if (!Factors) {
      if (active && place == n - 1) {
        store(member, determinant, safety, algo::is_finite(input_bulk));
      }
      return;
    }
    R result_bulk = 0;
    SHOAL_UNROLL
    for (const S entry : row) {
      result_bulk = algo::add_bulk(entry, result_bulk);
    }
    const Status outcome =
        algo::status_of<R>({team.ballot(!algo::is_finite(input_bulk)) == 0,
                            team.ballot(!regular || !algo::is_finite(result_bulk)) == 0, Status::singular});
    if (!active) {
      return;
    }
    const bool ok = outcome == Status::ok;
    SHOAL_UNROLL
    for (int j = 0; j < size; ++j) {
      if (j < n) {
        x.template at<S>(member, ok ? place : team.rank(), j) = algo::select(ok, row[j], algo::not_a_number<S>());
      }
    }
    pivots.template at<std::int32_t>(member, team.rank()) = ok ? own_pivot : -1;
    if (team.rank() == 0) {
      report(member, outcome);
    }
  }

  /// The matrix had been multiplied by `factor`.
  SHOAL_INLINE void store(int member, algo::Determinant<S> determinant, algo::LaneOf<S> factor, bool finite) const {
    using R = algo::LaneOf<S>;
    determinant.unscale(factor, n);
    const bool ok = finite && determinant.is_valid();
    x.template at<S>(member) = !ok                   ? algo::not_a_number<S>()
                               : logarithm.present() ? determinant.sign()
                                                     : determinant.value();
    if (logarithm.present()) {
      logarithm.template at<R>(member) = ok ? determinant.logarithm() : algo::not_a_number<R>();
    }
    report(member, algo::status_of<R>({finite, ok, Status::singular}));
  }

  SHOAL_INLINE void report(int member, Status outcome) const {
    if (status.present()) {
      status.template at<Status>(member) = outcome;
    }
  }

  View a;
  View x;
  View pivots;
  View status;
  int batch;
  int n;
  bool inverts;
  View logarithm;
};

/// Returns `f(size)`, where the constant `size` is the least power of two that covers n.
template <int Size = 1, class F>
auto with_direct_size(Index n, F f) {
  if constexpr (Size < cuda_direct_lu_limit) {
    if (n > Size) {
      return with_direct_size<2 * Size>(n, f);
    }
  }
  return f(std::integral_constant<int, Size>());
}

}  // namespace shoal::detail::cuda
