// The SIMD kernels of a LinearCall, for the instruction set SHOAL_ISA and the element type SHOAL_TYPE.
#include "core/linear_lanes.hpp"
#include "core/routing.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_io.hpp"

namespace shoal::detail {
namespace SHOAL_ISA {
namespace {

using S = NumberFor<ElementType::SHOAL_TYPE>;
using R = algo::LaneOf<S>;

/// Right-hand sides at a time.
constexpr int columns_for(int n) { return n < 8 ? 8 : n; }

/// Entries of the ports' tables: for A, B and X.
constexpr std::size_t table_size(int n) { return 3 * MatrixPort<Pack<R>, S>::table_size(n, columns_for(n)); }

[[gnu::noinline]] void finish(const LinearCall& call, Index b, Status status) { finish_member<S>(call, b, status); }

/// What `run_in_lanes` asks of its `io`, for steps that are rare or go a member at a time.
template <class L>
struct MembersIo {
  using Number = Packed<S, L>;
  using Factors = algo::Factors<Number>;

  const LinearCall& call;
  Members members = {};

  [[nodiscard, gnu::noinline]] Number number(const Operand& operand, int i) const {
    Number x;
    Addresses<L, S>(operand, members).load(operand.entry<S>(i, 0), x);
    return x;
  }

  [[nodiscard, gnu::noinline]] algo::Mask<L> load_pivots(Factors f) const {
    L faults(0);
    for (int lane = 0; lane < L::width; ++lane) {
      const Index b = members.begin + (lane < members.count ? lane : members.count - 1);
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
    for (int lane = 0; call.pivots.present() && lane < members.count; ++lane) {
      for (int k = 0; k < f.a.n; ++k) {
        call.pivots.at<std::int32_t>(members.begin + lane, k) = static_cast<std::int32_t>(lane_of(f.pivots[k], lane));
      }
    }
  }

  [[nodiscard, gnu::noinline]] algo::Mask<L> store_determinant(Factors f, const L& factor) const {
    L faults(0);
    for (int lane = 0; lane < members.count; ++lane) {
      algo::Determinant<S> determinant;
      for (int k = 0; k < f.a.n; ++k) {
        determinant.multiply(lane_of(f.a(k, k), lane), lane_of(f.pivots[k], lane) != static_cast<R>(k));
      }
      if (!detail::store_determinant(call, members.begin + lane, determinant, lane_of(factor, lane))) {
        set_lane(faults, lane, 1);
      }
    }
    return faults == L(0);
  }
};

template <class L>
struct PackIo : MembersIo<L> {
  using Number = Packed<S, L>;

  MatrixPort<L, S> b;
  MatrixPort<L, S> x;
  Columns<Number> room;

  SHOAL_INLINE void store_factors(algo::Factors<Number> f) const {
    x.store(this->members);
    this->store_pivots(f);
  }

  template <class Body>
  SHOAL_INLINE void for_each_columns(Body body) const {
    const Operand& result = this->call.x;
    for (Index first = 0; first < result.cols; first += room.count) {
      const Patch patch{static_cast<int>(result.rows), clipped(result.cols, first, room.count), 0, first};
      b.load(this->members, patch);
      body(Columns<Number>{room.data, room.pitch, patch.cols, first});
      x.store(this->members, patch);
    }
  }
};

/// `columns` has the pitch of `f.a`.
template <int Group, class Number>
SHOAL_INLINE void for_each_pack(const LinearCall& call, Index first, Index end, algo::Factors<Number> f,
                                Number* columns, std::uint16_t* tables) {
  using L = algo::LaneOf<Number>;
  const int n = f.a.n;
  const auto table = [&](int part) {
    return part == 0 || call.x.cols <= columns_for(n) ? tables + part * table_size(n) / 3 : nullptr;
  };
  const MatrixPort<L, S> a(call.a, f.a.data, f.a.pitch, table(0));
  PackIo<L> io{{call},
               {call.b, columns, f.a.pitch, table(1)},
               {call.x, writes_factors(call.operation) ? f.a.data : columns, f.a.pitch, table(2)},
               {columns, f.a.pitch, columns_for(n), 0}};
  for (Index begin = first; begin < end; begin += L::width) {
    io.members = {begin, clipped(end, begin, L::width)};
    a.load(io.members);
    finish_members(call.status, io.members, run_in_lanes<LaneMethod<Number, Group>>(call, io, f),
                   [&](Index b, Status status) { finish(call, b, status); });
  }
}

template <class L, int N>
void run_fixed(const LinearCall& call, Index begin, Index end, std::byte* /*scratch*/) {
  using Number = Packed<S, L>;
  algo::Square<Number, N> a;
  Number columns[N * columns_for(N)];
  L pivots[N];
  algo::Divisor<Number> divisors[N];
  std::uint16_t tables[table_size(N)];
  for_each_pack<1, Number>(call, begin, end, {a.ref(), pivots, divisors}, columns, tables);
}

template <class L, int N = cpu_lane_fixed_limit>
LaneKernel<LinearCall> fixed_kernel(int n) {
  if constexpr (N > 1) {
    if (n < N) {
      return fixed_kernel<L, N - 1>(n);
    }
  }
  return {L::width, 0, run_fixed<L, N>};
}

template <class L>
void run_any_size(const LinearCall& call, Index begin, Index end, std::byte* scratch) {
  using Number = Packed<S, L>;
  const int n = static_cast<int>(call.a.rows);
  auto* const pivots = reinterpret_cast<L*>(scratch);
  auto* const divisors = reinterpret_cast<algo::Divisor<Number>*>(pivots + n);
  const algo::SquareRef<Number> a{reinterpret_cast<Number*>(divisors + n), n, pitch_for(n)};
  for_each_pack<algo::is_complex<S> ? 2 : 4, Number>(call, begin, end, {a, pivots, divisors}, &a(0, n),
                                                     reinterpret_cast<std::uint16_t*>(&a(0, n + columns_for(n))));
}

template <class L>
LaneKernel<LinearCall> any_size_kernel(int n) {
  using Number = Packed<S, L>;
  const std::size_t bytes = n * (sizeof(L) + sizeof(algo::Divisor<Number>)) +
                            sizeof(Number) * pitch_for(n) * (n + columns_for(n)) +
                            table_size(n) * sizeof(std::uint16_t);
  return {L::width, bytes, run_any_size<L>};
}

}  // namespace
}  // namespace SHOAL_ISA

template <>
LaneKernel<LinearCall> lane_kernel<LinearCall, InstructionSet::SHOAL_ISA, SHOAL_ISA::S>(const Problem& problem,
                                                                                        bool fixed_size) {
  using namespace SHOAL_ISA;
  const auto n = static_cast<int>(problem.n);
  return fixed_size ? fixed_kernel<Twin<Pack<R>>>(n) : any_size_kernel<Pack<R>>(n);
}

}  // namespace shoal::detail
