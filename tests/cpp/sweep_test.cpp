// Every GPU route at each of its sizes and types, with little work, for compute-sanitizer to watch.
#include <numeric>

#include "support/judge.hpp"
#include "support/probe.hpp"
#include "support/stacks.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

using enum ElementType;

/// The workspace is fresh, since poison would hide from initcheck what is read before it is written.
Results run_fresh(const Plan& plan, const Job& job, Arrangement arrangement = Arrangement::rows) {
  Run once(plan, job, {arrangement, arrangement});
  once.workspace = allocate(plan.context(), plan.workspace_bytes() + 1);
  once.start();
  return once.results();
}

/// Above this, racecheck takes minutes for a matrix.
constexpr Index quick_limit = 72;

class SweepRoutes : public OnTarget {
 protected:
  void sweep(const std::function<bool(ElementType, Index)>& wanted) const {
    int kinds = 0;
    for_each_kind([&](const JobKind& /*kind*/) { ++kinds; });
    int runs = 0;
    for_each_size([&](ElementType type, Index n) {
      // Where there are many kinds of job, or they are slow, the four types take turns at them.
      const int stride = kinds > 5 || n > 32 ? std::min(kinds, 4) : 1;
      Index turn = static_cast<Index>(type) + n;
      for_each_kind([&](const JobKind& kind) {
        if (wanted(type, n) && turn++ % stride == 0) {
          ++runs;
          expect_right(kind.make({type, members(n), n}),
                       static_cast<Arrangement>(runs % 2 == 1 ? 0 : (runs / 2 + turn) % arrangement_count));
        }
      });
    });
    EXPECT_GT(runs, 0);
  }

  void sweep(ElementType wanted) const {
    sweep([&](ElementType type, Index n) { return type == wanted && n <= quick_limit; });
  }

 private:
  /// More than a block's worth of lanes, or than a warp's worth of teams.
  static Index members(Index n) { return GetParam().route == "cuda-lane" ? 133 : n <= 16 ? 9 : n <= 32 ? 5 : 2; }

  /// The last member is NaN, so that threads part ways.
  void expect_right(Job job, Arrangement arrangement) const {
    const Index last = job.problem.batch - 1;
    job.inputs[0].fill(last, [](Index /*i*/, Index /*j*/) { return not_a_number; });
    const Results results = run_fresh(plan(job), job, arrangement);
    EXPECT_EQ(first_fault(job.part(0, last), part_of(results, 0, last), 8), "");
  }
};

INSTANTIATE_TEST_SUITE_P(, SweepRoutes, testing::ValuesIn(route_targets([](const Target& target) {
                           return target.kind != Context::Kind::cpu;
                         })),
                         testing::PrintToStringParamName());

// Separate tests, so that processes can share them evenly.
TEST_P(SweepRoutes, Float32) { sweep(float32); }
TEST_P(SweepRoutes, Float64) { sweep(float64); }
TEST_P(SweepRoutes, Complex64) { sweep(complex64); }
TEST_P(SweepRoutes, Complex128) { sweep(complex128); }

class SweepLargestSizes : public SweepRoutes {};

INSTANTIATE_TEST_SUITE_P(, SweepLargestSizes, testing::ValuesIn(route_targets([](const Target& target) {
                           return target.kind != Context::Kind::cpu && target.sizes.back() > quick_limit;
                         })),
                         testing::PrintToStringParamName());

TEST_P(SweepLargestSizes, InEachType) {
  sweep([](ElementType /*type*/, Index n) { return n > quick_limit; });
}

/// A target for each scalar type, which its one size names.
std::vector<Target> typed_targets() {
  std::vector<Target> targets;
  targets.reserve(scalar_types.size());
  for (const ElementType type : scalar_types) {
    targets.push_back({.name = "Gpu_" + std::string(detail::name_of(type)),
                       .kind = Context::Kind::cuda,
                       .sizes = {static_cast<Index>(type)}});
  }
  return targets;
}

class SweepLarge : public OnTarget {
 protected:
  static ElementType type() { return static_cast<ElementType>(GetParam().sizes.at(0)); }
  static Arrangement order() { return is_single(type()) ? Arrangement::rows : Arrangement::padded_columns; }

  static void expect_right(const Context& on, const Job& job, std::string_view route = {}) {
    EXPECT_EQ(first_fault(job, run_fresh(Plan(on, job.problem, route), job, order())), "");
  }
};

INSTANTIATE_TEST_SUITE_P(, SweepLarge, testing::ValuesIn(typed_targets()), testing::PrintToStringParamName());

TEST_P(SweepLarge, EighInTheWidestStages) { expect_right(context(), eigh_job({type(), 1, 225}, true)); }

TEST_P(SweepLarge, EighOnTheWholeGpu) {
  const Size size{type(), 1, 259};
  expect_right(context(), is_single(type()) ? eigh_job(size, true) : pencil_job(size, true), "cusolver");
}

TEST_P(SweepLarge, SubstitutionInTheWidestSlabs) {
  const Job job = cho_solve_job({type(), 60, 129}, 33, Triangle::lower);
  EXPECT_EQ(first_fault(job, run_fresh(Plan(context(), job.problem, "cuda-slabs"), job, order()), 2), "");
}

TEST_P(SweepLarge, Cholesky) { expect_right(context(), cholesky_job({type(), 1, 577})); }

TEST_P(SweepLarge, Substitution) {
  const Size size{type(), 1, 515};
  expect_right(context(), triangular_job(size, 1, Triangle::upper, Transform::adjoint, Diagonal::given));
  expect_right(context(), triangular_job(size, 5, Triangle::lower, Transform::none, Diagonal::own));
  expect_right(context(), triangular_job(size, 49, Triangle::lower, Transform::none, Diagonal::given));
}

TEST_P(SweepLarge, StreamedInSlabsAndTiles) {
  const Size size{type(), 1, 193};
  const std::size_t budget = 128 * (size.n + 32) * detail::size_of(type()) + (1 << 15);
  const Context offload = Context::cuda_offload(Context::current_device, 2, {budget});
  for (const Job& job :
       {cholesky_job(size), lauum_job(size), cho_solve_job(size, 3, Triangle::lower), matmul_job(size, 97, 130)}) {
    expect_right(offload, job);
  }
}

TEST_P(SweepLarge, LauumInTheLargestTiles) {
  constexpr Index n = 3073;
  const Job job = lauum_job({type(), 1, n});
  const Results results = run_fresh(Plan(context(), job.problem), job);
  const auto lower = triangle_of(job.inputs[0], 0, Triangle::lower);
  const Probe x = random_probe(n);
  EXPECT_LE(probe_error(times(n, hermitian_of(results[0], 0, Triangle::lower), x),
                        times(n, adjoint_of(lower), times(n, lower, x)), type()),
            error_limit);
}

SHOAL_SUITE(SweepUnrouted, (std::vector{context_targets().at(1), context_targets().at(2)}));

TEST_P(SweepUnrouted, Pca) {
  for (const ElementType type : pixel_types) {
    for (const bool center : {false, true}) {
      for (const FrameShape shape : {FrameShape{type, 2, 5, 16, 48}, {type, 1, 35, 5, 11}}) {
        const Stacks stacks = random_stacks(shape);
        PcaRun run(PcaPlan(context(), shape), stacks, {{1, shape.depth}, center});
        run.workspace = allocate(context(), run.plan.workspace_bytes() + 1);
        run.start();
        EXPECT_LE(pca_error(stacks, center, run.results(), 0), error_limit) << detail::name_of(type);
        const Placed filtered(context(),
                              {run.output.operand().type, shape.batch * shape.depth, shape.height, shape.width});
        pca_filter(context(), frames_of(run.frames, shape.depth), {0, 3}, frames_of(filtered, shape.depth), {}, {});
        EXPECT_FALSE(std::isnan(filtered.download()(0).real()));
      }
    }
  }
}

/// Jones matrices of 4, 2 or 1 numbers each, in a context's memory.
struct JonesArray {
  /// Each is `value` times the identity.
  JonesArray(const Context& context, ElementType type, std::vector<Index> axes, const std::vector<Index>& corr,
             double value, Arrangement arrangement = Arrangement::rows)
      : data(type, 1, product(axes), product(corr)), placed(context, data, arrangement), shape(std::move(axes)) {
    data.fill(0, [&](Index /*item*/, Index k) { return data.cols() < 4 || k % 3 == 0 ? value : 0; });
    placed.upload(data);
    shape.insert(shape.end(), corr.begin(), corr.end());
  }

  static Index product(const std::vector<Index>& sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), Index{1}, std::multiplies());
  }

  [[nodiscard]] Tensor tensor() const { return {placed.operand().data, data.type(), shape}; }

  [[nodiscard]] bool holds_multiple(double factor) const {
    const Data found = placed.download();
    bool holds = true;
    for (Index k = 0; k < data.rows() * data.cols(); ++k) {
      holds &= found(0, 0, k) == factor * data(0, 0, k);
    }
    return holds;
  }

  Data data;
  Placed placed;
  std::vector<Index> shape;
};

TEST_P(SweepUnrouted, JonesChains) {
  for (const ElementType type : {complex64, complex128}) {
    for (const bool inverse : {false, true}) {
      for (const Index outer : {1, 3}) {  // With more than four axes, a chain takes other kernels.
        const std::vector<Index> axes{outer, outer, 2, 5, 31};
        const JonesArray first(context(), type, axes, {4}, 3);
        const JonesArray second(context(), type, {outer, 5}, {inverse ? 4 : 2}, 2);
        const JonesArray product(context(), type, axes, {4}, 1);
        jones_multiply(context(),
                       std::array{JonesTerm{first.tensor(), "(a,b,c,d,e,corr)"},
                                  JonesTerm{second.tensor(), "(b,d,corr)", true, inverse}},
                       OutputTensor(product.tensor()), {"(a,b,c,d,e,corr)"});
        EXPECT_TRUE(product.holds_multiple(inverse ? 1.5 : 6));
      }
    }
  }
}

TEST_P(SweepUnrouted, Prediction) {
  constexpr Index rows = 6;
  constexpr Index channels = 67;
  const std::array<std::int32_t, rows> time{0, 0, 0, 1, 1, 1};
  const std::array<std::int32_t, rows> first{0, 0, 1, 0, 0, 1};
  const std::array<std::int32_t, rows> second{1, 2, 2, 1, 2, 2};
  for (const ElementType type : {complex64, complex128}) {
    for (const std::vector<Index>& corr : {std::vector<Index>{2, 2}, {2}, {1}}) {
      for (const Arrangement arrangement : {Arrangement::rows, Arrangement::off_alignment}) {
        const JonesArray e(context(), type, {3, 2, 3, channels}, corr, 2, arrangement);
        const JonesArray x(context(), type, {3, rows, channels}, corr, 1, arrangement);
        const JonesArray g(context(), type, {2, 3, channels}, corr, 1);
        const JonesArray observed(context(), type, {rows, channels}, corr, 12);
        const JonesArray vis(context(), type, {rows, channels}, corr, 1);
        const Placed chi_squared(context(), {float64, 1, 1, 1});
        predict_vis(context(), {rows, time.data(), first.data(), second.data()},
                    {.dde1_jones = e.tensor(),
                     .source_coh = x.tensor(),
                     .dde2_jones = e.tensor(),
                     .die1_jones = g.tensor(),
                     .die2_jones = g.tensor(),
                     .observed = observed.tensor()},
                    OutputTensor(vis.tensor()), chi_squared.matrices<double>().data);
        EXPECT_TRUE(vis.holds_multiple(12));
        EXPECT_EQ(chi_squared.download()(0), 0.0);
      }
    }
  }
}

}  // namespace
}  // namespace shoal::test
