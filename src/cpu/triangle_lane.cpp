// The SIMD kernel of a TriangleCall, for the instruction set SHOAL_ISA and the element type SHOAL_TYPE.
#include "core/triangle_call.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_io.hpp"
#include "shoal/algo/lane/lauum.hpp"

namespace shoal::detail {
namespace SHOAL_ISA {
namespace {

using S = NumberFor<ElementType::SHOAL_TYPE>;
using L = Pack<algo::LaneOf<S>>;
using Number = Packed<S, L>;
using Port = MatrixPort<L, S>;
using Square = algo::SquareRef<Number>;

[[gnu::noinline]] void finish(const TriangleCall& call, Index b, Status status) { finish_member<S>(call, b, status); }

algo::Mask<L> has_finite_triangle(Square a) {
  L bulk(0);
  for (int j = 0; j < a.n; ++j) {
    L column(0);
    for (int i = j; i < a.n; ++i) {
      column = algo::add_bulk(a(i, j), column);
    }
    bulk = bulk + column;
  }
  return algo::is_finite(bulk);
}

/// Calls `f(below, above)` for the pairs of entries off the diagonal.
template <class F>
void for_each_pair(Square a, F f) {
  for (int j = 0; j < a.n; ++j) {
    for (int i = j + 1; i < a.n; ++i) {
      f(a(i, j), a(j, i));
    }
  }
}

void run(const TriangleCall& call, Index first, Index end, std::byte* scratch) {
  const auto n = static_cast<int>(call.a.rows);
  const Square a{reinterpret_cast<Number*>(scratch), n, pitch_for(n)};
  auto* const tables = reinterpret_cast<std::uint16_t*>(&a(0, n));
  Port input(call.a, a.data, a.pitch, tables);
  Port output(call.x, a.data, a.pitch, tables + Port::table_size(n, n));
  input.fetch_while_moving();
  output.fetch_while_moving(call.x.data != call.a.data);
  for (Index begin = first; begin < end; begin += L::width) {
    const Members members{begin, clipped(end, begin, L::width)};
    input.load(members);
    const algo::Mask<L> finite = has_finite_triangle(a);
    if (call.opposite) {
      for_each_pair(a, [](const Number& below, Number& above) { above = below; });
    }
    if (call.inverts()) {
      algo::invert_triangle(a);
    }
    algo::multiply_triangle<4>(a);
    const algo::Mask<L> in_range = has_finite_triangle(a);
    if (call.writes_upper()) {
      for_each_pair(a, [&](Number& below, Number& above) {
        const Number product = below;
        below = call.opposite ? above : product;
        above = algo::conj(product);
      });
    }
    output.store(members);
    finish_members(call.status, members, algo::Outcome<L>{finite, in_range, Status::singular},
                   [&](Index b, Status status) { finish(call, b, status); });
  }
}

}  // namespace
}  // namespace SHOAL_ISA

template <>
LaneKernel<TriangleCall> lane_kernel<TriangleCall, InstructionSet::SHOAL_ISA, SHOAL_ISA::S>(const Problem& problem,
                                                                                            bool /*fixed_size*/) {
  using namespace SHOAL_ISA;
  const auto n = static_cast<int>(problem.n);
  return {L::width, sizeof(Number) * pitch_for(n) * n + 2 * Port::table_size(n, n) * sizeof(std::uint16_t), run};
}

}  // namespace shoal::detail
