// The numerical contract of lauum and cho_inverse, on every route, and their large sizes.
#include <cmath>

#include "support/probe.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

SHOAL_SUITE(Triangles, route_targets([](const Target& target) {
              return target.work == Work::lauum || target.work == Work::cho_inverse;
            }));
SHOAL_SUITE(Lauum, targets_for(Work::lauum));
SHOAL_SUITE(ChoInverse, targets_for(Work::cho_inverse));
SHOAL_SUITE(LargeTriangles, context_targets());

Job plain_job(Work work, const Size& size) {
  return work == Work::lauum ? lauum_job(size) : cho_inverse_job(size, Triangle::lower);
}

LauumOptions options_of(int turn) {
  return {turn % 2 == 0 ? Triangle::lower : Triangle::upper, turn / 2 % 2 == 1, turn / 4 % 2 == 1};
}

/// Whether the strict triangle that does not take the product has the bits of `expected`.
bool keeps_the_rest(const Data& result, const Data& expected, const LauumOptions& options) {
  const Index n = result.rows();
  const Index size = detail::size_of(result.type());
  const bool rest_is_upper = (options.triangle == Triangle::lower) != options.write_opposite;
  bool same = true;
  for (Index row = 0; row < result.count() * n; ++row) {
    const Index begin = (row * n + (rest_is_upper ? row % n + 1 : 0)) * size;
    const Index end = (row * n + (rest_is_upper ? n : row % n)) * size;
    same &= std::equal(result.member(0) + begin, result.member(0) + end, expected.member(0) + begin);
  }
  return same;
}

TEST_P(Triangles, ANonfiniteEntryOrAnOverflowGetsItsStatusAndHarmsNoOtherMember) {
  for_each_size([&](ElementType type, Index n) {
    Job job = plain_job(GetParam().work, {type, 7, n});
    const Results clean = results_of(job);
    const double huge = is_single(type) ? 1e25 : 1e200;
    job.inputs[0].set(1, n - 1, 0, HUGE_VAL);
    job.inputs[0].set(3, n / 2, n / 2, NAN);
    job.inputs[0].set(5, n / 2, n / 2, GetParam().work == Work::lauum ? huge : 1 / huge);
    for (const bool in_place : {false, true}) {
      const Results results = results_of(job, {Arrangement::rows, Arrangement::rows, in_place});
      EXPECT_TRUE(failed(results, 1, Status::nonfinite));
      EXPECT_TRUE(failed(results, 3, Status::nonfinite));
      EXPECT_TRUE(failed(results, 5, Status::singular));
      for (Index b = 0; b < 7; b += 2) {
        EXPECT_TRUE(in_place ? fault(job, results, b).empty() : part_of(results, b) == part_of(clean, b));
      }
    }
  });
}

TEST_P(Triangles, AreAccurateNearTheEndsOfTheRange) {
  for_each_size([&](ElementType type, Index n) {
    Job job = plain_job(GetParam().work, {type, 2, n});
    for (const Index b : {0, 1}) {
      const double scale = std::ldexp(1.0, (is_single(type) ? 52 : 495) * (b == 0 ? 1 : -1));
      weigh(job.inputs[0], b, [&](Index /*i*/, Index /*j*/) { return scale; });
    }
    EXPECT_EQ(fault_of(job), "");
  });
}

TEST_P(Lauum, KeepsTheBitsOfTheOtherTriangleEvenWhereAMemberFails) {
  int turn = 0;
  for_each_size([&](ElementType type, Index n) {
    for (const bool in_place : {false, true, true}) {
      const LauumOptions options = options_of(turn++);
      Job job = lauum_job({type, 3, n}, options);
      job.inputs[0].set(1, 0, 0, NAN);
      job.outputs[0] = random_data({type, 3, n}, n, n, 5);
      const auto arrangement = static_cast<Arrangement>(turn % arrangement_count);
      const Results results = results_of(job, {arrangement, arrangement, in_place});
      EXPECT_TRUE(keeps_the_rest(results[0], in_place || options.copy_other_triangle ? job.inputs[0] : job.outputs[0],
                                 options));
      EXPECT_EQ(status_of(results, 1), Status::nonfinite);
      EXPECT_EQ(in_place ? fault(job, results, 2) : "", "");
    }
  });
}

TEST_P(Lauum, IsExactOnSmallIntegersAndTakesASingularTriangle) {
  for_each_size([&](ElementType type, Index n) {
    Job job = lauum_job({type, 1, n});
    job.inputs[0].fill(0, [](Index i, Index j) { return i == j ? 0 : 1; });
    const Results results = results_of(job);
    EXPECT_EQ(status_of(results, 0), Status::ok);
    for (Index i = 0; i < n; ++i) {
      EXPECT_EQ(results[0](0, i, i), static_cast<double>(n - i - 1));
      EXPECT_EQ(results[0](0, i, i / 2), static_cast<double>(n - i - 1));
    }
  });
}

TEST_P(ChoInverse, AZeroOnTheDiagonalIsSingular) {
  for_each_size([&](ElementType type, Index n) {
    Job job = cho_inverse_job({type, 3, n}, Triangle::upper);
    job.inputs[0].set(0, 0, 0, 0);
    job.inputs[0].set(2, n - 1, n - 1, 0);
    const Results results = results_of(job);
    EXPECT_TRUE(failed(results, 0, Status::singular));
    EXPECT_EQ(fault(job, results, 1), "");
    EXPECT_TRUE(failed(results, 2, Status::singular));
  });
}

TEST_P(ChoInverse, HasASmallResidualWhereTheFactorsInverseHasItOnOneSideOnly) {
  // If L^-1 is found by columns, the residual is some twenty units.
  static constexpr std::array<std::array<double, 5>, 5> corner{
      {{0.9}, {0.9, 0.001}, {0.7, 0.9, -0.3}, {0.3, 0.9, -0.3, 0.001}, {0, 0, 0, 0.3, 0.003}}};
  for_each_size([&](ElementType type, Index n) {
    Job job = cho_inverse_job({type, 3, n}, Triangle::lower);
    for (Index b = 0; b < 3; ++b) {
      job.inputs[0].fill(b, [&](Index i, Index j) {
        return j > i ? not_a_number : i < 5 ? corner.at(i).at(j) * (1 + 0.1 * static_cast<double>(b)) : i == j ? 1 : 0;
      });
    }
    for (const Arrangement arrangement : {Arrangement::rows, Arrangement::columns}) {
      const Results results = results_of(job, {arrangement, arrangement});
      for (Index b = 0; b < 3; ++b) {
        EXPECT_LT(job.error(job, results, b), 5 / static_cast<double>(std::max<Index>(n, 5)));
      }
    }
  });
}

/// T T^H x, or T^H T x, for that triangle of member 0.
Probe square_times(const Data& a, Triangle triangle, bool adjoint_first, const Probe& x) {
  const auto t = triangle_of(a, 0, triangle);
  return adjoint_first ? times(a.rows(), t, times(a.rows(), adjoint_of(t), x))
                       : times(a.rows(), adjoint_of(t), times(a.rows(), t, x));
}

TEST_P(LargeTriangles, LauumIsRightInPlaceOnEachSideOfTheEdgesOfTiles) {
  // The GPU has bands of 512 rows, and from 3072 on tiles of 128. The CPU allocates a copy only beyond 2048.
  const bool gpu = GetParam().kind == Context::Kind::cuda;
  int turn = 0;
  for (const Index n : gpu ? std::vector<Index>{511, 513, 3071, 3072, 3073, 3200} : std::vector<Index>{257}) {
    for (const ElementType type : scalar_types) {
      const LauumOptions options = options_of(turn + turn / 4);
      const Arrangement arrangement = std::array{Arrangement::rows, Arrangement::padded_columns, Arrangement::spaced,
                                                 Arrangement::columns, Arrangement::off_alignment}
                                          .at(turn++ % 5);
      const Job job = lauum_job({type, n < 1000 ? 2 : 1, n}, options);
      const Results results = run(Plan(context(), job.problem), job, {arrangement, arrangement, true});
      const bool lower = options.triangle == Triangle::lower;
      const Triangle written = lower != options.write_opposite ? Triangle::lower : Triangle::upper;
      const Probe x = random_probe(n);
      EXPECT_LE(probe_error(times(n, hermitian_of(results[0], 0, written), x),
                            square_times(job.inputs[0], options.triangle, !lower, x), type),
                1)
          << type_and_size(type, n);
      EXPECT_TRUE(keeps_the_rest(results[0], job.inputs[0], options));
      EXPECT_EQ(status_of(results, 0), Status::ok);
    }
  }
}

TEST_P(LargeTriangles, ChoInverseIsRightInPlaceWhateverTheLayout) {
  using enum ElementType;
  for (const auto& [size, arrangement] : {std::pair{Size{complex64, 2, 1100}, Arrangement::padded},
                                          std::pair{Size{float64, 1, 2049}, Arrangement::spaced}}) {
    const Job job = cho_inverse_job(size, Triangle::lower);
    const Results results = run(Plan(context(), job.problem), job, {arrangement, arrangement, true});
    const Probe x = random_probe(size.n);
    const Probe b = square_times(job.inputs[0], Triangle::lower, true, x);
    EXPECT_LE(probe_error(times(size.n, entries_of(results[0], 0), b), x, size.type), 2);
  }
}

TEST_P(LargeTriangles, LauumNeedsLessWorkspaceThanOneColumnOfTiles) {
  constexpr Index n = 120000;
  EXPECT_LT(Plan(context(), {Operation::lauum, ElementType::float64, 1, n}).workspace_bytes(), n * 64 * sizeof(double));
}

}  // namespace
}  // namespace shoal::test
