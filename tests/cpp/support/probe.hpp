// Judges large results in O(n^2), by their action on random vectors.
#pragma once

#include <cmath>
#include <random>
#include <string>

#include "shoal/argument.hpp"
#include "support/data.hpp"

namespace shoal::test {

using Probe = std::vector<std::complex<double>>;

inline std::string type_and_size(ElementType type, Index n) {
  return std::string(detail::name_of(type)) + ", n = " + std::to_string(n);
}

/// Real, and uniform in (-1, 1).
inline Probe random_probe(Index n) {
  std::mt19937_64 generator(n);
  Probe x(n);
  std::ranges::generate(x, [&] { return std::uniform_real_distribution(-1.0, 1.0)(generator); });
  return x;
}

/// M x, for the M with `entry(i, j)`.
template <class Entry>
Probe times(Index rows, Entry entry, const Probe& x) {
  Probe product(rows);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < std::ssize(x); ++j) {
      product[i] += entry(i, j) * x[j];
    }
  }
  return product;
}

inline auto entries_of(const Data& data, Index b) {
  return [&data, b](Index i, Index j) { return data(b, i, j); };
}

inline bool lies_in(Triangle triangle, Index i, Index j) { return triangle == Triangle::lower ? i >= j : i <= j; }

inline auto triangle_of(const Data& data, Index b, Triangle triangle) {
  return [&data, b, triangle](Index i, Index j) { return lies_in(triangle, i, j) ? data(b, i, j) : 0.0; };
}

inline auto hermitian_of(const Data& data, Index b, Triangle triangle) {
  return [&data, b, triangle](Index i, Index j) -> std::complex<double> {
    if (i == j) {
      return data(b, i, i).real();
    }
    return lies_in(triangle, i, j) ? data(b, i, j) : std::conj(data(b, j, i));
  };
}

template <class Entry>
auto adjoint_of(Entry entry) {
  return [=](Index i, Index j) { return std::conj(entry(j, i)); };
}

/// Their distance over the length of `expected`, in units of sqrt(n) epsilon: what rounding errors of random signs add
/// up to in a well-conditioned problem. NaN fails every comparison.
inline double probe_error(const Probe& found, const Probe& expected, ElementType type) {
  double distance = 0;
  double length = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    distance += std::norm(found[i] - expected[i]);
    length += std::norm(expected[i]);
  }
  return std::sqrt(distance / length / static_cast<double>(found.size())) / epsilon_of(type);
}

}  // namespace shoal::test
