// Triangles on the host that stream through the GPU in slabs. Small budgets make small matrices take many.
#include <cmath>

#include "support/targets.hpp"

namespace shoal::test {
namespace {

SHOAL_SUITE(OutOfCore, std::vector{context_targets().at(2)});

/// With room for so many columns. Slabs are then 32 wide, and four of them are the least that serves.
Plan within_columns(const Job& job, Index columns) {
  const Index column_bytes = (job.problem.n + 32) * detail::size_of(job.problem.type);
  constexpr Index for_the_vendor = 1 << 15;
  return {Context::cuda_offload(Context::current_device, 4,
                                {static_cast<std::size_t>(columns * column_bytes + for_the_vendor)}),
          job.problem};
}

void for_each_streamed_kind(const std::function<void(const JobKind&)>& f) {
  for (const JobKind& kind : job_kinds()) {
    using enum Operation;
    if (const Operation operation = kind.operation;
        operation == lauum || operation == cholesky || operation == cho_solve || operation == solve_triangular) {
      SCOPED_TRACE(kind.name);
      f(kind);
    }
  }
}

TEST_P(OutOfCore, IsRightOnEachSideOfTheEdgesOfSlabsInEveryLayout) {
  int turn = 0;
  for_each_streamed_kind([&](const JobKind& kind) {
    for (const ElementType type : scalar_types) {
      const Index n = std::array{191, 192, 193}.at(++turn % 3);
      const Job job = kind.make({type, 2, n});
      const Placement placement{static_cast<Arrangement>(turn % arrangement_count),
                                static_cast<Arrangement>(turn / 2 % arrangement_count), turn % 5 < 2};
      const Results results = run(within_columns(job, turn / 4 % 2 == turn % 2 ? 128 : 170), job, placement);
      EXPECT_EQ(fault(job, results, 1), "") << detail::name_of(type) << ", turn " << turn;
    }
  });
}

TEST_P(OutOfCore, AFailedMemberGetsItsStatusAndHarmsNoOther) {
  for_each_streamed_kind([&](const JobKind& kind) {
    constexpr Index n = 200;
    Job job = kind.make({ElementType::float64, 3, n});
    Data& a = job.inputs[0];
    const bool upper = kind.name.find("upper") != std::string::npos || kind.name.ends_with("transposed");
    a.set(0, upper ? 140 : 190, upper ? 190 : 140, HUGE_VAL);
    const bool has_diagonal = !std::isnan(a(1, 150, 150).real());
    if (has_diagonal) {
      a.set(1, 150, 150, kind.operation == Operation::lauum ? 1e200 : 0);
    }
    const Results results = run(within_columns(job, 128), job);
    EXPECT_EQ(status_of(results, 0), Status::nonfinite);
    EXPECT_TRUE(std::isnan(results[0](0, 0, 0).real()));
    const Status cause = kind.operation == Operation::cholesky ? Status::not_positive_definite : Status::singular;
    EXPECT_EQ(status_of(results, 1), has_diagonal ? cause : Status::ok);
    EXPECT_EQ(fault(job, results, 2), "");
  });
}

TEST_P(OutOfCore, TooSmallABudgetIsRefusedWithTheMatrixIntact) {
  for_each_streamed_kind([&](const JobKind& kind) {
    const Job job = kind.make({ElementType::float64, 1, 300});
    const test::Run refused(within_columns(job, 60), job, {Arrangement::rows, Arrangement::rows, true});
    EXPECT_TRUE(refuses([&] { refused.start(); }, "are available within the memory budget", ErrorCode::out_of_memory));
    EXPECT_TRUE(refused.results()[0] == job.inputs.at(job.replaceable));
  });
}

}  // namespace
}  // namespace shoal::test
