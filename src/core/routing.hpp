// Which kernel solves which problem.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shoal/plan.hpp"

namespace shoal::detail {

enum class Route {
  cpu_lane_fixed,
  cpu_lane,
  cpu_rows,
  cpu_copy,
  lapack,
  lapack_threaded,
  blas,
  blas_threaded,
  cuda_lane,
  cuda_team,
  cuda_block,
  cuda_stages,
  cuda_direct,
  cuda_slabs,
  cuda_tiles,
  cusolver_batched,
  cusolver,
  cublas,
};

// The sizes that Shoal's own kernels are compiled for.
inline constexpr int cpu_lane_fixed_limit = 4;
inline constexpr int cpu_real_linear_fixed_limit = 8;
inline constexpr int cpu_lane_limit = 64;
inline constexpr int cpu_rows_limit = 256;
inline constexpr int cuda_eigh_block_limit = 64;
inline constexpr int cuda_eigh_stages_limit = 256;
inline constexpr int cuda_eig_team_limit = 176;
inline constexpr int cuda_eig_block_limit = 512;
inline constexpr int cuda_direct_lane_limit = 2;  ///< Up to here a matrix has one thread, and above it one to each row.
inline constexpr int cuda_direct_lu_limit = 20;
inline constexpr int cuda_direct_triangular_limit = 160;
inline constexpr int cuda_direct_product_limit = 32;
inline constexpr int cuda_linear_team_limit = 128;
inline constexpr int cuda_linear_slabs_limit = 256;
constexpr int cuda_eigh_lane_limit(Index element_bytes) { return element_bytes == 16 ? 5 : 8; }
constexpr int cuda_eigh_team_limit(Index element_bytes) { return element_bytes == 4 ? 48 : 32; }
constexpr int cuda_linear_lane_limit(Index element_bytes) { return element_bytes == 16 ? 8 : 12; }
constexpr int cuda_direct_cholesky_limit(bool complex) { return complex ? 56 : 80; }

/// Whether the caller gives the triangular factors.
constexpr bool is_given_factors(Operation operation) {
  using enum Operation;
  return operation == lu_solve || operation == cho_solve || operation == solve_triangular;
}

constexpr bool has_columns(Operation operation) {
  using enum Operation;
  return operation == solve || operation == lu_solve || (cho_solve <= operation && operation <= copy);
}

std::string_view name_of(Route route);
std::string_view name_of(Operation operation);

/// In words, without the batch.
SHOAL_API std::string describe(const Problem& problem);

/// The routes that can solve the problem, whatever its batch.
std::vector<Route> possible_routes(const Context& context, const Problem& problem);

/// The table's choice, or the route named `forced`. Throws if that one, or every one, cannot solve the problem.
Route choose_route(const Context& context, const Problem& problem, std::string_view forced);

}  // namespace shoal::detail
