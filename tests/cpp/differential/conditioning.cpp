#include "differential/conditioning.hpp"

#include <cmath>
#include <utility>

namespace shoal::test {
namespace {

long double modulus(Wide x) { return std::sqrt(std::norm(x)); }

/// sign exp(logarithm), since even extended precision lacks the range.
struct Determinant {
  Wide sign = 1;
  long double logarithm = 0;

  [[nodiscard]] Wide over_exp(long double other) const { return sign * std::exp(logarithm - other); }
};

struct Inversion {
  Determinant determinant;
  long double condition;
};

/// Gauss-Jordan elimination in place. It gives the inverse with its columns permuted, which keeps the norm.
Inversion invert(Reference a) {
  const long double norm = a.frobenius();
  Determinant determinant;
  for (Index k = 0; k < a.rows; ++k) {
    Index best = k;
    for (Index i = k + 1; i < a.rows; ++i) {
      best = std::norm(a(i, k)) > std::norm(a(best, k)) ? i : best;
    }
    const Wide pivot = a(best, k);
    if (std::norm(pivot) == 0) {
      return {{0, -HUGE_VALL}, HUGE_VALL};
    }
    if (best != k) {
      std::swap_ranges(&a(k, 0), &a(k, 0) + a.cols, &a(best, 0));
    }
    determinant.sign *= pivot / (best == k ? modulus(pivot) : -modulus(pivot));
    determinant.logarithm += std::log(modulus(pivot));
    a(k, k) = 1;
    std::for_each_n(&a(k, 0), a.cols, [reciprocal = 1.0L / pivot](Wide& x) { x *= reciprocal; });
    for (Index i = 0; i < a.rows; ++i) {
      const Wide multiple = i == k ? 0 : std::exchange(a(i, k), 0);
      for (Index j = 0; multiple != 0.0L && j < a.cols; ++j) {
        a(i, j) -= multiple * a(k, j);
      }
    }
  }
  const long double condition = norm * a.frobenius();
  return {determinant, std::isnan(condition) ? HUGE_VALL : condition};
}

long double row_length(const Reference& a, Index i) {
  long double sum = 0;
  std::for_each_n(&a(i, 0), a.cols, [&](Wide x) { sum += std::norm(x); });
  return std::sqrt(sum);
}

/// The logarithm of Hadamard's bound on the determinant, by rows.
long double hadamard(const Reference& a) {
  long double sum = 0;
  for (Index i = 0; i < a.rows; ++i) {
    sum += std::log(row_length(a, i));
  }
  return sum;
}

}  // namespace

long double condition_of(const Reference& a) { return invert(a).condition; }

double imbalance_of(const Reference& a) {
  const Reference transpose = a.transformed(Transform::transpose);
  long double least = 1;
  long double most = 1;
  for (Index i = 0; i < a.rows; ++i) {
    if (const long double ratio = row_length(a, i) / row_length(transpose, i); std::isnormal(ratio)) {
      least = std::min(least, ratio);
      most = std::max(most, ratio);
    }
  }
  return static_cast<double>(std::sqrt(most / least));
}

bool is_nearly_singular(Reference a, ElementType type) {
  for (int sweep = 0; sweep < 8; ++sweep) {
    a = a.transformed(Transform::transpose);
    for (Index i = 0; i < a.rows; ++i) {
      std::for_each_n(&a(i, 0), a.cols, [length = row_length(a, i)](Wide& x) { x = length == 0 ? x : x / length; });
    }
  }
  return condition_of(a) * error_unit(type, a.rows) >= 1;
}

double determinant_ratio(const Job& job, const Results& results, Index b) {
  const Reference a(job.inputs[0], b);
  auto [exact, condition] = invert(a);
  const bool single = is_single(job.problem.type);
  const Wide first = results[0](b);
  Determinant found{first, results[1](b).real()};
  long double floor = std::numeric_limits<long double>::lowest();
  long double rounding = 0;
  if (job.problem.operation == Operation::slogdet) {
    rounding = first == 0.0L ? 0 : std::abs(found.logarithm);
  } else if (std::isinf(modulus(first))) {
    // It stands for whichever number beyond the range is nearest.
    found = {exact.sign == 0.0L ? 1 : exact.sign, std::max(exact.logarithm, std::log(single ? 0x1p128L : 0x1p1024L))};
  } else {
    found = {first == 0.0L ? 0 : first / modulus(first), std::log(modulus(first))};
    floor = std::log(single ? 0x1p-126L : 0x1p-1022L);
  }
  const long double larger = std::max({found.logarithm, exact.logarithm, floor});
  const long double error = modulus(found.over_exp(larger) - exact.over_exp(larger));
  // The condition number would allow a singular matrix any determinant, but Hadamard's bound does not.
  const long double bound = std::max({hadamard(a), hadamard(a.transformed(Transform::transpose)), floor});
  const auto n = static_cast<double>(std::max<Index>(a.rows, 4));
  const long double sensitivity = std::min(condition, n * std::exp(bound - larger));
  return error == 0 ? 0 : static_cast<double>(error / (sensitivity + rounding) / (n * epsilon_of(job.problem.type)));
}

}  // namespace shoal::test
