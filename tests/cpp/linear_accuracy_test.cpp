// The numerical contract of the operations from solve to solve_triangular, on every route.
#include <cmath>

#include "support/emulated_gpu.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

using Number = std::complex<double>;
using Formula = std::function<Number(Index i, Index j)>;

SHOAL_SUITE(LinearAccuracy, targets_for(Work::linear));

int exponent_range(ElementType type) { return is_single(type) ? 126 : 1022; }

TEST_P(LinearAccuracy, ANonfiniteEntryInAnyInputGetsItsStatusAndHarmsNoOtherMember) {
  int turn = 0;
  for_each_kind([&](const JobKind& kind) {
    for_each_size([&](ElementType type, Index n) {
      if (++turn % 3 != 0) {
        return;
      }
      Job job = kind.make({type, 5, n});
      const Results clean = results_of(job);
      // Member 1 is spoilt in the last entry of A that is read, and member 3 in that of another input.
      for (const Index b : {1, 3}) {
        Data* data = &job.inputs.at(b == 1 ? 0 : turn / 3 % job.inputs.size());
        Index k = data->rows() * data->cols() - 1;
        for (; k >= 0 && std::isnan((*data)(b, k / data->cols(), k % data->cols()).real()); --k) {
        }
        if (k < 0 || data->type() == ElementType::int32) {
          data = &job.inputs.at(1);
          k = 0;
        }
        data->set(b, k / data->cols(), k % data->cols(), b == 1 ? HUGE_VAL : NAN);
      }
      const Results results = results_of(job);
      for (Index b = 0; b < 5; ++b) {
        EXPECT_TRUE(b % 2 == 1 ? failed(results, b, Status::nonfinite)
                               : testing::AssertionResult(part_of(results, b) == part_of(clean, b)));
      }
    });
  });
}

TEST_P(LinearAccuracy, NaNsAmongEqualCandidatesForAPivotAreNonfinite) {
  for_each_size([&](ElementType type, Index n) {
    for (Job job : {inv_job({type, 4, n}), lu_factor_job({type, 4, n})}) {
      for (const Index b : {0, 1, 3}) {
        job.inputs[0].fill(b, [&](Index i, Index j) { return (i + j * b) % (b + 2) == 0 ? not_a_number : 1; });
      }
      const Results results = results_of(job);
      EXPECT_EQ(fault(job, results, 2), "");
      for (const Index b : {0, 1, 3}) {
        EXPECT_TRUE(failed(results, b, Status::nonfinite));
      }
    }
  });
}

TEST_P(LinearAccuracy, ASingularMemberGetsItsStatusAndDeterminantZero) {
  for_each_size([&](ElementType type, Index n) {
    const Size size{type, 5, n};
    for (Job job :
         {solve_job(size, 1), inv_job(size), lu_factor_job(size), det_job(size, false), det_job(size, true)}) {
      weigh(job.inputs[0], 1, [&](Index i, Index /*j*/) { return i == n / 2 ? 0 : 1; });
      weigh(job.inputs[0], 2, [&](Index /*i*/, Index j) { return j == 0 ? 0 : 1; });
      job.inputs[0].fill(3, [&](Index /*i*/, Index /*j*/) { return n > 1 ? 2 : 0; });
      const Results results = results_of(job);
      const Operation operation = job.problem.operation;
      for (const Index b : {1, 2, 3}) {
        if (operation == Operation::det || operation == Operation::slogdet) {
          EXPECT_TRUE(status_of(results, b) == Status::ok && results[0](b) == 0.0 &&
                      !std::signbit(results[0](b).real()));
          EXPECT_TRUE(operation == Operation::det || results[1](b) == -HUGE_VAL);
        } else {
          EXPECT_TRUE(failed(results, b, Status::singular));
        }
      }
      EXPECT_EQ(fault(job, results, 0) + fault(job, results, 4), "");
    }
  });
}

TEST_P(LinearAccuracy, FactorsWithAZeroOnTheDiagonalOrImpossiblePivotsAreSingular) {
  for_each_size([&](ElementType type, Index n) {
    const Size size{type, 4, n};
    for (Job job : {lu_solve_job(size, 2), cho_solve_job(size, 1, Triangle::upper),
                    triangular_job(size, 1, Triangle::lower, Transform::none, Diagonal::own)}) {
      job.inputs[0].set(1, n / 2, n / 2, 0);
      const bool pivoted = job.problem.operation == Operation::lu_solve;
      if (pivoted) {
        job.inputs[2].set(2, 0, 0, static_cast<double>(n));
        job.inputs[2].set(3, n - 1, 0, -1e9);
      }
      const Results results = results_of(job);
      EXPECT_EQ(fault(job, results, 0), "");
      for (Index b = 1; b < (pivoted ? 4 : 2); ++b) {
        EXPECT_TRUE(failed(results, b, Status::singular));
      }
    }
  });
}

TEST_P(LinearAccuracy, AnIndefiniteMemberGetsItsStatusAndLeavesTheOtherTriangle) {
  for_each_size([&](ElementType type, Index n) {
    Job job = cholesky_job({type, 5, n});
    Data& a = job.inputs[0];
    a.set(1, n - 1, n - 1, -1);
    a.set(2, 0, 0, 0);
    a.fill(3, [&](Index /*i*/, Index /*j*/) { return n > 1 ? 4 : 0; });  // Semidefinite, exactly.
    for (Index b = 0; b < 5; ++b) {
      a.fill(b, [&](Index i, Index j) { return j > i ? 7 : a(b, i, j); });
    }
    Results results = results_of(job, {.in_place = true});
    for (Index b = 0; b < 5; ++b) {
      results[0].fill(b, [&](Index i, Index j) {
        EXPECT_TRUE(j <= i || results[0](b, i, j) == 7.0);
        return j > i ? not_a_number : results[0](b, i, j);
      });
      EXPECT_TRUE(b % 4 == 0 ? testing::AssertionResult(fault(job, results, b).empty())
                             : failed(results, b, Status::not_positive_definite));
    }
  });
}

TEST_P(LinearAccuracy, SolvesSystemsThatNeedPivotingOrSpanManyDecades) {
  for_each_size([&](ElementType type, Index n) {
    const auto decades = [&](Index i) {
      return std::pow(10.0, 20 * static_cast<double>(i) / static_cast<double>(n) - 10);
    };
    for (Job job : {solve_job({type, 5, n}, 1), inv_job({type, 5, n}), lu_factor_job({type, 5, n})}) {
      Data& a = job.inputs[0];
      a.fill(0, [&](Index i, Index j) { return i + j == n - 1 ? Number(1, 1) + static_cast<double>(i) : 0; });
      weigh(a, 1, [&](Index i, Index j) { return i == j && n > 1 ? 1e-25 : 1; });
      weigh(a, 2, [&](Index i, Index /*j*/) { return decades(i); });
      weigh(a, 3, [&](Index /*i*/, Index j) { return decades(j); });
      a.fill(4, [&](Index i, Index j) {
        return 1 / static_cast<double>(i + j + 1) + (i == j ? 50 * epsilon_of(type) : 0);
      });
      EXPECT_EQ(fault_of(job), "") << "operation " << static_cast<int>(job.problem.operation);
    }
  });
}

TEST_P(LinearAccuracy, SolvesAtBothEndsOfTheRange) {
  for_each_size([&](ElementType type, Index n) {
    const int range = exponent_range(type);
    const std::array exponents{range + 1, range / 2 + 9, -range / 2 - 9, -range, -range - 12};
    Job system = solve_job({type, 5, n}, 1);
    Job definite = cholesky_job({type, 4, n});
    for (Index b = 0; b < 5; ++b) {
      const auto factor = [&](Index /*i*/, Index /*j*/) { return std::ldexp(1.0, exponents.at(b)); };
      weigh(system.inputs[0], b, factor);
      weigh(system.inputs[1], b, factor);
      if (Data& a = definite.inputs[0]; b < 4) {
        a.fill(b, [&](Index i, Index j) { return a(b, i, j) * factor(i, j) * (b == 3 ? 0x1p10 : 1); });
      }
    }
    EXPECT_EQ(fault_of(system), "");
    EXPECT_EQ(fault_of(definite), "");
  });
}

TEST_P(LinearAccuracy, SeveralRightHandSidesAreDividedByPivotsAtBothEndsOfTheRange) {
  for_each_size([&](ElementType type, Index n) {
    const int range = exponent_range(type);
    const std::array exponents{range - 1, -range, -range - 12};
    Job job = triangular_job({type, 3, n}, 3, Triangle::lower, Transform::none, Diagonal::own);
    for (Index b = 0; b < 3; ++b) {
      const double pivot = std::ldexp(1.75, exponents.at(b));
      job.inputs[0].fill(b, [&](Index i, Index j) { return i == j ? pivot : 0; });
      job.inputs[1].fill(b, [&](Index /*i*/, Index j) { return pivot * static_cast<double>(j + 1) / 4; });
    }
    const Results results = results_of(job);
    for (Index b = 0; b < 3; ++b) {
      // BLAS may take a subnormal pivot's reciprocal, which overflows.
      if (b < 2 || !GetParam().is_vendor() || !failed(results, b, Status::singular)) {
        EXPECT_EQ(fault(job, results, b), "");
      }
    }
  });
}

TEST_P(LinearAccuracy, AResultOutOfRangeIsNotCalledOk) {
  for_each_size([&](ElementType type, Index n) {
    Job job = solve_job({type, 2, n}, 1);
    weigh(job.inputs[0], 0, [&](Index /*i*/, Index /*j*/) { return std::ldexp(1.0, -exponent_range(type) * 3 / 4); });
    weigh(job.inputs[1], 0, [&](Index /*i*/, Index /*j*/) { return std::ldexp(1.0, exponent_range(type) * 3 / 4); });
    const Results results = results_of(job);
    EXPECT_TRUE(failed(results, 0, Status::singular));
    EXPECT_EQ(fault(job, results, 1), "");
  });
}

TEST_P(LinearAccuracy, ADeterminantDoesNotLeaveTheRangeOnTheWay) {
  for_each_size([&](ElementType type, Index n) {
    const int step = exponent_range(type) * 3 / 4;
    Job plain = det_job({type, 1, n}, false);
    // Half the columns are huge and half tiny, so the first pivots overflow any product and the rest bring it back.
    weigh(plain.inputs[0], 0,
          [&](Index /*i*/, Index j) { return std::ldexp(1.0, j < n / 2 ? step : (j < n / 2 * 2 ? -step : 0)); });
    EXPECT_EQ(fault_of(plain), "");

    Job logarithmic = det_job({type, 2, n}, true);
    if (n * exponent_range(type) < std::numeric_limits<long double>::max_exponent - 99) {
      for (const Index b : {0, 1}) {
        weigh(logarithmic.inputs[0], b,
              [&](Index /*i*/, Index /*j*/) { return std::ldexp(1.0, (b == 0 ? 1 : -1) * exponent_range(type)); });
      }
    }
    EXPECT_EQ(fault_of(logarithmic), "");
  });
}

TEST_P(LinearAccuracy, ARealDeterminantHasAnExactSignInEveryType) {
  for_each_size([&](ElementType type, Index n) {
    constexpr Index count = 40;
    if (n <= 4) {
      Job job = det_job({type, count, n}, true);
      for (Index b = 0; b < count; ++b) {
        const double first = std::ldexp(static_cast<double>(2 * b - count + 1), b % 4 == 0 ? 60 : 0) / 7;
        job.inputs[0].fill(b, [&](Index i, Index j) { return i != j ? 0 : i == 0 ? first : 3; });
      }
      const Results results = results_of(job);
      EXPECT_EQ(first_fault(job, results), "");
      for (Index b = 0; b < count; ++b) {
        EXPECT_EQ(results[0](b), Number(b < count / 2 ? -1 : 1)) << "member " << b;
      }
    }
  });
}

TEST_P(LinearAccuracy, TheFirstOfEqualCandidatesIsThePivot) {
  for_each_size([&](ElementType type, Index n) {
    // Wilkinson's matrix, in which the last column doubles at each step: no row is exchanged, and nothing is rounded.
    Job job = lu_factor_job({type, 1, std::min<Index>(n, 100)});
    const Index last = job.problem.n - 1;
    job.inputs[0].fill(0, [&](Index i, Index j) { return i == j || j == last ? 1 : (i > j ? -1 : 0); });
    const Results results = results_of(job);
    for (Index k = 0; k <= last; ++k) {
      EXPECT_EQ(results[1](0, k).real(), k);
      EXPECT_NEAR(results[0](0, k, last).real() / std::ldexp(1.0, static_cast<int>(k)), 1, k < 24 ? 0 : 1e-5);
    }
  });
}

TEST_P(LinearAccuracy, TakesNoRightHandSideOrMoreThanAnyKernelHoldsAtOnce) {
  const Index n = std::max(GetParam().sizes.front(), std::min<Index>(GetParam().sizes.back(), 9));
  for (const Index columns : {0, GetParam().is_emulated() ? 131 : 4099}) {
    Job job = solve_job({ElementType::float64, 2, n}, columns);
    if (columns > 0) {
      job.inputs[1].set(1, 0, columns - 1, NAN);
    }
    const Results results = results_of(job, {.in_place = true});
    EXPECT_EQ(fault(job, results, 0), "");
    EXPECT_TRUE(failed(results, 1, columns > 0 ? Status::nonfinite : Status::ok));
  }
}

TEST_P(LinearAccuracy, AGivenFactorIsScreenedEvenWhereTheSolutionIsZero) {
  for_each_size([&](ElementType type, Index n) {
    for (const Index columns : {1, 3}) {
      for (Job job : {lu_solve_job({type, 2, n}, columns), cho_solve_job({type, 2, n}, columns, Triangle::lower)}) {
        job.inputs[0].set(0, n - 1, 0, HUGE_VAL);
        job.inputs[0].set(1, n / 2, n / 2, HUGE_VAL);
        for (const Index b : {0, 1}) {
          job.inputs[1].fill(b, [](Index /*i*/, Index /*j*/) { return 0; });
        }
        const Results results = results_of(job);
        EXPECT_TRUE(failed(results, 0, Status::nonfinite) && failed(results, 1, Status::nonfinite));
      }
    }
  });
}

SHOAL_SUITE(DirectTriangular, route_targets([](const Target& target) {
              return target.route == "cuda-direct" && target.only == Operation::solve_triangular;
            }));

/// The kernel, and the threads that it gives a member, depend on the columns and on the batch.
TEST_P(DirectTriangular, AColumnHasTheSameBitsWhateverStandsBesideItAndAFailureInTheLastCoversThemAll) {
  const bool emulated = GetParam().is_emulated();
  for_each_size([&](ElementType type, Index n) {
    for (const auto& [count, columns] : {std::pair<Index, Index>{2, 259}, {emulated ? 4 : n <= 33 ? 1027 : 259, 5}}) {
      const auto job_with = [&, size = Size{type, count, n}](Index width) {
        return triangular_job(size, width, Triangle::upper, Transform::adjoint, Diagonal::own);
      };
      Job wide = job_with(columns);
      Job lone = job_with(1).part(0);
      if (!emulated && std::ranges::count(routes(context(), wide.problem), GetParam().route) == 0) {
        continue;
      }
      wide.inputs[1].set(count - 2, 0, columns - 1, NAN);
      const Results results = results_of(
          wide, {n % 2 == 0 ? Arrangement::rows : Arrangement::padded_columns, Arrangement::rows, columns > 5});
      EXPECT_TRUE(failed(results, count - 2, Status::nonfinite));
      lone.inputs[0] = wide.part(count - 1).inputs[0];
      lone.inputs[1].fill(0, [&](Index i, Index /*j*/) { return wide.inputs[1](count - 1, i, columns - 1); });
      const Results alone = results_of(lone);
      EXPECT_EQ(fault(lone, alone, 0), "");
      for (Index i = 0; i < n; ++i) {
        EXPECT_EQ(results[0](count - 1, i, columns - 1), alone[0](0, i)) << columns << " columns, row " << i;
      }
    }
  });
}

SHOAL_SUITE(Schedules, route_targets([](const Target& target) { return target.is_emulated(); }));

TEST_P(Schedules, AllGiveTheSameBits) {
  int turn = 0;
  for_each_kind([&](const JobKind& kind) {
    for (const Index n : GetParam().sizes) {
      const ElementType type = scalar_types.at(++turn % (n > 4 && GetParam().route == "cuda-lane" ? 3 : 4));
      const Job job = kind.make({type, 2, n});
      const Results expected = results_of(job);
      for (const Schedule schedule : {Schedule::ascending, Schedule::descending, Schedule::isolated}) {
        if (schedule != Schedule::isolated || n <= 22) {
          EXPECT_TRUE(run(emulated_plan(job.problem, GetParam().route, schedule), job) == expected)
              << "n = " << n << ", schedule " << static_cast<int>(schedule);
        }
      }
    }
  });
}

}  // namespace
}  // namespace shoal::test
