// The standard and the generalized Hermitian eigenproblem, at the sizes where one matrix takes several blocks, or the
// whole GPU.
#include "support/families.hpp"
#include "support/judge.hpp"
#include "support/probe.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

SHOAL_SUITE(LargeEigh, (std::vector<Target>{{"Gpu", Context::Kind::cuda, Work::eigh, "cusolver"}}));

/// The other judge samples a few columns. This one mixes them all. B is the identity if it is absent.
void expect_eigenpairs(const Job& job, const Results& results, Index b, Triangle triangle = Triangle::lower) {
  const Index n = job.problem.n;
  const auto vectors = entries_of(results[1], b);
  const auto times_metric = [&](const Probe& x) {
    return job.inputs.size() > 1 ? times(n, hermitian_of(job.inputs[1], b, triangle), x) : x;
  };
  const Probe mixture = random_probe(results[1].cols());
  Probe weighted = mixture;
  for (Index j = 0; j < std::ssize(mixture); ++j) {
    weighted[j] *= results[0](b, j);
    ASSERT_TRUE(j == 0 || results[0](b, j - 1).real() <= results[0](b, j).real());
  }
  const Probe x = times(n, vectors, mixture);
  EXPECT_EQ(status_of(results, b), Status::ok);
  EXPECT_LE(probe_error(times_metric(times(n, vectors, weighted)),
                        times(n, hermitian_of(job.inputs[0], b, triangle), x), job.problem.type),
            error_limit);
  EXPECT_LE(probe_error(times(std::ssize(mixture), adjoint_of(vectors), times_metric(x)), mixture, job.problem.type),
            error_limit);
}

SHOAL_SUITE(StagedEigh,
            (std::vector<Target>{
                {"Gpu", Context::Kind::cuda, Work::eigh, "cuda-stages", {96, 128, 161, 192, 225, 255, 256}}}));

TEST_P(StagedEigh, SolvesEverySize) {
  for (Index n = 1; n <= 256; ++n) {
    const ElementType type = scalar_types.at((n + n / 4) % 4);
    const Job job = eigh_job({type, 1, n}, true);
    if (std::ranges::count(routes(context(), job.problem), GetParam().route) == 1) {
      SCOPED_TRACE(type_and_size(type, n));
      expect_eigenpairs(job, results_of(job), 0);
    }
  }
}

TEST_P(StagedEigh, SolvesHardFamiliesWithTheSameBitsInClustersAndSlabsOfAnySize) {
  for_each_case([&]<class T>(T, Index n) {
    const auto hard = hard_hermitian<T>(n);
    Batch<T> many{5 * hard.count, n, n};
    for (Index b = 0; b < many.count; ++b) {
      many.set_member(b, hard, b % hard.count);
    }
    const auto together = solve_eigh(context(), many, on_route());
    EighRun<T> alone(context(), {1, n, n}, on_route());
    for (Index b = 0; b < hard.count; ++b) {
      EXPECT_EQ(eigh_fault(many, together, b), "") << "member " << b;
      Batch<T> a{1, n, n};
      a.set_member(0, hard, b);
      alone.a.upload(a);
      alone.start();
      ASSERT_TRUE(alone.result().same_member(0, together, 4 * hard.count + b)) << "member " << b;
    }
  });
}

TEST_P(StagedEigh, SolvesGeneralizedProblems) {
  for_each_size([&](ElementType type, Index n) {
    const Job job = pencil_job({type, 3, n}, true, {});
    expect_eigenpairs(job, results_of(job), 2);
  });
}

TEST_P(LargeEigh, SolvesEachSideOfTheEdgesOfTilesPanelsAndLevels) {
  for (const ElementType type : scalar_types) {
    for (const Index n : {257, 258, 259, 383, 384, 385, 512, 513, 514, 1025, 2049}) {
      SCOPED_TRACE(type_and_size(type, n));
      const Job job = eigh_job({type, 1, n}, true);
      expect_eigenpairs(job, results_of(job, {n % 2 == 0 ? Arrangement::rows : Arrangement::padded_columns}), 0);
    }
  }
}

TEST_P(LargeEigh, SolvesHardFamiliesWithAndWithoutVectors) {
  for_each_scalar([&]<class T>(T) {
    constexpr Index n = 270;
    const auto families = hard_families<RealOf<T>>(n);
    const auto a = hard_hermitian<T>(n);
    EighSetup setup = on_route();
    const auto result = solve_eigh(context(), a, setup);
    for (Index b = 0; b < a.count; ++b) {
      EXPECT_EQ(eigh_fault(a, result, b), "") << families[b].name << ", " << detail::name_of(element_type<T>());
      const Data vectors = Data(result.vectors).part(b);
      const Probe x = random_probe(n);
      EXPECT_LE(probe_error(times(n, adjoint_of(entries_of(vectors, 0)), times(n, entries_of(vectors, 0), x)), x,
                            element_type<T>()),
                error_limit)
          << families[b].name << ", " << detail::name_of(element_type<T>());
    }
    setup.operation = Operation::eigvalsh;
    EXPECT_EQ(solve_eigh(context(), a, setup).values.entries, result.values.entries);
  });
}

TEST_P(LargeEigh, AMatrixHasTheSameBitsInEveryLayoutAndAfterAFailedOne) {
  for (const ElementType type : scalar_types) {
    Job job = eigh_job({type, 2, 700}, true);
    const Results alone = results_of(job.part(1));
    job.inputs[0].set(0, 699, 650, NAN);
    const Results results = results_of(job, {Arrangement::columns, Arrangement::interleaved});
    EXPECT_TRUE(failed(results, 0, Status::nonfinite));
    EXPECT_TRUE(part_of(results, 1) == alone);
  }
}

TEST_P(LargeEigh, SolvesPencilsFromEitherTriangle) {
  for (const ElementType type : scalar_types) {
    for (const Index n : {257, 512, 513, 1100}) {
      SCOPED_TRACE(type_and_size(type, n));
      GeneralizedOptions options{n % 2 == 0 ? Triangle::lower : Triangle::upper};
      Job job = pencil_job({type, 1, n}, true, options);
      weigh(job.inputs[1], 0, [&](Index i, Index j) { return i == j ? 1 : std::sqrt(static_cast<double>(n)); });
      const Results whole = results_of(job);
      expect_eigenpairs(job, whole, 0, options.triangle);

      options.subset = Subset{n / 3, n / 3 + 20};
      for (const bool vectors : {false, true}) {
        Job subset = pencil_job({type, 1, n}, vectors, options);
        subset.inputs = job.inputs;
        const Results part = results_of(subset, {Arrangement::columns, Arrangement::columns});
        EXPECT_EQ(part[0](0, 19), whole[0](0, n / 3 + 19));
        if (vectors) {
          EXPECT_NEAR(std::abs(part[1](0, n - 1, 19) - whole[1](0, n - 1, n / 3 + 19)), 0, 50 * epsilon_of(type));
        }
      }
    }
  }
}

TEST_P(LargeEigh, TakesAFactoredMetricOnBothVendorRoutes) {
  for (const std::string_view route : {"cusolver", "cusolver-batched"}) {
    const Job job = pencil_job({ElementType::complex128, 2, 260}, true, {.factored = true});
    EXPECT_EQ(fault(job, run(Plan(context(), job.problem, route), job), 1), "") << route;
  }
}

TEST_P(LargeEigh, AFailedPencilNamesItsCauseAndHarmsNoOtherMember) {
  constexpr Index n = 530;
  for (const ElementType type : scalar_types) {
    Job job = pencil_job({type, 5, n}, true);
    const double huge = is_single(type) ? 1e30 : 1e250;
    job.inputs[0].set(0, n - 1, 0, HUGE_VAL);
    job.inputs[1].set(1, n - 1, 40, NAN);
    job.inputs[1].set(2, n - 1, n - 1, -1);
    weigh(job.inputs[0], 3, [&](Index /*i*/, Index /*j*/) { return huge; });
    weigh(job.inputs[1], 3, [&](Index /*i*/, Index /*j*/) { return 1 / huge; });
    const Results results = results_of(job);
    EXPECT_TRUE(failed(results, 0, Status::nonfinite));
    EXPECT_TRUE(failed(results, 1, Status::nonfinite));
    EXPECT_TRUE(failed(results, 2, Status::not_positive_definite));
    EXPECT_TRUE(failed(results, 3, Status::singular));
    expect_eigenpairs(job, results, 4);
  }
}

TEST_P(LargeEigh, TheWorkspaceIsLittleMoreThanItsSquares) {
  constexpr Index n = 40'000;
  using enum Operation;
  for (const auto& [operation, squares] :
       {std::pair{eigvalsh, 1.0}, {eigh, 2.5}, {generalized_eigvalsh, 2.0}, {generalized_eigh, 3.5}}) {
    EXPECT_LE(Plan(context(), {operation, ElementType::float64, 1, n}).workspace_bytes(),
              (squares + 0.1) * n * n * sizeof(double));
  }
}

}  // namespace
}  // namespace shoal::test
