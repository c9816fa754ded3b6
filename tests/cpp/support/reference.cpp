#include "support/reference.hpp"

#include <cmath>

namespace shoal::test {

Reference::Reference(const Data& data, Index b) : Reference(data.rows(), data.cols()) {
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) {
      (*this)(i, j) = data(b, i, j);
    }
  }
}

Reference Reference::diagonal(Index n, Wide value) {
  Reference m(n, n);
  for (Index i = 0; i < n; ++i) {
    m(i, i) = value;
  }
  return m;
}

Reference Reference::transformed(Transform transform) const {
  const bool transposed = transform == Transform::transpose || transform == Transform::adjoint;
  const bool conjugated = transform == Transform::conjugate || transform == Transform::adjoint;
  Reference m(transposed ? cols : rows, transposed ? rows : cols);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) {
      (transposed ? m(j, i) : m(i, j)) = conjugated ? std::conj((*this)(i, j)) : (*this)(i, j);
    }
  }
  return m;
}

Reference Reference::triangle(Triangle kept) const {
  Reference m = *this;
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < i; ++j) {
      (kept == Triangle::lower ? m(j, i) : m(i, j)) = 0;
    }
  }
  return m;
}

Reference Reference::times(Wide factor) const {
  Reference m = *this;
  for (Wide& entry : m.entries) {
    entry *= factor;
  }
  return m;
}

long double Reference::norm() const {
  long double largest = 0;
  for (Index i = 0; i < rows; ++i) {
    long double sum = 0;
    for (Index j = 0; j < cols; ++j) {
      const Wide entry = (*this)(i, j);
      sum += std::sqrt(entry.real() * entry.real() + entry.imag() * entry.imag());
    }
    largest = std::isnan(sum) ? HUGE_VALL : std::max(largest, sum);
  }
  return largest;
}

long double Reference::frobenius() const {
  long double sum = 0;
  for (const Wide entry : entries) {
    sum += entry.real() * entry.real() + entry.imag() * entry.imag();
  }
  return std::sqrt(sum);
}

/// By plane rotations, which have determinant one: a method that shares nothing with the one that it judges.
Wide Reference::determinant() const {
  Reference m = *this;
  Wide product = 1;
  for (Index k = 0; k < rows; ++k) {
    for (Index i = k + 1; i < rows; ++i) {
      const long double length = std::hypot(std::abs(m(k, k)), std::abs(m(i, k)));
      const Wide c = length == 0 ? 1 : m(k, k) / length;
      const Wide s = length == 0 ? 0 : m(i, k) / length;
      for (Index j = k; j < cols; ++j) {
        const Wide top = m(k, j);
        m(k, j) = std::conj(c) * top + std::conj(s) * m(i, j);
        m(i, j) = c * m(i, j) - s * top;
      }
    }
  }
  for (Index k = 0; k < rows; ++k) {  // From both ends in turn, which keeps the product of a graded diagonal in range.
    const Index i = k % 2 == 0 ? k / 2 : rows - 1 - k / 2;
    product *= m(i, i);
  }
  return product;
}

Reference operator*(const Reference& a, const Reference& b) {
  Reference c(a.rows, b.cols);
  const Reference columns = b.transformed(Transform::transpose);
  for (Index i = 0; i < c.rows; ++i) {
    for (Index j = 0; j < c.cols; ++j) {
      long double re = 0;
      long double im = 0;
      for (Index k = 0; k < a.cols; ++k) {
        const Wide& x = a(i, k);
        const Wide& y = columns(j, k);
        re += x.real() * y.real() - x.imag() * y.imag();
        im += x.real() * y.imag() + x.imag() * y.real();
      }
      c(i, j) = {re, im};
    }
  }
  return c;
}

Reference operator+(Reference a, const Reference& b) {
  std::ranges::transform(a.entries, b.entries, a.entries.begin(), std::plus());
  return a;
}

}  // namespace shoal::test
