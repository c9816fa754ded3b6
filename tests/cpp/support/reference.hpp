// One matrix in extended precision and range, in which results are judged.
#pragma once

#include "shoal/argument.hpp"
#include "support/data.hpp"

namespace shoal::test {

using Wide = std::complex<long double>;

/// What backward errors are measured in: max(n, 4) epsilon.
inline double error_unit(ElementType type, Index n) {
  return static_cast<double>(std::max<Index>(n, 4)) * epsilon_of(type);
}

struct Reference {
  Reference(Index row_count, Index col_count) : rows(row_count), cols(col_count), entries(rows * cols) {}
  Reference(const Data& data, Index b);

  static Reference diagonal(Index n, Wide value);

  Wide& operator()(Index i, Index j) { return entries[i * cols + j]; }
  const Wide& operator()(Index i, Index j) const { return entries[i * cols + j]; }

  [[nodiscard]] Reference transformed(Transform transform) const;
  /// With zeros in the other triangle.
  [[nodiscard]] Reference triangle(Triangle kept) const;
  [[nodiscard]] Reference times(Wide factor) const;
  /// The largest sum of moduli along a row; infinite if there is a NaN.
  [[nodiscard]] long double norm() const;
  [[nodiscard]] long double frobenius() const;
  [[nodiscard]] Wide determinant() const;

  Index rows;
  Index cols;
  std::vector<Wide> entries;
};

Reference operator*(const Reference& a, const Reference& b);
Reference operator+(Reference a, const Reference& b);
inline Reference operator-(const Reference& a, const Reference& b) { return a + b.times(-1); }

}  // namespace shoal::test
