// Wrong arguments are named, and nothing is written.
#include "support/families.hpp"
#include "support/judge.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

SHOAL_SUITE(EighMisuse, context_targets());

struct Arguments {
  MatrixView<double> a;
  VectorView<double> values;
  MatrixView<double> vectors;
  StatusView status;
  EighOptions options = {};
};

TEST_P(EighMisuse, NamesTheWrongArgument) {
  const EighRun<double> run(context(), random_hermitian<double>(5, 3), {});
  const auto refused = [&](std::string_view words, const std::function<void(Arguments&)>& spoil) {
    Arguments x{run.a.matrices(), run.values.vectors(), run.vectors.matrices(), run.status.statuses()};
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

TEST_P(EighMisuse, APlanRefusesWhatItWasNotMadeFor) {
  const EighRun<double> run(context(), random_hermitian<double>(5, 3), {});
  const auto with = [&](const EighPlan<double>& plan) {
    return
        [&, plan] { plan.run(run.a.matrices(), run.values.vectors(), run.vectors.matrices(), run.status.statuses()); };
  };
  EXPECT_TRUE(refuses(with({context(), 4, 3}), "a has 5 matrices, expected at most the 4 of the plan"));
  EXPECT_TRUE(refuses(with({context(), 5, 4}), "a has shape (5, 3, 3), expected (5, 4, 4)"));
  EXPECT_TRUE(refuses(with({context(), 5, 3, EighJob::values}), "vectors is given"));
  EXPECT_TRUE(refuses([&] { run.plan.run_values(run.a.matrices(), run.values.vectors(), {}); }, "vectors is missing"));
  EXPECT_TRUE(refuses([&] { EighPlan<double>(context(), 5, -3); }, "n is -3"));
  EXPECT_TRUE(refuses([&] { EighPlan<double>(context(), -5, 3); }, "batch is -5"));
  EXPECT_TRUE(run.result() == Eigenpairs<double>::poisoned(5, 3));
}

TEST_P(EighMisuse, RefusesAWorkspaceThatIsShortOrInUse) {
  if (GetParam().kind == Context::Kind::cuda_offload) {
    EXPECT_EQ(EighPlan<double>(context(), 1, 40).workspace_bytes(), 0);
    return;
  }
  const EighRun<double> run(context(), random_hermitian<double>(1, 40), {});
  const auto with = [&](void* memory, std::size_t bytes) {
    return [=, &run] {
      run.plan.run(run.a.matrices(), run.values.vectors(), run.vectors.matrices(), {},
                   {static_cast<std::byte*>(memory), bytes});
    };
  };
  EXPECT_TRUE(refuses(with(nullptr, 0), "workspace has 0 bytes, expected "));
  EXPECT_TRUE(refuses(with(run.workspace.get(), run.plan.workspace_bytes() - 1), "workspace has "));
  EXPECT_TRUE(refuses(with(run.a.matrices().data, run.plan.workspace_bytes()), "workspace overlaps a"));
}

TEST(ContextMisuse, NamesTheWrongArgument) {
  EXPECT_TRUE(refuses([] { Context::cpu(-2); }, "threads is -2"));
  const SystemInfo info = system_info();
  EXPECT_TRUE(refuses([] { Context::cuda(nullptr, 4096); }, info.gpus.empty() ? info.cuda : "device is GPU 4096",
                      ErrorCode::unavailable));
}

}  // namespace
}  // namespace shoal::test
