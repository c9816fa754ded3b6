// The kernels that take tiles straight from memory to the tensor cores, on fibres.
#include "cuda/slab_factors.hpp"
#include "cuda/slab_solve.hpp"
#include "cuda/triangle_block.hpp"
#include "support/emulated_block.hpp"

namespace shoal::test {
namespace {

using namespace detail;
using namespace detail::cuda;

using Block = EmulatedTeam<flexible>;
using Warp = EmulatedTeam<warp_size>;

/// Runs `body(block, warp, shared)`.
template <class Kernel, class Body>
void run_slab_block(const LinearCall& call, Schedule schedule, Body body) {
  const int threads = slab_threads(call.a.rows);
  run_block<warp_size>(
      schedule, threads, Kernel::bytes(call.a.rows),
      [&](Warp warp, int /*thread*/, std::byte* shared) { body(warp.among<flexible>({threads}), warp, shared); });
}

template <class S, int Width, int Strips = 2>
void substitute(const LinearCall& call, const SlabMemory<S>& memory, Index b, Schedule schedule) {
  using Kernel = SlabSolving<S, Width, Block, Warp, Strips>;
  const int blocks = std::min(slab_blocks(call.x.cols, Width), 3);
  for (int index = 0; index < blocks; ++index) {
    run_slab_block<Kernel>(call, schedule, [&](auto... own) { Kernel(call, memory, b, own...).run(index, blocks); });
  }
  if (blocks > 1) {
    finish_slabs(call, memory, b, blocks, 0, 1);
  }
}

template <class S>
void solve(const LinearCall& call, Index b, Schedule schedule) {
  using Kernel = SlabFactoring<S, factor_width<S>, EmulatedCluster, Block, Warp>;
  const auto parts = SlabMemory<S>::layout(call.operation, call.a.batch, call.a.rows, call.x.cols);
  std::vector workspace(parts.bytes(), std::byte{0xff});
  const SlabMemory<S> memory(workspace.data(), parts, call.a.rows);
  if (eliminates(call.operation) || call.operation == Operation::cholesky) {
    // The blocks of a cluster would part ways, which fibres cannot.
    run_slab_block<Kernel>(call, schedule, [&](Block block, Warp warp, std::byte* shared) {
      const Kernel kernel(call, b, {warp.among<1>(), 0, 1, 0}, block, warp, shared);
      eliminates(call.operation) ? kernel.lu(memory) : kernel.cholesky();
    });
  }
  if (!writes_factors(call.operation) && !is_determinant(call.operation)) {
    // The bits must not depend on the width either.
    (call.x.cols == 1 ? (schedule == Schedule::descending ? substitute<S, 1, deep_strips<S>> : substitute<S, 1>)
     : schedule == Schedule::descending ? substitute<S, narrow_width>
     : schedule == Schedule::ascending  ? substitute<S, middle_width>
                                        : substitute<S, broad_width>)(call, memory, b, schedule);
  }
}

/// The bits must not depend on the number of blocks.
template <class S>
void multiply_triangle(const TriangleCall& call, Index b, Schedule schedule) {
  constexpr int threads = 2 * warp_size;
  constexpr std::ptrdiff_t bytes = most_triangle_blocks * sizeof(std::uint32_t);
  const int blocks = schedule == Schedule::shuffled ? 2 : 1;
  run_block<threads>(schedule, blocks * threads, blocks * bytes, [&](auto block, int thread, std::byte* shared) {
    const EmulatedCluster cluster{block.template among<1>(), bytes, blocks, thread / threads};
    TriangleBlock<S, EmulatedCluster, decltype(block)>(call, b, cluster, block, threads)
        .run(Status::ok, reinterpret_cast<std::uint32_t*>(shared + cluster.block * bytes));
  });
}

}  // namespace

void emulate_triangle_block(const TriangleCall& call, Schedule schedule) {
  for (Index b = 0; b < call.a.batch; ++b) {
    with_number(call.a.type, [&]<class S>(S) { multiply_triangle<S>(call, b, schedule); });
  }
}

void emulate_linear_slabs(const LinearCall& call, Schedule schedule) {
  for (Index b = 0; b < call.a.batch; ++b) {
    with_number(call.a.type, [&]<class S>(S) { solve<S>(call, b, schedule); });
  }
}

}  // namespace shoal::test
