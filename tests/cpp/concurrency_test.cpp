// Host threads and forks, for every operation on every route.
#include <sys/wait.h>
#include <unistd.h>

#include <future>

#include "support/targets.hpp"

namespace shoal::test {
namespace {

SHOAL_SUITE(Concurrency, real_targets());

/// Enough to be shared among threads.
Job workload(const JobKind& kind, const Target& target, unsigned seed) {
  const Index n = std::min<Index>(target.sizes.back(), target.route == "cuda-team" ? 32 : 37);
  const bool one_by_one = target.route == "cusolver";
  return kind.make({ElementType::float64, one_by_one ? 5 : (1 << 21) / ((n + 3) * (n + 3) * (n + 3)) + 35, n, seed});
}

template <class F>
bool holds_in_a_forked_child(F f) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // A hang becomes a failure.
    _exit(f() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST_P(Concurrency, TwoHostThreadsShareAPlan) {
  for_each_kind(
      [&](const JobKind& kind) {
        const Plan shared = plan(workload(kind, GetParam(), 1));
        const auto repeat = [&, &target = GetParam()](unsigned seed) {
          const Job job = workload(kind, target, seed);
          const test::Run once(shared, job);
          for (int i = 0; i < 5; ++i) {
            once.start();
          }
          return first_fault(job, once.results(), 20);
        };
        auto other = std::async(std::launch::async, repeat, 2);
        EXPECT_EQ(repeat(1), "");
        EXPECT_EQ(other.get(), "");
      },
      true);
}

TEST_P(Concurrency, AForkedChildCanUseTheCpuAndIsToldAboutCuda) {
  const auto kind =
      std::ranges::find(job_kinds(), GetParam().work, [](const JobKind& k) { return work_of(k.operation); });
  const Job job = workload(*kind, GetParam(), 1);
  const test::Run once(plan(job), job);
  once.start();
  EXPECT_TRUE(holds_in_a_forked_child([&] {
    if (GetParam().kind == Context::Kind::cpu) {
      once.start();
    } else if (!refuses([&] { once.start(); }, "forked", ErrorCode::unavailable) ||
               !refuses([] { Context::cuda(); }, "forked", ErrorCode::unavailable)) {
      return false;
    }
    return first_fault(job, run(Plan(Context::cpu(2), job.problem), job), 20).empty();
  }));
  once.start();
  EXPECT_EQ(first_fault(job, once.results(), 20), "");
}

SHOAL_SUITE(Threads, std::vector{context_targets().front()});

TEST_P(Threads, TheirNumberChangesNoBit) {
  for_each_kind(
      [&](const JobKind& kind) {
        for (const auto& [count, n] : {std::pair{12001, 3}, {1501, 9}, {12, 33}, {70, 33}, {9, 130}}) {
          const Job job = kind.make({ElementType::float64, count, n});
          const Results expected = run(Plan(Context::cpu(1), job.problem), job);
          for (const int threads : {2, 5}) {
            EXPECT_TRUE(run(Plan(Context::cpu(threads), job.problem), job) == expected)
                << "n = " << n << " on " << threads << " threads";
          }
        }
      },
      true);
}

}  // namespace
}  // namespace shoal::test
