// The CPU's kernels by rows: the edges of their panels, and the few entries that they screen in place of all.
#include <array>
#include <cmath>

#include "support/targets.hpp"

namespace shoal::test {
namespace {

std::vector<Target> by_rows(Work work) {
  std::vector<Target> targets = route_targets([=](const Target& target) {
    return target.route == "cpu-rows" && (work == Work::anything || target.work == work);
  });
  for (Target& target : targets) {
    std::erase_if(target.sizes, [](Index n) { return n < 3; });  // The tests need a first, a middle and a last row.
  }
  return targets;
}

SHOAL_SUITE(Panels, by_rows(Work::anything));
SHOAL_SUITE(LinearScreens, by_rows(Work::linear));
SHOAL_SUITE(LauumScreens, by_rows(Work::lauum));

TEST_P(Panels, SizesFromTheFirstToTheLastHaveTheSameBitsByRowsAndByColumns) {
  using enum Arrangement;
  int turn = 0;
  for_each_kind([&](const JobKind& kind) {
    // Successive kinds leave different remainders of a panel's width. The last size is fetched ahead in every type.
    for (const Index size : {11, 25, 37, 49, 61, 183}) {
      const Index n = std::min<Index>(size + turn % 12, GetParam().work == Work::matmul ? 64 : 256);
      const ElementType type = scalar_types.at((turn + size / 12) % 4);
      SCOPED_TRACE(std::string(detail::name_of(type)) + ", n = " + std::to_string(n));
      const Job job = kind.make({type, 2, n});
      const Results expected = results_of(job);
      EXPECT_EQ(fault(job, expected, 1), "");
      EXPECT_TRUE(results_of(job, {padded_columns, padded_columns}) == expected);
    }
    ++turn;
  });
}

TEST_P(LinearScreens, FactorsWhoseColumnsLieAPageApartGiveTheBitsOfRows) {
  const Job job = triangular_job({ElementType::complex128, 1, 256}, 3, Triangle::lower, Transform::none, Diagonal::own);
  const Results expected = results_of(job);
  EXPECT_EQ(fault(job, expected, 0), "");
  EXPECT_TRUE(results_of(job, {Arrangement::columns, Arrangement::columns}) == expected);
}

SHOAL_SUITE(LongBatches, route_targets([](const Target& target) {
              return target.route == "cpu-lane" && target.work != Work::eigh && target.work != Work::eig;
            }));

TEST_P(LongBatches, FetchingAheadChangesNoBit) {
  const auto check = [&](const Job& job) {
    const Index last = job.problem.batch - 3;
    const Results results = results_of(job);
    EXPECT_EQ(first_fault(job, results, 3), "");
    EXPECT_TRUE(results_of(job.part(last, 3)) == part_of(results, last, 3));
    EXPECT_TRUE(results_of(job, {Arrangement::columns, Arrangement::columns}) == results);
  };
  for_each_kind(
      [&](const JobKind& kind) {  // Just over 1 MiB, in Lanes and by rows.
        check(kind.make({ElementType::complex128, 830, 9}));
        check(kind.make({ElementType::complex128, 27, 50}));
      },
      true);
  if (GetParam().work == Work::matmul) {  // Here it starts at 16 MiB.
    check(matmul_job({ElementType::float64, 8200, 16}, 16, 5));
  }
  if (GetParam().work == Work::linear) {
    check(lu_solve_job({ElementType::complex128, 250, 65}, 1));  // With one column, fetching starts at 16 MiB.
    check(triangular_job({ElementType::float32, 1900, 12}, 11, Triangle::upper, Transform::none, Diagonal::own));
    check(cho_solve_job({ElementType::float64, 70, 45}, 19, Triangle::upper));
  }
}

TEST_P(LinearScreens, CholeskyFindsANonfiniteEntryBeforeOrAfterTheFirstBadPivot) {
  for_each_size([&](ElementType type, Index n) {
    Job job = cholesky_job({type, 4, n});
    Data& a = job.inputs[0];
    a.set(0, 0, 0, -1);
    a.set(0, n - 1, n / 2, NAN);
    a.set(1, n - 1, n - 1, -1);
    a.set(1, 1, 0, HUGE_VAL);
    a.set(2, n / 2, n / 2, -1);
    for (const bool in_place : {false, true}) {
      const Results results = results_of(job, {.in_place = in_place});
      EXPECT_EQ(status_of(results, 0), Status::nonfinite);
      EXPECT_EQ(status_of(results, 1), Status::nonfinite);
      EXPECT_EQ(status_of(results, 2), Status::not_positive_definite);
      EXPECT_EQ(status_of(results, 3), Status::ok);
    }
  });
}

TEST_P(LinearScreens, AZeroOrInfinityIsFoundAtEveryPlaceOfTheDiagonal) {
  for_each_size([&](ElementType type, Index n) {
    for (const auto& [entry, status] : {std::pair{0.0, Status::singular}, {HUGE_VAL, Status::nonfinite}}) {
      Job job = triangular_job({type, n + 1, n}, 1, Triangle::lower, Transform::none, Diagonal::own);
      for (Index k = 0; k < n; ++k) {
        job.inputs[0].set(k, k, k, entry);
      }
      const Results results = results_of(job);
      for (Index k = 0; k < n; ++k) {
        EXPECT_TRUE(failed(results, k, status)) << "place " << k;
      }
      EXPECT_EQ(fault(job, results, n), "");
    }
  });
}

TEST_P(LinearScreens, ANonfiniteRightHandSideIsFoundInAnyRowThoughNoOtherDependsOnIt) {
  for_each_size([&](ElementType type, Index n) {
    const Size size{type, 3, n};
    for (Job job :
         {solve_job(size, 3), cho_solve_job(size, 3, Triangle::lower), cho_solve_job(size, 3, Triangle::upper),
          triangular_job(size, 3, Triangle::lower, Transform::none, Diagonal::own),
          triangular_job(size, 3, Triangle::lower, Transform::adjoint, Diagonal::unit)}) {
      for (Index b = 0; b < 3; ++b) {
        job.inputs[0].fill(b, [](Index i, Index j) { return i == j ? 1 : 0; });
        job.inputs[1].set(b, b * (n - 1) / 2, b, HUGE_VAL);
      }
      const Results results = results_of(job, {.in_place = true});
      for (Index b = 0; b < 3; ++b) {
        EXPECT_TRUE(failed(results, b, Status::nonfinite));
      }
    }
  });
}

TEST_P(LinearScreens, AnInverseThatOverflowsInAnyRowIsSingular) {
  for_each_size([&](ElementType type, Index n) {
    Job job = inv_job({type, 3, n});
    const double tiny = is_single(type) ? 1e-40 : 1e-310;
    for (Index b = 0; b < 3; ++b) {
      job.inputs[0].fill(b, [&](Index i, Index j) { return i != j ? 0 : i == b * (n - 1) / 2 ? tiny : 1; });
    }
    const Results results = results_of(job);
    for (Index b = 0; b < 3; ++b) {
      EXPECT_TRUE(failed(results, b, Status::singular));
    }
  });
}

TEST_P(LinearScreens, AnOverflowAboveTheDiagonalOfUIsSingular) {
  for_each_size([&](ElementType type, Index n) {
    Job job = lu_factor_job({type, 4, n});
    const double huge = is_single(type) ? 3e38 : 1.7e308;
    // Step k adds row k to the next, which doubles one entry. In the last member that entry stays in range.
    const std::array<std::pair<Index, Index>, 4> places{{{0, 2}, {0, n - 1}, {n - 3, n - 1}, {0, n - 1}}};
    for (Index b = 0; b < 4; ++b) {
      const auto [k, col] = places.at(b);
      job.inputs[0].fill(b, [](Index i, Index j) { return i == j ? 1.0 : 0.0; });
      job.inputs[0].set(b, k + 1, k, -1);
      job.inputs[0].set(b, k, col, b < 3 ? huge : huge / 2);
      job.inputs[0].set(b, k + 1, col, b < 3 ? huge : huge / 2);
    }
    const Results results = results_of(job);
    for (Index b = 0; b < 4; ++b) {
      EXPECT_EQ(status_of(results, b), b < 3 ? Status::singular : Status::ok);
    }
  });
}

TEST_P(LauumScreens, OnlyAnEntryOverflowsAndANonfiniteInputIsNamedFirst) {
  for_each_size([&](ElementType type, Index n) {
    Job job = lauum_job({type, 2, n});
    const double large = std::ldexp(1.0, is_single(type) ? 63 : 511);  // Its square is in range, but not n of them.
    job.inputs[0].fill(0, [&](Index i, Index j) { return i == j ? large : 0; });
    job.inputs[0].set(1, 0, 0, 4 * large);
    job.inputs[0].set(1, n - 1, n - 1, NAN);
    const Results results = results_of(job);
    EXPECT_EQ(status_of(results, 0), Status::ok);
    EXPECT_EQ(results[0](0, n - 1, n - 1), large * large);
    EXPECT_TRUE(failed(results, 1, Status::nonfinite));
  });
}

}  // namespace
}  // namespace shoal::test
