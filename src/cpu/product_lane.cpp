// The SIMD matmul kernels for the instruction set SHOAL_ISA and the element type SHOAL_TYPE.
#include "cpu/matrix_io.hpp"
#include "cpu/row_kernels.hpp"
#include "cpu/rows/matmul.hpp"
#include "shoal/algo/lane/groups.hpp"

namespace shoal::detail {
namespace SHOAL_ISA {
namespace {

using S = NumberFor<ElementType::SHOAL_TYPE>;
using L = Pack<algo::LaneOf<S>>;
using Number = Packed<S, L>;
using Port = MatrixPort<L, S>;

/// Column-major, with no gaps.
struct Factor {
  Number* data;
  int rows;
  int cols;

  SHOAL_INLINE Number& operator()(int i, int j) const { return data[i + j * rows]; }
  [[nodiscard]] int size() const { return rows * cols; }

  void conjugate() const {
    for (int k = 0; algo::is_complex<S> && k < size(); ++k) {
      data[k] = algo::conj(data[k]);
    }
  }
};

/// A block of C stays in registers for the whole sum.
void multiply(const ProductCall& call, Factor a, Factor b, Factor c) {
  const Number alpha = rounded<Number>(call.alpha);
  const Number beta = rounded<Number>(call.beta);
  const bool scaled = call.is_scaled();
  const bool added = call.c.read;
  algo::for_groups<2>(0, c.cols, [&]<int Cols>(int j) SHOAL_INLINE_LAMBDA {
    algo::for_groups<algo::is_complex<S> ? 2 : 4>(0, c.rows, [&]<int Rows>(int i) SHOAL_INLINE_LAMBDA {
      Number sum[Rows * Cols];
      for (Number& entry : sum) {
        entry = algo::zero<Number>();
      }
      for (int k = 0; k < a.cols; ++k) {
#pragma GCC unroll 8
        for (int t = 0; t < Rows * Cols; ++t) {
          sum[t] = mul_add(a(i + t % Rows, k), b(k, j + t / Rows), sum[t]);
        }
      }
#pragma GCC unroll 8
      for (int t = 0; t < Rows * Cols; ++t) {
        Number& entry = c(i + t % Rows, j + t / Rows);
        const Number product = scaled ? sum[t] * alpha : sum[t];
        entry = added ? mul_add(beta, entry, product) : product;
      }
    });
  });
}

void run(const ProductCall& call, Index first, Index end, std::byte* scratch) {
  // Rows give the same bits unless they scale, and are quicker if they are long enough and need no copying.
  if (std::min(call.c.rows, call.c.cols) >= 5 && !call.is_scaled() && !call.c.read &&
      RowMatmul<S>::works_in_place(call)) {
    RowMatmul<S>::run(call, first, end, nullptr);
    return;
  }
  const Patch result = Patch::whole(call.c);
  const Factor a{reinterpret_cast<Number*>(scratch), result.rows, static_cast<int>(call.a.cols)};
  const Factor b{a.data + a.size(), a.cols, result.cols};
  const Factor c{b.data + b.size(), result.rows, result.cols};
  auto* const tables = reinterpret_cast<std::uint16_t*>(c.data + c.size());
  Port a_port(call.a, a.data, a.rows, tables);
  Port b_port(call.b, b.data, b.rows, tables + Port::table_size(a.size(), 1));
  Port c_port(call.c, c.data, c.rows, tables + Port::table_size(a.size() + b.size(), 1));
  for (Port* const port : {&a_port, &b_port, &c_port}) {
    port->fetch_while_moving();
  }
  for (Index begin = first; begin < end; begin += L::width) {
    const Members members{begin, clipped(end, begin, L::width)};
    a_port.load(members);
    b_port.load(members);
    if (call.c.read) {
      c_port.load(members);
    }
    if (call.conjugate_a) {
      a.conjugate();
    }
    if (call.conjugate_b) {
      b.conjugate();
    }
    multiply(call, a, b, c);
    c_port.store(members);
  }
}

}  // namespace
}  // namespace SHOAL_ISA

template <>
LaneKernel<ProductCall> lane_kernel<ProductCall, InstructionSet::SHOAL_ISA, SHOAL_ISA::S>(const Problem& problem,
                                                                                          bool /*fixed_size*/) {
  using namespace SHOAL_ISA;
  const auto entries = static_cast<int>((problem.n + problem.columns) * problem.inner + problem.n * problem.columns);
  return {L::width, entries * sizeof(Number) + Port::table_size(entries, 1) * sizeof(std::uint16_t), run};
}

template <>
LaneKernel<ProductCall> row_kernel<ProductCall, InstructionSet::SHOAL_ISA, SHOAL_ISA::S>(const Problem& problem) {
  using namespace SHOAL_ISA;
  return {1, RowMatmul<S>::scratch_bytes(problem), RowMatmul<S>::run};
}

}  // namespace shoal::detail
