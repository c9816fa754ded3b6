// Strides and batch counts, on every route.
#include "support/families.hpp"
#include "support/judge.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

SHOAL_SUITE(EighLayout, eigh_targets());

/// Xsyevd takes a call for each matrix, and is chosen only for sizes of which a gigabyte holds about a hundred.
bool is_one_by_one(const Target& target) { return target.route == "cusolver"; }

TEST_P(EighLayout, EveryArrangementGivesTheSameBitsAndKeepsItsGaps) {
  for_each_case([&]<class T>(T, Index n) {
    const auto a = random_hermitian<T>(n > 16 || is_one_by_one(GetParam()) ? 5 : 70, n);
    EighSetup setup = on_route();
    const auto expected = solve(context(), a, setup);
    ASSERT_EQ(eigh_fault(a, expected), "");
    for (std::size_t k = 0; k < all_arrangements.size(); ++k) {
      setup.input = all_arrangements.at(k);
      setup.output = all_arrangements.at((k + 1) % all_arrangements.size());
      EXPECT_TRUE(solve(context(), a, setup) == expected) << "arrangement " << k;
    }
  });
}

TEST_P(EighLayout, TakesABroadcastInput) {
  for_each_case([&]<class T>(T, Index n) {
    auto a = random_hermitian<T>(35, n);
    const EighRun<T> run(context(), a, on_route());
    MatrixView<T> view = run.a.matrices();
    view.batch_stride = 0;
    run.start(view);
    const auto result = run.result();
    EXPECT_EQ(eigh_fault(a, result, 0), "");
    for (Index b = 1; b < a.count; ++b) {
      EXPECT_TRUE(result.same_member(b, result, 0));
    }

    view.row_stride = view.col_stride = 0;  // Now every entry of the triangle is a(0, 0, 0), which is real.
    std::ranges::fill(a.entries, T(a(0, 0, 0)));
    run.start(view);
    EXPECT_EQ(eigh_fault(a, run.result()), "");
  });
}

TEST_P(EighLayout, TakesEmptyBatchesAndEmptyMatrices) {
  for_each_scalar([&]<class T>(T) {
    EXPECT_EQ(solve(context(), Batch<T>{0, 3, 3}, on_route()).status.count, 0);
    EighSetup setup = on_route();
    setup.output = Arrangement::spaced;
    EXPECT_EQ(solve(context(), Batch<T>{300, 0, 0}, setup).status.entries, std::vector(300, Status::ok));
  });
}

TEST_P(EighLayout, TakesBatchesAroundTheLimitsOfAGrid) {
  const auto check = [&]<class T>(T, Index count, Index n) {
    const auto a = random_hermitian<T>(count, n);
    EXPECT_EQ(eigh_fault(a, solve(context(), a, on_route())), "") << count << " matrices";
  };
  check(0.0, 1, 3);
  if (is_one_by_one(GetParam())) {
    check(0.0, 129, 3);
    return;
  }
  check(0.0, 65535, 3);
  check(std::complex<float>{}, 65536, 2);
  check(std::complex<double>{}, 65537, 2);
  check(0.0F, (1 << 21) + 1, 2);
}

TEST_P(EighLayout, APlanRunsOnFewerMatricesAndWithoutStatuses) {
  const Index n = GetParam().sizes.back();
  const auto a = random_hermitian<float>(40, n);
  const EighRun<float> run(context(), a, on_route());
  const auto shortened = [](auto view) {
    view.batch = 7;
    return view;
  };
  run.plan.run(shortened(run.a.matrices()), shortened(run.values.vectors()), shortened(run.vectors.matrices()), {},
               {run.workspace.get(), run.plan.workspace_bytes()});
  const auto result = run.result();
  const auto expected = solve(context(), a, on_route());
  const auto untouched = Eigenpairs<float>::poisoned(a.count, n);
  EXPECT_EQ(result.status.entries, untouched.status.entries);
  for (Index b = 0; b < a.count; ++b) {
    EXPECT_TRUE(result.values.same_member(b, (b < 7 ? expected : untouched).values, b));
    EXPECT_TRUE(result.vectors.same_member(b, (b < 7 ? expected : untouched).vectors, b));
  }
}

TEST_P(EighLayout, TakesStridesBeyond32Bits) {
  const Index n = GetParam().sizes.back();
  const Index far = (Index{1} << 31) + 8;
  const auto a = random_hermitian<float>(2, n);
  const auto memory = allocate(context(), (far + 2 * n * n) * sizeof(float));
  const MatrixView<float> input{reinterpret_cast<float*>(memory.get()), 2, n, n, far, n, 1};
  const MatrixView<float> output{input.data + n * n, 2, n, n, far, n, 1};
  const EighRun<float> run(context(), a, on_route());
  for (Index b = 0; b < 2; ++b) {
    copy_bytes(context(), &input(b, 0, 0), a.member(b), n * n * sizeof(float));
  }
  eigh(context(), input, run.values.vectors(), output, run.status.statuses(), on_route().options);
  auto result = run.result();
  for (Index b = 0; b < 2; ++b) {
    copy_bytes(context(), result.vectors.member(b), &output(b, 0, 0), n * n * sizeof(float));
  }
  EXPECT_EQ(eigh_fault(a, result), "");
}

}  // namespace
}  // namespace shoal::test
