#include "shoal/eigh.hpp"

#include <array>

#include "core/backend.hpp"
#include "core/batch_axes.hpp"
#include "core/fail.hpp"
#include "core/validate.hpp"

namespace shoal {
namespace detail {
namespace {

/// The address of the element at `offset`, or null if the array is absent or empty.
void* element_at(const Array& array, Index offset) {
  if (array.data == nullptr || array.empty()) {
    return nullptr;
  }
  return static_cast<std::byte*>(const_cast<void*>(array.data)) + offset * size_of(array.type);
}

template <class T>
MatrixView<T> matrix_run(const Array& array, Index offset, Index batch, Index batch_stride) {
  if (array.shape.empty()) {
    return {};
  }
  const auto shape = array.shape.last(2);
  const auto strides = array.strides.last(2);
  return {element_at(array, offset), batch, shape[0], shape[1], batch_stride, strides[0], strides[1]};
}

/// A plan without the allocation that lets handles share it.
class PlannedEigh {
 public:
  PlannedEigh(const Context& context, const EighProblem& problem, const EighOptions& options)
      : context_(context),
        problem_(problem),
        upper_(options.triangle == Triangle::upper),
        subset_(options.subset.value_or(Subset{0, problem.n})) {
    require_scalar_type("a", problem.type);
    require(problem.batch >= 0, "batch is ", problem.batch, ", expected 0 or more");
    require(problem.n >= 0, "n is ", problem.n, ", expected 0 or more");
    require(0 <= subset_.begin && subset_.begin <= subset_.end && subset_.end <= problem.n, "subset is (",
            subset_.begin, ", ", subset_.end, "), expected 0 <= begin <= end <= ", problem.n);
    route_ = choose_route({Operation::eigh, context.kind(), problem.type, problem.n, problem.batch, problem.vectors},
                          options.route);
    if (problem.batch > 0 && problem.n > 0) {
      solver_ = compute_backend(context).eigh(context, problem, route_);
    }
  }

  [[nodiscard]] Route route() const { return route_; }
  [[nodiscard]] std::size_t workspace_bytes() const { return with_alignment_slack(solver_bytes()); }
  [[nodiscard]] bool capturable() const {
    return solver_ ? solver_->capturable() : context_.kind() == Context::Kind::cuda;
  }

  void run(const EighArguments& arguments, std::span<std::byte> workspace) const {
    compute_backend(context_);  // Throws in a forked child, before CUDA is touched.
    const Index batch = count_square_matrices("a", arguments.a);
    const auto batch_shape = arguments.a.shape.first(arguments.a.shape.size() - 2);
    require(batch <= problem_.batch, "a has ", batch, " matrices, expected at most the ", problem_.batch,
            " of the plan");
    require(arguments.vectors.has_value() == problem_.vectors, "vectors is ", problem_.vectors ? "missing" : "given",
            ", but the plan is for eigenvalues ", problem_.vectors ? "and eigenvectors" : "alone");

    const Index count = subset_.end - subset_.begin;
    std::array<Argument, 4> all{};
    std::size_t present = 0;
    const auto take = [&](const Argument& argument, ElementType type, std::initializer_list<Index> item_shape) {
      require_form(argument.name, argument.array, type, batch_shape, item_shape);
      all.at(present++) = argument;
    };
    take({"a", arguments.a, false}, problem_.type, {problem_.n, problem_.n});
    take({"values", arguments.values, true}, real_type(problem_.type), {count});
    if (arguments.vectors) {
      take({"vectors", *arguments.vectors, true}, problem_.type, {problem_.n, count});
    }
    if (arguments.status) {
      take({"status", *arguments.status, true}, ElementType::int32, {});
    }
    const auto given = std::span(all).first(present);
    require_usable_memory(context_, given);
    if (batch > 0) {
      solve(arguments, batch_shape, usable_workspace(context_, workspace, solver_bytes(), given));
    }
  }

 private:
  [[nodiscard]] std::size_t solver_bytes() const { return solver_ ? solver_->workspace_bytes() : 0; }

  void solve(const EighArguments& arguments, std::span<const Index> batch_shape, std::byte* workspace) const {
    const Array& values = arguments.values;
    const Array vectors = arguments.vectors.value_or(Array{});
    const Array status = arguments.status.value_or(Array{});
    const BatchAxes<4> axes(batch_shape, {arguments.a.strides, values.strides, vectors.strides, status.strides});
    const Index batch = axes.run_length();
    const auto& strides = axes.run_strides();
    axes.for_each_run([&](const auto& offsets) {
      const auto a = matrix_run<const void>(arguments.a, offsets[0], batch, strides[0]);
      const EighCall call{
          .a = upper_ ? a.transposed() : a,
          .values = {element_at(values, offsets[1]), batch, values.shape.back(), strides[1], values.strides.back()},
          .vectors = matrix_run<void>(vectors, offsets[2], batch, strides[2]),
          .status = {static_cast<Status*>(element_at(status, offsets[3])), batch, strides[3]},
          .first = subset_.begin,
          .conjugate = upper_};
      if (solver_) {
        solver_->run(call, workspace, context_.stream());
      } else if (call.status.data != nullptr) {
        memory_backend(context_).mark_ok(context_, call.status);
      }
    });
  }

  Context context_;
  EighProblem problem_;
  bool upper_;
  Subset subset_;
  Route route_{};
  std::unique_ptr<EighSolver> solver_;  // None for an empty problem.
};

}  // namespace

struct AnyEighPlan::State {
  PlannedEigh plan;
};

AnyEighPlan::AnyEighPlan(const Context& context, ElementType type, Index batch, Index n, EighJob job,
                         const EighOptions& options)
    : state_(new State{{context, {type, batch, n, job == EighJob::values_and_vectors}, options}}) {}

std::string_view AnyEighPlan::route() const { return name_of(state_->plan.route()); }

std::size_t AnyEighPlan::workspace_bytes() const { return state_->plan.workspace_bytes(); }

bool AnyEighPlan::capturable() const { return state_->plan.capturable(); }

void AnyEighPlan::run(const EighArguments& arguments, std::span<std::byte> workspace) const {
  state_->plan.run(arguments, workspace);
}

void eigh(const Context& context, const EighArguments& arguments, const EighOptions& options) {
  const Array& a = arguments.a;
  const Index batch = count_square_matrices("a", a);
  const PlannedEigh plan(context, {a.type, batch, a.shape.back(), arguments.vectors.has_value()}, options);
  plan.run(arguments, Workspace(context, plan.workspace_bytes()));
}

}  // namespace detail

std::vector<std::string_view> eigh_routes(const Context& context, ElementType type, Index n) {
  detail::require_scalar_type("a", type);
  std::vector<std::string_view> names;
  for (const auto route : detail::possible_routes({detail::Operation::eigh, context.kind(), type, n, 1, true})) {
    names.push_back(detail::name_of(route));
  }
  return names;
}

}  // namespace shoal
