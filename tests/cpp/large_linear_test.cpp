// cholesky, cho_solve and solve_triangular on the GPU, at the sizes where they work on the matrix where it lies.
#include "core/signature.hpp"
#include "support/judge.hpp"
#include "support/resident.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

using enum Arrangement;

SHOAL_SUITE(LargeLinear, (std::vector<Target>{{"Gpu", Context::Kind::cuda, Work::linear, "cusolver"}}));

constexpr std::array triangles{Triangle::lower, Triangle::upper};

/// The usual jobs are so near the identity that a forgotten block would be lost among the rounding errors.
Job strengthened(Job job) {
  Data& a = job.inputs[0];
  const double factor = std::sqrt(static_cast<double>(job.problem.n));
  for (Index b = 0; b < a.count(); ++b) {
    a.fill(b, [&](Index i, Index j) { return i == j ? a(b, i, j) : a(b, i, j) * factor; });
  }
  return job;
}

/// A x, for the A that has this Cholesky factor.
Probe times_product(const Data& factor, Index b, Triangle triangle, const Probe& x) {
  const Index n = factor.rows();
  const auto own = triangle_of(factor, b, triangle);
  return triangle == Triangle::lower ? times(n, own, times(n, adjoint_of(own), x))
                                     : times(n, adjoint_of(own), times(n, own, x));
}

void expect_factor(const Job& job, const Results& results, Index b, Triangle triangle) {
  const Index n = job.problem.n;
  const Probe x = random_probe(n);
  EXPECT_EQ(status_of(results, b), Status::ok);
  EXPECT_LE(probe_error(times_product(results[0], b, triangle, x),
                        times(n, hermitian_of(job.inputs[0], b, triangle), x), job.problem.type),
            error_limit);
}

/// `apply(x)` is A x.
template <class Apply>
void expect_solution(const Job& job, const Results& results, Index b, Apply apply) {
  const Probe mixture = random_probe(job.problem.columns);
  EXPECT_EQ(status_of(results, b), Status::ok);
  EXPECT_LE(probe_error(apply(times(job.problem.n, entries_of(results[0], b), mixture)),
                        times(job.problem.n, entries_of(job.inputs[1], b), mixture), job.problem.type),
            error_limit);
}

/// A number of its own for each entry outside the triangle.
double mark(Index i, Index j) { return static_cast<double>(i + 2 * j); }

void mark_rest(Data& data, Triangle triangle) {
  for (Index b = 0; b < data.count(); ++b) {
    data.fill(b, [&](Index i, Index j) { return lies_in(triangle, i, j) ? data(b, i, j) : mark(i, j); });
  }
}

/// The entries outside the triangle that are not `expected(i, j)`.
template <class Expected>
Index changes_in_rest(const Data& data, Index b, Triangle triangle, Expected expected) {
  Index count = 0;
  for (Index i = 0; i < data.rows(); ++i) {
    for (Index j = 0; j < data.cols(); ++j) {
      count += static_cast<Index>(!lies_in(triangle, i, j) && data(b, i, j) != expected(i, j));
    }
  }
  return count;
}

TEST_P(LargeLinear, FactorsInPlaceAndKeepsTheOtherTriangleAndThePadding) {
  for (const ElementType type : scalar_types) {
    for (const Index n : {513, 575, 576, 577, 1024, 1025, 1599}) {
      for (const Triangle triangle : triangles) {
        Job job = strengthened(cholesky_job({type, 1, n}, {.triangle = triangle}));
        mark_rest(job.inputs[0], triangle);
        for (const Arrangement order : {padded, padded_columns}) {
          SCOPED_TRACE(type_and_size(type, job.problem.n) + (order == padded ? " by rows" : " by columns"));
          const Results results = results_of(job, {order, order, true});
          expect_factor(job, results, 0, triangle);
          EXPECT_EQ(changes_in_rest(results[0], 0, triangle, mark), 0);
        }
      }
    }
  }
}

TEST_P(LargeLinear, FactorsInStripsOfSeveralPanels) {
  constexpr Index n = 12'500;
  const Probe expected = random_probe(n);
  for (const Triangle triangle : triangles) {
    const auto a = Resident<double>::symmetric(context(), n, 1);
    const Resident<double> x(context(), a.times(expected));
    cholesky(context(), a.view(), a.view(), {}, {.triangle = triangle});
    cho_solve(context(), a.view(), x.view(), x.view(), {}, triangle);
    EXPECT_LE(probe_error(x.download(), expected, ElementType::float64), error_limit);
  }
}

TEST_P(LargeLinear, FactorsBetweenAnyLayouts) {
  for (int k = 0; k < arrangement_count; ++k) {
    SCOPED_TRACE(k);
    const CholeskyOptions options{triangles.at(k % 2), k % 3 == 0};
    Job job = strengthened(cholesky_job({scalar_types.at(k % 4), 2, 520}, options));
    mark_rest(job.outputs[0], options.triangle);
    const Results results =
        results_of(job, {static_cast<Arrangement>((k + 1) % arrangement_count), static_cast<Arrangement>(k)});
    expect_factor(job, results, 1, options.triangle);
    EXPECT_EQ(changes_in_rest(results[0], 1, options.triangle,
                              [&](Index i, Index j) { return options.zero_other_triangle ? 0 : mark(i, j); }),
              0);
  }
}

TEST_P(LargeLinear, AFailedFactorizationNamesItsCauseAndHarmsNothingElse) {
  constexpr Index n = 1030;
  for (const ElementType type : scalar_types) {
    Job job = strengthened(cholesky_job({type, 5, n}));
    Data& a = job.inputs[0];
    a.set(0, 0, 0, 0);
    a.set(1, n - 1, n - 1, 1e-3);
    a.set(2, n - 1, 3, HUGE_VAL);
    a.set(3, 700, 5, is_single(type) ? 1e37 : 1e307);
    mark_rest(a, Triangle::lower);
    Results results = results_of(job, {.inputs = is_single(type) ? rows : columns, .in_place = true});
    expect_factor(job, results, 4, Triangle::lower);
    for (Index b = 0; b < 4; ++b) {
      EXPECT_EQ(changes_in_rest(results[0], b, Triangle::lower, mark), 0);
      results[0].fill(b, [&](Index i, Index j) { return j > i ? not_a_number : results[0](b, i, j); });
      EXPECT_TRUE(failed(results, b, b == 2 ? Status::nonfinite : Status::not_positive_definite));
    }
  }
}

void expect_triangular_solution(const Job& job, const Results& results, Index b, Triangle triangle, Transform transform,
                                Diagonal diagonal) {
  const auto stored = triangle_of(job.inputs[0], b, triangle);
  const auto entry = [&](Index i, Index j) {
    std::complex<double> x = detail::transposes(transform) ? stored(j, i) : stored(i, j);
    if (i == j && diagonal != Diagonal::own) {
      x = diagonal == Diagonal::given ? job.inputs[2](b, i) : 1;
    }
    return detail::conjugates(transform) ? std::conj(x) : x;
  };
  expect_solution(job, results, b, [&](const Probe& x) { return times(job.problem.n, entry, x); });
}

TEST_P(LargeLinear, SolvesWithEveryKindOfTriangle) {
  // The widths lie each side of the changes of kernel, and the sizes each side of the edges of tiles and of blocks.
  constexpr std::array<Index, 5> widths{1, 49, 5, 48, 70};
  constexpr std::array<Index, 7> sizes{513, 575, 576, 577, 1024, 1025, 640};
  std::mt19937 choice(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  int turn = 0;
  for (const ElementType type : scalar_types) {
    for (const Triangle triangle : triangles) {
      for (const Transform transform :
           {Transform::none, Transform::transpose, Transform::adjoint, Transform::conjugate}) {
        for (const Diagonal diagonal : {Diagonal::own, Diagonal::unit, Diagonal::given}) {
          SCOPED_TRACE(++turn);
          const Job job = strengthened(
              triangular_job({type, 1, sizes.at(turn % 7)}, widths.at(turn % 5), triangle, transform, diagonal));
          const auto order = [&] { return choice() % 2 == 0 ? padded : padded_columns; };
          const Results results = results_of(job, {order(), order(), choice() % 3 == 0});
          expect_triangular_solution(job, results, 0, triangle, transform, diagonal);
        }
      }
    }
  }
}

TEST_P(LargeLinear, SolvesOverSeveralBlocksWithADiagonalKeptApart) {
  for (const Triangle triangle : triangles) {
    for (const Index width : {3, 65}) {
      const Job job = strengthened(
          triangular_job({ElementType::float64, 1, 2100}, width, triangle, Transform::none, Diagonal::given));
      expect_triangular_solution(job, results_of(job), 0, triangle, Transform::none, Diagonal::given);
    }
  }
}

TEST_P(LargeLinear, SolvesWithAFactorInEveryPairOfOrders) {
  for (const ElementType type : scalar_types) {
    for (const Triangle triangle : triangles) {
      for (const Index width : {2, 50}) {
        const Job job = strengthened(cho_solve_job({type, 1, width == 2 ? 530 : 1030}, width, triangle));
        for (const Placement placement :
             {Placement{rows, rows}, {rows, columns}, {columns, rows}, {columns, columns}}) {
          SCOPED_TRACE(type_and_size(type, job.problem.n));
          expect_solution(job, results_of(job, placement), 0,
                          [&](const Probe& x) { return times_product(job.inputs[0], 0, triangle, x); });
        }
      }
    }
  }
}

TEST_P(LargeLinear, SolvesInAnyLayout) {
  for (int k = 0; k < arrangement_count; ++k) {
    for (const Index width : {2, 50}) {
      SCOPED_TRACE(k);
      const Size size{scalar_types.at(k % 4), 2, width == 2 ? 520 : 1030};
      const Job job = strengthened(triangular_job(size, width, Triangle::upper, Transform::adjoint, Diagonal::given));
      const auto arrangement = static_cast<Arrangement>(k);
      expect_triangular_solution(job, results_of(job, {arrangement, arrangement}), 1, Triangle::upper,
                                 Transform::adjoint, Diagonal::given);
    }
  }
}

TEST_P(LargeLinear, AFailedSolveNamesItsCauseAndHarmsNoOtherMember) {
  constexpr Index n = 1030;
  for (const Index width : {0, 1, 49}) {
    for (const Diagonal diagonal : {Diagonal::own, Diagonal::given}) {
      const ElementType type = scalar_types.at((width + (diagonal == Diagonal::own ? 0 : 2)) % 4);
      Job job = triangular_job({type, 7, n}, width, Triangle::lower, Transform::none, diagonal);
      const auto set_pivot = [&](Index b, Index k, double pivot) {
        diagonal == Diagonal::own ? job.inputs[0].set(b, k, k, pivot) : job.inputs[2].set(b, k, 0, pivot);
      };
      set_pivot(0, n - 1, 0);
      set_pivot(1, 70, HUGE_VAL);
      job.inputs[0].set(2, n - 1, 0, HUGE_VAL);
      job.inputs[0].set(3, 1, 0, NAN);
      if (width > 0) {
        for (const Index b : {2, 3}) {  // Multiplying by zero must not hide them.
          job.inputs[1].fill(b, [](Index /*i*/, Index /*j*/) { return 0; });
        }
        job.inputs[1].set(4, 600, width - 1, NAN);
        job.inputs[1].set(5, 9, 0, is_single(type) ? 1e30 : 1e300);
        set_pivot(5, 9, 1e-15);
      }
      const Results results = results_of(job);
      for (Index b = 0; b < (width > 0 ? 6 : 4); ++b) {
        EXPECT_TRUE(failed(results, b, b % 5 == 0 ? Status::singular : Status::nonfinite)) << width << " columns";
      }
      EXPECT_EQ(status_of(results, 6), Status::ok);
      if (width > 0) {
        expect_triangular_solution(job, results, 6, Triangle::lower, Transform::none, diagonal);
      }
    }
  }
}

TEST_P(LargeLinear, TheWorkspaceIsAFewColumns) {
  constexpr Index n = 100'000;
  for (const auto& [operation, width] :
       {std::pair{Operation::cholesky, 0}, {Operation::cho_solve, 48}, {Operation::solve_triangular, 5000}}) {
    EXPECT_LE(Plan(context(), {operation, ElementType::float64, 1, n, width}).workspace_bytes(),
              64 * n * sizeof(double));
  }
}

}  // namespace
}  // namespace shoal::test
