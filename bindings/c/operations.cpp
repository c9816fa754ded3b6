#include "common.hpp"
#include "shoal/shoal.hpp"

using namespace shoal;
using namespace shoal::detail;
using namespace shoal::detail::c;

namespace {

/// Calls `operation(launch)`, and turns what it throws into a code.
template <class F>
shoal_error run(const shoal_context* given, F operation) noexcept {
  return guarded([&] {
    const shoal_context& context = required(given, "context");
    operation(context.plan ? Launch(*context.plan, context.workspace) : Launch(context.context));
  });
}

template <class Options>
Options or_zeros(const Options* given) {
  return given != nullptr ? *given : Options{};
}

Triangle triangle_of(shoal_triangle triangle) {
  require(triangle == SHOAL_LOWER || triangle == SHOAL_UPPER, "triangle is ", triangle,
          ", expected SHOAL_LOWER or SHOAL_UPPER");
  return static_cast<Triangle>(triangle);
}

Transform transform_of(shoal_transform transform, std::string_view name) {
  require(SHOAL_NO_TRANSFORM <= transform && transform <= SHOAL_CONJUGATE, name, " is ", transform,
          ", expected one from SHOAL_NO_TRANSFORM to SHOAL_CONJUGATE");
  return static_cast<Transform>(transform);
}

std::complex<double> number_of(const shoal_complex* given, double otherwise) {
  return given != nullptr ? std::complex(given->re, given->im) : otherwise;
}

Coefficient coefficient_of(const shoal_complex* common, const shoal_view* each, double otherwise,
                           std::string_view name) {
  require(common == nullptr || each == nullptr, "both ", name, " and ", name, "s are given, expected at most one");
  return each != nullptr ? Coefficient(view_of(each, name)) : number_of(common, otherwise);
}

std::optional<Subset> subset_of(const auto& options) {
  return options.has_subset != 0 ? std::optional(Subset{options.subset_begin, options.subset_end}) : std::nullopt;
}

EighOptions options_of(const shoal_eigh_options* given) {
  const shoal_eigh_options options = or_zeros(given);
  return {triangle_of(options.triangle), subset_of(options)};
}

GeneralizedOptions options_of(const shoal_generalized_options* given) {
  const shoal_generalized_options options = or_zeros(given);
  return {triangle_of(options.triangle), subset_of(options), options.factored != 0};
}

EigOptions options_of(const shoal_eig_options* given) { return {or_zeros(given).skip_balancing == 0}; }

EigvalsOptions options_of(const shoal_eigvals_options* given) {
  const auto [skip_balancing, imaginary] = or_zeros(given);
  require(SHOAL_IMAGINARY_KEEP <= imaginary && imaginary <= SHOAL_IMAGINARY_ERROR, "imaginary_parts is ", imaginary,
          ", expected one from SHOAL_IMAGINARY_KEEP to SHOAL_IMAGINARY_ERROR");
  return {skip_balancing == 0, static_cast<Imaginary>(imaginary)};
}

}  // namespace

shoal_error shoal_eigh(const shoal_context* context, const shoal_view* a, const shoal_view* values,
                       const shoal_view* vectors, const shoal_view* status, const shoal_eigh_options* options) {
  return run(context, [&](const Launch& launch) {
    eigh(launch, view_of(a, "a"), view_of(values, "values"), view_of(vectors, "vectors"), view_of(status, "status"),
         options_of(options));
  });
}

shoal_error shoal_eigvalsh(const shoal_context* context, const shoal_view* a, const shoal_view* values,
                           const shoal_view* status, const shoal_eigh_options* options) {
  return run(context, [&](const Launch& launch) {
    eigvalsh(launch, view_of(a, "a"), view_of(values, "values"), view_of(status, "status"), options_of(options));
  });
}

shoal_error shoal_generalized_eigh(const shoal_context* context, const shoal_view* a, const shoal_view* b,
                                   const shoal_view* values, const shoal_view* vectors, const shoal_view* status,
                                   const shoal_generalized_options* options) {
  return run(context, [&](const Launch& launch) {
    generalized_eigh(launch, view_of(a, "a"), view_of(b, "b"), view_of(values, "values"), view_of(vectors, "vectors"),
                     view_of(status, "status"), options_of(options));
  });
}

shoal_error shoal_generalized_eigvalsh(const shoal_context* context, const shoal_view* a, const shoal_view* b,
                                       const shoal_view* values, const shoal_view* status,
                                       const shoal_generalized_options* options) {
  return run(context, [&](const Launch& launch) {
    generalized_eigvalsh(launch, view_of(a, "a"), view_of(b, "b"), view_of(values, "values"), view_of(status, "status"),
                         options_of(options));
  });
}

shoal_error shoal_eig(const shoal_context* context, const shoal_view* a, const shoal_view* values,
                      const shoal_view* vectors, const shoal_view* status, const shoal_eig_options* options) {
  return run(context, [&](const Launch& launch) {
    eig(launch, view_of(a, "a"), view_of(values, "values"), view_of(vectors, "vectors"), view_of(status, "status"),
        options_of(options));
  });
}

shoal_error shoal_eigvals(const shoal_context* context, const shoal_view* a, const shoal_view* values,
                          const shoal_view* status, const shoal_eigvals_options* options) {
  return run(context, [&](const Launch& launch) {
    eigvals(launch, view_of(a, "a"), view_of(values, "values"), view_of(status, "status"), options_of(options));
  });
}

shoal_error shoal_eigvals_split(const shoal_context* context, const shoal_view* a, const shoal_view* real_parts,
                                const shoal_view* imaginary_parts, const shoal_view* status,
                                const shoal_eig_options* options) {
  return run(context, [&](const Launch& launch) {
    eigvals_split(launch, view_of(a, "a"), view_of(real_parts, "real_parts"),
                  view_of(imaginary_parts, "imaginary_parts"), view_of(status, "status"), options_of(options));
  });
}

shoal_error shoal_spectral_abscissa(const shoal_context* context, const shoal_view* a, const shoal_view* abscissa,
                                    const shoal_view* status, const shoal_eig_options* options) {
  return run(context, [&](const Launch& launch) {
    spectral_abscissa(launch, view_of(a, "a"), view_of(abscissa, "abscissa"), view_of(status, "status"),
                      options_of(options));
  });
}

shoal_error shoal_solve(const shoal_context* context, const shoal_view* a, const shoal_view* b, const shoal_view* x,
                        const shoal_view* status, const shoal_solve_options* options) {
  return run(context, [&](const Launch& launch) {
    const auto [scale, shift, scales, shifts] = or_zeros(options);
    solve(launch, view_of(a, "a"), view_of(b, "b"), view_of(x, "x"), view_of(status, "status"),
          {coefficient_of(scale, scales, 1, "scale"), coefficient_of(shift, shifts, 0, "shift")});
  });
}

shoal_error shoal_lu_factor(const shoal_context* context, const shoal_view* a, const shoal_view* lu,
                            const shoal_view* pivots, const shoal_view* status) {
  return run(context, [&](const Launch& launch) {
    lu_factor(launch, view_of(a, "a"), view_of(lu, "lu"), view_of(pivots, "pivots"), view_of(status, "status"));
  });
}

shoal_error shoal_lu_solve(const shoal_context* context, const shoal_view* lu, const shoal_view* pivots,
                           const shoal_view* b, const shoal_view* x, const shoal_view* status) {
  return run(context, [&](const Launch& launch) {
    lu_solve(launch, view_of(lu, "lu"), view_of(pivots, "pivots"), view_of(b, "b"), view_of(x, "x"),
             view_of(status, "status"));
  });
}

shoal_error shoal_inv(const shoal_context* context, const shoal_view* a, const shoal_view* inverse,
                      const shoal_view* status) {
  return run(context, [&](const Launch& launch) {
    inv(launch, view_of(a, "a"), view_of(inverse, "inverse"), view_of(status, "status"));
  });
}

shoal_error shoal_det(const shoal_context* context, const shoal_view* a, const shoal_view* determinant,
                      const shoal_view* status) {
  return run(context, [&](const Launch& launch) {
    det(launch, view_of(a, "a"), view_of(determinant, "determinant"), view_of(status, "status"));
  });
}

shoal_error shoal_slogdet(const shoal_context* context, const shoal_view* a, const shoal_view* sign,
                          const shoal_view* logarithm, const shoal_view* status) {
  return run(context, [&](const Launch& launch) {
    slogdet(launch, view_of(a, "a"), view_of(sign, "sign"), view_of(logarithm, "logarithm"), view_of(status, "status"));
  });
}

shoal_error shoal_solve_triangular(const shoal_context* context, const shoal_view* a, shoal_triangle triangle,
                                   const shoal_view* b, const shoal_view* x, const shoal_view* status,
                                   const shoal_triangular_options* options) {
  return run(context, [&](const Launch& launch) {
    const auto [transform, unit_diagonal, diagonal] = or_zeros(options);
    solve_triangular(launch, view_of(a, "a"), triangle_of(triangle), view_of(b, "b"), view_of(x, "x"),
                     view_of(status, "status"),
                     {transform_of(transform, "transform"), unit_diagonal != 0, view_of(diagonal, "diagonal")});
  });
}

shoal_error shoal_cholesky(const shoal_context* context, const shoal_view* a, const shoal_view* factor,
                           const shoal_view* status, const shoal_cholesky_options* options) {
  return run(context, [&](const Launch& launch) {
    const auto [triangle, zero_other_triangle] = or_zeros(options);
    cholesky(launch, view_of(a, "a"), view_of(factor, "factor"), view_of(status, "status"),
             {triangle_of(triangle), zero_other_triangle != 0});
  });
}

shoal_error shoal_cho_solve(const shoal_context* context, const shoal_view* factor, const shoal_view* b,
                            const shoal_view* x, const shoal_view* status, shoal_triangle triangle) {
  return run(context, [&](const Launch& launch) {
    cho_solve(launch, view_of(factor, "factor"), view_of(b, "b"), view_of(x, "x"), view_of(status, "status"),
              triangle_of(triangle));
  });
}

shoal_error shoal_lauum(const shoal_context* context, const shoal_view* a, const shoal_view* product,
                        const shoal_view* status, const shoal_lauum_options* options) {
  return run(context, [&](const Launch& launch) {
    const auto [triangle, write_opposite, copy_other_triangle] = or_zeros(options);
    lauum(launch, view_of(a, "a"), view_of(product, "product"), view_of(status, "status"),
          {triangle_of(triangle), write_opposite != 0, copy_other_triangle != 0});
  });
}

shoal_error shoal_cho_inverse(const shoal_context* context, const shoal_view* factor, const shoal_view* inverse,
                              const shoal_view* status, shoal_triangle triangle) {
  return run(context, [&](const Launch& launch) {
    cho_inverse(launch, view_of(factor, "factor"), view_of(inverse, "inverse"), view_of(status, "status"),
                triangle_of(triangle));
  });
}

shoal_error shoal_matmul(const shoal_context* context, const shoal_view* a, const shoal_view* b, const shoal_view* c,
                         const shoal_matmul_options* options) {
  return run(context, [&](const Launch& launch) {
    const auto [transform_a, transform_b, alpha, beta] = or_zeros(options);
    matmul(launch, view_of(a, "a"), view_of(b, "b"), view_of(c, "c"),
           {transform_of(transform_a, "transform_a"), transform_of(transform_b, "transform_b"), number_of(alpha, 1),
            number_of(beta, 0)});
  });
}

shoal_error shoal_copy(const shoal_context* context, const shoal_view* from, const shoal_view* to) {
  return run(context, [&](const Launch& launch) { copy(launch, view_of(from, "from"), view_of(to, "to")); });
}
