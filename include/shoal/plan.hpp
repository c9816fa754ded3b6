// Plans route a problem and size its workspace once, ahead of the calls.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "shoal/context.hpp"

namespace shoal {

enum class Operation {
  eigh,
  eigvalsh,
  solve,
  lu_factor,
  lu_solve,
  inv,
  det,
  slogdet,
  cholesky,
  cho_solve,
  solve_triangular,
  matmul,
  copy,
  generalized_eigh,
  generalized_eigvalsh,
  eig,
  eigvals,
  spectral_abscissa,
  lauum,
  cho_inverse,
};

/// Sizes that an operation does not have are zero.
struct Problem {
  Operation operation;
  ElementType type;
  Index batch;
  Index n;            ///< The size of a square matrix; for `matmul` and `copy`, the rows of the result.
  Index columns = 0;  ///< Right-hand sides; for `matmul` and `copy`, the columns of the result.
  Index inner = 0;    ///< The length of the sums in `matmul`.
};

namespace detail {
struct PlanState;
struct Executor;
}  // namespace detail

/// Pass a plan to its operation in place of the context. That call only checks its arguments and starts the work. It
/// may have any views and options, and any batch up to the planned one. Threads may share a plan but not a workspace.
class SHOAL_API Plan {
 public:
  /// `route` is one of `routes`, to overrule the routing table.
  Plan(const Context& context, const Problem& problem, std::string_view route = {});
  explicit Plan(std::shared_ptr<const detail::PlanState> state) : state_(std::move(state)) {}

  [[nodiscard]] const Context& context() const;
  [[nodiscard]] std::string_view route() const;

  /// Host memory for a CPU context, GPU memory for a CUDA one; any alignment.
  [[nodiscard]] std::size_t workspace_bytes() const;

  /// Whether a call may be captured in a CUDA graph.
  [[nodiscard]] bool capturable() const;

 private:
  friend detail::Executor;

  std::shared_ptr<const detail::PlanState> state_;
};

/// The first argument of every operation: `context`, `{context, route}`, `plan` or `{plan, workspace}`.
/// It refers to these, and is not meant to be kept.
class Launch {
 public:
  Launch(const Context& context, std::string_view route = {}) : context_(&context), route_(route) {}
  Launch(const Plan& plan, std::span<std::byte> workspace = {}) : plan_(&plan), workspace_(workspace) {}

 private:
  friend detail::Executor;

  const Context* context_ = nullptr;
  std::string_view route_;
  const Plan* plan_ = nullptr;
  std::span<std::byte> workspace_;
};

/// The routes that can solve the problem in this context, whatever its batch. Their names may change between releases.
SHOAL_API std::vector<std::string_view> routes(const Context& context, const Problem& problem);

}  // namespace shoal
