#include "support/large_problems.hpp"

#include <cmath>
#include <numeric>

#include "support/jobs.hpp"

namespace shoal::test {
namespace {

using Numbers = std::vector<double>;

Numbers random_numbers(Index count, unsigned stream) {
  const Data data = random_data({ElementType::float64, 1, count}, count, 1, stream);
  const auto* const first = reinterpret_cast<const double*>(data.member(0));
  return {first, first + count};
}

template <class T>
MatrixView<T> by_columns(T* data, Index rows, Index cols) {
  return matrices(data, 1, rows, cols, Layout::column_major);
}

/// NaN is skipped, as it stands for a triangle that is not stored.
double norm(const Numbers& x) {
  return std::sqrt(
      std::accumulate(x.begin(), x.end(), 0.0, [](double sum, double y) { return std::isnan(y) ? sum : sum + y * y; }));
}

/// |x - y| / (scale max(n, 4) epsilon), or infinity for NaN.
double distance(const Numbers& x, const Numbers& y, double scale, Index n) {
  const double squares = std::inner_product(x.begin(), x.end(), y.begin(), 0.0, std::plus(),
                                            [](double p, double q) { return (p - q) * (p - q); });
  const double unit = scale * static_cast<double>(std::max<Index>(n, 4)) * epsilon_of(ElementType::float64);
  return std::isnan(squares) ? HUGE_VAL : std::sqrt(squares) / unit;
}

Numbers times(const Numbers& matrix, const Numbers& x) {
  Numbers y(matrix.size() / x.size());
  for (std::size_t j = 0; j < x.size(); ++j) {
    for (std::size_t i = 0; i < y.size(); ++i) {
      y[i] += matrix[j * y.size() + i] * x[j];
    }
  }
  return y;
}

Numbers transposed_times(const Numbers& square, const Numbers& x) {
  Numbers y(x.size());
  for (std::size_t j = 0; j < x.size(); ++j) {
    y[j] = std::inner_product(x.begin(), x.end(), &square[j * x.size()], 0.0);
  }
  return y;
}

Numbers symmetric_times(const Numbers& lower, const Numbers& x) {
  Numbers y(x.size());
  for (std::size_t j = 0; j < x.size(); ++j) {
    const double* const column = &lower[j * x.size()];
    double sum = column[j] * x[j];
    for (std::size_t i = j + 1; i < x.size(); ++i) {
      sum += column[i] * x[i];
      y[i] += column[i] * x[j];
    }
    y[j] += sum;
  }
  return y;
}

}  // namespace

LargeProduct::LargeProduct(Index rows, Index cols, Index inner)
    : m(rows), n(cols), k(inner), a(random_numbers(m * k, 0)), b(random_numbers(k * n, 1)), c(m * n, NAN) {}

void LargeProduct::solve(const Context& context) {
  matmul(context, by_columns(a.data(), m, k), by_columns(b.data(), k, n), by_columns(c.data(), m, n));
}

double LargeProduct::error() const {
  const Numbers x = random_numbers(n, 2);
  const Numbers y = times(b, x);
  return distance(times(c, x), times(a, y), norm(a) * norm(y), k);
}

LargePencil::LargePencil(Index size)
    : n(size), a(random_numbers(n * n, 0)), b(random_numbers(n * n, 1)), values(n, NAN), vectors(n * n, NAN) {
  // The random part of B then has a spectral radius near 0.6.
  const double scale = 0.5 / std::sqrt(static_cast<double>(n));
  for (Index j = 0; j < n; ++j) {
    std::fill_n(&a[j * n], j, NAN);
    std::fill_n(&b[j * n], j, NAN);
    for (Index i = j; i < n; ++i) {
      b[j * n + i] = (i == j ? 1 : 0) + scale * b[j * n + i];
    }
  }
}

Status LargePencil::solve(const Context& context) {
  Status status = Status::no_convergence;
  generalized_eigh(context, by_columns(a.data(), n, n), by_columns(b.data(), n, n), shoal::vectors(values.data(), 1, n),
                   by_columns(vectors.data(), n, n), statuses(&status, 1));
  return status;
}

double LargePencil::error() const {
  if (!std::ranges::is_sorted(values)) {
    return HUGE_VAL;
  }
  // A V x = B V diag(w) x, and V^T B V x = x. B is near the identity, so the largest |w| is about the norm of A.
  const Numbers x = random_numbers(n, 2);
  Numbers weighted(n);
  std::ranges::transform(x, values, weighted.begin(), std::multiplies());
  const Numbers y = times(vectors, x);
  const double size = std::max(std::abs(values.front()), std::abs(values.back()));
  return std::max(distance(symmetric_times(a, y), symmetric_times(b, times(vectors, weighted)), size * norm(y), n),
                  distance(transposed_times(vectors, symmetric_times(b, y)), x, norm(x), n));
}

}  // namespace shoal::test
