// The short logarithm of the GPU's smallest determinants, on the host.
#include "cuda/logarithm.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

namespace shoal::test {
namespace {

template <class R>
class NormalLogarithm : public testing::Test {};

using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(NormalLogarithm, Reals);

TYPED_TEST(NormalLogarithm, IsWithinTwoUlpsNearOneAndOverTheWholeRange) {
  using R = TypeParam;
  using Limits = std::numeric_limits<R>;
  EXPECT_EQ(detail::cuda::normal_logarithm(R(1)), 0);
  std::mt19937_64 generator(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  std::uniform_real_distribution<double> uniform(-1, 1);
  long double worst = 0;
  const auto check = [&](R x) {
    const long double exact = std::log(static_cast<long double>(x));
    const long double ulp = x == 1 ? Limits::min() : std::ldexp(Limits::epsilon(), std::ilogb(exact));
    const long double error = std::abs(detail::cuda::normal_logarithm(x) - exact) / ulp;
    worst = error <= worst ? worst : std::isnan(error) ? HUGE_VALL : error;
  };
  for (const double binades : {1e-6, 1e-2, 0.5, 2.0, Limits::max_exponent - 2.0}) {
    for (int k = 0; k < 100'000; ++k) {
      check(static_cast<R>(std::exp2(binades * uniform(generator))));
    }
  }
  for (const R x : {Limits::min(), Limits::max(), std::sqrt(R(0.5)), std::sqrt(R(2)), 1 - Limits::epsilon() / 2}) {
    check(x);
  }
  EXPECT_LE(worst, 2);
}

}  // namespace
}  // namespace shoal::test
