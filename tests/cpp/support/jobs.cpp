// The list of all jobs, and those of eigh, matmul and copy.
#include "support/jobs.hpp"

#include <cmath>

#include "support/families.hpp"
#include "support/judge.hpp"
#include "support/reference.hpp"

namespace shoal::test {
namespace {

/// The eigenvalues alone are judged by the trace and the Frobenius norm.
double values_error(const Job& job, const Results& results, Index b) {
  const Reference a(job.inputs[0], b);
  const Reference w(results[0], b);
  long double trace = 0;
  long double squares = 0;
  for (Index i = 0; i < a.rows; ++i) {
    trace += a(i, i).real() - w(i, 0).real();
    squares -= std::norm(w(i, 0));
    for (Index j = 0; j < a.rows; ++j) {
      squares += std::norm(a(i, j));
    }
  }
  const long double norm = std::max<long double>(a.norm(), std::numeric_limits<double>::min());
  const long double unit = norm * error_unit(job.problem.type, a.rows);
  return static_cast<double>((std::abs(trace) + std::abs(squares) / norm) / (3 * unit));
}

template <Scalar T>
double pairs_error(const Job& job, const Results& results, Index b) {
  const Batch<T> a = job.inputs[0].part(b).as<T>();
  const Eigenpairs<T> pairs{{1, 1, a.rows, results[0].part(b).as<RealOf<T>>().entries},
                            results[1].part(b).as<T>(),
                            results[2].part(b).as<Status>()};
  bool in_form = std::ranges::is_sorted(pairs.values.entries);
  for (Index j = 0; j < a.rows; ++j) {
    in_form &= has_positive_lead(pairs.vectors, 0, j);
  }
  const EighErrors errors = eigh_errors(a, pairs, 0);
  return in_form ? std::max(errors.residual, errors.orthogonality) : HUGE_VAL;
}

std::vector<JobKind> list_kinds() {
  using enum Operation;
  using enum Triangle;
  using enum Transform;
  using S = const Size&;
  const auto fewer = [](S s, Index by) { return s.n == 0 ? 0 : std::max<Index>(s.n - by, 1); };
  const auto twisted = [](S s, std::complex<double> x) { return detail::is_complex(s.type) ? x : x.real(); };
  // More right-hand sides than any kernel takes at a time.
  const auto many = [](S s) { return std::max<Index>(s.n, 8) + 1; };
  return {
      {"eigh", Operation::eigh, [](S s) { return eigh_job(s, true); }},
      {"eigvalsh", Operation::eigvalsh, [](S s) { return eigh_job(s, false); }},
      {"generalized", Operation::generalized_eigh, [](S s) { return pencil_job(s, true); }},
      {"generalized, upper factor", Operation::generalized_eigh,
       [](S s) { return pencil_job(s, true, {upper, {}, true}); }},
      {"generalized values", Operation::generalized_eigvalsh, [](S s) { return pencil_job(s, false, {upper}); }},
      {"eig", Operation::eig, [](S s) { return eig_job(s, Spectrum::pairs); }},
      {"eigvals", Operation::eigvals, [](S s) { return eig_job(s, Spectrum::values); }},
      {"eigvals, split", Operation::eigvals, [](S s) { return eig_job(s, Spectrum::split, false); }},
      {"abscissa", Operation::spectral_abscissa, [](S s) { return eig_job(s, Spectrum::abscissa); }},
      {"solve", Operation::solve, [](S s) { return solve_job(s, 1); }},
      {"solve, many columns", Operation::solve, [=](S s) { return solve_job(s, many(s)); }},
      {"solve, common shift", Operation::solve, [](S s) { return solve_job(s, 2, Coefficients::common); }},
      {"solve, own shifts", Operation::solve, [](S s) { return solve_job(s, 1, Coefficients::each); }},
      {"lu_factor", Operation::lu_factor, lu_factor_job},
      {"lu_solve", Operation::lu_solve, [](S s) { return lu_solve_job(s, 1); }},
      {"lu_solve, many columns", Operation::lu_solve, [=](S s) { return lu_solve_job(s, many(s)); }},
      {"inv", Operation::inv, inv_job},
      {"det", Operation::det, [](S s) { return det_job(s, false); }},
      {"slogdet", Operation::slogdet, [](S s) { return det_job(s, true); }},
      {"cholesky", Operation::cholesky, [](S s) { return cholesky_job(s); }},
      {"cholesky, upper", Operation::cholesky, [](S s) { return cholesky_job(s, {upper, false}); }},
      {"cholesky, upper and zeros", Operation::cholesky, [](S s) { return cholesky_job(s, {upper, true}); }},
      {"cho_solve", Operation::cho_solve, [](S s) { return cho_solve_job(s, 1, lower); }},
      {"cho_solve, upper", Operation::cho_solve, [=](S s) { return cho_solve_job(s, many(s), upper); }},
      {"triangular", Operation::solve_triangular, [](S s) { return triangular_job(s, 1, lower, none, Diagonal::own); }},
      {"triangular, upper unit", Operation::solve_triangular,
       [](S s) { return triangular_job(s, 3, upper, conjugate, Diagonal::unit); }},
      {"triangular, adjoint given", Operation::solve_triangular,
       [](S s) { return triangular_job(s, 1, lower, adjoint, Diagonal::given); }},
      {"triangular, transposed", Operation::solve_triangular,
       [](S s) { return triangular_job(s, 2, upper, transpose, Diagonal::own); }},
      {"lauum", Operation::lauum, [](S s) { return lauum_job(s); }},
      {"lauum, opposite", Operation::lauum, [](S s) { return lauum_job(s, {lower, true, false}); }},
      {"lauum, upper and the rest", Operation::lauum, [](S s) { return lauum_job(s, {upper, false, true}); }},
      {"lauum, upper, opposite and the rest", Operation::lauum, [](S s) { return lauum_job(s, {upper, true, true}); }},
      {"cho_inverse", Operation::cho_inverse, [](S s) { return cho_inverse_job(s, lower); }},
      {"cho_inverse, upper", Operation::cho_inverse, [](S s) { return cho_inverse_job(s, upper); }},
      {"matmul", Operation::matmul, [](S s) { return matmul_job(s, s.n, s.n); }},
      {"matmul, vector", Operation::matmul, [=](S s) { return matmul_job(s, 1, fewer(s, 1)); }},
      {"matmul, adjoint", Operation::matmul,
       [=](S s) { return matmul_job(s, fewer(s, 1), fewer(s, 2), {adjoint, transpose, twisted(s, {2, -1}), 0}); }},
      {"matmul, added", Operation::matmul,
       [=](S s) { return matmul_job(s, fewer(s, 2), s.n, {conjugate, adjoint, 1, twisted(s, {-0.5, 3})}); }},
      {"copy", Operation::copy, [=](S s) { return copy_job(s, fewer(s, 1)); }},
  };
}

}  // namespace

Data random_data(const Size& size, Index rows, Index cols, unsigned stream) {
  Data data(size.type, size.count, rows, cols);
  std::uint64_t state = 1000 * size.seed + stream;
  const auto fill = [&]<class R>(R* numbers) {
    std::generate(numbers, reinterpret_cast<R*>(data.member(size.count)), [&] {
      state = state * 6364136223846793005U + 1442695040888963407U;
      return static_cast<R>(
          static_cast<double>(static_cast<Index>(((state ^ state >> 29) * 0x9e3779b97f4a7c15U) >> 11)) * 0x1p-52 - 1);
    });
  };
  if (is_single(size.type)) {
    fill(reinterpret_cast<float*>(data.member(0)));
  } else {
    fill(reinterpret_cast<double*>(data.member(0)));
  }
  return data;
}

Job eigh_job(const Size& size, bool vectors) {
  const auto [type, count, n, seed] = size;
  Job job{{vectors ? Operation::eigh : Operation::eigvalsh, type, count, n},
          {},
          {{detail::real_type(type), count, n, 1}},
          {},
          values_error};
  for_each_scalar([&]<class T>(T) {
    if (element_type<T>() == size.type) {
      job.inputs.emplace_back(random_hermitian<T>(size.count, size.n, size.seed));
      job.error = vectors ? pairs_error<T> : values_error;
    }
  });
  job.call = [](const Launch& launch, Views in, Views out) { eigvalsh(launch, in[0], out[0], out[1]); };
  if (vectors) {
    job.outputs.emplace_back(type, count, n, n);
    job.call = [](const Launch& launch, Views in, Views out) { eigh(launch, in[0], out[0], out[1], out[2]); };
  }
  job.outputs.emplace_back(ElementType::int32, count, 1, 1);
  return job;
}

Job matmul_job(const Size& size, Index columns, Index inner, const MatmulOptions& options) {
  const auto factor = [&](Index rows, Index cols, Transform transform, unsigned stream) {
    const bool transposed = transform == Transform::transpose || transform == Transform::adjoint;
    return random_data(size, transposed ? cols : rows, transposed ? rows : cols, stream);
  };
  const auto error = [=](const Job& job, const Results& results, Index b) {
    const Reference left = Reference(job.inputs[0], b).transformed(options.transform_a).times(options.alpha);
    const Reference right = Reference(job.inputs[1], b).transformed(options.transform_b);
    const Reference added =
        options.beta == 0.0 ? Reference(left.rows, right.cols) : Reference(job.outputs[0], b).times(options.beta);
    const long double off = (Reference(results[0], b) - left * right - added).norm();
    return off == 0
               ? 0
               : static_cast<double>(off / (left.norm() * right.norm() + added.norm())) / error_unit(size.type, inner);
  };
  return {{Operation::matmul, size.type, size.count, size.n, columns, inner},
          {factor(size.n, inner, options.transform_a, 0), factor(inner, columns, options.transform_b, 1)},
          {options.beta == 0.0 ? Data(size.type, size.count, size.n, columns) : random_data(size, size.n, columns, 2)},
          [=](const Launch& launch, Views in, Views out) { matmul(launch, in[0], in[1], out[0], options); },
          error};
}

Job copy_job(const Size& size, Index columns) {
  return {{Operation::copy, size.type, size.count, size.n, columns},
          {random_data(size, size.n, columns, 0)},
          {{size.type, size.count, size.n, columns}},
          [](const Launch& launch, Views in, Views out) { copy(launch, in[0], out[0]); },
          [](const Job& job, const Results& results, Index b) {
            return results[0].part(b) == job.inputs[0].part(b) ? 0 : HUGE_VAL;
          }};
}

const std::vector<JobKind>& job_kinds() {
  static const std::vector<JobKind> kinds = list_kinds();
  return kinds;
}

}  // namespace shoal::test
