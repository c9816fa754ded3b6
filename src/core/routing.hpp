// Which kernel solves which problem.
#pragma once

#include <string_view>
#include <vector>

#include "shoal/context.hpp"

namespace shoal::detail {

enum class Operation { eigh };

enum class Route {
  cpu_lane_fixed,
  cpu_lane,
  lapack,
  lapack_threaded,
  cuda_lane,
  cuda_team,
  cusolver_batched,
  cusolver,
};

// The sizes that Shoal's own eigh kernels are compiled for.
inline constexpr int cpu_lane_fixed_limit = 4;
inline constexpr int cpu_lane_limit = 64;
inline constexpr int cuda_team_limit = 32;

/// What fits in one GPU thread's registers.
constexpr int cuda_lane_limit(Index element_bytes) { return element_bytes == 16 ? 5 : 8; }

struct RouteKey {
  Operation operation;
  Context::Kind context;
  ElementType type;
  Index n;
  Index batch;
  bool vectors;
};

std::string_view name_of(Route route);

/// The routes that can solve the problem, whatever its batch.
std::vector<Route> possible_routes(const RouteKey& key);

/// The table's choice, or the route named `forced`. Throws if that one, or every one, cannot solve the problem.
Route choose_route(const RouteKey& key, std::string_view forced);

}  // namespace shoal::detail
