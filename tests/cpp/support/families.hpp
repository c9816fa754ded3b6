// Hermitian matrices from formulas: random ones, and kinds on which eigensolvers are known to go wrong.
#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <random>
#include <string>

#include "support/batch.hpp"

namespace shoal::test {

/// Real and imaginary parts uniform in (-1, 1).
template <Scalar T>
Batch<T> random_hermitian(Index count, Index n, unsigned seed = 1) {
  std::mt19937_64 generator(seed);
  const auto draw = [&] { return static_cast<double>(generator() >> 11) * 0x1p-52 - 1; };
  Batch<T> a{count, n, n};
  for (Index b = 0; b < count; ++b) {
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j <= i; ++j) {
        const std::complex<double> x{draw(), is_complex<T> && j < i ? draw() : 0};
        a(b, j, i) = narrowed<T>(std::conj(x));
        a(b, i, j) = narrowed<T>(x);
      }
    }
  }
  return a;
}

struct Family {
  std::string name;
  std::function<double(Index i, Index j)> entry;  ///< For j <= i.
};

/// Q diag(spectrum) Q^T, with Q the orthogonal sine transform.
inline auto with_spectrum(Index n, const std::function<double(Index)>& spectrum) {
  return [=](Index i, Index j) {
    const double angle = std::numbers::pi / static_cast<double>(n + 1);
    double sum = 0;
    for (Index k = 0; k < n; ++k) {
      sum += spectrum(k) * std::sin(angle * static_cast<double>((i + 1) * (k + 1))) *
             std::sin(angle * static_cast<double>((j + 1) * (k + 1)));
    }
    return 2 * sum / static_cast<double>(n + 1);
  };
}

inline auto tridiagonal(const std::function<double(double)>& diagonal, const std::function<double(double)>& coupling) {
  return [=](Index i, Index j) {
    if (i == j) {
      return diagonal(static_cast<double>(i));
    }
    return i == j + 1 ? coupling(static_cast<double>(i)) : 0.0;
  };
}

template <std::floating_point R>
std::vector<Family> hard_families(Index n) {
  using Limits = std::numeric_limits<R>;
  const auto size = static_cast<double>(n);
  const double eps = Limits::epsilon();
  const double decades = Limits::max_exponent10 / 4.0;
  const auto noise = [](Index i, Index j) { return std::sin(static_cast<double>(1 + 7 * i * i + 13 * j + 3 * i * j)); };
  const auto scaled = [=](double factor) { return [=](Index i, Index j) { return noise(i, j) * factor; }; };
  const auto graded = [=](double range, bool upwards) {
    return [=](Index i, Index j) {
      const double depth = static_cast<double>(i + j) / size;
      return noise(i, j) * std::pow(10.0, -range * (upwards ? 2 - depth : depth));
    };
  };
  const auto constant = [](double value) { return [=](auto...) { return value; }; };
  using Depths = std::array<int, 6>;
  const auto powers = [](Depths depths) {
    return [=](double i) { return std::ldexp(1.0, -depths.at(static_cast<std::size_t>(i) % depths.size())); };
  };
  return {
      {"zero", constant(0)},
      {"ones", constant(1)},
      {"blocks of ones", [=](Index i, Index j) { return 2 * i / n == 2 * j / n ? 1.0 : 0.0; }},
      {"complete bipartite graph", [](Index i, Index j) { return static_cast<double>((i + j) % 2); }},
      {"identity", tridiagonal(constant(1), constant(0))},
      {"unsorted diagonal", tridiagonal([](double i) { return std::round(2 * std::sin(i)); }, constant(0))},
      {"second difference", tridiagonal(constant(2), constant(-1))},
      {"Wilkinson", tridiagonal([=](double i) { return std::abs(i - (size - 1) / 2); }, constant(1))},
      {"glued Wilkinson", tridiagonal([](double i) { return std::abs(std::fmod(i, 7) - 3); },
                                      [=](double i) { return std::fmod(i, 7) == 0 ? 50 * eps : 1; })},
      {"Clement", tridiagonal(constant(0), [=](double i) { return std::sqrt(i * (size - i)); })},
      {"couplings whose squares underflow",
       tridiagonal(constant(0),
                   [](double i) { return std::fmod(i, 2) == 0 ? std::sqrt(double{Limits::min()}) / 64 : 1; })},
      {"blocks on which the root-free QL iteration underflows",
       tridiagonal(powers(std::same_as<R, float> ? Depths{0, 0, 39, 0, 74, 40} : Depths{0, 548, 0, 506, 267, 0}),
                   powers(std::same_as<R, float> ? Depths{2000, 29, 49, 39, 0, 0} : Depths{2000, 0, 268, 0, 0, 265}))},
      {"couplings just above negligible",
       tridiagonal(constant(0), [=](double i) { return i == 1 ? 1 : 3 * eps * eps; })},
      {"identity with rounding noise", [=](Index i, Index j) { return (i == j ? 1 : 0) + 2 * eps * noise(i, j); }},
      {"exchange", [=](Index i, Index j) { return i + j == n - 1 ? 1.0 : 0.0; }},
      {"arrow", [=](Index i, Index j) { return j == 0 ? noise(i, j) : 0; }},
      {"first column whose squares are subnormal",
       [=](Index i, Index j) { return noise(i, j) * (j == 0 ? 16 * std::sqrt(double{Limits::denorm_min()}) : 1); }},
      {"sparse, of all magnitudes",
       [=](Index i, Index j) { return std::abs(noise(i, j)) < 5 / size ? std::pow(eps, 1 + noise(j, i + 1)) : 0; }},
      {"independent blocks", [=](Index i, Index j) { return i / 3 == j / 3 ? noise(i, j) : 0; }},
      {"Hilbert", [](Index i, Index j) { return 1 / static_cast<double>(i + j + 1); }},
      {"graded downwards", graded(decades, false)},
      {"graded upwards", graded(decades, true)},
      {"gently graded upwards", graded(Limits::digits10, true)},
      {"rank two", with_spectrum(n, [](Index k) { return k < 2 ? static_cast<double>(k + 1) : 0; })},
      {"three repeated eigenvalues", with_spectrum(n, [](Index k) { return static_cast<double>(k % 3 - 1); })},
      {"tight cluster", with_spectrum(n, [=](Index k) { return 1 + static_cast<double>(k) * std::sqrt(eps); })},
      {"near overflow", scaled(Limits::max() / (size + 1))},
      {"squares overflow", scaled(16 * std::sqrt(double{Limits::max()}))},
      {"near underflow", scaled(4 * Limits::min())},
      {"subnormal", scaled(1000 * Limits::denorm_min())},
  };
}

/// One member for each of `hard_families`. Complex ones are D A D^H with a diagonal unitary D, so the spectrum is kept.
template <Scalar T>
Batch<T> hard_hermitian(Index n) {
  const auto families = hard_families<RealOf<T>>(n);
  Batch<T> a{std::ssize(families), n, n};
  for (Index b = 0; b < a.count; ++b) {
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j <= i; ++j) {
        const auto x =
            families[b].entry(i, j) * std::polar(1.0, is_complex<T> ? static_cast<double>(i * i - j * j) : 0);
        a(b, j, i) = narrowed<T>(std::conj(x));
        a(b, i, j) = narrowed<T>(x);
      }
    }
  }
  return a;
}

}  // namespace shoal::test
