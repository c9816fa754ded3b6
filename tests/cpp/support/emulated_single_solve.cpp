// The GPU's `solve` with one right-hand side on fibres.
#include "cuda/single_solve.hpp"
#include "support/emulated_block.hpp"

namespace shoal::test {

using namespace detail;
using namespace detail::cuda;

void emulate_single_solve(const LinearCall& call, Schedule schedule) {
  const auto n = static_cast<int>(call.a.rows);
  with_number(call.a.type, [&]<class S>(S) {
    with_single_shape<S>(n, [&]<class Bucket>(Bucket) {
      static constexpr SingleShape shape = single_shapes<S>()[Bucket::value];
      using Solve = SingleSolve<S, shape.n, EmulatedTeam<shape.threads>>;
      const TeamLayout layout = Solve::careful_layout(n);
      for (Index block = 0; block * Solve::teams < call.a.batch; ++block) {
        run_block<warp_size>(schedule, Solve::bytes(n), [&]<class Warp>(Warp warp, int thread, std::byte* shared) {
          Solve::run(call, warp.template among<shape.threads>(), warp, block, reinterpret_cast<S*>(shared),
                     [&](Index member) {
                       LinearTeam<S, careful_shape, Warp>(call, layout, warp, thread, member, shared).run();
                     });
        });
      }
    });
  });
}

}  // namespace shoal::test
