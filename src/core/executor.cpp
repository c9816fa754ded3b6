#include "core/executor.hpp"

#include <vector>

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/validate.hpp"

namespace shoal::detail {
namespace {

void run_planned(const PlanState& plan, Call& call, std::span<std::byte> given) {
  const Context& context = plan.context;
  compute_backend(context);  // Throws in a forked child, before CUDA is touched.
  bool writes = false;
  for_each_operand(call, [&](Operand& x) {
    x.kind = x.batch * x.rows * x.cols == 0 ? Operand::Kind::absent : x.kind;
    writes |= x.present() && x.written;
  });
  const auto workspace = usable_workspace(context, given, writes && plan.solver ? plan.solver->workspace_bytes() : 0);
  require_usable_memory(context, PresentOperands(call), workspace);
  if (!writes) {
    return;
  }
  const Workspace tables = upload_tables(context, PresentOperands(call));
  if (plan.solver) {
    plan.solver->run(call, workspace.data(), context.stream());
    return;
  }
  // Of matrices without rows there remain the status, and the determinant one with its logarithm.
  const auto* const linear = std::get_if<LinearCall>(&call);
  for_each_operand(call, [&](const Operand& x) {
    if (x.written) {
      const Context home = home_of(context, x);
      memory_backend(home).fill(home, x, linear != nullptr && &x == &linear->x ? 1 : 0);
      if (home.kind() != context.kind()) {
        home.synchronize();
      }
    }
  });
}

}  // namespace

Workspace upload_tables(const Context& context, const PresentOperands& operands) {
  std::vector<Operand*> fields;
  std::vector<const void*> pointers;
  Context gpu = context;
  for (Operand* operand : operands) {
    Operand& x = *operand;
    const Context home = home_of(context, x);
    gpu = home.kind() == Context::Kind::cuda ? home : gpu;
    if (home.kind() == Context::Kind::cuda && has_host_table(context, x)) {
      const auto* const table = static_cast<const void* const*>(x.data);
      fields.push_back(&x);
      pointers.insert(pointers.end(), table, table + x.rows * x.cols);
    }
  }
  Workspace memory(gpu, pointers.size() * sizeof(void*));
  if (!fields.empty()) {
    auto* table = reinterpret_cast<const void**>(std::span<std::byte>(memory).data());
    cuda_backend().upload(gpu, pointers, table);
    for (Operand* x : fields) {
      x->data = static_cast<const void*>(table);
      table += x->rows * x->cols;
    }
  }
  if (gpu.kind() != context.kind()) {
    gpu.synchronize();
  }
  return memory;
}

void Executor::run(const Launch& launch, const Problem& problem, Call call) {
  if (launch.plan_ == nullptr) {
    const PlanState plan = make_plan(*launch.context_, problem, launch.route_);
    run_planned(plan, call,
                Workspace(plan.context, with_alignment_slack(plan.solver ? plan.solver->workspace_bytes() : 0)));
    return;
  }
  const PlanState& plan = *launch.plan_->state_;
  const Problem& planned = plan.problem;
  if (problem.operation != planned.operation || problem.type != planned.type || problem.n != planned.n ||
      problem.columns != planned.columns || problem.inner != planned.inner) {
    fail(ErrorCode::invalid_argument, "this call is ", describe(problem), ", but the plan is for ", describe(planned));
  }
  require(problem.batch <= planned.batch, "this call has ", problem.batch, " members, expected at most the ",
          planned.batch, " of the plan");
  run_planned(plan, call, launch.workspace_);
}

}  // namespace shoal::detail
