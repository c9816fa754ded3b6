// Judges eigenpairs without a reference solver. A small residual and orthonormal vectors together prove that every
// eigenvalue is found, to within the residual.
#pragma once

#include <cmath>
#include <limits>
#include <string>

#include "support/batch.hpp"

namespace shoal::test {

/// Both errors are largest entries, in units of max(n, 4) epsilon; NaN counts as infinite.
struct EighErrors {
  double residual = 0;       ///< Of A V - V diag(w), over the norm of A.
  double orthogonality = 0;  ///< Of V^H V - I.

  void include(const EighErrors& other) {
    residual = std::max(residual, other.residual);
    orthogonality = std::max(orthogonality, other.orthogonality);
  }
};

/// LAPACK meets this on all the test families.
inline constexpr double error_limit = 4;

/// Of a large matrix only some columns are judged, the first and last among them.
template <Scalar T>
EighErrors eigh_errors(const Batch<T>& a, const Eigenpairs<T>& result, Index b) {
  using Limits = std::numeric_limits<RealOf<T>>;
  using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;
  const Index n = a.rows;
  if (n == 0) {
    return {};
  }
  const double norm =
      std::max<double>({std::abs(result.values(b, 0, 0)), std::abs(result.values(b, 0, n - 1)), Limits::min()});
  const double scale = std::ldexp(1.0, -std::ilogb(std::isfinite(norm) ? norm : 1));
  const double unit = static_cast<double>(std::max<Index>(n, 4)) * Limits::epsilon();
  const auto size = [](Wide x) { return std::isnan(std::norm(x)) ? HUGE_VAL : std::sqrt(std::norm(x)); };
  EighErrors errors;
  const Index samples = std::min<Index>(n, n <= 70 ? n : 8);
  for (Index sample = 0; sample < samples; ++sample) {
    const Index j = sample * (n - 1) / std::max<Index>(samples - 1, 1);
    for (Index i = 0; i < n; ++i) {
      Wide residual = -Wide(result.vectors(b, i, j)) * (result.values(b, 0, j) * scale);
      Wide product = i == j ? -1 : 0;
      for (Index k = 0; k < n; ++k) {
        const Wide component = result.vectors(b, k, j);
        residual += Wide(a(b, i, k)) * scale * component;
        product += narrowed<Wide>(std::conj(result.vectors(b, k, i))) * component;
      }
      errors.include({size(residual) / (norm * scale * unit), size(product) / unit});
    }
  }
  return errors;
}

/// Whether, of the components that tie for largest in column j, one is real and positive.
template <Scalar T>
bool has_positive_lead(const Batch<T>& v, Index b, Index j) {
  double largest = 0;
  double largest_positive = 0;
  for (Index i = 0; i < v.rows; ++i) {
    largest = std::max<double>(largest, std::abs(v(b, i, j)));
    largest_positive = std::max<double>(largest_positive, std::imag(v(b, i, j)) == 0 ? std::real(v(b, i, j)) : 0);
  }
  return largest_positive >= largest * (is_complex<T> ? 1 - 8 * std::numeric_limits<RealOf<T>>::epsilon() : 1);
}

/// What is wrong with member b of the result for the full Hermitian `a`; empty if nothing is.
template <Scalar T>
std::string eigh_fault(const Batch<T>& a, const Eigenpairs<T>& result, Index b) {
  if (result.status(b, 0, 0) != Status::ok) {
    return "status " + std::to_string(static_cast<int>(result.status(b, 0, 0)));
  }
  const EighErrors errors = eigh_errors(a, result, b);
  if (errors.residual > error_limit || errors.orthogonality > error_limit) {
    return "residual " + std::to_string(errors.residual) + ", orthogonality " + std::to_string(errors.orthogonality);
  }
  if (!std::is_sorted(result.values.member(b), result.values.member(b + 1))) {
    return "the eigenvalues do not ascend";
  }
  for (Index j = 0; j < a.rows; ++j) {
    if (!has_positive_lead(result.vectors, b, j)) {
      return "the largest component of vector " + std::to_string(j) + " is not real and positive";
    }
  }
  return {};
}

/// The first fault in the batch.
template <Scalar T>
std::string eigh_fault(const Batch<T>& a, const Eigenpairs<T>& result) {
  for (Index b = 0; b < a.count; ++b) {
    if (const std::string fault = eigh_fault(a, result, b); !fault.empty()) {
      return "member " + std::to_string(b) + ": " + fault;
    }
  }
  return {};
}

}  // namespace shoal::test
