// The arguments of one eigh call, placed in a context's memory, for the tests that are about eigh alone.
#pragma once

#include "support/jobs.hpp"

namespace shoal::test {

struct EighSetup {
  std::string_view route = {};
  EighOptions options = {};
  Operation operation = Operation::eigh;
};

template <Scalar T>
struct EighRun {
  EighRun(const Context& context, const Batch<T>& batch, const EighSetup& given)
      : setup(given),
        plan(context, {setup.operation, element_type<T>(), batch.count, batch.rows}, setup.route),
        a(context, batch),
        values(context, {element_type<RealOf<T>>(), batch.count, width(), 1}),
        vectors(context,
                {element_type<T>(), batch.count, batch.rows, setup.operation == Operation::eigh ? width() : 0}),
        status(context, {ElementType::int32, batch.count, 1, 1}),
        workspace(poisoned_workspace(context, plan.workspace_bytes() + 1)) {}

  [[nodiscard]] Index width() const {
    const Subset subset = setup.options.subset.value_or(Subset{0, a.operand().rows});
    return subset.end - subset.begin;
  }

  void start() const { start(a.view()); }

  void start(const Input& input) const {
    const Launch launch(plan, {workspace.get() + 1, plan.workspace_bytes()});
    if (setup.operation == Operation::eigvalsh) {
      eigvalsh(launch, input, values.view(), status.view(), setup.options);
    } else {
      eigh(launch, input, values.view(), vectors.view(), status.view(), setup.options);
    }
  }

  [[nodiscard]] Eigenpairs<T> result() const {
    return {{a.operand().batch, 1, width(), values.download().as<RealOf<T>>().entries},
            vectors.download().as<T>(),
            status.download().as<Status>()};
  }

  EighSetup setup;
  Plan plan;
  Placed a;
  Placed values;
  Placed vectors;
  Placed status;
  std::shared_ptr<std::byte> workspace;
};

template <Scalar T>
Eigenpairs<T> solve_eigh(const Context& context, const Batch<T>& a, const EighSetup& setup = {}) {
  const EighRun<T> run(context, a, setup);
  run.start();
  return run.result();
}

}  // namespace shoal::test
