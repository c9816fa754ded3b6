// The kernels of dense_lane.hpp, for the instruction set SHOAL_ISA and the real element type SHOAL_TYPE.
#define SHOAL_CONSTANT_SIZES

#include "cpu/dense_lane.hpp"

#include "core/linear_call.hpp"
#include "core/routing.hpp"
#include "cpu/dense_io.hpp"
#include "cpu/dense_solve.hpp"
#include "shoal/algo/lane/eigh.hpp"

namespace shoal::detail::SHOAL_ISA {
namespace {

using R = NumberFor<ElementType::SHOAL_TYPE>;

/// Beyond this size the general kernel is as quick.
constexpr int eigh_limit = 3;

template <int N>
Index run_sized(const EighCall& call, Index begin, Index end) {
  using L = Twin<Pack<R>>;
  const DensePort<L, N, N> input(call.a);
  const DensePort<L, N, N> vectors_output(call.vectors);
  const DensePort<L, N, 1> values_output(call.values);
  for (; begin + L::width <= end; begin += L::width) {
    algo::Square<L, N> a;
    L values[N];
    input.load(begin, a.entry);
    input.prefetch(begin);
    values_output.prefetch(begin);
    if (call.vectors.present()) {
      vectors_output.prefetch(begin);
      set_statuses(call.status, {begin, L::width}, algo::eigh(a, values));
      vectors_output.store(a.entry, begin);
    } else {
      set_statuses(call.status, {begin, L::width}, algo::eigvalsh(a, values));
    }
    values_output.store(values, begin);
  }
  return begin;
}

template <int N>
Index run_sized(const LinearCall& call, Index begin, Index end) {
  using L = typename DenseSystems<R, N>::L;
  constexpr int width = Pack<R>::width;
  const DensePort<L, N, N> matrices(call.a);
  const DensePort<L, N, 1> right_sides(call.b);
  const DensePort<L, N, 1> solutions(call.x);
  for (; begin + L::width <= end; begin += L::width) {
    DenseSystems<R, N> systems;
    systems.load(matrices, right_sides, begin);
    set_statuses(call.status, {begin, L::width}, systems.solve());
    SHOAL_NO_UNROLL
    for (int p = 0; p < L::width / width; ++p) {
      solutions.prefetch_pack(begin, p);
      solutions.store_pack([&](int i) SHOAL_INLINE_LAMBDA { return pack_of(systems.solutions()[i], p); },
                           begin + p * width);
    }
  }
  return begin;
}

template <int N, class Specific>
Index run_up_to(const Specific& call, Index begin, Index end) {
  if constexpr (N < 2) {
    return begin;
  } else {
    return call.a.rows == N ? run_sized<N>(call, begin, end) : run_up_to<N - 1>(call, begin, end);
  }
}

}  // namespace

template <>
Index run_dense<R>(const EighCall& call, Index begin, Index end) {
  const bool fits = is_gapless(call.a) && is_gapless(call.values) && call.values.rows == call.a.rows &&
                    (!call.vectors.present() || is_gapless(call.vectors));
  return fits ? run_up_to<eigh_limit>(call, begin, end) : begin;
}

template <>
Index run_dense<R>(const LinearCall& call, Index begin, Index end) {
  const bool fits = call.operation == Operation::solve && !call.shifted && has_single_column(call) &&
                    is_gapless(call.a) && is_gapless(call.b) && is_gapless(call.x);
  return fits ? run_up_to<cpu_real_linear_fixed_limit>(call, begin, end) : begin;
}

}  // namespace shoal::detail::SHOAL_ISA
