// The module's operations, each a call of its namesake in the C API.
#include <algorithm>

#include "shoal_call.hpp"

using namespace shoal::detail::fortran;

namespace {

using Arg = Descriptor;

/// `body` gets the Call, and returns what the C API does.
template <class F>
void run(const char* routine, const Context* context, const char* name, Arg first, Arg stat, Arg errmsg, F body) {
  reporting(routine, stat, errmsg, [&] {
    Call call(context, name, first);
    check(body(call));
    call.finish();
  });
}

shoal_triangle triangle_of(Arg uplo) { return choice_of("uplo", uplo, {"L", "U"}); }

shoal_transform transform_of(const char* name, Arg trans) { return choice_of(name, trans, {"N", "T", "C"}); }

int32_t skips_balancing(Arg balance) { return logical_of("balance", balance, true) ? 0 : 1; }

/// `vectors` may be null.
shoal_error hermitian(Call& call, Arg values, const shoal_view* vectors, Arg b, Arg uplo, Arg first, Arg last,
                      Arg factored, Arg status) {
  const shoal_view* const a = call.first();
  const std::int64_t from = integer_of("first", first).value_or(1);
  const std::int64_t to = integer_of("last", last).value_or(a->rows);
  require(1 <= from && from - 1 <= to && to <= a->rows, SHOAL_ERROR_INVALID_ARGUMENT, "first:last is ", from, ':', to,
          ", expected a part of 1:", a->rows);
  const shoal_generalized_options general{triangle_of(uplo), 1, from - 1, to, logical_of("factored", factored)};
  const shoal_view* const w = call.view("values", values);
  const shoal_view* const outcomes = call.status(status);
  if (const shoal_view* const metric = call.view_or("b", b, nullptr)) {
    return vectors != nullptr ? shoal_generalized_eigh(call.context(), a, metric, w, vectors, outcomes, &general)
                              : shoal_generalized_eigvalsh(call.context(), a, metric, w, outcomes, &general);
  }
  require(general.factored == 0, SHOAL_ERROR_INVALID_ARGUMENT, "factored is true, but b is missing");
  const shoal_eigh_options standard{general.triangle, 1, from - 1, to};
  return vectors != nullptr ? shoal_eigh(call.context(), a, w, vectors, outcomes, &standard)
                            : shoal_eigvalsh(call.context(), a, w, outcomes, &standard);
}

/// One number, or one for each matrix, as shoal_solve_options takes them.
struct Coefficient {
  Coefficient(Call& call, const char* name, Arg x, double otherwise)
      : each(x != nullptr && (x->rank > 0 || x->type == CFI_type_struct) ? call.view(name, x) : nullptr),
        number(number_of(name, each != nullptr ? nullptr : x, otherwise)) {}

  [[nodiscard]] const shoal_complex* common() const { return each != nullptr ? nullptr : &number; }

  const shoal_view* each;
  shoal_complex number;
};

}  // namespace

extern "C" {

SHOAL_API void shoal_fortran_eigh(const Context* context, Arg a, Arg values, Arg vectors, Arg b, Arg uplo, Arg first,
                                  Arg last, Arg factored, Arg status, Arg stat, Arg errmsg) {
  run(__func__, context, "a", a, stat, errmsg, [&](Call& call) {
    return hermitian(call, values, call.view("vectors", vectors), b, uplo, first, last, factored, status);
  });
}

SHOAL_API void shoal_fortran_eigvalsh(const Context* context, Arg a, Arg values, Arg b, Arg uplo, Arg first, Arg last,
                                      Arg factored, Arg status, Arg stat, Arg errmsg) {
  run(__func__, context, "a", a, stat, errmsg,
      [&](Call& call) { return hermitian(call, values, nullptr, b, uplo, first, last, factored, status); });
}

SHOAL_API void shoal_fortran_eig(const Context* context, Arg a, Arg values, Arg vectors, Arg balance, Arg status,
                                 Arg stat, Arg errmsg) {
  run(__func__, context, "a", a, stat, errmsg, [&](Call& call) {
    const shoal_eig_options options{skips_balancing(balance)};
    return shoal_eig(call.context(), call.first(), call.view("values", values), call.view("vectors", vectors),
                     call.status(status), &options);
  });
}

SHOAL_API void shoal_fortran_eigvals(const Context* context, Arg a, Arg values, Arg balance, Arg imaginary, Arg status,
                                     Arg stat, Arg errmsg) {
  run(__func__, context, "a", a, stat, errmsg, [&](Call& call) {
    const shoal_eigvals_options options{skips_balancing(balance),
                                        choice_of("imaginary", imaginary, {"keep", "discard", "error"})};
    return shoal_eigvals(call.context(), call.first(), call.view("values", values), call.status(status), &options);
  });
}

SHOAL_API void shoal_fortran_spectral_abscissa(const Context* context, Arg a, Arg abscissa, Arg balance, Arg status,
                                               Arg stat, Arg errmsg) {
  run(__func__, context, "a", a, stat, errmsg, [&](Call& call) {
    const shoal_eig_options options{skips_balancing(balance)};
    return shoal_spectral_abscissa(call.context(), call.first(), call.view("abscissa", abscissa), call.status(status),
                                   &options);
  });
}

SHOAL_API void shoal_fortran_solve(const Context* context, Arg a, Arg b, Arg x, Arg scale, Arg shift, Arg status,
                                   Arg stat, Arg errmsg) {
  run(__func__, context, "a", a, stat, errmsg, [&](Call& call) {
    const shoal_view* const sides = call.view("b", b);
    const Coefficient of_a(call, "scale", scale, 1);
    const Coefficient of_identity(call, "shift", shift, 0);
    const shoal_solve_options options{of_a.common(), of_identity.common(), of_a.each, of_identity.each};
    return shoal_solve(call.context(), call.first(), sides, call.view_or("x", x, sides), call.status(status), &options);
  });
}

SHOAL_API void shoal_fortran_lu_factor(const Context* context, Arg a, Arg pivots, Arg lu, Arg status, Arg stat,
                                       Arg errmsg) {
  run(__func__, context, "a", a, stat, errmsg, [&](Call& call) {
    std::vector<std::int32_t> rows;
    check(shoal_lu_factor(call.context(), call.first(), call.view_or("lu", lu, call.first()),
                          call.integers("pivots", pivots, call.first()->rows, rows), call.status(status)));
    std::ranges::for_each(rows, [](std::int32_t& row) { ++row; });
    store_integers(rows.data(), pivots);
    return SHOAL_SUCCESS;
  });
}

SHOAL_API void shoal_fortran_lu_solve(const Context* context, Arg lu, Arg pivots, Arg b, Arg x, Arg status, Arg stat,
                                      Arg errmsg) {
  run(__func__, context, "lu", lu, stat, errmsg, [&](Call& call) {
    const std::int64_t n = call.first()->rows;
    std::vector<std::int32_t> rows;
    const shoal_view* const exchanges = call.integers("pivots", pivots, n, rows);
    std::ranges::transform(integers_of("pivots", pivots), rows.begin(),
                           [&](std::int64_t row) { return 1 <= row && row <= n ? static_cast<int32_t>(row - 1) : -1; });
    const shoal_view* const sides = call.view("b", b);
    return shoal_lu_solve(call.context(), call.first(), exchanges, sides, call.view_or("x", x, sides),
                          call.status(status));
  });
}

SHOAL_API void shoal_fortran_inv(const Context* context, Arg a, Arg inverse, Arg status, Arg stat, Arg errmsg) {
  run(__func__, context, "a", a, stat, errmsg, [&](Call& call) {
    return shoal_inv(call.context(), call.first(), call.view_or("inverse", inverse, call.first()), call.status(status));
  });
}

SHOAL_API void shoal_fortran_det(const Context* context, Arg a, Arg determinant, Arg status, Arg stat, Arg errmsg) {
  run(__func__, context, "a", a, stat, errmsg, [&](Call& call) {
    return shoal_det(call.context(), call.first(), call.view("determinant", determinant), call.status(status));
  });
}

SHOAL_API void shoal_fortran_slogdet(const Context* context, Arg a, Arg sign, Arg logarithm, Arg status, Arg stat,
                                     Arg errmsg) {
  run(__func__, context, "a", a, stat, errmsg, [&](Call& call) {
    return shoal_slogdet(call.context(), call.first(), call.view("sign", sign), call.view("logarithm", logarithm),
                         call.status(status));
  });
}

SHOAL_API void shoal_fortran_solve_triangular(const Context* context, Arg uplo, Arg a, Arg b, Arg x, Arg trans,
                                              Arg unit_diagonal, Arg diagonal, Arg status, Arg stat, Arg errmsg) {
  run(__func__, context, "a", a, stat, errmsg, [&](Call& call) {
    const shoal_view* const sides = call.view("b", b);
    const shoal_triangular_options options{transform_of("trans", trans), logical_of("unit_diagonal", unit_diagonal),
                                           call.view_or("diagonal", diagonal, nullptr)};
    return shoal_solve_triangular(call.context(), call.first(), triangle_of(uplo), sides, call.view_or("x", x, sides),
                                  call.status(status), &options);
  });
}

SHOAL_API void shoal_fortran_cholesky(const Context* context, Arg a, Arg factor, Arg uplo, Arg zero_other_triangle,
                                      Arg status, Arg stat, Arg errmsg) {
  run(__func__, context, "a", a, stat, errmsg, [&](Call& call) {
    const shoal_cholesky_options options{triangle_of(uplo), logical_of("zero_other_triangle", zero_other_triangle)};
    return shoal_cholesky(call.context(), call.first(), call.view_or("factor", factor, call.first()),
                          call.status(status), &options);
  });
}

SHOAL_API void shoal_fortran_cho_solve(const Context* context, Arg factor, Arg b, Arg x, Arg uplo, Arg status, Arg stat,
                                       Arg errmsg) {
  run(__func__, context, "factor", factor, stat, errmsg, [&](Call& call) {
    const shoal_view* const sides = call.view("b", b);
    return shoal_cho_solve(call.context(), call.first(), sides, call.view_or("x", x, sides), call.status(status),
                           triangle_of(uplo));
  });
}

SHOAL_API void shoal_fortran_cho_inverse(const Context* context, Arg factor, Arg inverse, Arg uplo, Arg status,
                                         Arg stat, Arg errmsg) {
  run(__func__, context, "factor", factor, stat, errmsg, [&](Call& call) {
    return shoal_cho_inverse(call.context(), call.first(), call.view_or("inverse", inverse, call.first()),
                             call.status(status), triangle_of(uplo));
  });
}

SHOAL_API void shoal_fortran_lauum(const Context* context, Arg a, Arg product, Arg uplo, Arg write_opposite,
                                   Arg copy_other_triangle, Arg status, Arg stat, Arg errmsg) {
  run(__func__, context, "a", a, stat, errmsg, [&](Call& call) {
    const shoal_lauum_options options{triangle_of(uplo), logical_of("write_opposite", write_opposite),
                                      logical_of("copy_other_triangle", copy_other_triangle)};
    return shoal_lauum(call.context(), call.first(), call.view_or("product", product, call.first()),
                       call.status(status), &options);
  });
}

SHOAL_API void shoal_fortran_matmul(const Context* context, Arg a, Arg b, Arg c, Arg trans_a, Arg trans_b, Arg alpha,
                                    Arg beta, Arg stat, Arg errmsg) {
  run(__func__, context, "a", a, stat, errmsg, [&](Call& call) {
    const shoal_complex of_product = number_of("alpha", alpha, 1);
    const shoal_complex of_c = number_of("beta", beta, 0);
    const shoal_matmul_options options{transform_of("trans_a", trans_a), transform_of("trans_b", trans_b), &of_product,
                                       &of_c};
    return shoal_matmul(call.context(), call.first(), call.view("b", b), call.view("c", c), &options);
  });
}

SHOAL_API void shoal_fortran_copy(const Context* context, Arg from, Arg to, Arg stat, Arg errmsg) {
  run(__func__, context, "from", from, stat, errmsg,
      [&](Call& call) { return shoal_copy(call.context(), call.first(), call.view("to", to)); });
}

}  // extern "C"
