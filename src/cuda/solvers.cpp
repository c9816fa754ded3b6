#include "cuda/solvers.hpp"

#include "cuda/chunks.hpp"
#include "cuda/direct.hpp"
#include "cuda/direct_columns.hpp"
#include "cuda/eig_team.hpp"
#include "cuda/eigh_block.hpp"
#include "cuda/kernels.hpp"
#include "cuda/linear_team_shapes.hpp"
#include "cuda/runtime.hpp"
#include "cuda/single_solve_shapes.hpp"
#include "cuda/triangle.hpp"

namespace shoal::detail::cuda {
namespace {

/// Shoal's own kernels: one launch, no workspace.
template <class Specific, class Launcher>
class KernelSolver final : public Solver {
 public:
  KernelSolver(int device, Launcher launch) : device_(device), launch_(launch) {}

  [[nodiscard]] bool capturable() const override { return true; }

  void run(const Call& any, std::byte* /*workspace*/, cudaStream_t stream) const override {
    const DeviceScope scope(device_);
    for_each_chunk(std::get<Specific>(any), largest_grid,
                   [&](const Specific& part) { check(launch_(part, stream), "launching a kernel"); });
  }

 private:
  int device_;
  Launcher launch_;
};

template <class Specific, class Launcher>
std::unique_ptr<Solver> launching(int device, Launcher launch) {
  return std::make_unique<KernelSolver<Specific, Launcher>>(device, launch);
}

template <algo::Number S>
std::unique_ptr<Solver> make_kernel_solver(int device, const Problem& problem, Route route) {
  const Operation operation = problem.operation;
  const auto with_limit = [&]<class Specific>(cudaError_t (*launch)(const Specific&, int, cudaStream_t)) {
    return launching<Specific>(device,
                               [=, limit = limits_of(device).shared_limit](const Specific& call, cudaStream_t stream) {
                                 return launch(call, limit, stream);
                               });
  };
  if (route == Route::cuda_direct) {
    if (is_product(operation)) {
      return launching<ProductCall>(device, launch_product_direct<S>);
    }
    return operation == Operation::solve_triangular
               ? with_limit(launch_direct_solve<S>)
               : launching<LinearCall>(device,
                                       eliminates(operation) ? launch_direct_factors<S> : launch_warp_cholesky<S>);
  }
  if (route == Route::cuda_block) {
    return is_eig(operation) ? make_eig_block<S>(device, problem) : with_limit(launch_eigh_block<S>);
  }
  if (is_eigh(operation)) {
    return launching<EighCall>(device, route == Route::cuda_lane ? launch_eigh_lane<S> : launch_eigh_team<S>);
  }
  if (is_eig(operation)) {
    return with_limit(launch_eig_team<S>);
  }
  if (is_triangle_product(operation)) {
    return launching<TriangleCall>(device, launch_triangle_team<S>);
  }
  if (is_product(operation)) {
    return launching<ProductCall>(device, operation == Operation::copy ? launch_copy<S> : launch_product<S>);
  }
  if (route == Route::cuda_lane) {
    return launching<LinearCall>(device, launch_linear_lane<S>);
  }
  return is_single_solve<S>(problem) ? launching<LinearCall>(device, launch_single_solve<S>)
                                     : with_limit(launch_linear_team<S>);
}

}  // namespace

bool fits(int device, const Problem& problem, Route route) {
  if (route == Route::cuda_stages) {
    return fits_eigh_stages(device, problem);
  }
  if (route == Route::cuda_direct) {
    return problem.columns <= largest_grid &&
           (problem.operation != Operation::solve_triangular || with_number(problem.type, [&]<class S>(S) {
              return ColumnLayout<S>(static_cast<int>(problem.n), problem.columns, limits_of(device).shared_limit).fits;
            }));
  }
  if (is_triangle_product(problem.operation) ||
      route != (is_eigh(problem.operation) ? Route::cuda_block : Route::cuda_team)) {
    return true;
  }
  const auto n = static_cast<int>(problem.n);
  const int limit = limits_of(device).shared_limit;
  return with_number(problem.type, [&]<class S>(S) {
    if (route == Route::cuda_block) {
      return with_block_size(n, []<class Size>(Size) { return sizeof(algo::BlockScratch<S, Size::value>); }) <=
             static_cast<std::size_t>(limit);
    }
    if (is_eig(problem.operation)) {
      return shared_bytes<S>(eig_layout<S>(n, finds_vectors(problem.operation))) <= limit;
    }
    const LinearShape shape = linear_shape_for<S>(n, TeamTask::of(problem.operation, result_columns(problem)));
    return team_layout<S>(shape, n, result_columns(problem), limit).bytes * shape.teams() <= limit;
  });
}

std::unique_ptr<Solver> make_solver(const Context& context, const Problem& problem, Route route) {
  if (runs_on_host(problem, route)) {
    return make_eig_on_host(context, problem, route);
  }
  if (is_triangle_product(problem.operation) && route != Route::cuda_team) {
    return make_tiled_triangle(context, problem, route);
  }
  if (route == Route::cuda_stages) {
    return is_generalized(problem.operation) ? make_stepped_pencil(context, problem, route)
                                             : make_eigh_stages(context.device(), problem);
  }
  if (route == Route::cuda_slabs) {
    return make_linear_slabs(context.device(), problem);
  }
  if (route == Route::cusolver || route == Route::cusolver_batched) {
    if (is_generalized(problem.operation)) {
      return make_stepped_pencil(context, problem, route);
    }
    return (is_eigh(problem.operation) ? make_cusolver_eigh : make_vendor_linear)(context, problem,
                                                                                  route == Route::cusolver_batched);
  }
  auto own =
      with_number(problem.type, [&]<class S>(S) { return make_kernel_solver<S>(context.device(), problem, route); });
  return route == Route::cublas ? make_cublas_product(context, problem, std::move(own)) : std::move(own);
}

}  // namespace shoal::detail::cuda
