// Single float64 problems, column-major in pageable memory, that are too large to judge but by a random vector.
// Errors are backward errors in units of max(n, 4) epsilon.
#pragma once

#include <vector>

#include "shoal/shoal.hpp"

namespace shoal::test {

struct LargeProduct {
  LargeProduct(Index rows, Index cols, Index inner);

  /// c <- a b.
  void solve(const Context& context);
  [[nodiscard]] double error() const;

  Index m;
  Index n;
  Index k;
  std::vector<double> a;
  std::vector<double> b;
  std::vector<double> c;
};

/// The upper triangles of A and B are NaN.
struct LargePencil {
  explicit LargePencil(Index size);

  [[nodiscard]] Status solve(const Context& context);

  /// The worse of the residual and the loss of B-orthogonality; infinite unless the values ascend.
  [[nodiscard]] double error() const;

  Index n;
  std::vector<double> a;
  std::vector<double> b;
  std::vector<double> values;
  std::vector<double> vectors;
};

}  // namespace shoal::test
