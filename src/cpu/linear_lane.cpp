// The SIMD kernels of a LinearCall, for the instruction set SHOAL_ISA and the element type SHOAL_TYPE.
#include "core/linear_lanes.hpp"
#include "core/routing.hpp"
#include "core/sizes.hpp"
#include "cpu/dense_lane.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_io.hpp"

namespace shoal::detail {
namespace SHOAL_ISA {
namespace {

using S = NumberFor<ElementType::SHOAL_TYPE>;
using R = algo::LaneOf<S>;

/// Right-hand sides at a time.
constexpr int columns_for(int n) { return n < 8 ? 8 : n; }

/// Of those, so many are solved between one fetch and the next.
constexpr int step_columns = 4;

/// Entries of the ports' tables: for A, B and X.
constexpr std::size_t table_size(int n) { return 3 * MatrixPort<Pack<R>, S>::table_size(n, columns_for(n)); }

[[gnu::noinline]] void finish(const LinearCall& call, Index b, Status status) { finish_member<S>(call, b, status); }

/// What `run_in_lanes` asks of its `io`, for steps that are rare or go a member at a time.
template <class L>
struct MembersIo {
  using Number = Packed<S, L>;
  using Factors = algo::Factors<Number>;

  const LinearCall& call;
  Index begin = 0;
  int count = 0;

  [[nodiscard, gnu::noinline]] Number number(const Operand& operand, int i) const {
    Number x;
    Addresses<L, S>(operand, {begin, count}).load(operand.entry<S>(i, 0), x);
    return x;
  }

  [[nodiscard, gnu::noinline]] algo::Mask<L> load_pivots(Factors f) const {
    L faults(0);
    for (int lane = 0; lane < L::width; ++lane) {
      const Index b = begin + (lane < count ? lane : count - 1);
      for (int k = 0; k < f.a.n; ++k) {
        int pivot = 0;
        if (!take_pivot(call, b, k, pivot)) {
          set_lane(faults, lane, 1);
        }
        set_lane(f.pivots[k], lane, static_cast<R>(pivot));
      }
    }
    return faults == L(0);
  }

  [[gnu::noinline]] void store_pivots(Factors f) const {
    for (int lane = 0; call.pivots.present() && lane < count; ++lane) {
      for (int k = 0; k < f.a.n; ++k) {
        call.pivots.at<std::int32_t>(begin + lane, k) = static_cast<std::int32_t>(lane_of(f.pivots[k], lane));
      }
    }
  }

  [[nodiscard, gnu::noinline]] algo::Mask<L> store_determinant(Factors f, const L& factor) const {
    L faults(0);
    for (int lane = 0; lane < count; ++lane) {
      algo::Determinant<S> determinant;
      for (int k = 0; k < f.a.n; ++k) {
        determinant.multiply(lane_of(f.a(k, k), lane), lane_of(f.pivots[k], lane) != static_cast<R>(k));
      }
      if (!detail::store_determinant(call, begin + lane, determinant, lane_of(factor, lane))) {
        set_lane(faults, lane, 1);
      }
    }
    return faults == L(0);
  }
};

/// The lines that one column of a Lane's worth of matrices fills.
template <class Number>
constexpr int lines_per_column(int n) {
  return static_cast<int>(divide_up(n * sizeof(Number), Lines::line));
}

template <class L>
struct PackIo : MembersIo<L> {
  using Number = Packed<S, L>;

  MatrixPort<L, S> b;
  MatrixPort<L, S> x;
  Columns<Number> room;

  SHOAL_INLINE void store_factors(algo::Factors<Number> f) const {
    x.store({this->begin, this->count});
    this->store_pivots(f);
  }

  /// The memory for several solutions is fetched while they are found. The moves have enough to fetch without it.
  template <class Body>
  SHOAL_INLINE void for_each_columns(Body body) const {
    const Operand& result = this->call.x;
    const bool fetches = result.cols > step_columns && result.data != this->call.b.data && outgrows(Cache::own, result);
    Lines output = fetches ? x.lines(this->begin) : Lines{};
    const int step = output.bytes > 0 ? step_columns : room.count;
    for (Index first = 0; first < result.cols; first += room.count) {
      const int cols = clipped(result.cols, first, room.count);
      b.load({this->begin, this->count}, first, cols);
      for (int j = 0; j < cols; j += step) {
        output.fetch(lines_per_column<Number>(step * static_cast<int>(result.rows)));
        body(Columns<Number>{room.column(j), room.pitch, std::min(step, cols - j), first + j});
      }
      x.store({this->begin, this->count}, first, cols);
    }
  }
};

/// Elimination is compiled for each size from `First` to `Last`, whose columns fit in registers. Other sizes, and all
/// other steps, are compiled once. A column of `next` is fetched at each step.
///
/// Only single numbers cross a call: a structure would be written in pieces and read whole, which stalls.
template <class Number, int Group, int First, int Last>
class PackMethod : public LaneMethod<Number, Group> {
  using L = algo::LaneOf<Number>;
  using Factors = algo::Factors<Number>;
  using Divisor = algo::Divisor<Number>;

 public:
  explicit PackMethod(int n) { choose<First>(n); }

  SHOAL_INLINE void look_ahead(const Lines& next) {
    next_ = next.first;
    next_bytes_ = next.bytes;
  }

  [[nodiscard]] SHOAL_INLINE algo::Mask<L> factor_lu(Factors f) const {
    if (factor_ != nullptr) {
      return factor_(f.a.data, f.pivots, f.divisors, next_, next_bytes_);
    }
    Lines next{next_, next_bytes_};
    return algo::factor_lu<Group>(f, [&]() SHOAL_INLINE_LAMBDA { next.fetch(lines_per_column<Number>(f.a.n)); });
  }

  SHOAL_INLINE void solve(Factors f, Columns<Number> x) const {
    if (solve_ == nullptr) {
      LaneMethod<Number, Group>::solve(f, x);
    }
    for (int j = 0; solve_ != nullptr && j < x.count; ++j) {
      solve_(f.a.data, f.pivots, f.divisors, x.column(j));
    }
  }

  /// With given factors. Each column is one chain of multiply-adds, and needs no register but its sum.
  template <bool Lower>
  [[gnu::noinline]] static void substitute(const Factors& f, bool unit, const Columns<Number>& x) {
    LaneMethod<Number, 2 * Group>::template substitute<Lower>(f, unit, x);
  }

 private:
  template <int N>
  static algo::Mask<L> factor_fixed(Number* a, L* pivots, Divisor* divisors, const std::byte* first, Index bytes) {
    Lines next{first, bytes};
    return algo::factor_lu_by_columns<N>(Factors{{a, N, pitch_for(N)}, pivots, divisors},
                                         [&]() SHOAL_INLINE_LAMBDA { next.fetch(lines_per_column<Number>(N)); });
  }

  template <int N>
  static void solve_fixed(Number* a, L* pivots, Divisor* divisors, Number* x) {
    algo::solve_column<N>(Factors{{a, N, pitch_for(N)}, pivots, divisors}, x);
  }

  template <int N>
  void choose(int n) {
    if constexpr (N <= Last) {
      factor_ = n == N ? factor_fixed<N> : factor_;
      solve_ = n == N ? solve_fixed<N> : solve_;
      choose<N + 1>(n);
    }
  }

  decltype(&factor_fixed<1>) factor_ = nullptr;
  decltype(&solve_fixed<1>) solve_ = nullptr;
  const std::byte* next_ = nullptr;
  Index next_bytes_ = 0;
};

template <class L>
constexpr std::size_t scratch_bytes(int n) {
  using Number = Packed<S, L>;
  return n * (sizeof(L) + sizeof(algo::Divisor<Number>)) + sizeof(Number) * pitch_for(n) * (n + columns_for(n)) +
         table_size(n) * sizeof(std::uint16_t);
}

template <class L, int Group, int First, int Last>
void for_each_pack(const LinearCall& call, Index first, Index end, std::byte* scratch) {
  if constexpr (First == 1) {
    first = run_dense<S>(call, first, end);
  }
  using Number = Packed<S, L>;
  const int n = static_cast<int>(call.a.rows);
  PackMethod<Number, Group, First, Last> method(n);
  auto* const pivots = reinterpret_cast<L*>(scratch);
  auto* const divisors = reinterpret_cast<algo::Divisor<Number>*>(pivots + n);
  const algo::Factors<Number> f{{reinterpret_cast<Number*>(divisors + n), n, pitch_for(n)}, pivots, divisors};
  Number* const columns = &f.a(0, n);
  const auto table = [&](int part) {
    auto* const tables = reinterpret_cast<std::uint16_t*>(&f.a(0, n + columns_for(n)));
    return part == 0 || call.x.cols <= columns_for(n) ? tables + part * table_size(n) / 3 : nullptr;
  };
  MatrixPort<L, S> a(call.a, f.a.data, f.a.pitch, table(0));
  PackIo<L> io{{call},
               {call.b, columns, f.a.pitch, table(1)},
               {call.x, writes_factors(call.operation) ? f.a.data : columns, f.a.pitch, table(2)},
               {columns, f.a.pitch, columns_for(n), 0}};
  a.fetch_while_moving(!eliminates(call.operation));
  io.b.fetch_while_moving(call.x.cols > 1);
  io.x.fetch_while_moving(call.x.cols > 1 && (writes_factors(call.operation) || call.x.cols <= step_columns) &&
                          call.x.data != call.a.data && call.x.data != call.b.data);
  for (Index begin = first; begin < end; begin += L::width) {
    const Members members{begin, clipped(end, begin, L::width)};
    io.begin = members.begin;
    io.count = members.count;
    a.load(members);
    io.b.lines(begin + L::width).fetch(lines_per_column<Number>(n));
    io.x.lines(begin + L::width).fetch(lines_per_column<Number>(n));
    method.look_ahead(a.lines(begin + L::width));
    finish_members(call.status, members, run_in_lanes(call, method, io, f),
                   [&](Index b, Status status) { finish(call, b, status); });
  }
}

}  // namespace
}  // namespace SHOAL_ISA

template <>
LaneKernel<LinearCall> lane_kernel<LinearCall, InstructionSet::SHOAL_ISA, SHOAL_ISA::S>(const Problem& problem,
                                                                                        bool fixed_size) {
  using namespace SHOAL_ISA;
  const auto n = static_cast<int>(problem.n);
  constexpr bool complex = algo::is_complex<S>;
  constexpr int small = complex ? cpu_lane_fixed_limit : cpu_real_linear_fixed_limit;
  if (fixed_size) {  // Two registers at a time hide the latency of the short steps.
    using L = Twin<Pack<R>>;
    return {L::width, scratch_bytes<L>(n), for_each_pack<L, 1, 1, small>};
  }
  using L = Pack<R>;
  constexpr int last = sizeof(L) == 64 && !complex ? 2 * small : 0;  // AVX-512 has twice the registers.
  return {L::width, scratch_bytes<L>(n), for_each_pack < L, complex ? 2 : 4, small + 1, last > };
}

}  // namespace shoal::detail
