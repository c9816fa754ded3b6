// Contexts, their memory, and plans.
#include "common.hpp"
#include "core/backend.hpp"

using namespace shoal;
using namespace shoal::detail::c;

struct shoal_plan {  // NOLINT(readability-identifier-naming)
  Plan plan;
};

shoal_error shoal_context_cpu(int threads, shoal_context** context) {
  return create(context, "context", [&] { return shoal_context{Context::cpu(threads)}; });
}

shoal_error shoal_context_cuda(void* stream, int device, shoal_context** context) {
  return create(context, "context",
                [&] { return shoal_context{Context::cuda(static_cast<CUstream_st*>(stream), device)}; });
}

shoal_error shoal_context_cuda_offload(int device, int threads, const shoal_offload_options* options,
                                       shoal_context** context) {
  static_assert(sizeof(shoal_offload_times) == sizeof(OffloadTimes));
  const shoal_offload_options given = options != nullptr ? *options : shoal_offload_options{};
  return create(context, "context", [&] {
    return shoal_context{
        Context::cuda_offload(device, threads, {given.memory_budget, reinterpret_cast<OffloadTimes*>(given.times)})};
  });
}

shoal_error shoal_context_planned(const shoal_plan* plan, void* workspace, size_t workspace_bytes,
                                  shoal_context** context) {
  return create(context, "context", [&] {
    const Plan& given = required(plan, "plan").plan;
    return shoal_context{given.context(), given, workspace_of(workspace, workspace_bytes)};
  });
}

shoal_error shoal_context_synchronize(const shoal_context* context) {
  return guarded([&] { required(context, "context").context.synchronize(); });
}

shoal_error shoal_context_wait(const shoal_context* context, void* event) {
  return guarded([&] { required(context, "context").context.wait(static_cast<CUevent_st*>(event)); });
}

shoal_error shoal_context_record(const shoal_context* context, void* event) {
  return guarded([&] { required(context, "context").context.record(static_cast<CUevent_st*>(event)); });
}

void shoal_context_destroy(shoal_context* context) { delete context; }

shoal_error shoal_allocate(const shoal_context* context, size_t bytes, void** memory) {
  return guarded([&] {
    required(memory, "memory") = nullptr;
    const Context& owner = required(context, "context").context;
    *memory = bytes > 0 ? detail::compute_backend(owner).allocate(owner, bytes) : nullptr;
  });
}

shoal_error shoal_free(const shoal_context* context, void* memory) {
  return guarded([&] {
    const Context& owner = required(context, "context").context;
    if (memory != nullptr) {
      detail::compute_backend(owner).release(owner, static_cast<std::byte*>(memory));
    }
  });
}

shoal_error shoal_plan_create(const shoal_context* context, const shoal_problem* problem, const char* route,
                              shoal_plan** plan) {
  static_assert(static_cast<int>(Operation::cho_inverse) == SHOAL_CHO_INVERSE);
  return create(plan, "plan", [&] {
    const shoal_problem& p = required(problem, "problem");
    return shoal_plan{Plan(
        required(context, "context").context,
        {static_cast<Operation>(p.operation), element_type_of(p.type, "the problem"), p.batch, p.n, p.columns, p.inner},
        route != nullptr ? route : "")};
  });
}

const char* shoal_plan_route(const shoal_plan* plan) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): route names are string literals.
  return plan != nullptr ? plan->plan.route().data() : "";
}

size_t shoal_plan_workspace_bytes(const shoal_plan* plan) { return plan != nullptr ? plan->plan.workspace_bytes() : 0; }

int shoal_plan_capturable(const shoal_plan* plan) { return plan != nullptr && plan->plan.capturable() ? 1 : 0; }

void shoal_plan_destroy(shoal_plan* plan) { delete plan; }
