// What only a GPU has: graphs, streams, kinds of memory, and room for very large batches.
#include <future>

#include "support/cuda.hpp"
#include "support/families.hpp"
#include "support/judge.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

std::vector<Target> targets_in(Context::Kind kind) {
  std::vector<Target> targets = eigh_targets();
  std::erase_if(targets, [&](const Target& target) { return target.kind != kind; });
  return targets;
}

SHOAL_SUITE(EighCuda, targets_in(Context::Kind::cuda));

TEST_P(EighCuda, IsCapturedAndReplayedWhereThePlanSaysSo) {
  const auto stream = make_stream();
  const Context on_stream = Context::cuda(stream.get());
  for_each_case([&]<class T>(T, Index n) {
    EighRun<T> run(on_stream, random_hermitian<T>(9, n), on_route());
    ASSERT_EQ(run.plan.capturable(), GetParam().capturable);
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
    if (run.plan.capturable()) {
      run.start();
    } else {
      EXPECT_TRUE(refuses([&] { run.start(); }, "cannot be captured"));
    }
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(stream.get(), &graph));
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph, 0));
    EXPECT_TRUE(run.result() == Eigenpairs<T>::poisoned(9, n));
    for (unsigned seed = 2; run.plan.capturable() && seed < 4; ++seed) {
      const auto a = random_hermitian<T>(9, n, seed);
      run.a.upload(a);
      check(cudaGraphLaunch(executable, stream.get()));
      EXPECT_EQ(eigh_fault(a, run.result()), "");
    }
    check(cudaGraphExecDestroy(executable));
    check(cudaGraphDestroy(graph));
  });
}

TEST_P(EighCuda, TwoThreadsRunOnTheirOwnStreams) {
  const auto work = [](unsigned seed) {
    const auto stream = make_stream();
    const Context context = Context::cuda(stream.get());
    const auto a = random_hermitian<double>(20, GetParam().sizes.back(), seed);
    const EighRun<double> run(context, a, on_route());
    for (int i = 0; i < 5; ++i) {
      eigh(context, run.a.matrices(), run.values.vectors(), run.vectors.matrices(), run.status.statuses(),
           on_route().options);
    }
    return eigh_fault(a, run.result());
  };
  auto other = std::async(std::launch::async, work, 2);
  EXPECT_EQ(work(1), "");
  EXPECT_EQ(other.get(), "");
}

TEST_P(EighCuda, TakesMoreThan2To31Elements) {
  if (GetParam().route == "cusolver") {
    GTEST_SKIP() << "minutes of work at one call a matrix; TakesStridesBeyond32Bits covers this route's indexing";
  }
  const Index n = GetParam().sizes.back();
  const Index period = 1021;
  const Index count = ((Index{1} << 31) / (n * n * period) + 2) * period;
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes));
  if (free_bytes < std::size_t{20} << 30) {
    GTEST_SKIP() << "needs 20 GiB of GPU memory";
  }
  const auto base = random_hermitian<float>(period, n);
  const auto memory = allocate(context(), count * (2 * n * n + n + 1) * sizeof(float));
  const auto a = matrices(reinterpret_cast<float*>(memory.get()), count, n, n);
  const auto v = matrices(a.data + count * n * n, count, n, n);
  const auto w = vectors(v.data + count * n * n, count, n);
  const auto status = statuses(reinterpret_cast<Status*>(w.data + count * n), count);
  check(cudaMemset(v.data, 0xff, count * (n * n + n + 1) * sizeof(float)));
  copy_bytes(context(), a.data, base.entries.data(), period * n * n * sizeof(float));
  for (Index filled = period; filled < count; filled *= 2) {
    copy_bytes(context(), &a(filled, 0, 0), a.data, std::min(filled, count - filled) * n * n * sizeof(float));
  }
  eigh(context(), a, w, v, status, on_route().options);

  const auto fetch = [&](Index begin) {
    auto result = Eigenpairs<float>::poisoned(period, n);
    copy_bytes(context(), result.values.member(0), &w(begin, 0), period * n * sizeof(float));
    copy_bytes(context(), result.vectors.member(0), &v(begin, 0, 0), period * n * n * sizeof(float));
    copy_bytes(context(), result.status.member(0), &status(begin), period * sizeof(Status));
    return result;
  };
  const auto last = fetch(count - period);
  EXPECT_EQ(eigh_fault(base, last), "");
  for (const Index begin : {Index{0}, count / period / 2 * period, count - 2 * period}) {
    EXPECT_TRUE(fetch(begin) == last) << "from matrix " << begin;
  }
}

SHOAL_SUITE(EighLargeOnGpu, std::vector{context_targets().at(1)});

TEST_P(EighLargeOnGpu, AMatrixIsRightOrSaysThatItIsNot) {
  for_each_scalar([&]<class T>(T) {
    const Index n = 257;  // Too large to be solved again where cuSOLVER goes wrong.
    const auto families = hard_families<RealOf<T>>(n);
    const auto a = hard_hermitian<T>(n);
    const auto result = solve(context(), a);
    Index refused = 0;
    for (Index b = 0; b < a.count; ++b) {
      if (sizeof(RealOf<T>) == 4 && result.status(b, 0, 0) == Status::no_convergence) {
        EXPECT_TRUE(std::isnan(result.values(b, 0, 0)) && std::isnan(std::real(result.vectors(b, n - 1, n - 1))));
        ++refused;
      } else {
        EXPECT_EQ(eigh_fault(a, result, b), "") << families[b].name;
      }
    }
    EXPECT_LE(refused, 3);
  });
}

SHOAL_SUITE(EighOffload, targets_in(Context::Kind::cuda_offload));

TEST_P(EighOffload, GoesRoundTheRingOfBuffers) {
  // The largest size has one matrix that outgrows a buffer; the others fill five buffers.
  const bool huge = GetParam().route == "cusolver";
  const Index n = huge ? 1500 : GetParam().sizes.back();
  const auto a = random_hermitian<double>(huge ? 4 : (Index{140} << 20) / (16 * n * n), n);
  EighSetup setup = on_route();
  setup.output = Arrangement::padded;
  const auto result = solve(context(), a, setup);
  EXPECT_EQ(eigh_fault(a, result, a.count - 1), "");
  EXPECT_TRUE(result == solve(Context::cuda(), a, on_route()));
}

SHOAL_SUITE(CudaMemory, std::vector{context_targets().at(1)});

TEST_P(CudaMemory, MemoryOnTheWrongSideIsNamed) {
  const auto a = random_hermitian<float>(2, 3);
  const EighRun<float> on_gpu(context(), a, {});
  const EighRun<float> on_cpu(Context::cpu(), a, {});
  const EighRun<float> offloaded(Context::cuda_offload(), a, {});
  EXPECT_TRUE(refuses([&] { on_gpu.start(on_cpu.a.matrices()); }, "a is in host memory, expected that of GPU 0"));
  EXPECT_TRUE(refuses([&] { on_cpu.start(on_gpu.a.matrices()); }, "a is in the memory of GPU 0, expected host memory"));
  EXPECT_TRUE(refuses([&] { offloaded.start(on_gpu.a.matrices()); }, "a is in the memory of GPU 0"));
  EXPECT_TRUE(
      refuses([&] { eigvalsh(context(), on_gpu.a.matrices(), on_cpu.values.vectors(), {}); }, "values is in host"));
}

TEST_P(CudaMemory, PinnedMemoryServesBothSides) {
  const auto a = random_hermitian<float>(2, 3);
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, a.entries.size() * sizeof(float)));
  std::ranges::copy(a.entries, static_cast<float*>(pinned));
  for (const Context& side : {context(), Context::cpu()}) {
    const EighRun<float> run(side, {2, 3, 3}, {});
    run.start(matrices(static_cast<float*>(pinned), 2, 3, 3));
    EXPECT_EQ(eigh_fault(a, run.result()), "");
  }
  check(cudaFreeHost(pinned));
}

TEST_P(CudaMemory, RunningOutIsAnErrorThatLeavesTheContextUsable) {
  EXPECT_TRUE(
      refuses([&] { Workspace(context(), std::size_t{1} << 44); }, "17592186044416 bytes", ErrorCode::out_of_memory));
  const auto a = random_hermitian<float>(2, 3);
  EXPECT_EQ(eigh_fault(a, solve(context(), a)), "");
}

}  // namespace
}  // namespace shoal::test
