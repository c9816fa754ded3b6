#include "core/routing.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <string>

#include "core/element.hpp"
#include "core/fail.hpp"

namespace shoal::detail {
namespace {

constexpr Index unlimited = std::numeric_limits<Index>::max();

/// A size for each of float32, float64, complex64 and complex128.
using Sizes = std::array<Index, 4>;

constexpr Sizes all(Index n) { return {n, n, n, n}; }

/// A route is possible up to `limit` (`values_limit` without vectors). It is chosen if it is the first possible one
/// with n up to `preferred` and at least `min_batch` matrices. A route may have several rows.
struct Rule {
  Operation operation;
  Route route;
  bool gpu;
  Sizes limit;
  Sizes values_limit;
  Sizes preferred;
  Index min_batch;
};

constexpr Sizes cuda_lane_sizes{cuda_lane_limit(4), cuda_lane_limit(8), cuda_lane_limit(8), cuda_lane_limit(16)};
// LAPACK counts in 32 bits: its divide and conquer needs 2 n^2 + 6 n + 1 elements, and a matrix has n^2.
constexpr Sizes lapack_vectors = all(32766);
constexpr Sizes lapack_values = all(46340);

// clang-format off
constexpr std::array rules{
//       operation        route                    gpu    limit                      values_limit               preferred       min_batch
    Rule{Operation::eigh, Route::cpu_lane_fixed,   false, all(cpu_lane_fixed_limit), all(cpu_lane_fixed_limit), all(unlimited), 0},
    Rule{Operation::eigh, Route::cpu_lane,         false, all(cpu_lane_limit),       all(cpu_lane_limit),       all(32),        0},
    Rule{Operation::eigh, Route::cpu_lane,         false, all(cpu_lane_limit),       all(cpu_lane_limit),       all(unlimited), 32},
    Rule{Operation::eigh, Route::lapack,           false, lapack_vectors,            lapack_values,             all(256),       0},
    Rule{Operation::eigh, Route::lapack,           false, lapack_vectors,            lapack_values,             all(2048),      8},
    Rule{Operation::eigh, Route::lapack_threaded,  false, lapack_vectors,            lapack_values,             all(unlimited), 0},
    Rule{Operation::eigh, Route::cuda_lane,        true,  cuda_lane_sizes,           cuda_lane_sizes,           all(unlimited), 0},
    Rule{Operation::eigh, Route::cuda_team,        true,  all(cuda_team_limit),      all(cuda_team_limit),      all(unlimited), 0},
    Rule{Operation::eigh, Route::cusolver_batched, true,  all(4096),                 all(4096),                 all(1024),      0},
    Rule{Operation::eigh, Route::cusolver,         true,  all(1 << 20),              all(1 << 20),              all(unlimited), 0},
};
// clang-format on

bool applies(const Rule& rule, const RouteKey& key) {
  return rule.operation == key.operation && rule.gpu == (key.context != Context::Kind::cpu);
}

Index limit_of(const Rule& rule, const RouteKey& key) {
  return (key.vectors ? rule.limit : rule.values_limit).at(static_cast<std::size_t>(key.type));
}

bool is_possible(const Rule& rule, const RouteKey& key) { return applies(rule, key) && key.n <= limit_of(rule, key); }

bool is_preferred(const Rule& rule, const RouteKey& key) {
  return key.n <= rule.preferred.at(static_cast<std::size_t>(key.type)) && key.batch >= rule.min_batch;
}

[[noreturn]] void refuse(const RouteKey& key, std::string_view forced) {
  std::string names;
  for (const Route route : possible_routes(key)) {
    names.append(names.empty() ? "" : ", ").append(name_of(route));
  }
  if (!names.empty()) {
    fail(ErrorCode::invalid_argument, "route is \"", forced, "\", expected one that solves ", key.n, " x ", key.n, " ",
         name_of(key.type), " matrices on this device: ", names);
  }
  Index largest = 0;
  for (const Rule& rule : rules) {
    largest = std::max(largest, applies(rule, key) ? limit_of(rule, key) : 0);
  }
  fail(ErrorCode::invalid_argument, "n is ", key.n, ", expected at most ", largest, " on this device");
}

}  // namespace

std::string_view name_of(Route route) {
  constexpr std::array<std::string_view, 8> names{"cpu-lane-fixed", "cpu-lane",  "lapack",           "lapack-threaded",
                                                  "cuda-lane",      "cuda-team", "cusolver-batched", "cusolver"};
  return names.at(static_cast<std::size_t>(route));
}

std::vector<Route> possible_routes(const RouteKey& key) {
  std::vector<Route> routes;
  for (const Rule& rule : rules) {
    if (is_possible(rule, key) && std::ranges::find(routes, rule.route) == routes.end()) {
      routes.push_back(rule.route);
    }
  }
  return routes;
}

Route choose_route(const RouteKey& key, std::string_view forced) {
  for (const Rule& rule : rules) {
    if (is_possible(rule, key) && (forced.empty() ? is_preferred(rule, key) : forced == name_of(rule.route))) {
      return rule.route;
    }
  }
  refuse(key, forced);
}

}  // namespace shoal::detail
