// The CPU's solves with given factors and one right-hand side, which screen only the members that fail.
#include <cmath>

#include "support/targets.hpp"

namespace shoal::test {
namespace {

SHOAL_SUITE(Substitutions, route_targets([](const Target& target) { return target.name == "CpuLaneLinear"; }));

using Maker = std::function<Job(const Size&)>;

std::vector<Maker> every_kind() {
  std::vector<Maker> kinds{[](const Size& size) { return lu_solve_job(size, 1); }};
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    kinds.emplace_back([=](const Size& size) { return cho_solve_job(size, 1, triangle); });
    for (const Transform transform : {Transform::none, Transform::transpose, Transform::adjoint}) {
      for (const Diagonal diagonal : {Diagonal::own, Diagonal::unit, Diagonal::given}) {
        kinds.emplace_back([=](const Size& size) { return triangular_job(size, 1, triangle, transform, diagonal); });
      }
    }
  }
  return kinds;
}

TEST_P(Substitutions, EveryKindAndSizeHasTheSameBitsInEveryArrangement) {
  int turn = 0;
  for (const Maker& make : every_kind()) {
    for (Index n = 1 + turn % 5; n <= 106; n += 5, ++turn) {
      const ElementType type = scalar_types.at(turn % 4);
      SCOPED_TRACE("turn " + std::to_string(turn) + ", n = " + std::to_string(n));
      const Job job = make({type, 19, n});
      const Results expected = results_of(job);
      EXPECT_EQ(fault(job, expected, 0) + fault(job, expected, 18), "");
      const auto other = static_cast<Arrangement>(turn % arrangement_count);
      EXPECT_TRUE(results_of(job, {Arrangement::columns, Arrangement::columns}) == expected);
      EXPECT_TRUE(results_of(job, {other, other}) == expected);
    }
  }
}

TEST_P(Substitutions, AnInfinityIsFoundInEveryEntryThatIsRead) {
  constexpr Index n = 10;
  int turn = 0;
  for (const Maker& make : every_kind()) {
    Job job = make({scalar_types.at(turn++ % 4), n * n, n});
    const Data clean = job.inputs[0];  // With NaN wherever nothing may be read.
    for (Index b = 0; b < n * n; ++b) {
      job.inputs[0].set(b, b / n, b % n, HUGE_VAL);
      job.inputs[1].fill(b, [](Index /*i*/, Index /*j*/) { return 0; });  // No entry then changes a finite solution.
    }
    for (const Arrangement arrangement : {Arrangement::rows, Arrangement::columns}) {
      const Results results = results_of(job, {arrangement, arrangement});
      for (Index b = 0; b < n * n; ++b) {
        const bool read = !std::isnan(clean(b, b / n, b % n).real());
        EXPECT_EQ(status_of(results, b), read ? Status::nonfinite : Status::ok) << "turn " << turn << ", entry " << b;
      }
    }
  }
}

TEST_P(Substitutions, AZeroDivisorOrAnImpossiblePivotFailsItsMemberAlone) {
  constexpr Index n = 19;
  for (const ElementType type : scalar_types) {
    Job job = lu_solve_job({type, 3 * n, n}, 1);
    for (Index k = 0; k < n; ++k) {
      job.inputs[0].set(3 * k, k, k, 0);
      job.inputs[2].set(3 * k + 1, k, 0, static_cast<double>(k % 2 == 0 ? n : k - 1));
    }
    const Results results = results_of(job);
    for (Index k = 0; k < n; ++k) {
      EXPECT_TRUE(failed(results, 3 * k, Status::singular)) << "place " << k;
      EXPECT_TRUE(failed(results, 3 * k + 1, Status::singular)) << "place " << k;
      EXPECT_EQ(fault(job, results, 3 * k + 2), "");
    }
  }
}

}  // namespace
}  // namespace shoal::test
