// The way from any operation to its kernels: plan, check the memory, run.
#pragma once

#include <memory>

#include "core/call.hpp"

namespace shoal::detail {

struct PlanState {
  Context context;
  Problem problem;
  std::string_view route;
  std::unique_ptr<Solver> solver;  ///< None if there is nothing to compute.
};

/// Checks the problem and routes it.
SHOAL_API PlanState make_plan(const Context& context, const Problem& problem, std::string_view route);

/// Points fields to copies of their tables on the GPU, which last as long as the result. An offload context has streams
/// of its own, so if any operand lies on its GPU, it also waits here for the default one.
Workspace upload_tables(const Context& context, const PresentOperands& operands);

struct Executor {
  static void run(const Launch& launch, const Problem& problem, Call call);
};

}  // namespace shoal::detail
