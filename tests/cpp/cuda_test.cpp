// What only a GPU has: graphs, streams, kinds of memory, and room for very large batches.
#include <future>
#include <thread>

#include "support/cuda.hpp"
#include "support/families.hpp"
#include "support/judge.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

using detail::Operand;

std::vector<Target> targets_in(Context::Kind kind) {
  return route_targets([=](const Target& target) { return target.kind == kind; });
}

SHOAL_SUITE(Cuda, targets_in(Context::Kind::cuda));

TEST_P(Cuda, IsCapturedAndReplayedWhereThePlanSaysSo) {
  const auto stream = make_stream();
  const Context on_stream = Context::cuda(stream.get());
  for_each_kind(
      [&](const JobKind& kind) {
        for (const Arrangement arrangement : {Arrangement::rows, Arrangement::field}) {
          Size size{ElementType::float64, 9,
                    arrangement == Arrangement::rows ? largest_size(ElementType::float64, 100) : 2};
          const Job first = kind.make(size);
          const test::Run once(Plan(on_stream, first.problem, GetParam().route), first, {arrangement, arrangement});
          const bool capturable = once.plan.capturable();
          ASSERT_EQ(capturable,
                    !GetParam().is_vendor() || (kind.operation == Operation::matmul && size.n <= 32) ||
                        kind.operation == Operation::cho_inverse);  // Its substitutions are Shoal's own at these sizes.
          check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
          if (capturable) {
            once.start();
          } else {
            EXPECT_TRUE(refuses([&] { once.start(); }, "cannot be captured"));
          }
          cudaGraph_t graph = nullptr;
          check(cudaStreamEndCapture(stream.get(), &graph));
          cudaGraphExec_t executable = nullptr;
          check(cudaGraphInstantiate(&executable, graph, 0));
          EXPECT_TRUE(once.results() == first.outputs);
          for (size.seed = 2; capturable && size.seed < 4; ++size.seed) {
            const Job job = kind.make(size);
            for (std::size_t i = 0; i < job.inputs.size(); ++i) {
              once.inputs[i].upload(job.inputs[i]);
            }
            check(cudaGraphLaunch(executable, stream.get()));
            EXPECT_EQ(first_fault(job, once.results(), 2), "");
          }
          check(cudaGraphExecDestroy(executable));
          check(cudaGraphDestroy(graph));
        }
      },
      true);
}

SHOAL_SUITE(Capture, std::vector{context_targets().at(1)});

TEST_P(Capture, TakesMemoryThatTheGraphAllocatesButNotTheHosts) {
  const auto stream = make_stream();
  const Context on_stream = Context::cuda(stream.get());
  float on_host = 0;
  const auto result = allocate(context(), sizeof(float));
  const auto one = [](void* data) { return matrices(static_cast<float*>(data), 1, 1, 1); };
  check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  EXPECT_TRUE(refuses([&] { copy(on_stream, one(&on_host), one(result.get())); }, "is in host memory"));
  {
    const Workspace memory(on_stream, 1024);
    std::byte* const last = std::span<std::byte>(memory).last(sizeof(float)).data();
    check(cudaMemsetAsync(last, 0x40, sizeof(float), stream.get()));
    copy(on_stream, one(last), one(result.get()));
    EXPECT_TRUE(refuses([&] { copy(on_stream, one(&on_host), one(last)); }, "is in host memory"));
  }
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamEndCapture(stream.get(), &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  check(cudaGraphLaunch(executable, stream.get()));
  copy_bytes(on_stream, &on_host, result.get(), sizeof(float));
  EXPECT_EQ(on_host, std::bit_cast<float>(0x40404040));
  check(cudaGraphExecDestroy(executable));
  check(cudaGraphDestroy(graph));
}

TEST_P(Cuda, TwoThreadsRunOnTheirOwnStreams) {
  for_each_kind(
      [&](const JobKind& kind) {
        const Index n = largest_size(ElementType::float64, 70);
        const auto work = [&, &target = GetParam()](unsigned seed) {
          const auto stream = make_stream();
          Job job = kind.make({ElementType::float64, 20, n, seed});
          const Plan own(Context::cuda(stream.get()), job.problem, target.route);
          job.call = [&, call = job.call](const Launch& /*planned*/, Views in, Views out) {
            for (int i = 0; i < 5; ++i) {
              call({own.context(), target.route}, in, out);
            }
          };
          return first_fault(job, run(own, job), 3);
        };
        auto other = std::async(std::launch::async, work, 2);
        EXPECT_EQ(work(1), "");
        EXPECT_EQ(other.get(), "");
      },
      true);
}

TEST_P(Cuda, TakesMoreThan2To31Elements) {
  if (GetParam().route == "cusolver" || GetParam().route.starts_with("lapack")) {
    GTEST_SKIP() << "minutes of work at one call a matrix; MayHaveStridesBeyond32Bits covers this route's indexing";
  }
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes));
  if (free_bytes < std::size_t{30} << 30) {
    GTEST_SKIP() << "needs 30 GiB of GPU memory";
  }
  const Index n = std::min<Index>(GetParam().sizes.back(), 65);
  const Index period = 61;
  const Index count = ((Index{1} << 31) / (n * std::max<Index>(n - 1, 1) * period) + 2) * period;
  for_each_kind(
      [&](const JobKind& kind) {
        // Every argument is repeated, and the last period of the outputs is copied back.
        const Job job = kind.make({ElementType::float32, period, n});
        Problem problem = job.problem;
        problem.batch = count;
        const test::Run once(Plan(context(), problem, GetParam().route), job);
        std::vector<std::function<void(Index)>> returns;
        once.start([&](Operand& x) {
          const Index bytes = x.rows * x.cols * detail::size_of(x.type);
          const auto memory = allocate(context(), count * bytes);
          void* const given = const_cast<void*>(x.data);
          copy_bytes(context(), memory.get(), given, period * bytes);
          for (Index filled = period; filled < count; filled *= 2) {
            copy_bytes(context(), memory.get() + filled * bytes, memory.get(),
                       std::min(filled, count - filled) * bytes);
          }
          returns.emplace_back(
              [=, this](Index begin) { copy_bytes(context(), given, memory.get() + begin * bytes, period * bytes); });
          x.data = memory.get();
          x.batch = x.axes[0].extent = count;
        });
        for (const Index begin : {Index{0}, count / period / 2 * period, count - period}) {
          std::ranges::for_each(returns, [&](const auto& copy_back) { copy_back(begin); });
          EXPECT_EQ(first_fault(job, once.results(), 8), "") << "from member " << begin;
        }
      },
      true);
}

SHOAL_SUITE(EighLargeOnGpu, std::vector{context_targets().at(1)});

TEST_P(EighLargeOnGpu, AMatrixIsRightOrSaysThatItIsNot) {
  for_each_scalar([&]<class T>(T) {
    const Index n = 257;  // Too large to be solved again where cuSOLVER goes wrong.
    const auto families = hard_families<RealOf<T>>(n);
    const auto a = hard_hermitian<T>(n);
    const auto result = solve_eigh(context(), a);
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

SHOAL_SUITE(Offload, route_targets([](const Target& target) {
              return target.kind == Context::Kind::cuda_offload && (target.work != Work::eig || !target.is_vendor());
            }));

TEST_P(Offload, GoesRoundTheRingOfBuffers) {
  // On the route for the largest sizes a single matrix outgrows a chunk; the others fill five chunks.
  const bool huge = GetParam().route == "cusolver";
  const Index n = huge ? (GetParam().work == Work::eigh ? 1500 : 2100) : GetParam().sizes.back();
  const auto kind = std::ranges::find_if(job_kinds(), [](const JobKind& k) { return GetParam().takes(k.operation); });
  const Job job = kind->make({ElementType::float64, huge ? 4 : (Index{140} << 20) / (8 * n * n), n});
  const Results results = results_of(job, {Arrangement::rows, Arrangement::padded});
  EXPECT_EQ(fault(job, results, job.problem.batch - 1), "");
  EXPECT_TRUE(results ==
              run(Plan(Context::cuda(), job.problem, GetParam().route), job, {Arrangement::rows, Arrangement::padded}));
}

SHOAL_SUITE(Chunks, std::vector{context_targets().at(1)});

TEST_P(Chunks, OfTheRoutesWithDenseCopiesCoverTheBatch) {
  Job general = eig_job({ElementType::complex128, 530, 180}, Spectrum::abscissa);
  const Job pencil = pencil_job({ElementType::complex128, 4200, 65}, true);
  for (Index b = 0; b < general.problem.batch; ++b) {  // Triangular, and so quick.
    general.inputs[0].fill(b, [&](Index i, Index j) { return i <= j ? static_cast<double>(b - j) : 0; });
  }
  for (const char* route : {"cuda-block", "lapack"}) {
    const Results results = run(Plan(context(), general.problem, route), general);
    for (Index b = 0; b < general.problem.batch; ++b) {
      ASSERT_EQ(results[0](b), static_cast<double>(b)) << route;
    }
  }
  EXPECT_EQ(first_fault(pencil, run(Plan(context(), pencil.problem), pencil), 16), "");
}

TEST_P(Chunks, ABlockSolvesTheLargestNonsymmetricMatricesThatItTakes) {
  const Job job = eig_job({ElementType::float64, 2, 512}, Spectrum::pairs);
  EXPECT_EQ(first_fault(job, run(Plan(context(), job.problem, "cuda-block"), job), 1), "");
}

/// Only a batch that fills the GPU gets the wider slabs.
TEST_P(Chunks, SlabsOfEveryWidthGiveTheSameBits) {
  for (const auto& [type, n] : {std::pair{ElementType::complex64, 129},
                                {ElementType::complex128, 65},
                                {ElementType::complex128, 192},
                                {ElementType::float32, 130}}) {
    const Job job = solve_job({type, 70, n}, 53);
    const Plan plan(context(), job.problem, "cuda-slabs");
    const Results alone = run(plan, job.part(69));
    EXPECT_EQ(fault(job.part(69), alone, 0), "");
    for (const Arrangement order : {Arrangement::rows, Arrangement::padded_columns}) {
      EXPECT_TRUE(part_of(run(plan, job, {order, order}), 69) == alone) << "n = " << n;
    }
  }
}

SHOAL_SUITE(Events, std::vector{context_targets().at(1)});

TEST_P(Events, OrderACallBetweenWorkOnOtherStreams) {
  const std::array streams{make_stream(), make_stream(), make_stream()};
  const Context producer = Context::cuda(streams[0].get());
  const Context solver = Context::cuda(streams[1].get());
  const Context consumer = Context::cuda(streams[2].get());
  std::array<cudaEvent_t, 2> events{};
  for (cudaEvent_t& event : events) {
    check(cudaEventCreate(&event));
  }
  const Job job = inv_job({ElementType::float64, 12, 3});
  const Placed source(producer, job.inputs[0]);
  const Placed a(producer, job.outputs[0], Arrangement::field);
  const Placed inverse(consumer, job.outputs[0]);
  const auto pass_along = [&] {
    copy(producer, source.view(), a.view());
    producer.record(events[0]);
    solver.wait(events[0]);
    inv(solver, a.view(), a.view(), {});
    solver.record(events[1]);
    consumer.wait(events[1]);
    copy(consumer, a.view(), inverse.view());
  };
  pass_along();  // Loading a kernel for the first time would wait for every stream.
  consumer.synchronize();
  a.upload(job.outputs[0]);
  inverse.upload(job.outputs[0]);

  // Without the events, the other two streams would run ahead of this delay and find NaN.
  check(cudaLaunchHostFunc(
      streams[0].get(), [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(100)); }, nullptr));
  pass_along();
  Context::cpu().wait(events[1]);
  EXPECT_EQ(cudaEventQuery(events[0]), cudaSuccess);
  EXPECT_EQ(first_fault(job, {inverse.download(), Batch<Status>{12, 1, 1, std::vector(12, Status::ok)}}), "");
  std::ranges::for_each(events, cudaEventDestroy);
}

SHOAL_SUITE(CudaMemory, std::vector{context_targets().at(1)});

TEST_P(CudaMemory, MemoryOnTheWrongSideIsNamed) {
  const auto a = random_hermitian<float>(2, 3);
  const EighRun<float> on_gpu(context(), a, {});
  const EighRun<float> on_cpu(Context::cpu(), a, {});
  EXPECT_TRUE(refuses([&] { on_gpu.start(on_cpu.a.view()); }, "a is in host memory, expected that of GPU 0"));
  EXPECT_TRUE(refuses([&] { on_cpu.start(on_gpu.a.view()); }, "a is in the memory of GPU 0, expected host memory"));
  EXPECT_TRUE(refuses([&] { eigvalsh(context(), on_gpu.a.view(), on_cpu.values.view(), {}); }, "values is in host"));
  const Placed on_host(Context::cpu(), a, Arrangement::field);
  const Placed table_on_host(Context::cpu(), a, Arrangement::pointers);
  const Placed table_on_gpu(context(), a, Arrangement::field_with_table);
  EXPECT_TRUE(refuses([&] { on_gpu.start(on_host.view()); }, "a[0][0] is in host memory"));
  EXPECT_TRUE(refuses([&] { on_gpu.start(table_on_host.view()); }, "the table of a is in host memory"));
  EXPECT_TRUE(refuses([&] { on_cpu.start(table_on_gpu.view()); }, "the table of a is in the memory of GPU 0"));
}

TEST_P(CudaMemory, PinnedArraysAreOffloadedAsTheyLieWithTheSameResults) {
  constexpr Index count = 300000;
  constexpr Index n = 6;
  constexpr Index size = count * n * n;
  std::vector<double> pageable(2 * size);
  for (Index k = 0; k < 2 * size; ++k) {
    pageable[k] = k % (n * n) % (n + 1) == 0 ? 9 : std::sin(static_cast<double>(k));
  }
  const auto work = [&](std::vector<double>& memory) {
    const Context offload = Context::cuda_offload();
    const auto a = matrices(memory.data(), count, n, n);
    const auto b = matrices(memory.data() + size, count, n, n, Layout::column_major);
    solve(offload, a, b, b, {});
    cholesky(offload, a, b, {});
    inv(offload, a, a, {});
  };
  std::vector<double> pinned = pageable;
  work(pageable);
  // The second array is pinned whole, and the first only at its ends.
  constexpr Index end = 4096;
  check(cudaHostRegister(pinned.data(), end * sizeof(double), 0));
  check(cudaHostRegister(pinned.data() + size - end, (size + end) * sizeof(double), 0));
  work(pinned);
  check(cudaHostUnregister(pinned.data()));
  check(cudaHostUnregister(pinned.data() + size - end));
  EXPECT_TRUE(pinned == pageable);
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
  EXPECT_EQ(eigh_fault(a, solve_eigh(context(), a)), "");
}

}  // namespace
}  // namespace shoal::test
