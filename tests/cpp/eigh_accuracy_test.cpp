// The numerical contract of eigh, on every route.
#include <cfenv>

#include "support/families.hpp"
#include "support/judge.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

SHOAL_SUITE(EighAccuracy,
            route_targets([](const Target& target) { return target.work == Work::eigh && !target.is_emulated(); }));

template <class T>
bool all_nan(const Batch<T>& batch, Index b) {
  return std::all_of(batch.member(b), batch.member(b + 1), [](T x) { return std::isnan(std::real(x)); });
}

TEST_P(EighAccuracy, SolvesRandomMatrices) {
  for_each_case([&]<class T>(T, Index n) {
    const auto a = random_hermitian<T>(n <= 8 ? 133 : 19, n);
    EXPECT_EQ(eigh_fault(a, solve_eigh(context(), a, on_route())), "");
  });
}

TEST_P(EighAccuracy, SolvesHardFamilies) {
  for_each_case([&]<class T>(T, Index n) {
    const auto families = hard_families<RealOf<T>>(n);
    const auto a = hard_hermitian<T>(n);
    const auto result = solve_eigh(context(), a, on_route());
    for (Index b = 0; b < a.count; ++b) {
      EXPECT_EQ(eigh_fault(a, result, b), "") << families[b].name;
    }
  });
}

template <Scalar T>
void expect_same_values_alone(const Context& context, const Batch<T>& a, EighSetup setup) {
  using Limits = std::numeric_limits<RealOf<T>>;
  const Index n = a.rows;
  const auto expected = solve_eigh(context, a, setup).values;
  setup.operation = Operation::eigvalsh;
  const auto result = solve_eigh(context, a, setup);
  for (Index b = 0; b < a.count; ++b) {
    ASSERT_EQ(result.status(b, 0, 0), Status::ok);
    const double norm = std::max({-expected(b, 0, 0), expected(b, 0, n - 1), Limits::min()});
    for (Index j = 0; j < n; ++j) {
      ASSERT_NEAR(result.values(b, 0, j), expected(b, 0, j), error_limit * n * Limits::epsilon() * norm)
          << "member " << b;
    }
  }
}

TEST_P(EighAccuracy, ValuesAloneAgreeWithThoseBesideVectors) {
  for_each_case([&]<class T>(T, Index n) { expect_same_values_alone(context(), hard_hermitian<T>(n), on_route()); });
}

TEST_P(EighAccuracy, ReadsOneTriangleAndTheRealPartOfTheDiagonal) {
  for_each_case([&]<class T>(T, Index n) {
    const auto a = random_hermitian<T>(5, n);
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      auto spoiled = a;
      for (Index b = 0; b < a.count; ++b) {
        for (Index i = 0; i < n; ++i) {
          spoiled(b, i, i) = narrowed<T>({std::real(a(b, i, i)), NAN});
          for (Index j = 0; j < i; ++j) {
            (triangle == Triangle::lower ? spoiled(b, j, i) : spoiled(b, i, j)) = poison<T>();
          }
        }
      }
      EighSetup setup = on_route();
      setup.options.triangle = triangle;
      EXPECT_EQ(eigh_fault(a, solve_eigh(context(), spoiled, setup)), "");
    }
  });
}

TEST_P(EighAccuracy, ASubsetIsASliceOfTheWhole) {
  for_each_case([&]<class T>(T, Index n) {
    const auto a = random_hermitian<T>(5, n);
    EighSetup setup = on_route();
    const auto whole = solve_eigh(context(), a, setup);
    for (const Subset subset : {Subset{0, 1}, Subset{n / 2, n}, Subset{n / 3, n - n / 3}, Subset{n, n}}) {
      setup.options.subset = subset;
      auto expected =
          Eigenpairs<T>{{a.count, 1, subset.end - subset.begin}, {a.count, n, subset.end - subset.begin}, whole.status};
      for (Index b = 0; b < a.count; ++b) {
        std::copy_n(whole.values.member(b) + subset.begin, expected.values.cols, expected.values.member(b));
        for (Index i = 0; i < n; ++i) {
          std::copy_n(whole.vectors.member(b) + i * n + subset.begin, expected.vectors.cols,
                      expected.vectors.member(b) + i * expected.vectors.cols);
        }
      }
      EXPECT_TRUE(solve_eigh(context(), a, setup) == expected) << subset.begin << " to " << subset.end;
    }
  });
}

TEST_P(EighAccuracy, ANonfiniteMatrixGetsItsStatusAndNaNAndHarmsNoOther) {
  for_each_case([&]<class T>(T, Index n) {
    const auto clean = random_hermitian<T>(11, n);
    auto a = clean;
    a(1, 0, 0) = narrowed<T>(NAN);
    a(3, n - 1, 0) = narrowed<T>(HUGE_VAL);
    a(5, n - 1, n - 1) = narrowed<T>(-HUGE_VAL);
    a(7, n - 1, (n - 1) / 2) = narrowed<T>(is_complex<T> && n > 1 ? std::complex<double>(1, NAN) : NAN);
    std::fill(a.member(9), a.member(10), poison<T>());
    for (const Operation operation : {Operation::eigh, Operation::eigvalsh}) {
      EighSetup setup = on_route();
      setup.operation = operation;
      const auto expected = solve_eigh(context(), clean, setup);
      const auto result = solve_eigh(context(), a, setup);
      for (Index b = 0; b < a.count; ++b) {
        EXPECT_TRUE(b % 2 == 0 ? result.same_member(b, expected, b)
                               : result.status(b, 0, 0) == Status::nonfinite && all_nan(result.values, b) &&
                                     all_nan(result.vectors, b))
            << "member " << b;
      }
    }
  });
}

TEST_P(EighAccuracy, AMatrixHasTheSameBitsAloneBetweenNaNsAndAmongOthers) {
  for_each_case([&]<class T>(T, Index n) {
    if (n > 40 && GetParam().is_vendor()) {
      return;  // Here cuSOLVER's bits depend on the size of the batch.
    }
    const auto all = hard_hermitian<T>(n);
    const auto together = solve_eigh(context(), all, on_route());
    EighRun<T> alone(context(), {1, n, n}, on_route());
    EighRun<T> between(context(), {3, n, n}, on_route());
    for (Index b = 0; b < all.count; ++b) {
      for (auto* run : {&alone, &between}) {
        Batch<T> a{run == &alone ? 1 : 3, n, n};
        a.set_member(a.count / 2, all, b);
        run->a.upload(a);
        run->start();
        ASSERT_TRUE(run->result().same_member(a.count / 2, together, b))
            << "member " << b << " in a batch of " << a.count;
      }
    }
  });
}

TEST_P(EighAccuracy, ADiagonalMatrixIsSolvedExactly) {
  for_each_case([&]<class T>(T, Index n) {
    Batch<T> a{1, n, n, std::vector<T>(n * n)};
    for (Index i = 0; i < n; ++i) {
      a(0, i, i) = narrowed<T>(static_cast<double>(-i));
    }
    a(0, 0, 0) = 1;
    const auto result = solve_eigh(context(), a, on_route());
    for (Index j = 0; j < n; ++j) {
      const Index row = n - 1 - j;
      // The vendors' divide and conquer divides by the norm.
      const bool vendor = GetParam().route.starts_with("lapack") || GetParam().route.starts_with("cusolver");
      EXPECT_NEAR(result.values(0, 0, j), std::real(a(0, row, row)),
                  vendor ? n * std::numeric_limits<RealOf<T>>::epsilon() : 0);
      EXPECT_EQ(result.vectors(0, row, j), T(1));
    }
  });
}

SHOAL_SUITE(EighOnCpu, std::vector{context_targets().front()});

TEST_P(EighOnCpu, FiniteInputRaisesNoTrappedFloatingPointException) {
  for_each_scalar([]<class T>(T) {
    for (const Index n : {1, 2, 3, 4, 9}) {
      const EighRun<T> run(Context::cpu(1), hard_hermitian<T>(n), {});
      std::feclearexcept(FE_ALL_EXCEPT);
      run.start();
      EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), 0) << "n = " << n;
    }
  });
}

TEST_P(EighOnCpu, ValuesOfLargeHardMatricesAgreeWithThoseBesideVectors) {
  for_each_scalar([&]<class T>(T) {
    EighSetup setup;
    setup.route = "lapack";
    expect_same_values_alone(context(), hard_hermitian<T>(258), setup);
  });
}

TEST_P(EighOnCpu, ASmallIndependentBlockKeepsItsDigits) {
  for (const Index n : {4, 7}) {
    Batch<double> a{1, n, n, std::vector<double>(n * n)};
    for (Index i = 0; i < n; ++i) {
      a(0, i, i) = i < 2 ? 2 : 2e-20;
    }
    a(0, 1, 0) = 1;
    a(0, 3, 2) = 1e-20;
    const auto values = solve_eigh(context(), a).values;
    EXPECT_NEAR(values(0, 0, 0), 1e-20, 1e-35);
    EXPECT_NEAR(values(0, 0, n - 3), 3e-20, 3e-35);
  }
}

}  // namespace
}  // namespace shoal::test
