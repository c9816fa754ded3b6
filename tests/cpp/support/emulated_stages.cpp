// The three kernels of the route cuda-stages on fibres, with smaller blocks than a GPU's.
#include "cuda/eigh_stages.hpp"
#include "support/emulated_block.hpp"

namespace shoal::test {
namespace {

using namespace detail;
using namespace detail::cuda;

constexpr int most_rows = 64;

struct ReducingCluster : EmulatedCluster {
  static constexpr int warps = 2;
  int warp;
};

template <class S, int Blocks>
void reduce(const EighCall& call, const StageMemory<S>& memory, Index b, Schedule schedule) {
  using Scratch = ReductionScratch<S, most_rows>;
  constexpr int threads = ReducingCluster::warps * warp_size;
  const auto bytes = static_cast<std::ptrdiff_t>(aligned_size(Scratch::bytes(call.a.rows, Blocks)));
  run_block<warp_size, Blocks * threads>(schedule, Blocks * bytes, [&](auto warp, int thread, std::byte* shared) {
    const ReducingCluster cluster{{warp.template among<1>(), bytes, Blocks, thread / threads},
                                  thread % threads / warp_size};
    run_reduction<4>(call, memory, b, cluster, warp, *reinterpret_cast<Scratch*>(shared + cluster.block * bytes));
  });
}

template <class S>
void solve(const EighCall& call, Index b, Schedule schedule) {
  const Index n = call.a.rows;
  const bool vectors = call.vectors.present();
  std::vector workspace(StageMemory<S>::layout(call.a.batch, n, vectors).bytes(), std::byte{0xff});
  const StageMemory<S> memory(workspace.data(), call.a.batch, n, vectors);
  // The bits must not depend on the cluster's size either.
  (schedule == Schedule::shuffled     ? reduce<S, 3>
   : schedule == Schedule::descending ? reduce<S, 2>
                                      : reduce<S, 1>)(call, memory, b, schedule);

  using Merges = algo::MergeScratch<algo::LaneOf<S>, most_rows>;
  run_block<root_group_size>(schedule, eigenvalue_threads(n), sizeof(Merges),
                             [&](auto group, int thread, std::byte* shared) {
                               run_eigenvalues(call, memory, b, thread, group, *reinterpret_cast<Merges*>(shared));
                             });

  using Slab = SlabScratch<S, most_rows, 2>;
  for (int first = 0; vectors && first < call.vectors.cols; first += Slab::width) {
    run_block<Slab::group_size, most_rows>(schedule, sizeof(Slab), [&](auto group, int /*thread*/, std::byte* shared) {
      run_eigenvectors(call, memory, b, first, group.template among<most_rows>(), group,
                       *reinterpret_cast<Slab*>(shared));
    });
  }
}

}  // namespace

void emulate_eigh_stages(const EighCall& call, Schedule schedule) {
  for (Index b = 0; b < call.a.batch; ++b) {
    with_number(call.a.type, [&]<class S>(S) { solve<S>(call, b, schedule); });
  }
}

}  // namespace shoal::test
