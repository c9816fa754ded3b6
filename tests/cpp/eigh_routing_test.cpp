// What the routing table chooses, and what plans say about themselves.
#include <set>

#include "support/families.hpp"
#include "support/judge.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

SHOAL_SUITE(EighRouting, context_targets());

TEST_P(EighRouting, EveryRouteIsReachedAndIsRightOnBothSidesOfEachBoundary) {
  std::set<std::string_view> tested;
  for (const Target& target : eigh_targets()) {
    if (target.kind == GetParam().kind) {
      tested.insert(target.route);
    }
  }
  for_each_scalar([&]<class T>(T) {
    std::set<std::string_view> reached;
    for (const Index count : {1, 33}) {
      std::string_view previous = EighPlan<T>(context(), count, 1).route();
      reached.insert(previous);
      for (Index n = 2; n <= (count == 1 ? 1025 : 70); ++n) {
        const std::string_view route = EighPlan<T>(context(), count, n).route();
        for (Index size = n - 1; route != previous && size <= n; ++size) {
          const auto a = random_hermitian<T>(count, size);
          EXPECT_EQ(eigh_fault(a, solve(context(), a)), "") << previous << " to " << route << ", n = " << size;
        }
        reached.insert(previous = route);
      }
    }
    const auto possible = eigh_routes(context(), element_type<T>(), 1);
    EXPECT_EQ(reached, std::set(possible.begin(), possible.end()));
    EXPECT_EQ(reached, tested);
  });
}

TEST_P(EighRouting, SolvesEverySizeOfTheOwnKernelsWhateverTheBatch) {
  for_each_scalar([&]<class T>(T) {
    for (Index n = 1; n <= 32; ++n) {
      const auto a = random_hermitian<T>(9, n);
      EXPECT_EQ(eigh_fault(a, solve(context(), a)), "") << "n = " << n;
      EXPECT_EQ(EighPlan<T>(context(), 1, n).route(), EighPlan<T>(context(), 1 << 20, n).route());
    }
  });
}

TEST_P(EighRouting, WorkspaceDoesNotGrowWithTheBatch) {
  const bool gpu = GetParam().kind != Context::Kind::cpu;
  for (const Index n : {3, 8, 32, 33, 300}) {
    const std::size_t bytes = EighPlan<double>(context(), 1 << 24, n).workspace_bytes();
    if (gpu) {
      EXPECT_LE(bytes, n <= 32 ? 0 : 1 << 30) << "n = " << n;
    } else {
      EXPECT_EQ(bytes, EighPlan<double>(context(), 1 << 12, n).workspace_bytes()) << "n = " << n;
    }
  }
}

TEST_P(EighRouting, RefusesARouteThatCannotSolveTheProblem) {
  const bool gpu = GetParam().kind != Context::Kind::cpu;
  const auto plan = [&](Index n, std::string_view route) {
    return [=, this] { EighPlan<float>(context(), 1, n, EighJob::values_and_vectors, {.route = route}); };
  };
  EXPECT_TRUE(refuses(plan(3, "quick"), "route is \"quick\", expected one that solves 3 x 3 float32"));
  EXPECT_TRUE(
      refuses(plan(3, gpu ? "cpu-lane" : "cuda-lane"), gpu ? ": cuda-lane, cuda-team" : ": cpu-lane-fixed, cpu-lane"));
  EXPECT_TRUE(refuses(plan(100, gpu ? "cuda-team" : "cpu-lane"), "100 x 100"));
  EXPECT_TRUE(refuses(plan(1 << 21, ""), "n is 2097152, expected at most"));
}

}  // namespace
}  // namespace shoal::test
