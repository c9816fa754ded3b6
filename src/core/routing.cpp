#include "core/routing.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/problem_size.hpp"

namespace shoal::detail {
namespace {

/// A size for each of float32, float64, complex64 and complex128.
using Sizes = std::array<Index, 4>;

constexpr Sizes all(Index n) { return {n, n, n, n}; }
constexpr Sizes by_bytes(int (*limit)(Index)) { return {limit(4), limit(8), limit(8), limit(16)}; }

using Operations = bool (*)(Operation);

template <Operation First, Operation Last = First>
constexpr bool among(Operation operation) {
  return First <= operation && operation <= Last;
}

/// Of those to be found. There are `many` from half of n on.
enum class Columns { any, one, several, many };
constexpr Columns one = Columns::one;
constexpr Columns several = Columns::several;
constexpr Columns many = Columns::many;

/// A route is possible up to the size `limit`. It is chosen if it is the first possible one with a size up to
/// `preferred` and at least `min_batch` members; failing that, the first possible one is. A route may have several
/// rows. A product's size is its longest side.
struct Rule {
  Operations operations;
  Route route;
  Sizes limit;
  Sizes preferred;
  Index min_batch;
  Columns columns = Columns::any;  ///< For which it is preferred.
};

constexpr Operations eigh = is_eigh;
constexpr Operations standard = among<Operation::eigh, Operation::eigvalsh>;
constexpr Operations eigvalsh = [](Operation operation) { return is_eigh(operation) && !finds_vectors(operation); };
constexpr Operations eig = is_eig;
constexpr Operations eigvals = [](Operation operation) { return is_eig(operation) && operation != Operation::eig; };
constexpr Operations linear = among<Operation::solve, Operation::solve_triangular>;
constexpr Operations lu_factor = among<Operation::lu_factor>;
constexpr Operations det = among<Operation::det, Operation::slogdet>;
constexpr Operations pivoting = [](Operation operation) { return lu_factor(operation) || det(operation); };
constexpr Operations given = is_given_factors;
constexpr Operations cholesky = among<Operation::cholesky>;
constexpr Operations triangular = among<Operation::solve_triangular>;
constexpr Operations tiny = [](Operation operation) {  // Their kernels for n <= 2 are the shortest of all.
  return pivoting(operation) || operation == Operation::inv || triangular(operation);
};
constexpr Operations matmul = among<Operation::matmul>;
constexpr Operations copy = among<Operation::copy>;
constexpr Operations triangles = is_triangle_product;
constexpr Operations lauum = among<Operation::lauum>;
constexpr Operations inverse = among<Operation::cho_inverse>;

constexpr Sizes any = all(std::numeric_limits<Index>::max());
constexpr Sizes linear_fixed_limit{cpu_real_linear_fixed_limit, cpu_real_linear_fixed_limit, cpu_lane_fixed_limit,
                                   cpu_lane_fixed_limit};
constexpr Sizes direct_cholesky_limit{cuda_direct_cholesky_limit(false), cuda_direct_cholesky_limit(false),
                                      cuda_direct_cholesky_limit(true), cuda_direct_cholesky_limit(true)};
constexpr Sizes direct_lane_limit = all(cuda_direct_lane_limit);
constexpr Sizes direct_lu_limit = all(cuda_direct_lu_limit);
constexpr Sizes direct_product_limit = all(cuda_direct_product_limit);
constexpr Sizes direct_triangular_limit = all(cuda_direct_triangular_limit);
constexpr Sizes eigh_lane_limit = by_bytes(cuda_eigh_lane_limit);
constexpr Sizes eigh_team_limit = by_bytes(cuda_eigh_team_limit);
constexpr Sizes eigh_block_limit = all(cuda_eigh_block_limit);
constexpr Sizes stages_limit = all(cuda_eigh_stages_limit);
constexpr Sizes eig_team_limit = all(cuda_eig_team_limit);
constexpr Sizes eig_block_limit = all(cuda_eig_block_limit);
constexpr Sizes lane_limit = by_bytes(cuda_linear_lane_limit);
constexpr Sizes team_limit = all(cuda_linear_team_limit);
constexpr Sizes triangle_team_limit{64, 48, 48, 36};  // Two matrices fit into 48 KiB.
constexpr Sizes slabs_limit = all(cuda_linear_slabs_limit);
constexpr Sizes eigh_pack_limit = all(128);
constexpr Sizes eig_pack_limit = all(256);
constexpr Sizes rows_limit = all(cpu_rows_limit);
// LAPACK counts in 32 bits: its divide and conquer needs 2 n^2 + 6 n + 1 elements, and a matrix has n^2.
constexpr Sizes evd_limit = all(32766);
constexpr Sizes square_limit = all(46340);
constexpr Sizes side_limit = all(std::numeric_limits<int>::max());

// `shoal-sweep --routes` gives the times from which the preferences are set.
// clang-format off
constexpr std::array cpu_rules{
//       operations route                   limit                      preferred         min_batch
    Rule{eigh,      Route::cpu_lane_fixed,  all(cpu_lane_fixed_limit), any,              0},
    Rule{eigh,      Route::cpu_lane,        eigh_pack_limit,           all(12),          0},
    Rule{eigh,      Route::cpu_lane,        eigh_pack_limit,           all(32),          2},
    Rule{eigh,      Route::cpu_lane,        eigh_pack_limit,           all(64),          32},
    Rule{eigh,      Route::cpu_lane,        eigh_pack_limit,           all(96),          64},
    Rule{eigvalsh,  Route::cpu_lane,        eigh_pack_limit,           any,              64},
    Rule{eigh,      Route::lapack,          evd_limit,                 all(256),         0},
    Rule{eigh,      Route::lapack,          evd_limit,                 all(2048),        8},
    Rule{eigh,      Route::lapack_threaded, evd_limit,                 any,              0},
    Rule{eigvalsh,  Route::lapack_threaded, square_limit,              any,              0},
    Rule{eig,       Route::cpu_lane,        eig_pack_limit,            all(4),           0},
    Rule{eig,       Route::cpu_lane,        eig_pack_limit,            all(8),           2},
    Rule{eig,       Route::cpu_lane,        eig_pack_limit,            all(16),          4},
    Rule{eig,       Route::cpu_lane,        eig_pack_limit,            all(32),          8},
    Rule{eig,       Route::cpu_lane,        eig_pack_limit,            all(64),          32},
    Rule{eig,       Route::cpu_lane,        eig_pack_limit,            all(96),          64},
    Rule{eigvals,   Route::cpu_lane,        eig_pack_limit,            {192, 128, 160, 128}, 64},
    // Beyond these, a Lane's lead is too small to make up for the threads that a shorter batch would leave idle.
    Rule{eig,       Route::cpu_lane,        eig_pack_limit,            all(128),         256},
    Rule{eigvals,   Route::cpu_lane,        eig_pack_limit,            any,              256},
    Rule{eig,       Route::cpu_rows,        rows_limit,                any,              0},
    Rule{eig,       Route::lapack,          square_limit,              all(4096),        4},
    Rule{eig,       Route::lapack_threaded, square_limit,              any,              0},
    Rule{linear,    Route::cpu_lane_fixed,  linear_fixed_limit,        any,              0},
    Rule{linear,    Route::cpu_lane,        rows_limit,                all(8),           0},
    Rule{linear,    Route::cpu_lane,        rows_limit,                {12, 24, 12, 24}, 4},
    Rule{linear,    Route::cpu_lane,        rows_limit,                any,              8},
    Rule{linear,    Route::cpu_rows,        rows_limit,                any,              0},
    Rule{linear,    Route::lapack,          square_limit,              all(2048),        8},
    Rule{linear,    Route::lapack_threaded, square_limit,              any,              0},
    Rule{triangles, Route::cpu_lane,        rows_limit,                all(8),           0},
    Rule{triangles, Route::cpu_lane,        rows_limit,                {10, 20, 10, 20}, 4},
    Rule{triangles, Route::cpu_lane,        rows_limit,                any,              8},
    Rule{triangles, Route::cpu_rows,        rows_limit,                any,              0},
    Rule{triangles, Route::lapack,          all(2048),                 any,              8},
    Rule{triangles, Route::lapack_threaded, all(1 << 20),              any,              0},
    Rule{matmul,    Route::cpu_lane,        all(cpu_lane_limit),       all(4),           0},
    Rule{matmul,    Route::cpu_lane,        all(cpu_lane_limit),       all(12),          2},
    Rule{matmul,    Route::cpu_lane,        all(cpu_lane_limit),       {28, 24, 28, 23}, 16},
    Rule{matmul,    Route::cpu_rows,        all(cpu_lane_limit),       {64, 32, 64, 64}, 0},
    Rule{matmul,    Route::blas,            side_limit,                all(256),         0},
    Rule{matmul,    Route::blas,            side_limit,                all(2048),        8},
    Rule{matmul,    Route::blas_threaded,   side_limit,                any,              0},
    Rule{copy,      Route::cpu_copy,        side_limit,                any,              0},
};

constexpr std::array gpu_rules{
//       operations  route                    limit                    preferred            min_batch
    Rule{eigh,       Route::cuda_lane,        eigh_lane_limit,         {8, 6, 6, 5},        0},
    Rule{eigh,       Route::cuda_lane,        eigh_lane_limit,         any,                 256},
    Rule{eigh,       Route::cuda_team,        eigh_team_limit,         {12, 12, 12, 20},    256},
    Rule{eigh,       Route::cuda_team,        eigh_team_limit,         any,                 1024},
    Rule{eigh,       Route::cuda_block,       eigh_block_limit,        {64, 64, 64, 48},    0},
    Rule{standard,   Route::cuda_stages,      stages_limit,            all(64),             0},
    Rule{eigh,       Route::cuda_block,       eigh_block_limit,        any,                 0},
    Rule{eigh,       Route::cuda_stages,      stages_limit,            any,                 0},
    Rule{eigh,       Route::cusolver_batched, all(4096),               all(511),            0},
    Rule{eigh,       Route::cusolver_batched, all(4096),               all(1024),           2},
    Rule{eigh,       Route::cusolver,         square_limit,            any,                 0},
    Rule{standard,   Route::cusolver,         all(1 << 20),            any,                 0},

    Rule{eig,        Route::cuda_team,        eig_team_limit,          any,                 0},
    Rule{eig,        Route::cuda_block,       eig_block_limit,         all(256),            32},
    Rule{eig,        Route::cuda_block,       eig_block_limit,         any,                 128},
    Rule{eig,        Route::lapack,           square_limit,            all(256),            0},
    Rule{eig,        Route::lapack,           square_limit,            all(512),            4},
    Rule{eig,        Route::lapack,           square_limit,            all(1024),           8},
    Rule{eig,        Route::cusolver,         square_limit,            any,                 0},

    Rule{tiny,       Route::cuda_direct,      direct_lane_limit,       all(2),              0},
    Rule{triangular, Route::cuda_lane,        lane_limit,              {10, 9, 6, 3},       65536},
    Rule{triangular, Route::cuda_direct,      direct_triangular_limit, {40, 40, 40, 32},    0},
    Rule{triangular, Route::cuda_direct,      direct_triangular_limit, all(64),             0, one},
    Rule{triangular, Route::cuda_direct,      direct_triangular_limit, {80, 64, 72, 48},    0, many},
    Rule{triangular, Route::cuda_direct,      direct_triangular_limit, {128, 80, 160, 80},  64, many},
    Rule{triangular, Route::cuda_slabs,       slabs_limit,             any,                 0},
    Rule{linear,     Route::cuda_lane,        lane_limit,              any,                 65536},
    Rule{pivoting,   Route::cuda_direct,      direct_lu_limit,         all(4),              0},
    Rule{det,        Route::cuda_lane,        lane_limit,              {12, 10, 6, 5},      16384},
    Rule{det,        Route::cuda_direct,      direct_lu_limit,         {0, 0, 8, 0},        0},
    Rule{det,        Route::cuda_lane,        lane_limit,              {0, 0, 9, 0},        16384},
    Rule{pivoting,   Route::cuda_direct,      direct_lu_limit,         all(15),             0},
    Rule{linear,     Route::cuda_lane,        lane_limit,              {12, 10, 12, 8},     16384},
    Rule{cholesky,   Route::cuda_lane,        lane_limit,              all(4),              2048},
    Rule{cholesky,   Route::cuda_direct,      direct_cholesky_limit,   any,                 0},
    Rule{cholesky,   Route::cuda_slabs,       slabs_limit,             {96, 0, 0, 0},       0},
    Rule{cholesky,   Route::cuda_team,        team_limit,              {0, 0, 64, 0},       0},
    Rule{pivoting,   Route::cuda_team,        team_limit,              {0, 20, 20, 0},      16384},
    Rule{pivoting,   Route::cuda_direct,      direct_lu_limit,         any,                 0},
    Rule{linear,     Route::cuda_lane,        lane_limit,              {9, 7, 7, 5},        0, several},
    Rule{linear,     Route::cuda_lane,        lane_limit,              {6, 6, 5, 5},        2048},
    Rule{given,      Route::cuda_team,        team_limit,              all(8),              2048},
    Rule{given,      Route::cuda_lane,        lane_limit,              all(3),              0},
    Rule{given,      Route::cuda_slabs,       slabs_limit,             all(6),              0, one},
    Rule{linear,     Route::cuda_lane,        lane_limit,              {6, 6, 5, 5},        0},
    Rule{linear,     Route::cuda_team,        team_limit,              {40, 20, 40, 24},    2048},
    Rule{given,      Route::cuda_team,        team_limit,              {64, 32, 48, 0},     2048},
    Rule{given,      Route::cuda_slabs,       slabs_limit,             any,                 0},
    Rule{cholesky,   Route::cuda_team,        team_limit,              {112, 0, 112, 0},    32},
    Rule{cholesky,   Route::cuda_slabs,       slabs_limit,             any,                 0},
    Rule{linear,     Route::cuda_team,        team_limit,              {16, 8, 8, 8},       0},
    Rule{linear,     Route::cuda_team,        team_limit,              {72, 40, 96, 40},    256, several},
    Rule{linear,     Route::cuda_slabs,       slabs_limit,             any,                 0, several},
    Rule{linear,     Route::cuda_team,        team_limit,              {128, 72, 128, 80},  256},
    Rule{linear,     Route::cuda_slabs,       slabs_limit,             any,                 256},
    Rule{lu_factor,  Route::cuda_slabs,       slabs_limit,             {24, 24, 24, 0},     0},
    Rule{linear,     Route::cuda_team,        team_limit,              any,                 0},
    Rule{linear,     Route::cuda_slabs,       slabs_limit,             any,                 0},
    Rule{linear,     Route::cusolver_batched, all(1024),               all(512),            8},
    Rule{linear,     Route::cusolver,         all(1 << 20),            any,                 0},

    Rule{triangles,  Route::cuda_team,        triangle_team_limit,     {36, 24, 36, 36},    2048},
    Rule{inverse,    Route::cuda_team,        triangle_team_limit,     all(12),             0},
    Rule{inverse,    Route::cuda_team,        triangle_team_limit,     all(33),             256},
    Rule{triangles,  Route::cuda_block,       all(256),                {256, 192, 192, 192}, 0},
    Rule{lauum,      Route::cuda_tiles,       all(1 << 20),            any,                 32},
    Rule{inverse,    Route::cublas,           all(1 << 20),            any,                 32},
    Rule{triangles,  Route::cuda_block,       all(256),                any,                 0},
    Rule{lauum,      Route::cuda_tiles,       all(1 << 20),            any,                 0},
    Rule{inverse,    Route::cublas,           all(1 << 20),            any,                 0},

    Rule{matmul,     Route::cuda_tiles,       side_limit,              {24, 16, 15, 13},    65536},
    Rule{matmul,     Route::cuda_tiles,       side_limit,              {24, 6, 11, 11},     16384},
    Rule{matmul,     Route::cuda_tiles,       side_limit,              all(1),              2048},
    Rule{matmul,     Route::cublas,           side_limit,              all(1),              2},
    Rule{matmul,     Route::cuda_direct,      direct_product_limit,    {16, 16, 16, 12},    256},
    Rule{matmul,     Route::cublas,           side_limit,              {0, 0, 0, 16},       2048},
    Rule{matmul,     Route::cuda_tiles,       side_limit,              {21, 21, 21, 22},    16384},
    Rule{matmul,     Route::cuda_tiles,       side_limit,              {21, 0, 18, 20},     2048},
    Rule{matmul,     Route::cublas,           side_limit,              any,                 2048},
    Rule{matmul,     Route::cuda_direct,      direct_product_limit,    {16, 16, 16, 21},    256},
    Rule{matmul,     Route::cuda_direct,      direct_product_limit,    {24, 16, 16, 0},     2},
    Rule{matmul,     Route::cublas,           side_limit,              any,                 2},
    Rule{matmul,     Route::cuda_direct,      direct_product_limit,    {15, 12, 9, 0},      0},
    Rule{matmul,     Route::cublas,           side_limit,              {16, 32, 16, 16},    0},
    Rule{matmul,     Route::cuda_direct,      direct_product_limit,    any,                 0},
    Rule{matmul,     Route::cublas,           side_limit,              any,                 0},
    Rule{copy,       Route::cuda_tiles,       side_limit,              any,                 0},
};
// clang-format on

std::span<const Rule> rules_for(const Context& context) {
  return context.kind() == Context::Kind::cpu ? std::span<const Rule>(cpu_rules) : gpu_rules;
}

/// Negative if the rule is for other operations.
Index limit_of(const Rule& rule, const Problem& problem) {
  return rule.operations(problem.operation) ? rule.limit.at(static_cast<std::size_t>(problem.type)) : -1;
}

bool is_possible(const Rule& rule, const Context& context, const Problem& problem) {
  return size_of(problem) <= limit_of(rule, problem) && compute_backend(context).fits(context, problem, rule.route);
}

bool has(const Problem& problem, Columns columns) {
  const Index count = result_columns(problem);
  return columns == Columns::any ||
         (columns == one ? count <= 1 : count > 1 && (columns == several || 2 * count >= problem.n));
}

bool is_preferred(const Rule& rule, const Problem& problem) {
  return size_of(problem) <= rule.preferred.at(static_cast<std::size_t>(problem.type)) &&
         problem.batch >= rule.min_batch && has(problem, rule.columns);
}

[[noreturn]] void refuse(const Context& context, const Problem& problem, std::string_view forced) {
  std::string names;
  for (const Route route : possible_routes(context, problem)) {
    names.append(names.empty() ? "" : ", ").append(name_of(route));
  }
  require(names.empty(), "route is \"", forced, "\", expected one for ", describe(problem), " on this device: ", names);
  Index largest = 0;
  for (const Rule& rule : rules_for(context)) {
    largest = std::max(largest, limit_of(rule, problem));
  }
  fail(ErrorCode::invalid_argument, is_product(problem.operation) ? "a side" : "n", " is ", size_of(problem),
       ", expected at most ", largest, " on this device");
}

}  // namespace

std::string_view name_of(Route route) {
  static constexpr std::array<std::string_view, 18> names{
      "cpu-lane-fixed", "cpu-lane",      "cpu-rows",   "cpu-copy",         "lapack",     "lapack-threaded",
      "blas",           "blas-threaded", "cuda-lane",  "cuda-team",        "cuda-block", "cuda-stages",
      "cuda-direct",    "cuda-slabs",    "cuda-tiles", "cusolver-batched", "cusolver",   "cublas"};
  return names.at(static_cast<std::size_t>(route));
}

std::string_view name_of(Operation operation) {
  static constexpr std::array<std::string_view, 20> names{"eigh",      "eigvalsh",         "solve",
                                                          "lu_factor", "lu_solve",         "inv",
                                                          "det",       "slogdet",          "cholesky",
                                                          "cho_solve", "solve_triangular", "matmul",
                                                          "copy",      "generalized_eigh", "generalized_eigvalsh",
                                                          "eig",       "eigvals",          "spectral_abscissa",
                                                          "lauum",     "cho_inverse"};
  return names.at(static_cast<std::size_t>(operation));
}

std::string describe(const Problem& problem) {
  const auto sides = [](Index rows, Index cols) { return std::to_string(rows) + " x " + std::to_string(cols); };
  std::string text = std::string(name_of(problem.operation)) + " of " + std::string(name_of(problem.type)) + ' ';
  if (problem.operation == Operation::matmul) {
    return text + sides(problem.n, problem.inner) + " by " + sides(problem.inner, problem.columns);
  }
  if (problem.operation == Operation::copy) {
    return text + sides(problem.n, problem.columns);
  }
  return text + sides(problem.n, problem.n) +
         (has_columns(problem.operation) ? " with " + sides(problem.n, problem.columns) : "");
}

std::vector<Route> possible_routes(const Context& context, const Problem& problem) {
  std::vector<Route> routes;
  for (const Rule& rule : rules_for(context)) {
    if (is_possible(rule, context, problem) && std::ranges::find(routes, rule.route) == routes.end()) {
      routes.push_back(rule.route);
    }
  }
  return routes;
}

Route choose_route(const Context& context, const Problem& problem, std::string_view forced) {
  for (const Rule& rule : rules_for(context)) {
    if ((forced.empty() ? is_preferred(rule, problem) : forced == name_of(rule.route)) &&
        is_possible(rule, context, problem)) {
      return rule.route;
    }
  }
  if (const std::vector<Route> others = possible_routes(context, problem); forced.empty() && !others.empty()) {
    return others.front();
  }
  refuse(context, problem, forced);
}

}  // namespace shoal::detail
