// The operations of shoal/solve.hpp and shoal/cholesky.hpp, each as a LinearCall.
#include "core/executor.hpp"
#include "core/fail.hpp"
#include "core/routing.hpp"
#include "core/signature.hpp"
#include "shoal/cholesky.hpp"
#include "shoal/solve.hpp"

namespace shoal {
namespace {

using namespace detail;

struct Draft {
  Draft(Operation operation, const char* name, const Input& a, const Output& status)
      : signature(name, a),
        n(signature.square_size()),
        call{.operation = operation, .a = signature.input(name, a, n, n), .status = signature.status(status)} {}

  void add_columns(const Input& b, const Output& x) {
    call.b = signature.input("b", b, n, b.operand().cols);
    call.b.replaceable = true;
    call.x = signature.output("x", x, n, call.b.cols);
  }

  void add_square(const char* name, const Output& result) {
    call.a.replaceable = true;
    call.x = signature.output(name, result, n, n);
  }

  /// One number, or a vector of n, for each member; absent if the view is.
  [[nodiscard]] Operand optional(const char* name, const Input& view, Index size) const {
    return view.operand().present() ? signature.input(name, view, size, 1) : Operand{};
  }

  void transform(Transform transform) {
    call.a = transposes(transform) ? call.a.transposed() : call.a;
    call.conjugate = conjugates(transform);
  }

  void run(const Launch& launch) const {
    Executor::run(launch, {call.operation, signature.type(), signature.batch(), n, call.b.cols}, call);
  }

  Signature signature;
  Index n;
  LinearCall call;
};

}  // namespace

void solve(const Launch& launch, const Input& a, const Input& b, const Output& x, const Output& status,
           const SolveOptions& options) {
  Draft draft(Operation::solve, "a", a, status);
  draft.add_columns(b, x);
  LinearCall& call = draft.call;
  call.scale = draft.optional("scale", options.scale.each, 1);
  call.shift = draft.optional("shift", options.shift.each, 1);
  call.common_scale = draft.signature.constant("scale", options.scale.constant);
  call.common_shift = draft.signature.constant("shift", options.shift.constant);
  call.shifted =
      call.scale.present() || call.shift.present() || options.scale.constant != 1.0 || options.shift.constant != 0.0;
  draft.run(launch);
}

void lu_factor(const Launch& launch, const Input& a, const Output& lu, const Output& pivots, const Output& status) {
  Draft draft(Operation::lu_factor, "a", a, status);
  draft.add_square("lu", lu);
  draft.call.pivots = draft.signature.output("pivots", pivots, draft.n, 1, ElementType::int32);
  draft.run(launch);
}

void lu_solve(const Launch& launch, const Input& lu, const Input& pivots, const Input& b, const Output& x,
              const Output& status) {
  Draft draft(Operation::lu_solve, "lu", lu, status);
  draft.call.pivots = draft.signature.input("pivots", pivots, draft.n, 1, ElementType::int32);
  draft.add_columns(b, x);
  draft.run(launch);
}

void inv(const Launch& launch, const Input& a, const Output& inverse, const Output& status) {
  Draft draft(Operation::inv, "a", a, status);
  draft.add_square("inverse", inverse);
  draft.run(launch);
}

void det(const Launch& launch, const Input& a, const Output& determinant, const Output& status) {
  Draft draft(Operation::det, "a", a, status);
  draft.call.x = draft.signature.output("determinant", determinant, 1, 1);
  draft.run(launch);
}

void slogdet(const Launch& launch, const Input& a, const Output& sign, const Output& logarithm, const Output& status) {
  Draft draft(Operation::slogdet, "a", a, status);
  draft.call.x = draft.signature.output("sign", sign, 1, 1);
  draft.call.logarithm = draft.signature.output("logarithm", logarithm, 1, 1, real_type(draft.signature.type()));
  draft.run(launch);
}

void solve_triangular(const Launch& launch, const Input& a, Triangle triangle, const Input& b, const Output& x,
                      const Output& status, const TriangularOptions& options) {
  Draft draft(Operation::solve_triangular, "a", a, status);
  draft.add_columns(b, x);
  LinearCall& call = draft.call;
  call.diagonal = draft.optional("diagonal", options.diagonal, draft.n);
  require(!(options.unit_diagonal && call.diagonal.present()),
          "both unit_diagonal and diagonal are given, expected at most one");
  call.a.region = {region_of(triangle).side, options.unit_diagonal || call.diagonal.present() ? 1 : 0};
  draft.transform(options.transform);
  draft.run(launch);
}

void cholesky(const Launch& launch, const Input& a, const Output& factor, const Output& status,
              const CholeskyOptions& options) {
  Draft draft(Operation::cholesky, "a", a, status);
  draft.add_square("factor", factor);
  LinearCall& call = draft.call;
  call.a.region = region_of(options.triangle);
  call.x.region = options.zero_other_triangle ? Region{} : call.a.region;
  if (options.triangle == Triangle::upper) {  // A = U^H U is A^T = L L^H with L = U^T.
    call.a = call.a.transposed();
    call.x = call.x.transposed();
  }
  draft.run(launch);
}

void cho_solve(const Launch& launch, const Input& factor, const Input& b, const Output& x, const Output& status,
               Triangle triangle) {
  Draft draft(Operation::cho_solve, "factor", factor, status);
  draft.add_columns(b, x);
  draft.call.a.region = region_of(triangle);
  draft.transform(triangle == Triangle::upper ? Transform::adjoint : Transform::none);
  draft.run(launch);
}

}  // namespace shoal
