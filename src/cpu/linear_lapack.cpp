// A LinearCall by LAPACK, inside the same screening, scaling and statuses as Shoal's own kernels.
#include "core/linear_lanes.hpp"
#include "cpu/member_io.hpp"
#include "cpu/vendor_solvers.hpp"

namespace shoal::detail {
namespace {

/// In place of LaneMethod.
template <algo::Number S>
struct LapackMethod {
  using Factors = algo::Factors<S>;

  static bool factor_lu(Factors f) {
    lapack::getrf<S>(f.a.n, {f.a.data, f.a.pitch}, f.pivots);
    return algo::take_divisors(f);
  }

  /// Not every LAPACK stops at a pivot that is NaN.
  static bool factor_cholesky(Factors f) {
    return lapack::potrf<S>(f.a.n, {f.a.data, f.a.pitch}) == 0 && algo::take_divisors(f);
  }

  static void order_multipliers(Factors /*f*/) {}

  static void forget() {}

  static void solve(Factors f, Columns<S> x) {
    exchange_rows(f, x);
    substitute<true>(f, true, x);
    substitute<false>(f, false, x);
  }

  static void exchange_rows(Factors f, Columns<S> x) {
    for (int j = 0; j < x.count; ++j) {
      for (int k = 0; k < f.a.n; ++k) {
        std::swap(x.column(j)[k], x.column(j)[f.pivots[k]]);
      }
    }
  }

  template <bool Lower>
  static void substitute(Factors f, bool unit, Columns<S> x) {
    lapack::trsm<S>(Lower, unit, f.a.n, x.count, {f.a.data, f.a.pitch}, {x.data, x.pitch});
  }
};

template <algo::Number S>
struct LapackIo : MemberIo<S> {
  Columns<S> room;

  void store_factors(algo::Factors<S> f) const {
    store_member(this->call.x, this->b, Patch::whole(this->call.x), f.a.data, f.a.pitch);
    this->store_pivots(f);
  }

  template <class Body>
  void for_each_columns(Body body) const {
    const Operand& x = this->call.x;
    for (Index first = 0; first < x.cols; first += room.count) {
      const Patch patch{room.pitch, clipped(x.cols, first, room.count), 0, first};
      load_member(this->call.b, this->b, patch, room.data, room.pitch);
      body(Columns<S>{room.data, room.pitch, patch.cols, first});
      store_member(x, this->b, patch, room.data, room.pitch);
    }
  }
};

template <algo::Number S>
class LapackLinear {
 public:
  explicit LapackLinear(const Problem& problem)
      : n_(static_cast<int>(problem.n)),
        columns_(clipped(result_columns(problem), 0, most_columns)),
        parts_({sizeof(S) * n_ * n_, sizeof(S) * n_ * columns_, sizeof(int) * n_, sizeof(algo::Divisor<S>) * n_}) {}

  [[nodiscard]] std::size_t scratch_bytes() const { return parts_.bytes(); }

  void run(const LinearCall& call, Index b, std::byte* scratch) const {
    const algo::Factors<S> f{
        {parts_.at<S>(scratch, 0), n_, n_}, parts_.at<int>(scratch, 2), parts_.at<algo::Divisor<S>>(scratch, 3)};
    const LapackIo<S> io{{call, b}, {parts_.at<S>(scratch, 1), n_, columns_, 0}};
    load_member(call.a, b, Patch::whole(call.a), f.a.data, n_);
    finish_member<S>(call, b, algo::status_of(run_in_lanes(call, LapackMethod<S>{}, io, f)));
  }

 private:
  /// Right-hand sides at a time: enough for BLAS to reach its full speed.
  static constexpr int most_columns = 1024;

  int n_;
  int columns_;
  AlignedParts<4> parts_;
};

}  // namespace

template <>
std::unique_ptr<Solver> make_vendor_solver<LinearCall>(const Problem& problem, bool vendor_threads, int threads) {
  return make_one_by_one<LinearCall, LapackLinear>(problem, vendor_threads, threads);
}

}  // namespace shoal::detail
