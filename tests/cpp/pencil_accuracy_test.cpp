// The numerical contract of the generalized Hermitian eigenproblem, on every route.
#include <cmath>

#include "shoal/algo/lane/pencil.hpp"
#include "shoal/algo/team/pencil.hpp"
#include "support/emulated_team.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

SHOAL_SUITE(PencilAccuracy, targets_for(Work::eigh));

TEST_P(PencilAccuracy, EachCauseOfFailureGetsItsStatusAndHarmsNoOtherMember) {
  for_each_size([&](ElementType type, Index n) {
    for (const bool factored : {false, true}) {
      Job job = pencil_job({type, 9, n}, factored == (n % 2 == 0), {.factored = factored});
      const Results clean = results_of(job);
      Data& a = job.inputs[0];
      Data& b = job.inputs[1];
      a.set(1, n - 1, 0, HUGE_VAL);
      b.set(2, n - 1, 0, NAN);
      b.set(3, n - 1, n - 1, factored ? 0 : -1);
      b.fill(4, [&](Index /*i*/, Index /*j*/) { return n > 1 && !factored ? 4 : 0; });  // Semidefinite, exactly.
      a.set(5, 0, 0, NAN);
      b.set(5, 0, 0, 0);
      const double huge = is_single(type) ? 1e30 : 1e250;
      weigh(a, 7, [&](Index /*i*/, Index /*j*/) { return huge; });
      weigh(b, 7, [&](Index /*i*/, Index /*j*/) { return 1 / (factored ? std::sqrt(huge) : huge); });
      const Results results = results_of(job);
      using enum Status;
      const std::array expected{ok, nonfinite, nonfinite, not_positive_definite, not_positive_definite, nonfinite,
                                ok, singular,  ok};
      for (Index k = 0; k < 9; ++k) {
        EXPECT_TRUE(expected.at(k) == ok ? testing::AssertionResult(part_of(results, k) == part_of(clean, k))
                                         : failed(results, k, expected.at(k)))
            << "member " << k << ", factored " << factored;
      }
    }
  });
}

TEST_P(PencilAccuracy, TakesBothEndsOfTheRange) {
  for_each_size([&](ElementType type, Index n) {
    const int top = is_single(type) ? 126 : 1022;
    const std::vector<std::pair<int, int>> exponents{
        {top, top}, {8 - top, 8 - top}, {top - 8, 0}, {0, top - 8}, {-top / 2, 8 - top}};
    Job job = pencil_job({type, std::ssize(exponents), n}, true);
    for (Index b = 0; b < job.problem.batch; ++b) {
      weigh(job.inputs[0], b, [&](Index /*i*/, Index /*j*/) { return std::ldexp(1.0, exponents[b].first); });
      weigh(job.inputs[1], b, [&](Index /*i*/, Index /*j*/) { return std::ldexp(1.0, exponents[b].second); });
    }
    EXPECT_EQ(fault_of(job), "");
  });
}

TEST_P(PencilAccuracy, TakesAPivotWhoseReciprocalOverflows) {
  for_each_size([&](ElementType type, Index n) {
    const auto weight = [&](Index i) { return i > 0 ? 1 : is_single(type) ? 0x1p-130 : 0x1p-1026; };
    Job job = pencil_job({type, 1, n}, true);
    job.inputs[0].fill(0, [&](Index i, Index j) { return i == j ? static_cast<double>(i + 1) * weight(i) : 0; });
    job.inputs[1].fill(0, [&](Index i, Index j) { return i == j ? weight(i) : 0; });
    const Results results = results_of(job);
    for (Index j = 0; j < n; ++j) {
      EXPECT_NEAR(results[0](0, j).real() / static_cast<double>(j + 1), 1,
                  8 * static_cast<double>(n) * epsilon_of(type));
    }
  });
}

TEST_P(PencilAccuracy, ADiagonalScalingOfBothMatricesChangesNoEigenvalue) {
  for_each_size([&](ElementType type, Index n) {
    // B's condition number is 1e480, or 1e60 in single precision.
    Job job = pencil_job({type, 2, n}, true);
    const Results plain = results_of(job);
    const auto weight = [&](Index i) {
      return std::ldexp(1.0, (is_single(type) ? 50 : 400) * static_cast<int>(i % 3 - 1));
    };
    for (Data& matrix : job.inputs) {
      weigh(matrix, 1, [&](Index i, Index j) { return weight(i) * weight(j); });
    }
    const Results graded = results_of(job);
    EXPECT_EQ(fault(job, graded, 1), "");
    for (Index j = 0; j < n; ++j) {
      EXPECT_NEAR(graded[0](1, j).real(), plain[0](1, j).real(), 8 * static_cast<double>(n) * epsilon_of(type));
    }
  });
}

TEST_P(PencilAccuracy, ASubsetHasTheEigenvaluesOfTheWhole) {
  for_each_size([&](ElementType type, Index n) {
    const Results whole = results_of(pencil_job({type, 3, n}, true));
    for (const Subset subset : {Subset{n / 2, n}, Subset{n / 3, n / 3 + 1}, Subset{n, n}}) {
      const Job job = pencil_job({type, 3, n}, true, {.subset = subset});
      const Results part = results_of(job);
      EXPECT_EQ(first_fault(job, part), "");
      for (Index j = subset.begin; j < subset.end; ++j) {
        EXPECT_EQ(part[0](2, j - subset.begin), whole[0](2, j));
      }
    }
  });
}

TEST(PencilTeam, AgreesWithOneThreadInEverySchedule) {
  using S = algo::Complex<double>;
  using Scratch = algo::EighScratch<S, 12>;
  constexpr int n = 11;
  const Job job = pencil_job({ElementType::complex128, 1, n}, true);
  const auto load = [&](int input, int i, algo::StridedRef<S> to) {
    std::memcpy(&to(i, 0), job.inputs[input].member(0) + sizeof(S) * i * n, sizeof(S) * (i + 1));
  };
  // C, mirrored, stands in for its own eigenvectors.
  const auto mirror = [](int i, algo::StridedRef<S> c) {
    for (int j = 0; j < i; ++j) {
      c(j, i) = c(i, j);
    }
  };
  for (const bool factored : {false, true}) {
    std::array<S, std::size_t{2} * n * n> memory{};
    const algo::StridedRef<S> expected{memory.data(), n, 1};
    const algo::StridedRef<S> l{&expected(n, 0), n, 1};
    for (int i = 0; i < n; ++i) {
      load(0, i, expected);
      load(1, i, l);
    }
    EXPECT_EQ(algo::reduce_pencil(n, expected, l, factored).status, 0);
    for (int i = 0; i < n; ++i) {
      mirror(i, expected);
    }
    algo::restore_vectors(n, expected, l);

    for (const Schedule schedule :
         {Schedule::ascending, Schedule::descending, Schedule::shuffled, Schedule::isolated}) {
      Scratch scratch;
      std::memset(&scratch, 0xff, sizeof(scratch));
      run_team<8>(schedule, scratch, [&](auto team, Scratch& shared) {
        const algo::StridedRef<S> tile{shared.tile, Scratch::pitch, 1};
        const auto for_each_row = [&](auto f) {
          for (int i = team.rank(); i < n; i += team.size) {
            f(i);
          }
          team.sync();
        };
        const auto load_metric = [&] { for_each_row([&](int i) { load(1, i, tile); }); };
        for_each_row([&](int i) { load(0, i, tile); });
        EXPECT_EQ(algo::reduce_pencil(team, n, factored, shared, load_metric).status, 0);
        for_each_row([&](int i) { mirror(i, tile); });
        algo::restore_vectors(team, n, factored, shared, load_metric);
      });
      for (int k = 0; k < n * n; ++k) {
        const S entry = expected(k / n, k % n);
        ASSERT_LT(largest_part(scratch.matrix(k / n, k % n) - entry), 1e-11 * (1 + largest_part(entry)))
            << "entry " << k << ", schedule " << static_cast<int>(schedule);
      }
    }
  }
}

}  // namespace
}  // namespace shoal::test
