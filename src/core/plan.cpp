#include "shoal/plan.hpp"

#include "core/backend.hpp"
#include "core/executor.hpp"
#include "core/fail.hpp"
#include "core/signature.hpp"
#include "core/validate.hpp"

namespace shoal {
namespace detail {
namespace {

void require_sound(const Problem& problem) {
  using enum Operation;
  const Operation operation = problem.operation;
  require(eigh <= operation && operation <= last_operation, "operation is ", static_cast<int>(operation),
          ", expected one of Shoal's");
  require_scalar_type("the problem", problem.type);
  const auto require_size = [&](const char* name, Index size, bool applies) {
    require(size >= 0, name, " is ", size, ", expected 0 or more");
    require(applies || size == 0, name, " is ", size, ", expected 0 for ", name_of(operation));
  };
  require_size("batch", problem.batch, true);
  require_size("n", problem.n, true);
  require_size("columns", problem.columns, has_columns(operation));
  require_size("inner", problem.inner, operation == matmul);
}

}  // namespace

PlanState make_plan(const Context& context, const Problem& problem, std::string_view route) {
  require_sound(problem);
  const Route chosen = choose_route(context, problem, route);
  const bool empty = problem.batch == 0 || problem.n == 0 || (is_product(problem.operation) && problem.columns == 0);
  return {context, problem, name_of(chosen),
          empty ? nullptr : compute_backend(context).solver(context, problem, chosen)};
}

}  // namespace detail

Plan::Plan(const Context& context, const Problem& problem, std::string_view route)
    : state_(std::make_shared<const detail::PlanState>(detail::make_plan(context, problem, route))) {}

const Context& Plan::context() const { return state_->context; }

std::string_view Plan::route() const { return state_->route; }

std::size_t Plan::workspace_bytes() const {
  return detail::with_alignment_slack(state_->solver ? state_->solver->workspace_bytes() : 0);
}

bool Plan::capturable() const {
  return state_->solver ? state_->solver->capturable() : context().kind() == Context::Kind::cuda;
}

std::vector<std::string_view> routes(const Context& context, const Problem& problem) {
  detail::require_sound(problem);
  std::vector<std::string_view> names;
  for (const detail::Route route : detail::possible_routes(context, problem)) {
    names.push_back(detail::name_of(route));
  }
  return names;
}

}  // namespace shoal
