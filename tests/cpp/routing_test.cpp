// What the routing table chooses, and what plans say about themselves.
#include <set>

#include "core/call.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

SHOAL_SUITE(Routing, context_targets());

/// The problem of the kind's jobs at another size.
Problem resized(const JobKind& kind, ElementType type, Index batch, Index n) {
  const Problem model = kind.make({type, 0, 7}).problem;
  return {model.operation, type, batch, n, model.columns == 7 ? n : model.columns, model.inner == 7 ? n : 0};
}

TEST_P(Routing, EveryRouteIsReachedAndIsRightOnBothSidesOfEachBoundary) {
  for (const char* name :
       {"eigh", "eigvals", "solve", "lu_factor", "cholesky", "triangular", "lauum", "cho_inverse", "matmul", "copy"}) {
    const JobKind& kind = *std::ranges::find(job_kinds(), name, &JobKind::name);
    std::set<std::string_view> tested;
    for (const Target& target : targets_for(work_of(kind.operation))) {
      if (target.kind == GetParam().kind && target.takes(kind.operation) && !target.is_emulated()) {
        tested.insert(target.route);
      }
    }
    std::set<std::string_view> reached;
    for (const ElementType type : scalar_types) {
      SCOPED_TRACE(kind.name + ", " + std::string(detail::name_of(type)));
      for (const Index count : {1, 33, 1 << 20}) {
        const Index largest = kind.operation == Operation::eigh ? 1025 : 257;
        std::string_view previous = Plan(context(), resized(kind, type, count, 1)).route();
        reached.insert(previous);
        for (Index n = 2; n <= (count == 1 ? largest : count == 33 ? 257 : 40); ++n) {
          const std::string_view route = Plan(context(), resized(kind, type, count, n)).route();
          for (Index size = n - 1; route != previous && size <= n; ++size) {
            const Job job = kind.make({type, std::min<Index>(count, 33), size});
            EXPECT_EQ(first_fault(job, run(Plan(context(), job.problem, size < n ? previous : route), job), 2), "")
                << previous << " to " << route << ", n = " << size;
          }
          reached.insert(previous = route);
        }
      }
    }
    if (kind.operation == Operation::solve_triangular && GetParam().kind != Context::Kind::cpu) {
      EXPECT_TRUE(reached.insert("cuda-team").second);  // It can, being made for `cho_solve`, but is never the fastest.
    }
    const auto possible = routes(context(), resized(kind, ElementType::float32, 1, 1));
    EXPECT_EQ(reached, std::set(possible.begin(), possible.end())) << name;
    EXPECT_EQ(reached, tested) << name;
  }
}

TEST_P(Routing, GivesEverySizeUpTo32ToShoalsOwnKernels) {
  for_each_kind(
      [&](const JobKind& kind) {
        for (Index n = 1; n <= 32; ++n) {
          const ElementType type = scalar_types.at((n + static_cast<int>(kind.operation)) % 4);
          const Job job = kind.make({type, 9, n});
          EXPECT_EQ(first_fault(job, run(Plan(context(), job.problem), job), 3), "") << "n = " << n;
          if (kind.operation != Operation::matmul) {  // The vendors' small products are as fast.
            for (const Index count : {2, 300, 1 << 20}) {
              const std::string_view route = Plan(context(), resized(kind, type, count, n)).route();
              EXPECT_TRUE(route.starts_with("cpu-") || route.starts_with("cuda-")) << route << ", n = " << n;
            }
          }
        }
      },
      true);
}

SHOAL_SUITE(CpuRouting, std::vector{context_targets().front()});

TEST_P(CpuRouting, LanesAreRightAtLargeSizes) {
  int turn = 0;
  for_each_kind(
      [&](const JobKind& kind) {
        const Work work = work_of(kind.operation);
        const Index n = work == Work::eigh || work == Work::eig ? 128 : 256;
        if (!detail::is_product(kind.operation)) {
          const Job job = kind.make({scalar_types.at(turn++ % 4), n == 128 ? 32 : 1, n});
          EXPECT_EQ(first_fault(job, run(Plan(context(), job.problem, "cpu-lane"), job), 1), "");
        }
      },
      true);
}

TEST_P(CpuRouting, BatchesThatWouldLeaveMostLanesEmptyGoByRows) {
  for (const Operation operation : {Operation::inv, Operation::cholesky, Operation::lauum}) {
    const auto route = [&](Index batch, Index n) {
      return Plan(context(), {operation, ElementType::float64, batch, n}).route();
    };
    EXPECT_EQ(route(3, 9), "cpu-rows");
    EXPECT_EQ(route(4, 9), "cpu-lane");
    EXPECT_EQ(route(7, 48), "cpu-rows");
    EXPECT_EQ(route(8, 48), "cpu-lane");
    EXPECT_EQ(route(1, 256), "cpu-rows");
    EXPECT_EQ(route(1, 257), "lapack-threaded");
  }
}

TEST_P(CpuRouting, NonsymmetricMatricesGoByRowsUnlessThereAreEnoughForLanes) {
  const auto route = [&](Operation operation, Index batch, Index n) {
    return Plan(context(), {operation, ElementType::float64, batch, n}).route();
  };
  for (const auto& [operation, batch, n] :
       {std::tuple{Operation::eig, 2, 5}, std::tuple{Operation::eig, 32, 64}, std::tuple{Operation::eig, 256, 128},
        std::tuple{Operation::eigvals, 256, 256}}) {
    EXPECT_EQ(route(operation, batch - 1, n), "cpu-rows") << "n = " << n;
    EXPECT_EQ(route(operation, batch, n), "cpu-lane") << "n = " << n;
  }
  EXPECT_EQ(route(Operation::eig, 1 << 20, 256), "cpu-rows");
  EXPECT_EQ(route(Operation::eig, 4, 257), "lapack");
}

TEST_P(CpuRouting, LanesAreRightOnLargeNonsymmetricMatrices) {
  using enum ElementType;
  // The first three have just more entries in scratch than 16 bits can number.
  for (const auto& [type, n, spectrum] :
       {std::tuple{complex64, 129, Spectrum::pairs}, std::tuple{complex64, 182, Spectrum::values},
        std::tuple{float32, 256, Spectrum::values}, std::tuple{float64, 160, Spectrum::pairs}}) {
    const Job job = eig_job({type, 32, n}, spectrum);
    EXPECT_EQ(first_fault(job, run(Plan(context(), job.problem, "cpu-lane"), job), 15), "") << "n = " << n;
  }
}

TEST_P(Routing, WorkspaceDoesNotGrowWithTheBatch) {
  for_each_kind(
      [&](const JobKind& kind) {
        for (const Index n : {3, 8, 32, 33, 128, 300}) {
          const auto bytes = [&](Index batch) {
            return Plan(context(), resized(kind, ElementType::float32, batch, n)).workspace_bytes();
          };
          if (GetParam().kind == Context::Kind::cpu) {
            EXPECT_EQ(bytes(1 << 24), bytes(1 << 16)) << "n = " << n;
          } else {
            const Work work = work_of(kind.operation);
            const Index largest_without = work == Work::eig ? 128 : work == Work::eigh ? 64 : 32;
            EXPECT_LE(bytes(1 << 24), n <= largest_without ? 0 : 1 << 30) << "n = " << n;
          }
        }
      },
      true);
}

TEST_P(Routing, RefusesARouteThatCannotSolveTheProblem) {
  const bool gpu = GetParam().kind != Context::Kind::cpu;
  const auto planning = [&](Index n, std::string_view route, Operation operation = Operation::eigh) {
    return [=, this] { Plan(context(), {operation, ElementType::float32, 1, n}, route); };
  };
  EXPECT_TRUE(refuses(planning(3, "quick"), "route is \"quick\", expected one for eigh of float32 3 x 3"));
  EXPECT_TRUE(refuses(planning(3, gpu ? "cpu-lane" : "cuda-lane"),
                      gpu ? ": cuda-lane, cuda-team" : ": cpu-lane-fixed, cpu-lane"));
  EXPECT_TRUE(refuses(planning(200, gpu ? "cuda-team" : "cpu-lane"), "200 x 200"));
  EXPECT_TRUE(refuses(planning(1 << 21, ""), "n is 2097152, expected at most"));
  EXPECT_TRUE(refuses(planning(1 << 21, "", Operation::inv), "n is 2097152, expected at most"));
}

}  // namespace
}  // namespace shoal::test
