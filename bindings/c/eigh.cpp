#include "shoal/eigh.hpp"

#include "common.hpp"

using namespace shoal;
using namespace shoal::detail;
using namespace shoal::detail::c;

struct shoal_eigh_plan {  // NOLINT(readability-identifier-naming)
  AnyEighPlan plan;
};

namespace {

EighOptions options_of(const shoal_eigh_options* given) {
  const shoal_eigh_options options = given != nullptr ? *given : shoal_eigh_options{};
  require(options.triangle == SHOAL_LOWER || options.triangle == SHOAL_UPPER, "triangle is ", options.triangle,
          ", expected SHOAL_LOWER or SHOAL_UPPER");
  return {options.triangle == SHOAL_UPPER ? Triangle::upper : Triangle::lower,
          options.has_subset != 0 ? std::optional(Subset{options.subset_begin, options.subset_end}) : std::nullopt,
          options.route != nullptr ? options.route : ""};
}

EighOperands operands_of(const shoal_matrices* a, const shoal_vectors* values, const shoal_matrices* vectors,
                         const shoal_statuses* status) {
  EighOperands operands{array_of(a, "a"), array_of(values, "values"), std::nullopt, std::nullopt};
  if (vectors != nullptr) {
    operands.vectors = array_of(vectors, "vectors");
  }
  if (status != nullptr) {
    operands.status = erase(StatusView{reinterpret_cast<Status*>(status->data), status->batch, status->stride});
  }
  return operands;
}

}  // namespace

shoal_error shoal_eigh(const shoal_context* context, const shoal_matrices* a, const shoal_vectors* values,
                       const shoal_matrices* vectors, const shoal_statuses* status, const shoal_eigh_options* options) {
  return guarded([&] {
    detail::eigh(required(context, "context").context, operands_of(a, values, vectors, status).arguments(),
                 options_of(options));
  });
}

shoal_error shoal_eigvalsh(const shoal_context* context, const shoal_matrices* a, const shoal_vectors* values,
                           const shoal_statuses* status, const shoal_eigh_options* options) {
  return shoal_eigh(context, a, values, nullptr, status, options);
}

shoal_error shoal_eigh_plan_create(const shoal_context* context, shoal_type type, int64_t batch, int64_t n,
                                   int with_vectors, const shoal_eigh_options* options, shoal_eigh_plan** plan) {
  return create(plan, "plan", [&] {
    return AnyEighPlan(required(context, "context").context, element_type_of(type, "the plan"), batch, n,
                       with_vectors != 0 ? EighJob::values_and_vectors : EighJob::values, options_of(options));
  });
}

const char* shoal_eigh_plan_route(const shoal_eigh_plan* plan) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): route names are string literals.
  return plan != nullptr ? plan->plan.route().data() : "";
}

size_t shoal_eigh_plan_workspace_bytes(const shoal_eigh_plan* plan) {
  return plan != nullptr ? plan->plan.workspace_bytes() : 0;
}

int shoal_eigh_plan_capturable(const shoal_eigh_plan* plan) {
  return plan != nullptr && plan->plan.capturable() ? 1 : 0;
}

shoal_error shoal_eigh_plan_run(const shoal_eigh_plan* plan, const shoal_matrices* a, const shoal_vectors* values,
                                const shoal_matrices* vectors, const shoal_statuses* status, void* workspace,
                                size_t workspace_bytes) {
  return guarded([&] {
    required(plan, "plan")
        .plan.run(operands_of(a, values, vectors, status).arguments(),
                  {static_cast<std::byte*>(workspace), workspace_bytes});
  });
}

void shoal_eigh_plan_destroy(shoal_eigh_plan* plan) { delete plan; }
