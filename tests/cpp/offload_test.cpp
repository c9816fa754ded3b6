// What is particular to an offload context: budgets, times, large members, and operands that stay on the GPU.
#include <future>
#include <regex>

#include "support/cuda.hpp"
#include "support/judge.hpp"
#include "support/large_problems.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

using enum ElementType;

Context within(std::size_t budget, OffloadTimes* times = nullptr) {
  return Context::cuda_offload(Context::current_device, 0, {budget, times});
}

/// The bytes that a refusal asks for. It must leave every argument as it was.
std::size_t bytes_needed(const Job& job, std::string_view route = {}, const Placement& placement = {}) {
  const Run refused(Plan(within(1), job.problem, route), job, placement);
  const Results before = refused.results();
  try {
    refused.start();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::out_of_memory);
    EXPECT_TRUE(refused.results() == before);
    const std::regex words(R"(needs (\d+) bytes of GPU memory, but 1 are available within the memory budget)");
    if (std::cmatch match; std::regex_search(error.what(), match, words)) {
      return std::stoull(match[1]);
    }
  }
  throw std::logic_error("a budget of one byte was not refused with the bytes needed");
}

SHOAL_SUITE(Budget, route_targets([](const Target& target) {
              return target.kind == Context::Kind::cuda_offload && (target.work != Work::eig || !target.is_vendor());
            }));

TEST_P(Budget, WhatARefusalAsksForIsEnoughAndSoIsMore) {
  for_each_kind([&](const JobKind& kind) {
    const Job job = kind.make({complex64, 23, GetParam().sizes.back()});
    const std::size_t needed = bytes_needed(job, GetParam().route);
    EXPECT_TRUE(refuses([&] { run(Plan(within(needed - 1), job.problem, GetParam().route), job); },
                        std::to_string(needed), ErrorCode::out_of_memory));
    for (const std::size_t budget : {needed, 5 * needed / 2, 30 * needed}) {
      const Plan plan(within(budget), job.problem, GetParam().route);
      EXPECT_EQ(first_fault(job, run(plan, job, {Arrangement::padded, Arrangement::field}), 5), "") << budget;
      if (job.replaceable >= 0) {
        EXPECT_EQ(first_fault(job, run(plan, job, {Arrangement::rows, Arrangement::rows, true}), 5), "") << budget;
      }
    }
  });
}

SHOAL_SUITE(Resident, route_targets([](const Target& target) { return target.kind == Context::Kind::cuda_offload; }));

TEST_P(Resident, AnyArgumentMayLieOnTheGpu) {
  for_each_kind([&](const JobKind& kind) {
    const Job job = kind.make({float64, 5, GetParam().sizes.back()});
    const std::size_t count = job.inputs.size() + job.outputs.size();
    for (std::size_t k = 0; k <= 2 * count; ++k) {  // Each alone, all but each, and then all.
      test::Run mixed(plan(job), job);
      for (std::size_t i = 0; i < count; ++i) {
        const bool is_input = i < job.inputs.size();
        const std::size_t index = is_input ? i : i - job.inputs.size();
        if (k < count ? i == k : i != k - count) {
          (is_input ? mixed.inputs : mixed.outputs)[index] =
              Placed(Context::cuda(), (is_input ? job.inputs : job.outputs)[index],
                     static_cast<Arrangement>((k + 3 * i) % arrangement_count));
        }
      }
      mixed.start();
      EXPECT_EQ(first_fault(job, mixed.results()), "") << "case " << k;
    }
  });
}

SHOAL_SUITE(Large, std::vector{context_targets().at(2)});

TEST_P(Large, AProductInTilesTakesEveryTransformAndLayout) {
  for (int k = 0; k < 48; ++k) {
    const ElementType type = scalar_types.at(k / 16 == 0 ? 3 : k % 4);
    const std::complex<double> alpha{0.5, detail::is_complex(type) ? 2.0 : 0.0};
    const MatmulOptions options{static_cast<Transform>(k / 4 % 4), static_cast<Transform>(k % 4), alpha,
                                k % 3 == 0 ? 0.0 : -alpha};
    // The least budget gives one tile of 32 for each matrix, and three times that lets them overlap.
    const Job job = matmul_job({type, 2, 95 + k % 3}, 63 + k / 3 % 3, 127 + k / 9 % 3, options);
    const Placement placement{static_cast<Arrangement>(k % arrangement_count),
                              static_cast<Arrangement>(k / 2 % arrangement_count)};
    const Plan plan(within(bytes_needed(job) * std::array{1, 3, 3, 7, 3}.at(k % 5)), job.problem);
    EXPECT_EQ(first_fault(job, run(plan, job, placement)), "") << "case " << k;
  }
}

TEST_P(Large, AProductInTilesTakesAnEmptySumAndOperandsOnTheGpu) {
  for (const double beta : {0, 3}) {
    const Job empty = matmul_job({float32, 1, 200}, 130, 0, {.beta = beta});
    EXPECT_EQ(first_fault(empty, run(Plan(within(bytes_needed(empty)), empty.problem), empty)), "");
    const Job job = matmul_job({float32, 2, 100}, 130, 70, {.beta = beta});
    for (int k = 0; k < arrangement_count; ++k) {
      test::Run mixed(Plan(within(bytes_needed(job)), job.problem), job);
      mixed.inputs[k % 2] = Placed(Context::cuda(), job.inputs[k % 2], static_cast<Arrangement>(k));
      mixed.outputs[0] = Placed(Context::cuda(), job.outputs[0], static_cast<Arrangement>(k));
      mixed.start();
      EXPECT_EQ(first_fault(job, mixed.results()), "") << "case " << k;
    }
  }
}

TEST_P(Large, AProductIsRightInEveryOrderOfTiles) {
  for (const auto [m, n, k] :
       {std::array<Index, 3>{3073, 2047, 2049}, {1100, 9000, 300}, {200000, 30, 40}, {40, 30, 200000}}) {
    LargeProduct product(m, n, k);
    for (const std::size_t mebibytes : {0, 130, 45, 8}) {
      std::ranges::fill(product.c, NAN);
      product.solve(within(mebibytes << 20));
      EXPECT_LE(product.error(), error_limit) << m << " x " << n << " x " << k << " in " << mebibytes << " MiB";
    }
  }
}

TEST_P(Large, ThreadsOffloadSideBySide) {
  const auto work = [&] {
    LargeProduct product(2100, 1500, 1300);
    product.solve(context());
    return product.error();
  };
  auto other = std::async(std::launch::async, work);
  EXPECT_LE(work(), error_limit);
  EXPECT_LE(other.get(), error_limit);
}

TEST_P(Large, APinnedProductIsThatOfPageableMemory) {
  LargeProduct product(2100, 2050, 2500);
  product.solve(context());
  const std::vector expected = product.c;
  std::ranges::fill(product.c, NAN);
  for (auto* matrix : {&product.a, &product.b, &product.c}) {
    check(cudaHostRegister(matrix->data(), matrix->size() * sizeof(double), 0));
  }
  product.solve(context());
  for (auto* matrix : {&product.a, &product.b, &product.c}) {
    check(cudaHostUnregister(matrix->data()));
  }
  EXPECT_TRUE(product.c == expected);
}

TEST_P(Large, ATriangleOfManyPiecesLeavesTheRestAsItWas) {
  const Index n = 2100;
  Data a = random_data({float64, 1, n}, n, n, 0);
  for (Index i = 0; i < n; ++i) {
    a.set(0, i, i, n);
  }
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    for (const Arrangement arrangement : {Arrangement::rows, Arrangement::padded_columns}) {
      const Placed on_host(context(), a, arrangement);
      const Placed on_gpu(Context::cuda(), a, arrangement);
      cholesky(context(), on_host.view(), on_host.view(), {}, {triangle, false});
      cholesky(Context::cuda(), on_gpu.view(), on_gpu.view(), {}, {triangle, false});
      const Data found = on_host.download();
      const Data expected = on_gpu.download();
      for (Index e = 0; e < n * n; ++e) {
        const bool kept = triangle == Triangle::lower ? e / n < e % n : e / n > e % n;
        ASSERT_NEAR(found(0, e / n, e % n).real(), (kept ? a : expected)(0, e / n, e % n).real(), kept ? 0 : 1e-11);
      }
    }
  }
}

TEST_P(Large, AnOutputThatReplacesItsInputTakesNoMoreMemory) {
  const Job job = inv_job({float64, 1, 96});
  EXPECT_EQ(bytes_needed(job) - bytes_needed(job, {}, {.in_place = true}), 96 * 96 * sizeof(double));
}

TEST_P(Large, ACopyToTheGpuAndBackNeedsNoMemory) {
  const Job job = copy_job({complex128, 1, 1300}, 900);
  for (const Arrangement arrangement : {Arrangement::rows, Arrangement::columns, Arrangement::padded}) {
    const Placed on_gpu(Context::cuda(), job.outputs[0], arrangement);
    const Placed back(context(), job.outputs[0], Arrangement::padded_columns);
    copy(within(1), Placed(context(), job.inputs[0]).view(), on_gpu.view());
    copy(within(1), on_gpu.view(), back.view());
    EXPECT_TRUE(on_gpu.download() == job.inputs[0] && back.download() == job.inputs[0]);
  }
}

TEST_P(Large, WhatNoGpuHoldsIsRefusedUnread) {
  const Index n = 400000;
  const auto untouched = allocate(context(), 2 * n * sizeof(double));
  auto* const numbers = reinterpret_cast<double*>(untouched.get());
  const MatrixView<const double> a{numbers, 1, n, n, 0, 0, 0};
  EXPECT_TRUE(refuses([&] { det(context(), a, vectors(numbers + n, 1, 1), {}); },
                      "det of float64 400000 x 400000 needs ", ErrorCode::out_of_memory));
}

TEST_P(Large, EachCallAddsItsTimes) {
  OffloadTimes times;
  const Context timed = within(0, &times);
  const Job batch = solve_job({float64, 4000, 40}, 1);
  LargeProduct product(2000, 2000, 2000);
  LargePencil pencil(300);
  for (const std::function<void()>& call : std::vector<std::function<void()>>{
           [&] { run(Plan(timed, batch.problem), batch); }, [&] { product.solve(timed); },
           [&] { EXPECT_EQ(pencil.solve(timed), Status::ok); }}) {
    const OffloadTimes before = times;
    call();
    for (const auto stage : {&OffloadTimes::upload, &OffloadTimes::compute, &OffloadTimes::download}) {
      EXPECT_GT(times.*stage, before.*stage);
      EXPECT_LT(times.*stage - before.*stage, times.total - before.total);
    }
  }
}

TEST_P(Large, APencilOfManyPiecesIsRight) {
  LargePencil pencil(2049);
  EXPECT_EQ(pencil.solve(context()), Status::ok);
  EXPECT_LE(pencil.error(), error_limit);
}

TEST_P(Large, APencilTooLargeFor32BitWorkspaceIsRight) {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes));
  if (free_bytes < std::size_t{60} << 30) {
    GTEST_SKIP() << "needs 60 GiB of GPU memory";
  }
  LargePencil pencil(24000);
  EXPECT_EQ(pencil.solve(context()), Status::ok);
  EXPECT_LE(pencil.error(), error_limit);
}

}  // namespace
}  // namespace shoal::test
