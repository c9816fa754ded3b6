#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>

#include "array_view.hpp"
#include "parts.hpp"
#include "shoal/shoal.hpp"

namespace nb = nanobind;

namespace shoal::detail {
namespace {

using Number = std::complex<double>;

Triangle triangle_of(bool upper) { return upper ? Triangle::upper : Triangle::lower; }

Coefficient coefficient_of(const std::variant<const ArrayView*, Number>& given) {
  const auto* const view = std::get_if<const ArrayView*>(&given);
  return view != nullptr ? Coefficient(absent_or(*view)) : std::get<Number>(given);
}

/// Holds what a Launch refers to.
struct Launcher {
  Context context;
  std::string route;

  operator Launch() const { return {context, route}; }
};

}  // namespace

void define_operations(nb::module_& module) {
  nb::enum_<Transform>(module, "Transform")
      .value("none", Transform::none)
      .value("transpose", Transform::transpose)
      .value("adjoint", Transform::adjoint)
      .value("conjugate", Transform::conjugate);
  nb::enum_<Imaginary>(module, "Imaginary")
      .value("keep", Imaginary::keep)
      .value("discard", Imaginary::discard)
      .value("error", Imaginary::error);
  nb::class_<Launcher>(module, "Launch").def(nb::init<Context, std::string>());

  using L = const Launcher&;
  using V = const ArrayView&;
  const auto define = [&](const char* name, auto f) { module.def(name, f, Release()); };
  define("eigh", [](L launch, V a, V values, V vectors, V status, bool upper, Index begin, Index end) {
    eigh(launch, a.output(), values.output(), vectors.output(), status.output(),
         {triangle_of(upper), Subset{begin, end}});
  });
  define("eigvalsh", [](L launch, V a, V values, V status, bool upper, Index begin, Index end) {
    eigvalsh(launch, a.output(), values.output(), status.output(), {triangle_of(upper), Subset{begin, end}});
  });
  define("generalized_eigh",
         [](L launch, V a, V b, V values, V vectors, V status, bool upper, Index begin, Index end, bool factored) {
           generalized_eigh(launch, a.output(), b.output(), values.output(), vectors.output(), status.output(),
                            {triangle_of(upper), Subset{begin, end}, factored});
         });
  define("generalized_eigvalsh",
         [](L launch, V a, V b, V values, V status, bool upper, Index begin, Index end, bool factored) {
           generalized_eigvalsh(launch, a.output(), b.output(), values.output(), status.output(),
                                {triangle_of(upper), Subset{begin, end}, factored});
         });
  define("eig", [](L launch, V a, V values, V vectors, V status, bool balance) {
    eig(launch, a.output(), values.output(), vectors.output(), status.output(), {balance});
  });
  define("eigvals", [](L launch, V a, V values, V status, bool balance, Imaginary imaginary) {
    eigvals(launch, a.output(), values.output(), status.output(), {balance, imaginary});
  });
  define("eigvals_split", [](L launch, V a, V real, V imaginary, V status, bool balance) {
    eigvals_split(launch, a.output(), real.output(), imaginary.output(), status.output(), {balance});
  });
  define("spectral_abscissa", [](L launch, V a, V abscissa, V status, bool balance) {
    spectral_abscissa(launch, a.output(), abscissa.output(), status.output(), {balance});
  });
  define("solve", [](L launch, V a, V b, V x, V status, std::variant<const ArrayView*, Number> scale,
                     std::variant<const ArrayView*, Number> shift) {
    solve(launch, a.output(), b.output(), x.output(), status.output(), {coefficient_of(scale), coefficient_of(shift)});
  });
  define("lu_factor", [](L launch, V a, V lu, V pivots, V status) {
    lu_factor(launch, a.output(), lu.output(), pivots.output(), status.output());
  });
  define("lu_solve", [](L launch, V lu, V pivots, V b, V x, V status) {
    lu_solve(launch, lu.output(), pivots.output(), b.output(), x.output(), status.output());
  });
  define("inv", [](L launch, V a, V inverse, V status) { inv(launch, a.output(), inverse.output(), status.output()); });
  define("det", [](L launch, V a, V determinant, V status) {
    det(launch, a.output(), determinant.output(), status.output());
  });
  define("slogdet", [](L launch, V a, V sign, V logarithm, V status) {
    slogdet(launch, a.output(), sign.output(), logarithm.output(), status.output());
  });
  define("cholesky", [](L launch, V a, V factor, V status, bool upper, bool zeros) {
    cholesky(launch, a.output(), factor.output(), status.output(), {triangle_of(upper), zeros});
  });
  define("cho_solve", [](L launch, V factor, V b, V x, V status, bool upper) {
    cho_solve(launch, factor.output(), b.output(), x.output(), status.output(), triangle_of(upper));
  });
  define("lauum", [](L launch, V a, V product, V status, bool upper, bool opposite, bool copy_other) {
    lauum(launch, a.output(), product.output(), status.output(), {triangle_of(upper), opposite, copy_other});
  });
  define("cho_inverse", [](L launch, V factor, V inverse, V status, bool upper) {
    cho_inverse(launch, factor.output(), inverse.output(), status.output(), triangle_of(upper));
  });
  define("solve_triangular", [](L launch, V a, V b, V x, V status, bool upper, Transform transform, bool unit,
                                std::optional<const ArrayView*> diagonal) {
    solve_triangular(launch, a.output(), triangle_of(upper), b.output(), x.output(), status.output(),
                     {transform, unit, absent_or(diagonal.value_or(nullptr))});
  });
  define("matmul",
         [](L launch, V a, V b, V c, Transform transform_a, Transform transform_b, Number alpha, Number beta) {
           matmul(launch, a.output(), b.output(), c.output(), {transform_a, transform_b, alpha, beta});
         });
  define("copy", [](L launch, V from, V to) { copy(launch, from.output(), to.output()); });
  define("route",
         [](const Context& context, int operation, ElementType type, Index batch, Index n, Index columns, Index inner) {
           return Plan(context, {static_cast<Operation>(operation), type, batch, n, columns, inner}).route();
         });
}

}  // namespace shoal::detail
