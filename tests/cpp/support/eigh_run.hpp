// The arguments of one eigh call, placed in a context's memory, with outputs and workspace full of NaN.
#pragma once

#include "shoal/eigh.hpp"
#include "support/placed.hpp"

namespace shoal::test {

struct EighSetup {
  EighOptions options = {};
  EighJob job = EighJob::values_and_vectors;
  Arrangement input = Arrangement::rows;
  Arrangement output = Arrangement::rows;
};

template <Scalar T>
struct EighRun {
  EighRun(const Context& context, const Batch<T>& batch, const EighSetup& setup)
      : job(setup.job),
        plan(context, batch.count, batch.rows, job, setup.options),
        a(context, batch, setup.input),
        values(context, {batch.count, 1, width(batch, setup)}, setup.output),
        vectors(context, {batch.count, batch.rows, job == EighJob::values ? 0 : width(batch, setup)}, setup.output),
        status(context, {batch.count, 1, 1}, setup.output),
        workspace(allocate(context, plan.workspace_bytes() + 1)) {
    // All ones is NaN in both precisions. Doubling what is filled keeps the host's share small.
    const std::size_t bytes = plan.workspace_bytes() + 1;
    const std::vector seed(std::min<std::size_t>(bytes, 1 << 16), std::byte{0xff});
    copy_bytes(context, workspace.get(), seed.data(), seed.size());
    for (std::size_t filled = seed.size(); filled < bytes; filled *= 2) {
      copy_bytes(context, workspace.get() + filled, workspace.get(), std::min(filled, bytes - filled));
    }
  }

  static Index width(const Batch<T>& batch, const EighSetup& setup) {
    const Subset subset = setup.options.subset.value_or(Subset{0, batch.rows});
    return subset.end - subset.begin;
  }

  void start() const { start(a.matrices()); }

  void start(MatrixView<const T> input) const {
    const std::span misaligned(workspace.get() + 1, plan.workspace_bytes());
    if (job == EighJob::values) {
      plan.run_values(input, values.vectors(), status.statuses(), misaligned);
    } else {
      plan.run(input, values.vectors(), vectors.matrices(), status.statuses(), misaligned);
    }
  }

  [[nodiscard]] Eigenpairs<T> result() const { return {values.download(), vectors.download(), status.download()}; }

  EighJob job;
  EighPlan<T> plan;
  Placed<T> a;
  Placed<RealOf<T>> values;
  Placed<T> vectors;
  Placed<Status> status;
  std::shared_ptr<std::byte> workspace;
};

/// Throws if the input is changed.
template <Scalar T>
Eigenpairs<T> solve(const Context& context, const Batch<T>& a, const EighSetup& setup = {}) {
  const EighRun<T> run(context, a, setup);
  run.start();
  if (!same_bits(run.a.download().entries.data(), a.entries.data(), std::ssize(a.entries))) {
    throw std::runtime_error("the input was changed");
  }
  return run.result();
}

}  // namespace shoal::test
