// The SIMD eigh kernels for the instruction set SHOAL_ISA and the element type SHOAL_TYPE.
#include "core/routing.hpp"
#include "cpu/deferred_rotations.hpp"
#include "cpu/dense_lane.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_io.hpp"
#include "cpu/pencil_lane.hpp"
#include "shoal/algo/lane/eigh.hpp"

namespace shoal::detail {
namespace SHOAL_ISA {
namespace {

using S = NumberFor<ElementType::SHOAL_TYPE>;
using R = algo::LaneOf<S>;

/// Entries of the ports' tables: for A, the vectors, B and the values.
constexpr std::size_t table_size(int n) { return MatrixPort<Pack<R>, S>::table_size(n, 3 * n + 1); }

/// Load, `solve`, store, for each Lane's worth of matrices. `metric` has room for B, in the shape of `a`.
template <class L, class Rotations, class Solve>
SHOAL_INLINE void for_each_pack(const EighCall& call, Index first, Index end, algo::SquareRef<Packed<S, L>> a,
                                Packed<S, L>* metric, L* values, std::uint16_t* tables, Rotations rotations,
                                Solve solve) {
  const std::size_t matrix_table = MatrixPort<L, S>::table_size(a.n, a.n);
  const MatrixPort<L, S> input(call.a, a.data, a.pitch, tables);
  const MatrixPort<L, S> vectors_output(call.vectors, a.data + call.first * a.pitch, a.pitch, tables + matrix_table);
  const MatrixPort<L, R> values_output(call.values, values + call.first, 1, tables + 3 * matrix_table);
  PencilSteps<L, S> pencil(call, a, metric, tables + 2 * matrix_table);
  for (Index begin = first; begin < end; begin += L::width) {
    const Members members{begin, clipped(end, begin, L::width)};
    input.load(members);
    if (call.b.present()) {
      pencil.reduce(members);
    }
    const Lines next_input = input.lines(begin + L::width);
    const algo::Outcome<L> outcome =
        call.vectors.present()
            ? solve(Prefetching<Rotations, S>{rotations, next_input, vectors_output.lines(begin)})
            : solve(Prefetching<algo::DiscardedRotations, S>{{}, next_input, values_output.lines(begin)});
    if (call.b.present()) {
      pencil.restore(members, values, outcome);
    } else {
      set_statuses(call.status, members, outcome);
    }
    for (int j = 0; algo::is_complex<S> && call.conjugate && j < call.vectors.cols; ++j) {
      for (int i = 0; i < a.n; ++i) {
        auto& entry = a(i, static_cast<int>(call.first) + j);
        entry = algo::conj(entry);
      }
    }
    values_output.store(members);
    vectors_output.store(members);
  }
}

template <class L, int N>
void solve_fixed(const EighCall& call, Index begin, Index end, std::byte* /*scratch*/) {
  begin = call.b.present() ? begin : run_dense<S>(call, begin, end);
  algo::Square<Packed<S, L>, N> a;
  Packed<S, L> metric[N * N];
  L values[N];
  std::uint16_t tables[table_size(N)];
  for_each_pack(call, begin, end, a.ref(), metric, values, tables, algo::ImmediateRotations<Packed<S, L>>{a.ref()},
                [&](auto rotations) SHOAL_INLINE_LAMBDA { return algo::eigh(a, values, rotations); });
}

template <class L, int N = cpu_lane_fixed_limit>
LaneKernel<EighCall> fixed_kernel(int n) {
  if constexpr (N > 1) {
    if (n < N) {
      return fixed_kernel<L, N - 1>(n);
    }
  }
  return {L::width, 0, solve_fixed<L, N>};
}

template <class L>
void solve_any_size(const EighCall& call, Index begin, Index end, std::byte* scratch) {
  using Number = Packed<S, L>;
  using Rotations = DeferredRotations<Number>;
  const int n = static_cast<int>(call.a.rows);
  auto* const log = reinterpret_cast<typename Rotations::Log*>(scratch);
  auto* const values = reinterpret_cast<L*>(log + 1);
  L* const couplings = values + n;
  auto* const work = reinterpret_cast<Number*>(couplings + n);
  const algo::SquareRef<Number> a{work + n, n, pitch_for(n)};
  for_each_pack(call, begin, end, a, &a(0, n), values,
                reinterpret_cast<std::uint16_t*>(&a(0, call.b.present() ? 2 * n : n)), Rotations(a, log),
                [&](auto rotations) SHOAL_INLINE_LAMBDA { return algo::eigh(a, values, couplings, work, rotations); });
}

template <class L>
LaneKernel<EighCall> any_size_kernel(int n, int matrices) {
  using Number = Packed<S, L>;
  const std::size_t bytes = sizeof(typename DeferredRotations<Number>::Log) +
                            n * (2 * sizeof(L) + (1 + matrices * pitch_for(n)) * sizeof(Number)) +
                            table_size(n) * sizeof(std::uint16_t);
  return {L::width, bytes, solve_any_size<L>};
}

}  // namespace
}  // namespace SHOAL_ISA

template <>
LaneKernel<EighCall> lane_kernel<EighCall, InstructionSet::SHOAL_ISA, SHOAL_ISA::S>(const Problem& problem,
                                                                                    bool fixed_size) {
  using namespace SHOAL_ISA;
  using L = Twin<Pack<R>>;
  const auto n = static_cast<int>(problem.n);
  return fixed_size ? fixed_kernel<L>(n) : any_size_kernel<L>(n, is_generalized(problem.operation) ? 2 : 1);
}

}  // namespace shoal::detail
