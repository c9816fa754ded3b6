// Calls on a GPU whose memory is full. Run it in a process of its own, so that kernels and handles are first used then.
#include <cstdlib>
#include <optional>

#include "support/cuda.hpp"
#include "support/judge.hpp"
#include "support/stacks.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

using enum ElementType;

class Exhaustion : public OnTarget {
 protected:
  void SetUp() override {
    if (std::getenv("SHOAL_EXHAUSTION_TESTS") == nullptr) {
      GTEST_SKIP() << "takes all of the GPU's memory, and runs only with SHOAL_EXHAUSTION_TESTS=1";
    }
    OnTarget::SetUp();
  }
};

INSTANTIATE_TEST_SUITE_P(, Exhaustion, testing::Values(Target{"Gpu", Context::Kind::cuda}),
                         testing::PrintToStringParamName());

/// Holds all but `spare` bytes of the GPU's memory, and what Shoal's pool has kept.
class Ballast {
 public:
  Ballast(const Context& context, std::size_t spare) {
    const auto spared = allocate(context, spare);
    constexpr std::size_t most = std::size_t{1} << 38;
    for (std::size_t bytes = most; bytes >= std::size_t{1} << 16; bytes /= 2) {
      for (void* memory = nullptr; cudaMalloc(&memory, bytes) == cudaSuccess;) {
        blocks_.emplace_back(memory, cudaFree);
      }
    }
    cudaGetLastError();
    for (std::size_t bytes = std::size_t{1} << 30; bytes >= std::size_t{1} << 12;) {
      try {
        pooled_.emplace_back(context, bytes);
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::out_of_memory) << error.what();
        bytes /= 2;
      }
    }
  }

 private:
  std::vector<std::shared_ptr<void>> blocks_;
  std::vector<Workspace> pooled_;
};

/// A call whose arguments are in place already.
struct Attempt {
  std::string name;
  std::function<void()> start;
  std::function<bool()> is_untouched;
  std::function<std::string()> fault;
  std::optional<Error> error = {};
};

enum class Form { one_call, planned };

Attempt attempt_of(const std::string& name, const Context& context, const Job& job, Form form = Form::one_call) {
  std::vector<Placed> placed;
  std::vector<Output> views;
  for (const auto* arguments : {&job.inputs, &job.outputs}) {
    for (const Data& data : *arguments) {
      views.push_back(placed.emplace_back(context, data).view());
    }
  }
  const auto results = [=] {
    Results found;
    for (const Placed& output : std::span(placed).subspan(job.inputs.size())) {
      found.push_back(output.download());
    }
    return found;
  };
  const auto start = [=] {
    const Views inputs = Views(views).first(job.inputs.size());
    const Views outputs = Views(views).subspan(job.inputs.size());
    if (form == Form::planned) {
      const Plan plan(context, job.problem);
      job.call({plan, Workspace(context, plan.workspace_bytes())}, inputs, outputs);
    } else {
      job.call(context, inputs, outputs);
    }
  };
  // A large factor is computed in the output, and cuBLAS takes its own memory on the way.
  const bool works_in_output = job.problem.operation == Operation::cholesky && job.problem.n > 512;
  return {name, start, [=] { return works_in_output || results() == job.outputs; },
          [=] { return first_fault(job, results(), 2); }};
}

Attempt pca_attempt(const std::string& name, const Context& context) {
  const Stacks stacks = random_stacks({uint16, 2, 24, 32, 64});
  const PcaRun run(PcaPlan(context, stacks.shape()), stacks, {{4, 24}});
  const auto start = [=] {
    pca(context, frames_of(run.frames, 24), run.setup.band, frames_of(run.output, 20), run.values.view(),
        run.vectors.view(), run.status.view());
  };
  return {name, start, [=, before = run.results()] { return run.results() == before; },
          [=] { return pca_error(stacks, false, run.results(), 1) <= error_limit ? "" : "wrong components"; }};
}

std::vector<Attempt> list_attempts(const Context& gpu, const Context& offload) {
  return {attempt_of("eigh in one kernel", gpu, eigh_job({float32, 100, 3}, true)),
          attempt_of("eigh in stages", gpu, eigh_job({float64, 8, 100}, true)),
          attempt_of("eigh in stages, planned", gpu, eigh_job({float64, 8, 100}, true), Form::planned),
          attempt_of("eigh by cuSOLVER", gpu, eigh_job({float64, 2, 260}, true)),
          attempt_of("eigh by cuSOLVER, planned", gpu, eigh_job({float64, 2, 260}, true), Form::planned),
          attempt_of("large eigh", gpu, eigh_job({float64, 1, 520}, true)),
          attempt_of("generalized eigh", gpu, pencil_job({float64, 2, 140}, true)),
          attempt_of("solve by cuBLAS", gpu, solve_job({float64, 8, 260}, 2)),
          attempt_of("solve by cuSOLVER", gpu, solve_job({float64, 1, 260}, 2)),
          attempt_of("large cholesky", gpu, cholesky_job({float64, 1, 520})),
          attempt_of("lauum in tiles", gpu, lauum_job({float64, 2, 70})),
          attempt_of("matmul by cuBLAS", gpu, matmul_job({float64, 2, 70}, 70, 70)),
          pca_attempt("pca", gpu),
          attempt_of("offloaded eigh", offload, eigh_job({float32, 100'000, 3}, true)),
          attempt_of("offloaded solve by cuBLAS", offload, solve_job({float64, 8, 260}, 2)),
          pca_attempt("offloaded pca", offload)};
}

/// Returns the number of calls that were refused.
int expect_answers_or_refusals(std::vector<Attempt> attempts, const Context& gpu, std::optional<std::size_t> spare) {
  {
    const auto ballast = spare ? std::make_optional<Ballast>(gpu, *spare) : std::nullopt;
    for (Attempt& attempt : attempts) {
      try {
        attempt.start();
      } catch (const Error& error) {
        attempt.error = error;
      }
      EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess) << attempt.name;
    }
  }
  gpu.synchronize();
  int refusals = 0;
  for (const Attempt& attempt : attempts) {
    if (!attempt.error) {
      EXPECT_EQ(attempt.fault(), "") << attempt.name;
      continue;
    }
    ++refusals;
    SCOPED_TRACE(attempt.name + ": " + attempt.error->what());
    EXPECT_TRUE(spare.has_value());
    EXPECT_EQ(attempt.error->code(), ErrorCode::out_of_memory);
    EXPECT_NE(std::string_view(attempt.error->what()).find("memory"), std::string_view::npos);
    EXPECT_TRUE(attempt.is_untouched());
  }
  return refusals;
}

TEST_P(Exhaustion, ACallIsRefusedOrRightAndItsContextStaysUsable) {
  const Context offload = Context::cuda_offload();
  const auto refusals_with = [&](std::optional<std::size_t> spare) {
    SCOPED_TRACE(spare ? std::to_string(*spare >> 20) + " MiB to spare" : "with the memory given back");
    return expect_answers_or_refusals(list_attempts(context(), offload), context(), spare);
  };
  EXPECT_GT(refusals_with(0), 0);
  // Each amount lets the first uses get a step further.
  for (const std::size_t mebibytes : {4, 40, 100, 300}) {
    refusals_with(mebibytes << 20);
  }
  EXPECT_EQ(refusals_with(std::nullopt), 0);
  EXPECT_GT(refusals_with(0), 0);
  EXPECT_EQ(refusals_with(std::nullopt), 0);
}

TEST_P(Exhaustion, APlanThatHasRunNeedsNoMoreMemory) {
  const Job job = eigh_job({float64, 8, 100}, true);
  const test::Run run(Plan(context(), job.problem), job);
  run.start();
  run.outputs[0].upload(job.outputs[0]);
  {
    const Ballast ballast(context(), 0);
    run.start();
    context().synchronize();
  }
  EXPECT_EQ(first_fault(job, run.results()), "");
}

}  // namespace
}  // namespace shoal::test
