// The SIMD eigh kernels for the instruction set SHOAL_ISA and the element type SHOAL_TYPE.
#include "core/routing.hpp"
#include "cpu/deferred_rotations.hpp"
#include "cpu/kernels.hpp"
#include "cpu/lane_io.hpp"
#include "shoal/algo/lane/eigh.hpp"

namespace shoal::detail {
namespace SHOAL_ISA {
namespace {

using S = NumberFor<ElementType::SHOAL_TYPE>;
using R = algo::LaneOf<S>;
using Call = TypedEighCall<S>;

template <class L>
SHOAL_INLINE void load(const Call& call, Index begin, int count, algo::SquareRef<Packed<S, L>> a) {
  const MatrixView<const S> from = call.a;
  for (int j = 0; j < a.n; ++j) {
    for (int i = j; i < a.n; ++i) {
      load_lanes(from.data + begin * from.batch_stride + i * from.row_stride + j * from.col_stride, from.batch_stride, count, a(i, j));
    }
  }
}

template <class L>
SHOAL_INLINE void store(const Call& call, Index begin, int count, const L* values, algo::SquareRef<Packed<S, L>> z) {
  const VectorView<R> w = call.values;
  for (Index j = 0; j < w.size; ++j) {
    store_lanes(values[call.first + j], count, w.data + begin * w.batch_stride + j * w.stride, w.batch_stride);
  }
  const MatrixView<S> v = call.vectors;
  for (int i = 0; i < z.n; ++i) {
    for (int j = 0; j < v.cols; ++j) {
      auto& entry = z(i, static_cast<int>(call.first) + j);
      if (algo::is_complex<S> && call.conjugate) {
        entry = algo::conj(entry);
      }
      store_lanes(entry, count, v.data + begin * v.batch_stride + i * v.row_stride + j * v.col_stride, v.batch_stride);
    }
  }
}

template <class L>
SHOAL_INLINE void store_status(StatusView status, Index begin, int count, algo::Outcome<L> outcome) {
  if (status.data == nullptr) {
    return;
  }
  R finite[L::width];
  R converged[L::width];
  store_lanes(select(outcome.finite, L(1), L(0)), L::width, finite, 1);
  store_lanes(select(outcome.converged, L(1), L(0)), L::width, converged, 1);
  const bool all_solved = !any(!(outcome.finite && outcome.converged));
  for (int lane = 0; lane < count; ++lane) {
    status.data[(begin + lane) * status.stride] =
        all_solved ? Status::ok : algo::status_of(finite[lane] != 0, converged[lane] != 0);
  }
}

/// Load, `solve`, store, for each Lane's worth of matrices.
template <class L, class Solve>
SHOAL_INLINE void for_each_pack(const Call& call, algo::SquareRef<Packed<S, L>> a, const L* values, Solve solve) {
  for (Index begin = 0; begin < call.a.batch; begin += L::width) {
    const Index left = call.a.batch - begin;
    const int count = left < L::width ? static_cast<int>(left) : L::width;
    load<L>(call, begin, count, a);
    const algo::Outcome<L> outcome = solve();
    store(call, begin, count, values, a);
    store_status(call.status, begin, count, outcome);
  }
}

template <class L, int N>
void solve_fixed(const Call& call, std::byte* /*scratch*/) {
  algo::Square<Packed<S, L>, N> a;
  L values[N];
  for_each_pack(call, a.ref(), values, [&] {
    return call.vectors.cols > 0 ? algo::eigh<true>(a, values) : algo::eigh<false>(a, values);
  });
}

template <class L, int N = cpu_lane_fixed_limit>
LaneEighKernel<S> fixed_kernel(int n) {
  if constexpr (N > 1) {
    if (n < N) {
      return fixed_kernel<L, N - 1>(n);
    }
  }
  return {L::width, 0, solve_fixed<L, N>};
}

/// Odd, or the entries of a row would compete for a few sets of the cache.
constexpr int pitch_for(int n) { return n | 1; }

template <class L>
void solve_any_size(const Call& call, std::byte* scratch) {
  using Number = Packed<S, L>;
  using Rotations = DeferredRotations<Number>;
  const int n = static_cast<int>(call.a.rows);
  auto* const log = reinterpret_cast<typename Rotations::Log*>(scratch);
  auto* const values = reinterpret_cast<L*>(log + 1);
  L* const couplings = values + n;
  auto* const work = reinterpret_cast<Number*>(couplings + n);
  const algo::SquareRef<Number> a{work + n, n, pitch_for(n)};
  for_each_pack(call, a, values, [&] {
#ifdef IMM
    return call.vectors.cols > 0 ? algo::eigh(a, values, couplings, work, algo::ImmediateRotations<Number>{a})
#else
    return call.vectors.cols > 0 ? algo::eigh(a, values, couplings, work, Rotations(a, log))
#endif
                                 : algo::eigh(a, values, couplings, work, algo::DiscardedRotations{});
  });
}

template <class L>
LaneEighKernel<S> any_size_kernel(int n) {
  using Number = Packed<S, L>;
  const std::size_t bytes =
      sizeof(typename DeferredRotations<Number>::Log) + n * (2 * sizeof(L) + (1 + pitch_for(n)) * sizeof(Number));
  return {L::width, bytes, solve_any_size<L>};
}

}  // namespace
}  // namespace SHOAL_ISA

template <>
LaneEighKernel<SHOAL_ISA::S> lane_eigh_kernel<InstructionSet::SHOAL_ISA, SHOAL_ISA::S>(int n, bool fixed_size) {
  using namespace SHOAL_ISA;
#ifndef LANE
#define LANE Twin<Pack<R>>
#endif
  return fixed_size ? fixed_kernel<LANE>(n) : any_size_kernel<LANE>(n);
}

}  // namespace shoal::detail
