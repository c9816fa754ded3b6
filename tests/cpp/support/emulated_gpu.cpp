#include "support/emulated_gpu.hpp"

#include "core/executor.hpp"
#include "core/routing.hpp"
#include "cuda/eig_block.hpp"
#include "cuda/eigh_block.hpp"
#include "cuda/linear_lane.hpp"
#include "cuda/linear_team.hpp"
#include "cuda/product_tiles.hpp"
#include "cuda/single_solve_shapes.hpp"
#include "cuda/triangle_team.hpp"
#include "support/emulated_block.hpp"

namespace shoal::test {
namespace {

using namespace detail;
using namespace detail::cuda;

template <class S, int N = cuda_linear_lane_limit(sizeof(S))>
void run_lanes(const LinearCall& call, Schedule schedule) {
  if constexpr (N > 1) {
    if (call.a.rows < N) {
      run_lanes<S, N - 1>(call, schedule);
      return;
    }
  }
  for (Index begin = 0; begin < call.a.batch; begin += warp_size) {
    using Layout = LaneLayout<S, N>;
    run_block<warp_size>(schedule, Layout::bytes(several_columns(call) > 0),
                         [&](auto warp, int /*thread*/, std::byte* shared) {
                           run_linear_lanes(call, warp, begin, Layout{reinterpret_cast<S*>(shared)});
                         });
  }
}

template <class S, std::size_t Bucket = 0>
void run_teams(const LinearCall& call, Schedule schedule) {
  static constexpr LinearShape shape = linear_shapes<S>()[Bucket];
  if constexpr (shape.n < cuda_linear_team_limit) {
    if (!shape.takes(call.a.rows, TeamTask::of(call.operation, several_columns(call)))) {
      run_teams<S, Bucket + 1>(call, schedule);
      return;
    }
  }
  constexpr int small_gpu = 99 << 10;
  const TeamLayout layout = team_layout<S>(shape, static_cast<int>(call.a.rows), several_columns(call), small_gpu);
  for (Index block = 0; block * shape.teams() < call.a.batch; ++block) {
    run_block<shape.threads, shape.block_threads()>(
        schedule, std::size_t{1} * layout.bytes * shape.teams(), [&]<class T>(T team, int thread, std::byte* shared) {
          LinearTeam<S, shape, T>(call, layout, team, thread, block, shared).run();
        });
  }
}

template <class S>
void run_tiles(ProductCall call, bool copying, Schedule schedule) {
  const Tiling tiling = turn_and_tile(call, copying);
  const int side = tiling.thread_side(sizeof(S));
  for (Index number = 0; number < tiling.tasks(call.c.batch); ++number) {
    run_block<product_threads>(schedule, sizeof(S) * tiling.members * tiling.member_elements(),
                               [&]<class T>(T team, int /*thread*/, std::byte* shared) {
                                 const TileTask<S, T> task(call, tiling, team, number, reinterpret_cast<S*>(shared));
                                 if (copying) {
                                   task.copy();
                                 } else if (side == 4) {
                                   task.template multiply<4>();
                                 } else if (side == 2) {
                                   task.template multiply<2>();
                                 } else {
                                   task.template multiply<1>();
                                 }
                               });
  }
}

template <class S>
void run_triangles(const TriangleCall& call, Schedule schedule) {
  TriangleTeamLayout layout = triangle_team_layout(call);
  layout.members = 5;  // As if the batch were long.
  for (Index block = 0; block * layout.members < call.a.batch; ++block) {
    run_block<triangle_team_threads>(
        schedule, layout.bytes(sizeof(S)), [&]<class T>(T team, int /*thread*/, std::byte* shared) {
          TriangleTeam<S, T>(call, layout, team, block, reinterpret_cast<S*>(shared)).run();
        });
  }
}

template <class S>
void run_eig(const EigCall& call, Schedule schedule) {
  const EigLayout layout = eig_layout<S>(static_cast<int>(call.a.rows), call.vectors.present());
  for (Index begin = 0; begin < call.a.batch; begin += layout.teams()) {
    run_block<flexible, warp_size>(schedule, shared_bytes<S>(layout),
                                   [&](auto team, int thread, std::byte* shared) {
                                     run_eig_teams(call, layout, team, thread, begin, reinterpret_cast<S*>(shared));
                                   },
                                   {layout.team_size});
  }
}

/// One block takes all the members. The emulator watches its workspace as it does shared memory.
template <class S>
void run_eig_blocks(const EigCall& call, Schedule schedule) {
  constexpr int threads = 6;
  run_block<flexible, threads>(schedule, eig_block_bytes<S>(call.a.rows, call.vectors.present()),
                               [&](auto block, int /*thread*/, std::byte* memory) {
                                 for (Index b = 0; b < call.a.batch; ++b) {
                                   run_eig_block(call, block, b, reinterpret_cast<S*>(memory));
                                 }
                               },
                               {threads});
}

template <class S, int N>
void run_blocks(const EighCall& call, Schedule schedule) {
  using Scratch = algo::BlockScratch<S, N>;
  constexpr int threads = N * block_group_size;
  for (Index b = 0; b < call.a.batch; ++b) {
    run_block<block_group_size, threads>(schedule, sizeof(Scratch), [&](auto group, int /*thread*/, std::byte* shared) {
      run_eigh_block(call, b, group.template among<threads>(), group, *reinterpret_cast<Scratch*>(shared));
    });
  }
}

class EmulatedSolver final : public Solver {
 public:
  EmulatedSolver(const Problem& problem, std::string_view route, Schedule schedule)
      : problem_(problem), route_(route), schedule_(schedule) {}

  void run(const Call& any, std::byte* /*workspace*/, CUstream_st* /*stream*/) const override {
    with_number(problem_.type, [&]<class S>(S) {
      if (const auto* const product = std::get_if<ProductCall>(&any)) {
        const ProductCall whole = slice(*product, 0, product->c.batch);
        route_ == "cuda-direct" ? emulate_product_direct(whole)
                                : run_tiles<S>(whole, problem_.operation == Operation::copy, schedule_);
      } else if (const auto* const triangle = std::get_if<TriangleCall>(&any)) {
        (route_ == "cuda-block" ? emulate_triangle_block : run_triangles<S>)(slice(*triangle, 0, triangle->a.batch),
                                                                             schedule_);
      } else if (const auto* const eig = std::get_if<EigCall>(&any)) {
        (route_ == "cuda-block" ? run_eig_blocks<S> : run_eig<S>)(slice(*eig, 0, eig->a.batch), schedule_);
      } else if (route_ == "cuda-stages") {
        emulate_eigh_stages(slice(std::get<EighCall>(any), 0, std::get<EighCall>(any).a.batch), schedule_);
      } else if (const auto* const eigh = std::get_if<EighCall>(&any)) {
        with_block_size(problem_.n, [&]<class Size>(Size) {
          run_blocks<S, Size::value>(slice(*eigh, 0, eigh->a.batch), schedule_);
        });
      } else {
        const auto& call = std::get<LinearCall>(any);
        (route_ == "cuda-lane"     ? run_lanes<S>
         : route_ == "cuda-team"   ? (is_single_solve<S>(problem_) ? emulate_single_solve : run_teams<S>)
         : route_ == "cuda-direct" ? emulate_linear_direct
                                   : emulate_linear_slabs)(slice(call, 0, call.a.batch), schedule_);
      }
    });
  }

 private:
  Problem problem_;
  std::string_view route_;
  Schedule schedule_;
};

}  // namespace

Plan emulated_plan(const Problem& problem, std::string_view route, Schedule schedule) {
  return Plan(std::make_shared<const PlanState>(
      PlanState{Context::cpu(1), problem, route, std::make_unique<EmulatedSolver>(problem, route, schedule)}));
}

}  // namespace shoal::test
