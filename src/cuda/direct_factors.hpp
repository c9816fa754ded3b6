// LU factors and determinants of small matrices, and inverses of the smallest, in as few instructions as they can take.
// This header also compiles for the host, where the tests run it.
#pragma once

#include <bit>

#include "core/linear_call.hpp"
#include "core/routing.hpp"
#include "cuda/direct_views.hpp"
#include "cuda/logarithm.hpp"
#include "shoal/algo/lane/solve.hpp"
#include "shoal/algo/team/pivot.hpp"
#include "shoal/algo/team/tile.hpp"

namespace shoal::detail::cuda {

template <algo::Number S, class View>
struct DirectFactors {
  explicit DirectFactors(const LinearCall& call)
      : a(View::template of<S>(call.a)),
        x(View::template of<S>(by_columns(call) ? call.x.transposed() : call.x)),
        pivots(View::template of<std::int32_t>(call.pivots)),
        status(View::template of<Status>(call.status)),
        logarithm(View::template of<algo::LaneOf<S>>(call.logarithm)),
        batch(static_cast<int>(call.a.batch)),
        n(static_cast<std::int16_t>(call.a.rows)),
        transposed(by_columns(call)),
        in_place(is_in_place(call)) {}

  /// A team stores its factors along whichever lines are closer together.
  static bool by_columns(const LinearCall& call) { return call.a.rows > cuda_direct_lane_limit && !call.x.by_rows; }

  /// Outputs that overlap an input in any other way have been refused.
  static bool is_in_place(const LinearCall& call) {
    return call.a.kind == Operand::Kind::strided && call.x.kind == Operand::Kind::strided &&
           call.a.member<S>(0) == call.x.member<S>(0);
  }

  /// Here and below, `det` stands for `slogdet` too.
  template <Operation Work, int N>
  SHOAL_INLINE void eliminate_alone(int member) const {
    SmallMember<S, N, N> given;
    given.load(a, member);
    eliminate<Work>(member, given, [&](const auto& square) SHOAL_INLINE_LAMBDA { square.store(x, member); });
  }

  /// Both threads do all the arithmetic, and each stores every other entry, besides the same pivots and status. Alone,
  /// a thread would fill only half of a 32-byte sector with each store.
  template <Operation Work, algo::SmallTeam T>
  SHOAL_INLINE void eliminate_in_pair(T pair, int member) const {
    SmallMember<S, 2, 2> given;
    given.load(a, std::min(member, batch - 1));
    pair.sync();  // The result may replace it.
    if (member < batch) {
      eliminate<Work>(member, given,
                      [&](const auto& square) SHOAL_INLINE_LAMBDA { square.store_half(x, member, pair.rank()); });
    }
  }

  template <Operation Work, int N, class Store>
  SHOAL_INLINE void eliminate(int member, const SmallMember<S, N, N>& given, Store store_result) const {
    using R = algo::LaneOf<S>;
    constexpr bool keeps = Work == Operation::lu_factor;
    algo::Square<S, N> lu;
    int rows[N];
    algo::Divisor<S> divisors[N];
    const algo::Factors<S> f{lu.ref(), rows, divisors};
    if (Work == Operation::det && N == 1 && algo::Determinant<S>::is_moderate(given.entries[0])) [[likely]] {
      store_moderate(member, given.entries[0]);
      return;
    }
    SHOAL_UNROLL
    for (int e = 0; e < N * N; ++e) {
      lu(e / N, e % N) = given.entries[e];
    }
    const R bulk = algo::bulk_of(f.a);
    const R factor = keeps ? 1 : algo::make_safe(f.a, bulk);
    const bool regular = algo::factor_lu<1>(f, [] {});
    if constexpr (Work == Operation::det) {
      // Most products need no care, and then take a fraction of the instructions.
      S product = lu(0, 0);
      SHOAL_UNROLL
      for (int k = 1; k < N; ++k) {
        product = product * lu(k, k) * R(rows[k - 1] != k - 1 ? -1 : 1);
      }
      if (N > 1 && factor == 1 && algo::is_finite(bulk) && algo::Determinant<S>::is_moderate(product)) {
        store_moderate(member, product);
        return;
      }
      algo::Determinant<S> determinant;
      SHOAL_UNROLL
      for (int k = 0; k < N; ++k) {
        determinant.multiply(lu(k, k), rows[k] != k);
      }
      store(member, determinant, factor, algo::is_finite(bulk));
    } else {
      store_square<keeps, N>(member, f, factor, algo::is_finite(bulk), regular, store_result);
    }
  }

  /// The factors if it `Keeps` them, and else the inverse.
  template <bool Keeps, int N, class Store>
  SHOAL_INLINE void store_square(int member, const algo::Factors<S>& f, algo::LaneOf<S> factor, bool finite,
                                 bool regular, Store store_result) const {
    algo::Square<S, N> inverse;
    if constexpr (Keeps) {
      algo::order_multipliers(f);
    } else {
      SHOAL_UNROLL
      for (int e = 0; e < N * N; ++e) {
        inverse(e / N, e % N) = algo::from_real<S>(e / N == e % N ? factor : 0);
      }
      algo::replay_elimination<N>(f, &inverse(0, 0), N);
      algo::substitute<false, N>(f, false, &inverse(0, 0), N);
    }
    const algo::SquareRef<S> result = Keeps ? f.a : inverse.ref();
    const bool ok = regular && algo::is_finite(algo::bulk_of(result));
    SmallMember<S, N, N> square;
    SmallMember<std::int32_t, N, 1> rows;
    SHOAL_UNROLL
    for (int e = 0; e < N * N; ++e) {
      square.entries[e] = algo::select(ok, result(e / N, e % N), algo::not_a_number<S>());
      rows.entries[e % N] = ok ? f.pivots[e % N] : -1;
    }
    if (!(Keeps && N == 1 && ok && in_place)) {  // A number is its own factor.
      store_result(square);
    }
    if constexpr (Keeps) {
      rows.store(pivots, member);
    }
    report(member, algo::status_of<algo::LaneOf<S>>({finite, ok, Status::singular}));
  }

  /// A row stays with its thread, and only its place changes. The factors leave through the team's N x (N + 1) `shared`
  /// numbers, so that neighbouring threads store neighbouring entries.
  template <Operation Work, int N, algo::SmallTeam T>
  SHOAL_INLINE void factor(T team, int member, S* shared) const {
    using R = algo::LaneOf<S>;
    constexpr bool keeps = Work == Operation::lu_factor;
    const bool active = member < batch && team.rank() < n;
    S row[N];
    R input_bulk = 0;
    SHOAL_UNROLL
    for (int j = 0; j < N; ++j) {
      row[j] = active && j < n ? a.template at<S>(member, team.rank(), j) : algo::zero<S>();
    }
    SHOAL_UNROLL
    for (const S entry : row) {
      input_bulk = algo::add_bulk(entry, input_bulk);
    }

    input_bulk = keeps ? input_bulk : team.sum(input_bulk);
    // Were this left to the end, the compiler would keep the given row in registers until then.
    const bool finite = keeps ? team.ballot(!algo::is_finite(input_bulk)) == 0 : algo::is_finite(input_bulk);
    const R safety = keeps ? 1 : algo::safety_factor(input_bulk);
    algo::multiply(row, keeps ? 0 : N, safety);

    algo::Determinant<S> determinant;
    int place = team.rank();
    int own_pivot = team.rank();
    bool regular = true;
    S last = row[0];  // Of the diagonal, in the thread whose place is last.
    SHOAL_UNROLL
    for (int k = 0; k + 1 < N; ++k) {
      if (k + 1 >= n) {
        break;
      }
      const int pivot = algo::find_pivot<warp_size>(team, k, {row[k]}, {team.rank() < n ? place : -1});
      const int holder = algo::highest_bit(team.ballot(place == pivot));
      own_pivot = team.rank() == k ? pivot : own_pivot;
      place = place == pivot ? k : (place == k ? pivot : place);
      const S top = algo::broadcast(team, row[k], holder);
      if constexpr (keeps) {
        regular &= algo::is_regular(top);
      } else {
        determinant.multiply(top, pivot != k);
      }
      const S multiplier = algo::divisor_for(top).divide(algo::select(place > k, row[k], algo::zero<S>()));
      row[k] = algo::select(place > k, multiplier, row[k]);
      const auto update = [&](int begin, int end) SHOAL_INLINE_LAMBDA {
        SHOAL_UNROLL
        for (int j = 0; j < N; ++j) {
          if (k < j && begin <= j && j < end) {
            row[j] = algo::neg_mul_add(multiplier, algo::broadcast(team, row[j], holder), row[j]);
          }
        }
      };
      // A whole warp's shuffles bound it, which makes a branch around the padding pay.
      constexpr int certain = T::size == warp_size ? N - 2 : N;
      update(0, certain);
      if (certain < n) {
        update(certain, N);
      }
      last = row[k + 1];
    }

    if (!keeps) {
      if (active && place == n - 1) {
        determinant.multiply(last, false);
        store(member, determinant, safety, finite);
      }
      return;
    }
    regular &= place != n - 1 || algo::is_regular(last);
    R result_bulk = 0;
    SHOAL_UNROLL
    for (const S entry : row) {
      result_bulk = algo::add_bulk(entry, result_bulk);
    }
    const Status outcome =
        algo::status_of<R>({finite, team.ballot(!regular || !algo::is_finite(result_bulk)) == 0, Status::singular});
    const bool ok = outcome == Status::ok;
    const algo::Tile<S> lines{shared, N + 1};
    const algo::Tile<S> factors = transposed ? algo::Tile<S>{shared, 1, N + 1} : lines;
    SHOAL_UNROLL
    for (int j = 0; active && j < N; ++j) {
      factors(ok ? place : team.rank(), j) = algo::select(ok, row[j], algo::not_a_number<S>());
    }
    team.sync();
    if (!active) {
      return;
    }
    SHOAL_UNROLL_BY(4)
    for (int line = 0; line < n; ++line) {
      x.template at<S>(member, line, team.rank()) = lines(line, team.rank());
    }
    pivots.template at<std::int32_t>(member, team.rank()) = ok ? own_pivot : -1;
    if (team.rank() == 0) {
      report(member, outcome);
    }
  }

  /// The logarithm of a complex number need not wait for its modulus.
  SHOAL_INLINE void store_moderate(int member, S determinant) const {
    using R = algo::LaneOf<S>;
    S value = algo::mul_add(determinant, R(1), algo::zero<S>());  // Never -0.
    report(member, Status::ok);
    if (logarithm.present()) {
      if constexpr (algo::is_complex<S>) {
        const R square = algo::dot_add(determinant, determinant, R(0));
        const algo::Divisor<R> modulus = algo::unscaled_root_divisor(square);
        value = {modulus.divide(determinant.re), modulus.divide(determinant.im)};
        logarithm.template at<R>(member) = normal_logarithm(square) / 2;
      } else {
        value = determinant < 0 ? -1 : 1;
        logarithm.template at<R>(member) = normal_logarithm(algo::abs(determinant));
      }
    }
    SmallMember<S, 1, 1>{{value}}.store(x, member);
  }

  /// The matrix had been multiplied by `factor`.
  SHOAL_INLINE void store(int member, algo::Determinant<S> determinant, algo::LaneOf<S> factor, bool finite) const {
    using R = algo::LaneOf<S>;
    determinant.unscale(factor, n);
    const bool ok = finite && determinant.is_valid();
    const S value = logarithm.present() ? determinant.sign() : determinant.value();
    SmallMember<S, 1, 1>{{ok ? value : algo::not_a_number<S>()}}.store(x, member);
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
  View logarithm;
  int batch;
  std::int16_t n;
  bool transposed;  ///< Whether `x` is.
  bool in_place;
};

// A kernel's arguments start 16 bytes into a line of the constant cache, and each further line is another wait.
static_assert(sizeof(DirectFactors<float, DenseView>) <= 48);

/// The threads that a matrix of that size has.
template <algo::Number S, class View, Operation Work, int Size>
constexpr int direct_team_size() {
  if (Size > cuda_direct_lane_limit) {
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(Size)));
  }
  return Size == 2 && sizeof(S) == sizeof(Unit) && std::same_as<View, DenseView> && Work != Operation::det ? 2 : 1;
}

/// Calls `f<View, Work, Size>()` with the simplest view that suits the call, its operation, and the size to which its
/// kernel pads n.
template <int Size = 1, class F>
void with_direct_kernel(const LinearCall& call, F f) {
  if constexpr (Size < cuda_direct_lu_limit) {
    if (call.a.rows > Size) {
      return with_direct_kernel<(Size < 4 ? 2 * Size : Size + 4)>(call, f);
    }
  }
  const auto with_view = [&]<class View>() {
    if (is_determinant(call.operation)) {
      f.template operator()<View, Operation::det, Size>();
    } else if (writes_factors(call.operation)) {
      f.template operator()<View, Operation::lu_factor, Size>();
    } else if constexpr (Size <= cuda_direct_lane_limit) {
      f.template operator()<View, Operation::inv, Size>();
    }
  };
  if constexpr (Size <= cuda_direct_lane_limit) {
    if (suits<DenseView>(call)) {
      return with_view.template operator()<DenseView>();
    }
  }
  suits<ShortView>(call) ? with_view.template operator()<ShortView>() : with_view.template operator()<LongView>();
}

}  // namespace shoal::detail::cuda
