// Wrong arguments are named, and nothing is written.
#include "support/families.hpp"
#include "support/judge.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

using detail::Operand;

SHOAL_SUITE(Misuse, context_targets());

struct Arguments {
  MatrixView<double> a;
  VectorView<double> values;
  MatrixView<double> vectors;
  StatusView status;
  EighOptions options = {};
};

TEST_P(Misuse, EighNamesTheWrongArgument) {
  const EighRun<double> run(context(), random_hermitian<double>(5, 3), {});
  const auto refused = [&](std::string_view words, const std::function<void(Arguments&)>& spoil) {
    Arguments x{run.a.matrices<double>(), run.values.vectors<double>(), run.vectors.matrices<double>(),
                run.status.statuses()};
    spoil(x);
    EXPECT_TRUE(refuses([&] { eigh(context(), x.a, x.values, x.vectors, x.status, x.options); }, words)) << words;
  };
  refused("a has shape (5, 3, 2), expected square", [](Arguments& x) { x.a.cols = 2; });
  refused("a has shape (-1, 3, 3), expected no negative", [](Arguments& x) { x.a.batch = -1; });
  refused("values has shape (5, 2), expected (5, 3)", [](Arguments& x) { x.values.size = 2; });
  refused("vectors has shape (4, 3, 3), expected (5, 3, 3)", [](Arguments& x) { x.vectors.batch = 4; });
  refused("status has shape (6), expected (5)", [](Arguments& x) { x.status.batch = 6; });
  refused("values has shape (5, 3), expected (5, 1)", [](Arguments& x) { x.options.subset = {1, 2}; });
  refused("subset is (2, 4), expected 0 <= begin <= end <= 3", [](Arguments& x) { x.options.subset = {2, 4}; });
  refused("subset is (2, 1)", [](Arguments& x) { x.options.subset = {2, 1}; });
  refused("subset is (-1, 1)", [](Arguments& x) { x.options.subset = {-1, 1}; });
  refused("a is a null pointer", [](Arguments& x) { x.a.data = nullptr; });
  refused("status is a null pointer", [](Arguments& x) { x.status.data = nullptr; });
  refused("reach beyond any memory", [](Arguments& x) { x.a.batch_stride = std::numeric_limits<Index>::min(); });
  refused("expected a multiple of 8",
          [](Arguments& x) { x.a.data = reinterpret_cast<double*>(reinterpret_cast<char*>(x.a.data) + 4); });
  refused("vectors overlaps a", [](Arguments& x) { x.vectors = x.a; });
  refused("values overlaps a", [](Arguments& x) { x.values.data = x.a.data + 44; });
  refused("vectors overlaps values", [](Arguments& x) { x.values.data = x.vectors.data + 3; });
  refused("status overlaps values", [](Arguments& x) { x.status.data = reinterpret_cast<Status*>(x.values.data) + 1; });
  refused("vectors has shape (5, 3, 3) and strides (0, 3, 1), so it overlaps itself",
          [](Arguments& x) { x.vectors.batch_stride = 0; });
  refused("values has shape (5, 3) and strides (2, 1)", [](Arguments& x) { x.values.batch_stride = 2; });
  EXPECT_TRUE(run.result() == Eigenpairs<double>::poisoned(5, 3));
}

TEST_P(Misuse, EveryOperationChecksEachOfItsArguments) {
  for_each_kind([&](const JobKind& kind) {
    const Job job = kind.make({ElementType::float64, 5, 3});
    const test::Run once(Plan(context(), job.problem), job);
    const auto spoiling = [&](std::size_t which, const std::function<void(Operand&)>& spoil) {
      return [=, &once] {
        once.start([&, next = std::size_t{0}](Operand& x) mutable { next++ == which ? spoil(x) : void(); });
      };
    };
    for (std::size_t k = 0; k < job.inputs.size() + job.outputs.size(); ++k) {
      SCOPED_TRACE("argument " + std::to_string(k));
      EXPECT_TRUE(refuses(spoiling(k, [](Operand& x) { x.data = nullptr; }), " is a null pointer"));
      EXPECT_TRUE(refuses(spoiling(k, [](Operand& x) { x.batch = 4; }), " has shape ("));
      EXPECT_TRUE(refuses(spoiling(k, [](Operand& x) { x.rows = 9; }), " has shape ("));
      EXPECT_TRUE(
          refuses(spoiling(k, [](Operand& x) { x.type = ElementType::float32; }), " has type ", ErrorCode::wrong_type));
      if (k >= job.inputs.size()) {
        const auto* const inside = static_cast<const double*>(once.inputs[0].operand().data) + 1;
        EXPECT_TRUE(refuses(spoiling(k, [=](Operand& x) { x.data = inside; }), " overlaps "));
        EXPECT_TRUE(refuses(spoiling(k, [](Operand& x) { x.axes[0].stride = 0; }), "overlaps itself"));
      }
    }
    EXPECT_TRUE(once.results() == job.outputs);
  });
}

TEST_P(Misuse, OptionsAreChecked) {
  const Job job = solve_job({ElementType::float64, 5, 3}, 1);
  const test::Run once(Plan(context(), job.problem), job);
  const Output a = once.inputs[0].view();
  const Output b = once.inputs[1].view();
  const Output x = once.outputs[0].view();
  EXPECT_TRUE(refuses([&] { solve(context(), a, b, x, {}, {.scale = std::complex(1.0, 2.0)}); },
                      "scale is (1,2), expected a real", ErrorCode::wrong_type));
  EXPECT_TRUE(
      refuses([&] { solve(context(), a, b, x, {}, {.shift = b}); }, "shift has shape (5, 3, 1), expected (5, 1, 1)"));
  EXPECT_TRUE(refuses([&] { solve(context(), a, b, {}, {}); }, "x is missing"));
  EXPECT_TRUE(refuses([&] { solve(context(), a, a, a, {}); }, "x overlaps a"));
  EXPECT_TRUE(refuses([&] { matmul(context(), a, b, b); }, "c overlaps b"));
  EXPECT_TRUE(refuses([&] { matmul(context(), b, a, x); }, "b has shape (5, 3, 3), expected (5, 1, 3)"));
  EXPECT_TRUE(
      refuses([&] { inv(context(), a, once.inputs[0].matrices<double>().transposed(), {}); }, "inverse overlaps a"));
  EXPECT_TRUE(refuses(
      [&] { solve_triangular(context(), a, Triangle::lower, b, x, {}, {.unit_diagonal = true, .diagonal = b}); },
      "both unit_diagonal and diagonal"));
  EXPECT_TRUE(once.results() == job.outputs);
}

TEST_P(Misuse, TheEntriesAndWindowOfAFieldAreChecked) {
  const Placed memory(context(), {ElementType::float64, 1, 1, 100});
  double* const data = memory.matrices<double>().data;
  const auto copying = [&](std::array<double*, 4> table, Window window = Window::interior({3, 1, 1}, {1, 0, 0})) {
    return [=, this] { copy(context(), matrices(data + 80, 3, 2, 2), field(table.data(), 2, 2, window)); };
  };
  const std::array good{data, data + 5, data + 10, data + 15};
  EXPECT_TRUE(refuses(copying({data, data + 5, nullptr, data + 15}), "to[1][0] is a null pointer"));
  EXPECT_TRUE(refuses(copying({data, data + 5, data + 10, data + 7}), "to[1][1] overlaps to[0][1]"));
  EXPECT_TRUE(refuses(copying({data, data + 5, data + 10, data + 90}), "from overlaps to[1][1]"));
  EXPECT_TRUE(refuses(copying(good, {{5, 1, 1}, {3, 0, 0}, {3, 1, 1}}),
                      "3 cells from cell 3 along x, expected it inside the box of 5"));
  EXPECT_TRUE(refuses(copying(good, {{5, 1, 1}, {0, -1, 0}, {3, 1, 1}}), "along y"));
  EXPECT_TRUE(refuses(copying(good, Window::interior({4, 1, 1})), "to has shape (4, 2, 2), expected (3, 2, 2)"));
  EXPECT_NO_THROW(copying({data, data + 3, data + 6, data + 9})());  // Ghost cells may be shared.
  context().synchronize();
}

TEST_P(Misuse, APlanRefusesWhatItWasNotMadeFor) {
  const EighRun<double> run(context(), random_hermitian<double>(5, 3), {});
  const auto with = [&](Problem problem) {
    return [&, problem] {
      eigh(Plan(context(), problem), run.a.view(), run.values.view(), run.vectors.view(), run.status.view());
    };
  };
  using enum ElementType;
  EXPECT_TRUE(
      refuses(with({Operation::eigh, float64, 4, 3}), "this call has 5 members, expected at most the 4 of the plan"));
  EXPECT_TRUE(refuses(with({Operation::eigh, float64, 5, 4}),
                      "this call is eigh of float64 3 x 3, but the plan is for eigh of float64 4 x 4"));
  EXPECT_TRUE(refuses(with({Operation::solve, float32, 5, 3, 2}), "the plan is for solve of float32 3 x 3 with 3 x 2"));
  EXPECT_TRUE(refuses(with({Operation::eigh, float64, 5, -3}), "n is -3"));
  EXPECT_TRUE(refuses(with({Operation::eigh, float64, -5, 3}), "batch is -5"));
  EXPECT_TRUE(refuses(with({Operation::inv, float64, 5, 3, 3}), "columns is 3, expected 0 for inv"));
  EXPECT_TRUE(run.result() == Eigenpairs<double>::poisoned(5, 3));
}

TEST_P(Misuse, RefusesAWorkspaceThatIsShortOrInUse) {
  const EighRun<double> run(context(), random_hermitian<double>(1, 70), {});
  if (GetParam().kind == Context::Kind::cuda_offload) {
    EXPECT_EQ(run.plan.workspace_bytes(), 0);
    return;
  }
  const auto with = [&](void* memory, std::size_t bytes) {
    return [=, &run] {
      eigh({run.plan, {static_cast<std::byte*>(memory), bytes}}, run.a.view(), run.values.view(), run.vectors.view(),
           {});
    };
  };
  EXPECT_TRUE(refuses(with(nullptr, 0), "workspace has 0 bytes, expected "));
  EXPECT_TRUE(refuses(with(run.workspace.get(), run.plan.workspace_bytes() - 1), "workspace has "));
  EXPECT_TRUE(refuses(with(run.a.matrices<double>().data, run.plan.workspace_bytes()), "workspace overlaps a"));
}

TEST(ContextMisuse, NamesTheWrongArgument) {
  EXPECT_TRUE(refuses([] { Context::cpu(-2); }, "threads is -2"));
  EXPECT_TRUE(refuses([] { Context::cpu().wait(nullptr); }, "event is a null pointer"));
  const SystemInfo info = system_info();
  EXPECT_TRUE(refuses([] { Context::cuda(nullptr, 4096); }, info.gpus.empty() ? info.cuda : "device is GPU 4096",
                      ErrorCode::unavailable));
}

}  // namespace
}  // namespace shoal::test
