// Matrices that take tens of gigabytes of the GPU's memory, verified by random probes.
#include <cstdlib>

#include "support/judge.hpp"
#include "support/resident.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

class Huge : public OnTarget {
 protected:
  void SetUp() override {
    if (std::getenv("SHOAL_HUGE_TESTS") == nullptr) {
      GTEST_SKIP() << "needs a GPU with 40 GB, and runs only with SHOAL_HUGE_TESTS=1";
    }
    OnTarget::SetUp();
  }
};

INSTANTIATE_TEST_SUITE_P(, Huge, testing::Values(Target{"Gpu", Context::Kind::cuda}),
                         testing::PrintToStringParamName());

TEST_P(Huge, SolvesAPencilThatIsBeyondCusolversSygvd) {
  constexpr Index n = 24'000;
  const auto a = Resident<double>::symmetric(context(), n, 0);
  const auto b = Resident<double>::symmetric(context(), n, 1, 1);
  const Resident<double> values(context(), n, 1);
  const Resident<double> vectors(context(), n, n);
  generalized_eigh(context(), a.view(), b.view(), values.view(), vectors.view(), {});
  const Probe found = values.download();
  EXPECT_TRUE(std::ranges::is_sorted(found, {}, [](std::complex<double> x) { return x.real(); }));
  EXPECT_LE(pencil_probe_error(a, b, found, vectors), error_limit);
}

TEST_P(Huge, FactorsAndSolvesInBothTrianglesOfMoreThan2To31Elements) {
  constexpr Index n = 47'001;
  const auto a = Resident<double>::symmetric(context(), n, 1);
  const Probe expected = random_probe(n);
  const Resident<double> product(context(), a.times(expected));
  const MatrixView<double> diagonal{a.data(), 1, n, 1, 0, n + 1, 1};
  const Resident<double> ones(context(), Probe(n, 1));
  // The second factorization finds its triangle as it was only if the first has left it alone.
  for (const Triangle triangle : {Triangle::upper, Triangle::lower}) {
    copy(context(), ones.view(), diagonal);
    cholesky(context(), a.view(), a.view(), {}, {.triangle = triangle});
    for (const Index width : {1, 50}) {
      const Resident<double> x(context(), n, width);
      cho_solve(context(), a.view(), MatrixView<double>{product.data(), 1, n, width, 0, 1, 0}, x.view(), {}, triangle);
      EXPECT_LE(probe_error(x.times(Probe(width, 1.0 / static_cast<double>(width))), expected, ElementType::float64),
                error_limit);
    }
  }
}

}  // namespace
}  // namespace shoal::test
