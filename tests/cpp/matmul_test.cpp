// What is particular to matmul and copy, on every route.
#include <cmath>

#include "shoal/info.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

SHOAL_SUITE(Matmul, targets_for(Work::matmul));
SHOAL_SUITE(Copy, targets_for(Work::copy));
SHOAL_SUITE(Fused, route_targets([](const Target& target) {
              return target.work == Work::matmul && target.route.starts_with("cpu-");
            }));

TEST_P(Matmul, TakesEveryPairOfTransforms) {
  for (int k = 0; k < 16; ++k) {
    const MatmulOptions options{
        static_cast<Transform>(k / 4), static_cast<Transform>(k % 4), {0.5, 2}, {k % 3 == 0 ? 0.0 : -1.0, 0}};
    const Job job = matmul_job({ElementType::complex128, 3, 5}, 3, 4, options);
    for (const Arrangement result : {Arrangement::rows, Arrangement::padded_columns}) {
      EXPECT_EQ(first_fault(job, results_of(job, {Arrangement::padded, result})), "") << "pair " << k;
    }
  }
}

TEST_P(Matmul, TakesLongAndThinShapesInAnyLayout) {
  const Index side = GetParam().route.starts_with("cpu-") ? 64 : GetParam().route == "cuda-direct" ? 32 : 400;
  for (const auto [rows, cols, inner] : {std::array<Index, 3>{side, 1, side / 8},
                                         {1, 1, side},
                                         {side / 8, side, 1},
                                         {2, side, std::min<Index>(side, 35)},
                                         {1, 3, 2}}) {
    const Job job = matmul_job({ElementType::float64, 2, rows}, cols, inner, {.beta = 2});
    for (const Arrangement arrangement : {Arrangement::rows, Arrangement::spaced, Arrangement::field}) {
      EXPECT_EQ(first_fault(job, results_of(job, {arrangement, arrangement})), "")
          << rows << " x " << cols << " x " << inner;
    }
  }
}

TEST_P(Matmul, AnEmptySumIsZero) {
  for (const double beta : {0, 3}) {
    EXPECT_EQ(fault_of(matmul_job({ElementType::complex64, 20, 3}, 2, 0, {.beta = beta})), "");
    EXPECT_EQ(fault_of(matmul_job({ElementType::float64, 20, 15}, 9, 0, {.beta = beta})), "");
  }
}

TEST_P(Matmul, ANaNReachesItsRowAndNoOther) {
  Job job = matmul_job({ElementType::float32, 2, 5}, 4, 3);
  job.inputs[0].set(1, 2, 1, NAN);
  const Results results = results_of(job);
  EXPECT_EQ(fault(job, results, 0), "");
  for (Index k = 0; k < 20; ++k) {
    EXPECT_EQ(std::isnan(results[0](1, k / 4, k % 4).real()), k / 4 == 2);
  }
}

TEST_P(Fused, RowsAndColumnsGiveTheBitsOfSpacedOperandsInEveryShape) {
  using enum Arrangement;
  for (const ElementType type : scalar_types) {
    for (Index n = 4; n <= 64; n += n < 16 ? 1 : 8) {
      const Job job = matmul_job({type, 11, n}, 68 - n, n % 7 + 1);
      const Results expected = results_of(job, {spaced, spaced});
      EXPECT_EQ(first_fault(job, expected), "");
      for (const Arrangement arrangement : {rows, columns, padded}) {
        EXPECT_TRUE(results_of(job, {arrangement, arrangement}) == expected) << n;
      }
    }
  }
}

TEST_P(Fused, AScaledSumCountsEachEntryOfCOnceWhateverTheLengthOfItsRows) {
  using enum Arrangement;
  for (const ElementType type : scalar_types) {
    for (Index cols = 1; cols <= 64; ++cols) {
      const Job job = matmul_job({type, 2, cols % 13 + 1}, cols, 3, {.alpha = 0.5, .beta = -3});
      const Results expected = results_of(job);
      EXPECT_EQ(first_fault(job, expected), "") << cols;
      EXPECT_TRUE(results_of(job, {columns, columns}) == expected && results_of(job, {rows, columns}) == expected);
    }
  }
}

TEST_P(Fused, ProductsAreNotRoundedBeforeTheyAreAdded) {
  if (system_info().instruction_set == "baseline") {
    GTEST_SKIP() << "The baseline instruction set may have no fused multiply-add.";
  }
  // -1 + (1 + e) (1 - e) is -e^2, but zero if the product is rounded.
  for (const auto& [type, e] : {std::pair{ElementType::float32, 0x1p-20}, {ElementType::float64, 0x1p-40}}) {
    Job job = matmul_job({type, 1, 1}, 1, 2);
    job.inputs[0].fill(0, [e = e](Index /*i*/, Index k) { return k == 0 ? -1 : 1 + e; });
    job.inputs[1].fill(0, [e = e](Index k, Index /*j*/) { return k == 0 ? 1 : 1 - e; });
    EXPECT_EQ(results_of(job)[0](0, 0, 0).real(), -e * e);
  }
}

TEST_P(Copy, KeepsEveryBitBetweenAnyTwoViews) {
  Job job = copy_job({ElementType::complex64, 18, 3}, 9);
  std::memset(job.inputs[0].member(1), 0xfe, 16);
  std::memset(job.inputs[0].member(2), 0xff, 16);
  job.inputs[0].set(3, 0, 0, {-0.0, 1e-44});
  for (int k = 0; k < arrangement_count * arrangement_count; ++k) {
    const Placement placement{static_cast<Arrangement>(k / arrangement_count),
                              static_cast<Arrangement>(k % arrangement_count)};
    EXPECT_TRUE(results_of(job, placement)[0] == job.inputs[0]) << "pair " << k;
  }
}

}  // namespace
}  // namespace shoal::test
