// The GPU's kernels, with a fibre for each thread.
#pragma once

#include "shoal/plan.hpp"
#include "support/emulated_team.hpp"

namespace shoal::test {

/// A plan for host memory. `route` is that of an emulated target in targets.cpp, and must take the size.
Plan emulated_plan(const Problem& problem, std::string_view route, Schedule schedule = Schedule::shuffled);

}  // namespace shoal::test
