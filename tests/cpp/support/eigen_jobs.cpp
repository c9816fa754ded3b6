// The jobs of the nonsymmetric and the generalized eigenproblem, judged without a reference solver.
#include <cmath>

#include "support/jobs.hpp"
#include "support/reference.hpp"

namespace shoal::test {
namespace {

/// `error` over `size`, in units of max(n, 4) epsilon. Results that are subnormal cannot be that accurate.
double in_units(const Job& job, long double error, long double size) {
  const long double smallest = is_single(job.problem.type) ? 0x1p-126L : 0x1p-1022L;
  const double unit = error_unit(job.problem.type, job.problem.n);
  return std::isnan(error) ? HUGE_VAL : static_cast<double>(error / std::max(size, smallest) / unit);
}

/// The power sums of the eigenvalues are the traces of the powers. A backward stable solver keeps them, however
/// sensitive each eigenvalue is, and one that is lost or found twice would show.
double power_sums_error(const Job& job, const Reference& a, const Reference& w) {
  const long double norm = std::max(a.frobenius(), is_single(job.problem.type) ? 0x1p-126L : 0x1p-1022L);
  const Reference scaled = a.times(1 / norm);
  Reference power = Reference::diagonal(a.rows, 1);
  double worst = 0;
  for (int k = 1; k <= (a.rows <= 24 ? 3 : 2); ++k) {
    power = k == 1 ? power : k == 2 ? scaled : power * scaled;
    Wide difference = 0;
    for (Index i = 0; i < a.rows; ++i) {
      difference -= std::pow(w(i, 0) / norm, k);
      for (Index j = 0; j < a.rows; ++j) {
        difference += power(i, j) * scaled(j, i);
      }
    }
    worst = std::max(worst, in_units(job, std::abs(difference), k * 2));
  }
  return worst;
}

/// Of a large matrix only a few columns, the first and last among them.
Reference sampled_columns(const Reference& m) {
  if (m.rows <= 40 || m.cols <= 8) {
    return m;
  }
  Reference part(m.rows, 8);
  for (Index k = 0; k < part.rows * part.cols; ++k) {
    part.entries[k] = m(k / 8, k % 8 * (m.cols - 1) / 7);
  }
  return part;
}

/// Of A X - B X diag(w), column by column, and of the phases of X. `bx` is B X.
double pairs_error(const Job& job, const Reference& a, long double b_norm, const Reference& x, const Reference& bx,
                   const Reference& w) {
  const Reference ax = a * x;
  const long double a_norm = a.frobenius();
  double worst = 0;
  for (Index j = 0; j < x.cols; ++j) {
    const Wide value = w(x.cols == w.rows ? j : j * (w.rows - 1) / 7, 0);
    long double residual = 0;
    long double length = 0;
    long double largest = 0;
    long double lead = 0;
    for (Index i = 0; i < x.rows; ++i) {
      residual += std::norm(ax(i, j) - value * bx(i, j));
      length += std::norm(x(i, j));
      largest = std::max(largest, std::abs(x(i, j)));
      lead = std::max(lead, x(i, j).imag() == 0 ? x(i, j).real() : 0);
    }
    if (lead < largest * (1 - 8 * epsilon_of(job.problem.type))) {
      return HUGE_VAL;
    }
    worst = std::max(worst, in_units(job, std::sqrt(residual / length), a_norm + std::abs(value) * b_norm));
  }
  return worst;
}

double eig_error(const Job& job, const Results& results, Index b) {
  const Reference a(job.inputs[0], b);
  const Reference w(results[0], b);
  const Reference v = sampled_columns({results[1], b});
  double worst = std::max(power_sums_error(job, a, w), pairs_error(job, a, 0, v, v, w));
  for (Index j = 0; j < v.cols; ++j) {
    long double length = 0;
    for (Index i = 0; i < v.rows; ++i) {
      length += std::norm(v(i, j));
    }
    worst = std::max(worst, in_units(job, std::abs(std::sqrt(length) - 1), 1));
  }
  return worst;
}

/// A test of their own holds the other outputs to the bits of the eigenvalues. Here it is enough that the real parts
/// sum to the trace, and that the abscissa lies between their mean and the norm.
double parts_error(const Job& job, const Results& results, Index b) {
  const Reference a(job.inputs[0], b);
  const Reference real(results[0], b);
  long double trace = 0;
  long double sum = 0;
  for (Index i = 0; i < a.rows; ++i) {
    trace += a(i, i).real();
    sum += real(std::min(i, real.rows - 1), 0).real();
  }
  if (job.problem.operation == Operation::spectral_abscissa) {
    const long double beyond = std::max({trace - sum, real(0, 0).real() - a.norm(), 0.0L});
    return std::isnan(sum) ? HUGE_VAL : in_units(job, beyond, a.frobenius());
  }
  return in_units(job, std::abs(trace - sum), 2 * a.frobenius());
}

/// The Hermitian matrix of which one triangle is given, with the real part of its diagonal.
Reference completed(const Reference& given, Triangle triangle) {
  const Reference half = given.triangle(triangle);
  Reference m = half + half.transformed(Transform::adjoint);
  for (Index i = 0; i < m.rows; ++i) {
    m(i, i) = given(i, i).real();
  }
  return m;
}

/// B^-1 A, by elimination without pivots, which a definite B allows.
Reference quotient(Reference b, Reference a) {
  for (Index k = 0; k < b.rows; ++k) {
    for (Index i = 0; i < b.rows; ++i) {
      const Wide multiple = (b(i, k) - (i == k ? 1.0L : 0.0L)) / b(k, k);
      for (Index j = 0; i != k && j < b.cols; ++j) {
        b(i, j) -= multiple * b(k, j);
        a(i, j) -= multiple * a(k, j);
      }
    }
  }
  for (Index k = 0; k < a.rows * a.cols; ++k) {
    a.entries[k] /= b(k / a.cols, k / a.cols);
  }
  return a;
}

double pencil_error(const Job& job, const Results& results, Index member, const GeneralizedOptions& options) {
  const Reference a = completed({job.inputs[0], member}, options.triangle);
  Reference b = completed({job.inputs[1], member}, options.triangle);
  if (options.factored) {
    const Reference lower = b.triangle(Triangle::lower);
    b = lower * lower.transformed(Transform::adjoint);
  }
  const Reference w(results[0], member);
  if (!std::ranges::is_sorted(w.entries, {}, [](Wide value) { return value.real(); })) {
    return HUGE_VAL;
  }
  if (job.problem.operation == Operation::generalized_eigvalsh) {
    return power_sums_error(job, quotient(b, a), w);
  }
  const Reference x = sampled_columns({results[1], member});
  const Reference bx = b * x;
  double worst = pairs_error(job, a, b.frobenius(), x, bx, w);
  for (const Wide entry : (x.transformed(Transform::adjoint) * bx - Reference::diagonal(x.cols, 1)).entries) {
    worst = std::max(worst, in_units(job, std::abs(entry), 1.5));
  }
  return worst;
}

}  // namespace

Job eig_job(const Size& size, Spectrum wanted, bool balance) {
  const auto [type, count, n, seed] = size;
  const Data values(detail::complex_type(type), count, n, 1);
  const Data reals(detail::real_type(type), count, wanted == Spectrum::abscissa ? 1 : n, 1);
  Job job{{Operation::eigvals, type, count, n}, {random_data(size, n, n, 0)}, {reals}, {}, parts_error};
  switch (wanted) {
    case Spectrum::pairs:
      job.problem.operation = Operation::eig;
      job.outputs = {values, {values.type(), count, n, n}};
      job.call = [=](const Launch& on, Views in, Views out) { eig(on, in[0], out[0], out[1], out[2], {balance}); };
      job.error = eig_error;
      break;
    case Spectrum::values:
      job.outputs = {values};
      job.call = [=](const Launch& on, Views in, Views out) { eigvals(on, in[0], out[0], out[1], {balance}); };
      job.error = [](const Job& own, const Results& results, Index b) {
        return power_sums_error(own, {own.inputs[0], b}, {results[0], b});
      };
      break;
    case Spectrum::split:
      job.outputs = {reals, reals};
      job.call = [=](const Launch& on, Views in, Views out) {
        eigvals_split(on, in[0], out[0], out[1], out[2], {balance});
      };
      break;
    case Spectrum::abscissa:
      job.problem.operation = Operation::spectral_abscissa;
      job.call = [=](const Launch& on, Views in, Views out) {
        spectral_abscissa(on, in[0], out[0], out[1], {balance});
      };
      break;
    default:
      job.call = [=](const Launch& on, Views in, Views out) {
        eigvals(on, in[0], out[0], out[1], {balance, wanted == Spectrum::real ? Imaginary::discard : Imaginary::error});
      };
  }
  job.outputs.emplace_back(ElementType::int32, count, 1, 1);
  return job;
}

Job pencil_job(const Size& size, bool vectors, const GeneralizedOptions& options) {
  const auto [type, count, n, seed] = size;
  const auto [begin, end] = options.subset.value_or(Subset{0, n});
  Job job{
      {vectors ? Operation::generalized_eigh : Operation::generalized_eigvalsh, type, count, n},
      {random_data(size, n, n, 0), random_data(size, n, n, 1)},
      {{detail::real_type(type), count, end - begin, 1}},
      [=](const Launch& on, Views in, Views out) { generalized_eigvalsh(on, in[0], in[1], out[0], out[1], options); },
      [=](const Job& own, const Results& results, Index b) { return pencil_error(own, results, b, options); }};
  // B, or its factor, is diagonally dominant. The diagonals keep imaginary parts, which must be ignored.
  const double small = 0.3 / static_cast<double>(std::max<Index>(size.n, 1));
  for (Index b = 0; b < count; ++b) {
    for (Data& m : job.inputs) {
      m.fill(b, [&](Index i, Index j) {
        if (i != j && (i > j) != (options.triangle == Triangle::lower)) {
          return not_a_number;
        }
        return &m == job.inputs.data() ? m(b, i, j) : m(b, i, j) * small + (i == j ? 1.0 : 0.0);
      });
    }
  }
  if (vectors) {
    job.outputs.emplace_back(type, count, n, end - begin);
    job.call = [=](const Launch& on, Views in, Views out) {
      generalized_eigh(on, in[0], in[1], out[0], out[1], out[2], options);
    };
  }
  job.outputs.emplace_back(ElementType::int32, count, 1, 1);
  return job;
}

}  // namespace shoal::test
