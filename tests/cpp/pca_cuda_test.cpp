// pca in graphs, on changing streams, and on more pixels than 32 bits count.
#include "support/cuda.hpp"
#include "support/judge.hpp"
#include "support/stacks.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

SHOAL_SUITE(PcaOnGpu, std::vector{context_targets().at(1)});

TEST_P(PcaOnGpu, IsCapturedOnAnotherStreamWithRotatingBuffersAndBands) {
  const auto stream = make_stream();
  for (const FrameShape shape : {FrameShape{ElementType::uint8, 3, 32, 20, 64},
                                 {ElementType::complex64, 1, 64, 9, 30},
                                 {ElementType::float32, 2, 200, 9, 30}}) {
    const PcaPlan plan = PcaPlan(context(), shape).on(stream.get());
    ASSERT_TRUE(plan.capturable());
    std::vector<PcaRun> runs;
    for (Index k = 0; k < 2; ++k) {
      runs.emplace_back(plan, random_stacks(shape), PcaSetup{{k, 20 + 5 * k}, k == 1});
      runs.back().workspace = runs.front().workspace;
    }
    const Placed filtered(plan.context(),
                          {runs[0].output.operand().type, shape.batch * shape.depth, shape.height, shape.width});
    const auto filter = [&](const PcaLaunch& launch) {
      pca_filter(launch, frames_of(runs[0].frames, shape.depth), {0, 9}, frames_of(filtered, shape.depth), {}, {});
    };
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
    std::ranges::for_each(runs, &PcaRun::start);
    filter(runs[0].launch());
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(stream.get(), &graph));
    std::size_t count = 0;
    check(cudaGraphGetNodes(graph, nullptr, &count));
    std::vector<cudaGraphNode_t> nodes(count);
    check(cudaGraphGetNodes(graph, nodes.data(), &count));
    for (cudaGraphNode_t node : nodes) {
      cudaGraphNodeType type{};
      check(cudaGraphNodeGetType(node, &type));
      EXPECT_EQ(type, cudaGraphNodeTypeKernel);
    }
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph, 0));
    for (unsigned seed = 2; seed < 6; seed += 2) {
      const std::array stacks{random_stacks(shape, seed), random_stacks(shape, seed + 1)};
      runs[0].frames.upload(stacks[0].frames);
      runs[1].frames.upload(stacks[1].frames);
      check(cudaGraphLaunch(executable, stream.get()));
      EXPECT_TRUE(runs[0].results() == run_pca(context(), stacks[0], runs[0].setup));
      EXPECT_TRUE(runs[1].results() == run_pca(context(), stacks[1], runs[1].setup));
      const Data replayed = filtered.download();
      filter(plan.context());
      EXPECT_TRUE(filtered.download() == replayed);
    }
    check(cudaGraphExecDestroy(executable));
    check(cudaGraphDestroy(graph));
  }
  EXPECT_FALSE(PcaPlan(context(), {ElementType::uint8, 1, 257, 4, 4}).capturable());
}

TEST_P(PcaOnGpu, TakesFramesOfMoreThan2To31Pixels) {
  constexpr Index side = 47000;
  const auto memory = allocate(context(), 2 * side * side);
  check(cudaMemset(memory.get(), 255, side * side));
  check(cudaMemset(memory.get() + side * side, 3, side * side));
  const Placed matrix(context(), {ElementType::float64, 1, 2, 2});
  gram(context(), frames(reinterpret_cast<const std::uint8_t*>(memory.get()), 1, 2, side, side), matrix.view());
  EXPECT_EQ(matrix.download().as<double>().entries,
            (std::vector{65025.0 * side * side, 765.0 * side * side, 765.0 * side * side, 9.0 * side * side}));
}

TEST_P(PcaOnGpu, StreamsHostFramesRoundTheRingOfBuffers) {
  const Stacks stacks = random_stacks({ElementType::uint16, 45, 16, 128, 256});
  const PcaResults results = run_pca(Context::cuda_offload(), stacks, {{1, 16}});
  for (const Index b : {0, 20, 44}) {
    EXPECT_LE(pca_error(stacks, false, results, b), error_limit);
  }
}

}  // namespace
}  // namespace shoal::test
