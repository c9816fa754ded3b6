// The jobs of solves, factors and their products. All but determinants are judged by their backward error.
#include <cmath>

#include "support/jobs.hpp"
#include "support/reference.hpp"

namespace shoal::test {
namespace {

double in_units(const Job& job, long double error, long double size) {
  const double unit = error_unit(job.problem.type, job.problem.n);
  return error == 0 ? 0 : static_cast<double>(error / size / unit);
}

double solution_error(const Job& job, const Reference& a, const Reference& x, const Reference& b) {
  return in_units(job, (a * x - b).norm(), a.norm() * x.norm() + b.norm());
}

Data statuses_for(const Size& size) { return {ElementType::int32, size.count, 1, 1}; }

/// Small entries, and one near 1 in each row and column, `shift(b)` places from the diagonal. Its determinant is
/// moderate.
template <class Shift>
Data well_conditioned(const Size& size, Shift shift) {
  Data a = random_data(size, size.n, size.n, 0);
  const double small = 0.4 / static_cast<double>(std::max<Index>(size.n, 1));
  for (Index b = 0; b < size.count; ++b) {
    a.fill(b, [&](Index i, Index j) { return a(b, i, j) * small + ((i + shift(b)) % size.n == j ? 1.0 : 0.0); });
  }
  return a;
}

Data general(const Size& size) {
  // Among millions of random single-precision matrices, one is singular.
  return size.count > 1000 && is_single(size.type) ? well_conditioned(size, std::identity())
                                                   : random_data(size, size.n, size.n, 0);
}

Data triangular(const Size& size, Triangle triangle, bool with_diagonal = true) {
  Data a = well_conditioned(size, [](Index /*b*/) { return 0; });
  for (Index b = 0; b < size.count; ++b) {
    a.fill(b, [&](Index i, Index j) {
      return (i == j ? with_diagonal : (i > j) == (triangle == Triangle::lower)) ? a(b, i, j) : not_a_number;
    });
  }
  return a;
}

/// `matrix(job, b)` is the matrix that the inputs stand for.
template <class Matrix>
Job system_job(Operation operation, const Size& size, Index columns, Data a, Matrix matrix) {
  return {{operation, size.type, size.count, size.n, columns},
          {std::move(a), random_data(size, size.n, columns, 1)},
          {{size.type, size.count, size.n, columns}, statuses_for(size)},
          {},
          [=](const Job& job, const Results& results, Index b) {
            return solution_error(job, matrix(job, b), {results[0], b}, {job.inputs[1], b});
          },
          1};
}

Job square_job(Operation operation, const Size& size, Data a) {
  return {{operation, size.type, size.count, size.n},
          {std::move(a)},
          {{size.type, size.count, size.n, size.n}, statuses_for(size)},
          {},
          {},
          0};
}

/// P^T L U.
Reference product_of_lu(const Data& lu, const Data& pivots, Index b) {
  const Reference both(lu, b);
  Reference lower = both.triangle(Triangle::lower);
  for (Index k = 0; k < both.rows; ++k) {
    lower(k, k) = 1;
  }
  Reference a = lower * both.triangle(Triangle::upper);
  for (Index k = a.rows - 1; k >= 0; --k) {
    std::swap_ranges(&a(k, 0), &a(k, 0) + a.cols, &a(static_cast<Index>(pivots(b, k).real()), 0));
  }
  return a;
}

Reference product_of_cholesky(const Data& factor, Index b, Triangle triangle) {
  const Reference own = Reference(factor, b).triangle(triangle);
  const Reference adjoint = own.transformed(Transform::adjoint);
  return triangle == Triangle::lower ? own * adjoint : adjoint * own;
}

}  // namespace

Job solve_job(const Size& size, Index columns, Coefficients coefficients) {
  const std::complex<double> scale(-0.25, detail::is_complex(size.type) ? 0.5 : 0);
  const std::complex<double> shift(1.5, detail::is_complex(size.type) ? -1 : 0);
  Job job = system_job(Operation::solve, size, columns, general(size), [=](const Job& own, Index b) {
    const bool each = coefficients == Coefficients::each;
    const Reference a(own.inputs[0], b);
    return coefficients == Coefficients::none ? a
                                              : a.times(each ? own.inputs[2](b) : scale) +
                                                    Reference::diagonal(a.rows, each ? own.inputs[3](b) : shift);
  });
  for (unsigned stream = 2; coefficients == Coefficients::each && stream < 4; ++stream) {
    Data& numbers = job.inputs.emplace_back(random_data(size, 1, 1, stream));
    for (Index b = 0; b < size.count; ++b) {
      numbers.set(b, 0, 0, numbers(b) + (stream == 3 ? 4.0 : 0.0));  // Forming the matrix then cancels no digits.
    }
  }
  job.call = [=](const Launch& launch, Views in, Views out) {
    const SolveOptions given =
        coefficients == Coefficients::each ? SolveOptions{in[2], in[3]} : SolveOptions{scale, shift};
    solve(launch, in[0], in[1], out[0], out[1], coefficients == Coefficients::none ? SolveOptions{} : given);
  };
  return job;
}

Job lu_factor_job(const Size& size) {
  Job job = square_job(Operation::lu_factor, size, general(size));
  job.outputs.emplace(job.outputs.begin() + 1, ElementType::int32, size.count, size.n, 1);
  job.call = [](const Launch& launch, Views in, Views out) { lu_factor(launch, in[0], out[0], out[1], out[2]); };
  job.error = [](const Job& own, const Results& results, Index b) {
    const Reference a(own.inputs[0], b);
    const double largest_multiplier = detail::is_complex(own.problem.type) ? 1.415 : 1 + epsilon_of(own.problem.type);
    for (Index k = 0; k < a.rows; ++k) {
      const auto pivot = static_cast<Index>(results[1](b, k).real());
      for (Index i = k; i < a.rows; ++i) {
        if (pivot < k || pivot >= a.rows || (i > k && std::abs(results[0](b, i, k)) > largest_multiplier)) {
          return HUGE_VAL;
        }
      }
    }
    return in_units(own, (product_of_lu(results[0], results[1], b) - a).norm(), a.norm());
  };
  return job;
}

Job lu_solve_job(const Size& size, Index columns) {
  Job job = system_job(Operation::lu_solve, size, columns, well_conditioned(size, [](Index /*b*/) { return 0; }),
                       [](const Job& own, Index b) { return product_of_lu(own.inputs[0], own.inputs[2], b); });
  Data& pivots = job.inputs.emplace_back(ElementType::int32, size.count, size.n, 1);
  for (Index b = 0; b < size.count; ++b) {
    pivots.fill(b, [&](Index k, Index /*j*/) { return static_cast<double>(k + (b + 7 * k + 1) % (size.n - k)); });
  }
  job.call = [](const Launch& launch, Views in, Views out) { lu_solve(launch, in[0], in[2], in[1], out[0], out[1]); };
  return job;
}

Job inv_job(const Size& size) {
  Job job = square_job(Operation::inv, size, general(size));
  job.call = [](const Launch& launch, Views in, Views out) { inv(launch, in[0], out[0], out[1]); };
  job.error = [](const Job& own, const Results& results, Index b) {
    return solution_error(own, {own.inputs[0], b}, {results[0], b}, Reference::diagonal(own.problem.n, 1));
  };
  return job;
}

Job det_job(const Size& size, bool logarithm) {
  Job job{{logarithm ? Operation::slogdet : Operation::det, size.type, size.count, size.n},
          {well_conditioned(size, std::identity())},
          {{size.type, size.count, 1, 1}},
          {},
          {}};
  job.call = [](const Launch& launch, Views in, Views out) { det(launch, in[0], out[0], out[1]); };
  if (logarithm) {
    job.outputs.emplace_back(detail::real_type(size.type), size.count, 1, 1);
    job.call = [](const Launch& launch, Views in, Views out) { slogdet(launch, in[0], out[0], out[1], out[2]); };
  }
  job.outputs.push_back(statuses_for(size));
  job.error = [=](const Job& own, const Results& results, Index b) {
    const Wide exact = Reference(own.inputs[0], b).determinant();
    if (!logarithm) {
      return in_units(own, std::abs(Wide(results[0](b)) - exact), std::abs(exact));
    }
    const long double expected = std::log(std::abs(exact));
    return in_units(own,
                    std::abs(Wide(results[0](b)) - exact / std::abs(exact)) +
                        std::abs(results[1](b).real() - expected) / (1 + std::abs(expected)),
                    1);
  };
  return job;
}

Job cholesky_job(const Size& size, const CholeskyOptions& options) {
  Job job = square_job(Operation::cholesky, size, triangular(size, options.triangle));
  for (Index k = 0; k < size.count * size.n; ++k) {
    Data& a = job.inputs[0];
    a.set(k / size.n, k % size.n, k % size.n, {a(k / size.n, k % size.n, k % size.n).real(), not_a_number.imag()});
  }
  job.call = [=](const Launch& launch, Views in, Views out) { cholesky(launch, in[0], out[0], out[1], options); };
  job.error = [=](const Job& own, const Results& results, Index b) {
    const Reference given = Reference(own.inputs[0], b).triangle(options.triangle);
    Reference a = given + given.transformed(Transform::adjoint);
    const Data& factor = results[0];
    for (Index i = 0; i < a.rows; ++i) {
      a(i, i) = given(i, i).real();
      bool sound = factor(b, i, i).real() > 0 && factor(b, i, i).imag() == 0;
      for (Index j = 0; j < i; ++j) {
        const std::complex<double> other = options.triangle == Triangle::lower ? factor(b, j, i) : factor(b, i, j);
        sound &= options.zero_other_triangle ? other == 0.0 : std::isnan(other.real());
      }
      if (!sound) {
        return HUGE_VAL;
      }
    }
    return in_units(own, (product_of_cholesky(factor, b, options.triangle) - a).norm(), a.norm());
  };
  return job;
}

Job cho_solve_job(const Size& size, Index columns, Triangle triangle) {
  Job job = system_job(Operation::cho_solve, size, columns, triangular(size, triangle),
                       [=](const Job& own, Index b) { return product_of_cholesky(own.inputs[0], b, triangle); });
  job.call = [=](const Launch& launch, Views in, Views out) {
    cho_solve(launch, in[0], in[1], out[0], out[1], triangle);
  };
  return job;
}

Job triangular_job(const Size& size, Index columns, Triangle triangle, Transform transform, Diagonal diagonal) {
  Job job = system_job(Operation::solve_triangular, size, columns,
                       triangular(size, triangle, diagonal == Diagonal::own), [=](const Job& own, Index b) {
                         Reference a = Reference(own.inputs[0], b).triangle(triangle);
                         for (Index k = 0; diagonal != Diagonal::own && k < a.rows; ++k) {
                           a(k, k) = diagonal == Diagonal::unit ? 1 : own.inputs[2](b, k);
                         }
                         return a.transformed(transform);
                       });
  if (diagonal == Diagonal::given) {
    Data& given = job.inputs.emplace_back(random_data(size, size.n, 1, 2));
    for (Index b = 0; b < size.count; ++b) {
      given.fill(b, [&](Index k, Index /*j*/) { return given(b, k) - 2.0; });
    }
  }
  job.call = [=](const Launch& launch, Views in, Views out) {
    solve_triangular(launch, in[0], triangle, in[1], out[0], out[1],
                     {transform, diagonal == Diagonal::unit, diagonal == Diagonal::given ? in[2] : Output{}});
  };
  return job;
}

Job lauum_job(const Size& size, const LauumOptions& options) {
  Job job = square_job(Operation::lauum, size, random_data(size, size.n, size.n, 0));
  const bool lower = options.triangle == Triangle::lower;
  for (Index b = 0; !options.copy_other_triangle && b < size.count; ++b) {
    Data& a = job.inputs[0];
    a.fill(b, [&](Index i, Index j) { return i == j || (i > j) == lower ? a(b, i, j) : not_a_number; });
  }
  job.call = [=](const Launch& launch, Views in, Views out) { lauum(launch, in[0], out[0], out[1], options); };
  job.error = [=](const Job& own, const Results& results, Index b) {
    const Triangle written = lower != options.write_opposite ? Triangle::lower : Triangle::upper;
    for (Index k = 0; k < own.problem.n * own.problem.n; ++k) {
      const Index i = k / own.problem.n;
      const Index j = k % own.problem.n;
      const std::complex<double> entry = results[0](b, i, j);
      const bool kept = entry == own.inputs[0](b, i, j) || (!options.copy_other_triangle && std::isnan(entry.real()));
      if (i == j ? entry.imag() != 0 : (i > j) != (written == Triangle::lower) && !kept) {
        return HUGE_VAL;
      }
    }
    const Reference given = Reference(own.inputs[0], b).triangle(options.triangle);
    const Reference adjoint = given.transformed(Transform::adjoint);
    const Reference exact = (lower ? adjoint * given : given * adjoint).triangle(written);
    return in_units(own, (Reference(results[0], b).triangle(written) - exact).norm(), exact.norm());
  };
  return job;
}

Job cho_inverse_job(const Size& size, Triangle triangle) {
  Job job = square_job(Operation::cho_inverse, size, triangular(size, triangle));
  job.call = [=](const Launch& launch, Views in, Views out) { cho_inverse(launch, in[0], out[0], out[1], triangle); };
  job.error = [=](const Job& own, const Results& results, Index b) {
    const Reference x(results[0], b);
    return (x - x.transformed(Transform::adjoint)).norm() != 0
               ? HUGE_VAL
               : solution_error(own, product_of_cholesky(own.inputs[0], b, triangle), x,
                                Reference::diagonal(x.rows, 1));
  };
  return job;
}

}  // namespace shoal::test
