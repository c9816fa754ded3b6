// Host threads and forks, on every route.
#include <sys/wait.h>
#include <unistd.h>

#include <future>

#include "support/families.hpp"
#include "support/judge.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

SHOAL_SUITE(EighConcurrency, eigh_targets());

/// Enough to be shared among threads.
Batch<double> workload(const Target& target, unsigned seed) {
  const Index n = target.sizes.back();
  return random_hermitian<double>(n <= 4 ? 5000 : 70, n, seed);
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

TEST_P(EighConcurrency, TwoHostThreadsShareAPlan) {
  const std::array inputs{workload(GetParam(), 1), workload(GetParam(), 2)};
  const EighRun<double> first(context(), inputs[0], on_route());
  EighRun<double> second(context(), inputs[1], on_route());
  second.plan = first.plan;
  const auto repeat = [](const EighRun<double>* run) {
    for (int i = 0; i < 5; ++i) {
      run->start();
    }
    return run->result();
  };
  auto other = std::async(std::launch::async, repeat, &second);
  EXPECT_EQ(eigh_fault(inputs[0], repeat(&first)), "");
  EXPECT_EQ(eigh_fault(inputs[1], other.get()), "");
}

TEST_P(EighConcurrency, AForkedChildCanUseTheCpuAndIsToldAboutCuda) {
  const auto a = workload(GetParam(), 1);
  const EighRun<double> run(context(), a, on_route());
  run.start();
  EXPECT_TRUE(holds_in_a_forked_child([&] {
    if (GetParam().kind == Context::Kind::cpu) {
      run.start();
    } else if (!refuses([&] { run.start(); }, "forked", ErrorCode::unavailable) ||
               !refuses([] { Context::cuda(); }, "forked", ErrorCode::unavailable)) {
      return false;
    }
    return eigh_fault(a, solve(Context::cpu(2), a)).empty();
  }));
  run.start();
  EXPECT_EQ(eigh_fault(a, run.result()), "");
}

SHOAL_SUITE(EighThreads, std::vector{context_targets().front()});

TEST_P(EighThreads, TheThreadCountChangesNoBit) {
  for (const auto& [count, n] : {std::pair{9001, 3}, {1001, 9}, {20, 33}, {70, 33}, {9, 130}}) {
    const auto a = random_hermitian<double>(count, n);
    const auto expected = solve(Context::cpu(1), a);
    for (const int threads : {2, 5}) {
      EXPECT_TRUE(solve(Context::cpu(threads), a) == expected) << "n = " << n << " on " << threads << " threads";
    }
  }
}

}  // namespace
}  // namespace shoal::test
