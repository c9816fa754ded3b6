// Plans, large indices and misuse of Jones chains and predictions. Python's tests compare them with other packages.
#include "support/targets.hpp"

#if SHOAL_HAS_CUDA
#include "support/cuda.hpp"
#endif

namespace shoal::test {
namespace {

using Number = std::complex<float>;
using Numbers = std::vector<Number>;
using Matrix = std::array<Number, 4>;

SHOAL_SUITE(Jones, context_targets());

/// In a context's memory.
template <class T>
class Buffer {
 public:
  Buffer(const Context& context, const std::vector<T>& values)
      : context_(context), count_(values.size()), memory_(allocate(context, sizeof(T) * count_)) {
    copy_bytes(context, data(), values.data(), sizeof(T) * count_);
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(memory_.get()); }
  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(count_);
    copy_bytes(context_, values.data(), data(), sizeof(T) * count_);
    return values;
  }

 private:
  Context context_;
  std::size_t count_;
  std::shared_ptr<std::byte> memory_;
};

/// Small integers, whose products are exact.
Numbers whole_numbers(Index count, int seed) {
  Numbers values(count);
  for (Index k = 0; k < count; ++k) {
    values[k] = {static_cast<float>((k * k + seed) % 7 - 3), static_cast<float>((k + seed) * 3 % 5 - 2)};
  }
  return values;
}

Matrix at(const Numbers& values, Index item) {
  return {values[4 * item], values[4 * item + 1], values[4 * item + 2], values[4 * item + 3]};
}
Matrix adjoint(const Matrix& a) { return {std::conj(a[0]), std::conj(a[2]), std::conj(a[1]), std::conj(a[3])}; }
Matrix times(const Matrix& a, const Matrix& b) {
  return {a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3], a[2] * b[0] + a[3] * b[2], a[2] * b[1] + a[3] * b[3]};
}

/// On a GPU, through a graph.
void run_planned(
    const Context& context,
    const std::function<void(const Context&, const std::function<void(const std::function<void()>&)>&)>& test) {
#if SHOAL_HAS_CUDA
  if (context.kind() == Context::Kind::cuda) {
    const auto stream = make_stream();
    test(Context::cuda(stream.get()), [&](const std::function<void()>& run) {
      cudaGraph_t graph = nullptr;
      cudaGraphExec_t ready = nullptr;
      check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
      run();
      check(cudaStreamEndCapture(stream.get(), &graph));
      std::size_t nodes = 0;
      check(cudaGraphGetNodes(graph, nullptr, &nodes));
      EXPECT_LE(nodes, 2);  // Kernels alone: no upload and no allocation.
      check(cudaGraphInstantiate(&ready, graph));
      check(cudaGraphLaunch(ready, stream.get()));
      check(cudaStreamSynchronize(stream.get()));
      cudaGraphExecDestroy(ready);
      cudaGraphDestroy(graph);
    });
    return;
  }
#endif
  test(context, [](const std::function<void()>& run) { run(); });
}

TEST_P(Jones, AChainsPlanRunsOnOtherArraysAtAnyAlignment) {
  run_planned(context(), [](const Context& context, const auto& launch) {
    constexpr Index antennas = 5;
    constexpr Index channels = 67;
    const Number* const none = nullptr;
    const std::vector<JonesTerm> terms{
        {Tensor(none, {channels, antennas, 4}), "(chan,ant,corr)"},
        {.values = Tensor(none, {antennas, 4}), .schema = "(ant,corr)", .adjoint = true}};
    const JonesPlan plan(context, terms, {static_cast<Number*>(nullptr), {antennas, channels, 4}}, {.squeeze = true});
    for (const int shift : {0, 1}) {
      const Numbers first = whole_numbers(4 * antennas * channels + 1, shift);
      const Numbers second = whole_numbers(4 * antennas, 2 + shift);
      const Buffer a(context, first);
      const Buffer b(context, second);
      const Buffer product(context, Numbers(first.size()));
      launch([&] { plan.run(std::array<const void*, 2>{a.data() + shift, b.data()}, product.data() + shift); });
      const Numbers given(first.begin() + shift, first.end());
      Numbers found = product.download();
      EXPECT_EQ(shift == 0 ? found.back() : found.front(), Number(0));
      found.erase(found.begin(), found.begin() + shift);
      for (Index k = 0; k < antennas * channels; ++k) {
        ASSERT_EQ(at(found, k),
                  times(at(given, k % channels * antennas + k / channels), adjoint(at(second, k / channels))))
            << k;
      }
    }
  });
}

TEST_P(Jones, APredictionsPlanTakesIndicesFromItsMemoryAndAnyNumberOfSources) {
  run_planned(context(), [](const Context& context, const auto& launch) {
    constexpr Index rows = 3;
    constexpr Index channels = 21;
    const std::vector<std::int32_t> first{0, 1, 1};
    const std::vector<std::int64_t> stamps{5, 5, 5};
    const std::vector<std::int64_t> second{1, 0, 1};
    const Numbers e = whole_numbers(channels * 4 * 2 * 3, 0);
    const Numbers x = whole_numbers(channels * 4 * 3 * rows, 1);
    const Buffer on_e(context, e);
    const Buffer on_x(context, x);
    const Buffer vis(context, Numbers(rows * channels * 4));
    const Buffer zeros(context, Numbers(1));
    const Buffer chi_squared(context, std::vector{-1.0});
    const auto terms = [&](Index sources) {
      const Tensor dde(on_e.data(), {sources, 1, 2, channels, 2, 2});
      return PredictTerms{.dde1_jones = dde,
                          .source_coh = Tensor(on_x.data(), {sources, rows, channels, 2, 2}),
                          .dde2_jones = dde,
                          .observed = Tensor(zeros.data(), {rows, channels, 2, 2}, {0, 0, 0, 0})};
    };
    const PredictPlan plan(
        context, {rows, stamps.data(), Buffer(context, first).data(), Buffer(context, second).data()}, terms(1));
    launch([&] { plan.run(terms(3), {vis.data(), predict_shape(rows, terms(3))}, chi_squared.data()); });
    const Numbers found = vis.download();
    double squares = 0;
    for (Index k = 0; k < rows * channels; ++k) {
      Matrix sum{};
      for (Index source = 0; source < 3; ++source) {
        const auto of = [&](Index antenna) { return at(e, (2 * source + antenna) * channels + k % channels); };
        const Matrix part = times(times(of(first[k / channels]), at(x, source * rows * channels + k)),
                                  adjoint(of(second[k / channels])));
        std::ranges::transform(sum, part, sum.begin(), std::plus());
      }
      ASSERT_EQ(at(found, k), sum) << k;
      std::ranges::for_each(sum, [&](Number entry) { squares += std::norm(std::complex<double>(entry)); });
    }
    EXPECT_NEAR(chi_squared.download()[0], squares, 1e-9 * squares);
    plan.run(terms(0), {}, chi_squared.data());
    EXPECT_EQ(chi_squared.download()[0], 0);
  });
}

TEST_P(Jones, StridesMayBeBeyond32Bits) {
  constexpr Index far = (Index{1} << 31) + 8;
  const auto memory = allocate(context(), (far + 8) * sizeof(Number));
  auto* const near = reinterpret_cast<Number*>(memory.get());
  const Numbers values = whole_numbers(8, 0);
  for (const Index item : {0, 1}) {
    copy_bytes(context(), near + item * far, &values[4 * item], sizeof(Matrix));
  }
  const JonesTerm term{Tensor(near, {2, 4}, {far, 1}), "(time,corr)"};
  jones_multiply(context(), std::array{term, term}, {near + 4, {2, 4}, {far, 1}}, {.squeeze = true});
  Matrix found{};
  copy_bytes(context(), found.data(), near + far + 4, sizeof(Matrix));
  EXPECT_EQ(found, times(at(values, 1), at(values, 1)));
}

TEST_P(Jones, MisuseIsRefusedByName) {
  const Buffer buffer(context(), Numbers(16));
  const OutputTensor product(buffer.data(), {2, 4});
  const auto multiplying = [&](const Tensor& values, const OutputTensor& to) {
    return [=, this] { jones_multiply(context(), std::array{JonesTerm{values, "(ant,corr)"}}, to, {.squeeze = true}); };
  };
  const Tensor term(buffer.data() + 8, {2, 4});
  EXPECT_TRUE(refuses(multiplying(Tensor(term.data, ElementType::float64, {2, 4}), product), "term 0 has type float64",
                      ErrorCode::wrong_type));
  EXPECT_TRUE(refuses(multiplying(Tensor(nullptr, term.type, {2, 4}), product), "term 0 is a null pointer"));
  EXPECT_TRUE(
      refuses(multiplying(Tensor(term.data, term.type, {2, 4}, {4}), product), "expected a stride for each axis"));
  EXPECT_TRUE(refuses(multiplying(Tensor(term.data, term.type, {Index{1} << 62, 4}), product), "beyond any memory"));
  EXPECT_TRUE(
      refuses(multiplying(term, {buffer.data(), {1, 2, 4}}), "the output has shape (1, 2, 4), expected (2, 4)"));
  EXPECT_TRUE(refuses(multiplying(term, {buffer.data(), {2, 4}, {0, 1}}), "the output overlaps itself"));

  const std::array<std::int32_t, 2> zeros{};
  const PredictPlan plan(context(), {2, zeros.data(), zeros.data(), zeros.data()},
                         {.base_vis = Tensor(term.data, term.type, {2, 2, 2})});
  EXPECT_TRUE(
      refuses([&] { plan.run({.base_vis = Tensor(term.data, term.type, {2, 1, 2})}, {buffer.data(), {2, 1, 2}}); },
              "but the plan is for complex64 with (0, 0, 2, 2)"));
  EXPECT_TRUE(buffer.download() == Numbers(16));
}

}  // namespace
}  // namespace shoal::test
