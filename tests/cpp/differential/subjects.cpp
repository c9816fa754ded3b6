#include "differential/subjects.hpp"

#include <cmath>
#include <numeric>

#include "core/call.hpp"
#include "differential/conditioning.hpp"
#include "differential/lapack.hpp"

namespace shoal::test {
namespace {

using enum Operation;
using S = const Size&;

constexpr std::array all_subjects{
    Subject{"eigh", [](S s, Index) { return eigh_job(s, true); }},
    Subject{"eigvalsh", [](S s, Index) { return eigh_job(s, false); }},
    Subject{"generalized_eigh", [](S s, Index) { return pencil_job(s, true); }},
    Subject{"generalized_eigvalsh", [](S s, Index) { return pencil_job(s, false); }},
    Subject{"eig", [](S s, Index) { return eig_job(s, Spectrum::pairs); }},
    Subject{"eig_unbalanced", [](S s, Index) { return eig_job(s, Spectrum::pairs, false); }, false},
    Subject{"eigvals", [](S s, Index) { return eig_job(s, Spectrum::values); }},
    Subject{"solve", [](S s, Index columns) { return solve_job(s, columns); }},
    Subject{"lu_factor", [](S s, Index) { return lu_factor_job(s); }},
    Subject{"lu_solve", lu_solve_job},
    Subject{"inv", [](S s, Index) { return inv_job(s); }},
    Subject{"det", [](S s, Index) { return det_job(s, false); }},
    Subject{"slogdet", [](S s, Index) { return det_job(s, true); }},
    Subject{"cholesky", [](S s, Index) { return cholesky_job(s); }},
    Subject{"cho_solve", [](S s, Index columns) { return cho_solve_job(s, columns, Triangle::lower); }},
    Subject{
        "solve_triangular",
        [](S s, Index columns) { return triangular_job(s, columns, Triangle::lower, Transform::none, Diagonal::own); }},
    Subject{"lauum", [](S s, Index) { return lauum_job(s); }},
    Subject{"cho_inverse", [](S s, Index) { return cho_inverse_job(s, Triangle::lower); }},
    Subject{"matmul", [](S s, Index) { return matmul_job(s, s.n, s.n); }},
};

void put(Data& data, Index b, const Square& a) {
  data.fill(b, [&](Index i, Index j) { return a(0, i, j); });
}

void put_lower(Data& data, Index b, const Square& a) {
  data.fill(b, [&](Index i, Index j) { return j > i ? not_a_number : a(0, i, j); });
}

/// A X for a random X, so that the solution is in range whatever the size of A.
void put_right_side(Data& data, Index b, const Square& a, Source& source) {
  std::vector<std::complex<double>> x(a.rows);
  for (Index j = 0; j < data.cols(); ++j) {
    std::ranges::generate(x, [&] { return source.number(); });
    for (Index i = 0; i < a.rows; ++i) {
      data.set(b, i, j, std::inner_product(x.begin(), x.end(), &a(0, i, 0), std::complex<double>()));
    }
  }
}

/// Returns false if the input should be factors, and LAPACK finds none.
bool put_inputs(Family family, Source& source, Job& job, Index b) {
  const Operation operation = job.problem.operation;
  Data& first = job.inputs[0];
  const bool from_cholesky = operation == cho_solve || operation == lauum || operation == cho_inverse;
  Square a = source.matrix(family, detail::is_eigh(operation)                         ? Structure::hermitian
                                   : operation == cholesky || from_cholesky           ? Structure::definite
                                   : detail::is_eig(operation) && source.below(4) > 0 ? Structure::nonnormal
                                                                                      : Structure::general);
  (operation == cholesky || from_cholesky ? put_lower : put)(first, b, a);
  if (operation == solve_triangular) {  // The transpose of U: a mere triangle of A would not have A's condition.
    Data pivots(ElementType::int32, 1, a.rows, 1);
    Data factors = first.part(b);
    factor_by_lapack(factors, &pivots, 0);
    for (Index k = 0; k < a.rows * a.rows; ++k) {
      a.entries[k] = k % a.rows > k / a.rows ? 0 : factors(0, k % a.rows, k / a.rows);
    }
    put_lower(first, b, a);
  }
  if (detail::is_generalized(operation)) {
    // B has full rank, and the size of A.
    const Family metric{static_cast<Pattern>(source.below(static_cast<Index>(Pattern::rank_deficient))),
                        is_graded(family.scaling) ? Scaling::none : family.scaling};
    put(job.inputs[1], b, source.matrix(metric, Structure::definite));
  } else if (operation == matmul) {
    put(job.inputs[1], b, source.matrix({Pattern::random}, Structure::general));
  } else if (job.inputs.size() > 1) {
    put_right_side(job.inputs[1], b, a, source);
  }
  if (from_cholesky || operation == lu_solve) {
    return factor_by_lapack(first, from_cholesky ? nullptr : &job.inputs[2], b);
  }
  return true;
}

/// What the errors of a generalized problem grow with. It is one for the identity.
double metric_condition(const Job& job, Index b) {
  return detail::is_generalized(job.problem.operation)
             ? static_cast<double>(condition_of({job.inputs[1], b})) / static_cast<double>(job.problem.n)
             : 1;
}

/// NaN is skipped, as it stands for a triangle that is not stored.
long double largest_entry(const Data& data, Index b) {
  long double largest = 0;
  for (const Wide x : Reference(data, b).entries) {
    largest = std::max(largest, std::abs(x));
  }
  return largest;
}

}  // namespace

std::span<const Subject> subjects() { return all_subjects; }

Family draw(const Subject& subject, Source& source, Job& job, Index b) {
  for (;;) {
    const Family family = source.family();
    // Balancing keeps the residual small for the balanced matrix, and for a graded one that is another.
    const bool unfair = job.problem.operation == eig && subject.balance && is_graded(family.scaling);
    if (!unfair && put_inputs(family, source, job, b)) {
      return family;
    }
  }
}

double ratio_of(const Subject& subject, const Job& job, const Results& results, Index b) {
  const Operation operation = job.problem.operation;
  const double growth =
      operation == eig && subject.balance ? imbalance_of({job.inputs[0], b}) : metric_condition(job, b);
  const double ratio = operation == det || operation == slogdet ? determinant_ratio(job, results, b)
                                                                : job.error(job, results, b) / growth;
  return std::isnan(ratio) ? HUGE_VAL : ratio;
}

double distance_of(const Job& job, const Results& results, const Results& peer, Index b) {
  if (!detail::is_eigh(job.problem.operation) || detail::finds_vectors(job.problem.operation)) {
    return 0;
  }
  const Reference theirs(peer[0], b);
  const long double distance = (Reference(results[0], b) - theirs).norm();
  const double unit = error_unit(job.problem.type, job.problem.n);
  return distance == 0 ? 0 : static_cast<double>(distance / theirs.norm()) / (2 * unit * metric_condition(job, b));
}

bool never_fails(Operation operation) {
  return operation == eigh || operation == eigvalsh || detail::is_eig(operation) || operation == det ||
         operation == slogdet;
}

bool may_fail(const Job& job, const Results& peer, Index b) {
  const Problem& problem = job.problem;
  const long double edge = (is_single(problem.type) ? 0x1p128L : 0x1p1024L) / 4;
  if (largest_entry(peer[0], b) >= edge) {
    return true;
  }
  if (detail::is_generalized(problem.operation)) {
    return is_nearly_singular({job.inputs[1], b}, problem.type);
  }
  Reference a(job.inputs[0], b);
  if (problem.operation == lu_solve || problem.operation == solve_triangular) {
    // The factors are not scaled, so the error in one unknown may overflow on its way to the next.
    a = a.triangle(problem.operation == lu_solve ? Triangle::upper : Triangle::lower);
    return a.frobenius() * condition_of(a) * epsilon_of(problem.type) >= edge;
  }
  for (Index k = 0; problem.operation == cholesky && k < a.rows * a.rows; ++k) {
    a.entries[k] = k % a.rows > k / a.rows ? std::conj(a(k % a.rows, k / a.rows)) : a.entries[k];
  }
  const bool factors = problem.operation == solve || problem.operation == lu_factor || problem.operation == inv ||
                       problem.operation == cholesky;
  return factors && is_nearly_singular(a, problem.type);
}

}  // namespace shoal::test
