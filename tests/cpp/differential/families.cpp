#include "differential/families.hpp"

#include <cmath>
#include <numeric>

namespace shoal::test {
namespace {

using Number = std::complex<double>;

constexpr std::array<std::string_view, 14> pattern_names{
    "one large", "one small", "geometric", "arithmetic",  "log-uniform", "clustered", "rank-deficient",
    "random",    "integers",  "banded",    "zero column", "permutation", "Jordan",    "constant"};

constexpr std::array<std::string_view, 11> scaling_names{
    "unscaled",          "graded rows",   "graded columns", "graded",      "graded similarity", "squares overflow",
    "squares underflow", "near overflow", "near underflow", "at overflow", "at underflow"};

Square zeros(Index n) { return {1, n, n, std::vector<Number>(n * n)}; }

/// A <- (I - 2 v v^H) A for a unit v on the last rows, or A <- A (I - 2 v v^H) on the last columns.
void reflect(Square& a, const std::vector<Number>& v, bool from_left) {
  const Index first = a.rows - std::ssize(v);
  for (Index line = 0; line < a.rows; ++line) {
    const auto entry = [&](Index k) -> Number& { return from_left ? a(0, first + k, line) : a(0, line, first + k); };
    Number sum = 0;
    for (Index k = 0; k < std::ssize(v); ++k) {
      sum += entry(k) * (from_left ? std::conj(v[k]) : v[k]);
    }
    for (Index k = 0; k < std::ssize(v); ++k) {
      entry(k) -= 2.0 * sum * (from_left ? v[k] : std::conj(v[k]));
    }
  }
}

/// G G^H, in the lower triangle.
Square gram_of(const Square& g) {
  Square a = zeros(g.rows);
  for (Index i = 0; i < g.rows; ++i) {
    for (Index j = 0; j <= i; ++j) {
      for (Index k = 0; k < g.rows; ++k) {
        a(0, i, j) += g(0, i, k) * std::conj(g(0, j, k));
      }
    }
  }
  return a;
}

void mirror_lower(Square& a) {
  for (Index i = 0; i < a.rows; ++i) {
    a(0, i, i).imag(0);
    for (Index j = 0; j < i; ++j) {
      a(0, j, i) = std::conj(a(0, i, j));
    }
  }
}

}  // namespace

std::string_view name_of(Pattern pattern) { return pattern_names.at(static_cast<std::size_t>(pattern)); }
std::string_view name_of(Scaling scaling) { return scaling_names.at(static_cast<std::size_t>(scaling)); }

Family Source::family() {
  return {static_cast<Pattern>(below(std::ssize(pattern_names))),
          below(3) == 0 ? Scaling::none : static_cast<Scaling>(1 + below(std::ssize(scaling_names) - 1))};
}

Number Source::number() { return {2 * uniform() - 1, detail::is_complex(type_) ? 2 * uniform() - 1 : 0}; }

Number Source::phase() {
  const Number x = number();
  return x == 0.0 ? 1 : x / std::sqrt(std::norm(x));
}

double Source::magnitude(Scaling scaling) const {
  const double largest = is_single(type_) ? 0x1p127 : 0x1p1023;
  const double smallest = is_single(type_) ? 0x1p-126 : 0x1p-1022;
  const double room = 8 * static_cast<double>(n_);  // For norms and eigenvalues, which exceed the entries.
  switch (scaling) {
    case Scaling::squares_overflow:
      return 4 * std::sqrt(largest);
    case Scaling::squares_underflow:
      return std::sqrt(smallest) / 4;
    case Scaling::near_overflow:
      return largest * epsilon_of(type_);
    case Scaling::near_underflow:
      return smallest / epsilon_of(type_);
    case Scaling::at_overflow:
      return largest / room;
    case Scaling::at_underflow:
      return smallest * room;
    default:
      return 1;
  }
}

Square Source::matrix(Family family, Structure structure) {
  const bool prescribed = family.pattern <= Pattern::rank_deficient;
  Square a = prescribed ? with_spectrum(family.pattern, structure) : with_pattern(family.pattern);
  if (!prescribed && structure == Structure::definite) {
    a = gram_of(a);
  }
  const bool hermitian = structure >= Structure::hermitian;
  if (hermitian) {
    mirror_lower(a);
  }
  scale(a, family.scaling, hermitian);
  return a;
}

Square Source::with_spectrum(Pattern pattern, Structure structure) {
  const double eps = epsilon_of(type_);
  const double least = std::array{0.5, std::sqrt(eps), 10 * eps}.at(below(3));
  const Index rank = n_ == 1 ? 1 : 1 + below(n_ - 1);
  const auto modulus = [&](Index k) -> double {
    const double depth = static_cast<double>(k) / static_cast<double>(std::max<Index>(n_ - 1, 1));
    switch (pattern) {
      case Pattern::one_large:
        return k == 0 ? 1 : least;
      case Pattern::one_small:
        return k == n_ - 1 ? least : 1;
      case Pattern::geometric:
        return std::pow(least, depth);
      case Pattern::arithmetic:
        return 1 - depth * (1 - least);
      case Pattern::log_uniform:
        return std::pow(least, uniform());
      case Pattern::clustered:
        return (k < rank ? 1 : 0.5) + least * uniform() / 8;
      default:
        return k < rank ? 1 - depth / 2 : 0;
    }
  };
  const bool positive = structure == Structure::definite || below(3) == 0;
  Square a = zeros(n_);
  for (Index k = 0; k < n_; ++k) {
    const Number turn = positive ? 1 : phase();
    a(0, k, k) = modulus(k) * (structure == Structure::hermitian ? std::copysign(1.0, turn.real()) : turn);
  }
  if (structure == Structure::nonnormal) {
    const double departure = static_cast<double>(below(3)) / std::sqrt(static_cast<double>(n_));
    for (Index k = 0; k < n_ * n_; ++k) {
      a.entries[k] += k / n_ < k % n_ ? departure * number() : 0;
    }
    for (Index k = 1; !positive && k < n_; k += 2 + below(2)) {  // Conjugate pairs.
      const Number pair = std::polar(std::abs(a(0, k, k)), 3 * uniform());
      a(0, k - 1, k - 1) = a(0, k, k) = pair.real();
      a(0, k - 1, k) = pair.imag();
      a(0, k, k - 1) = -pair.imag();
    }
  }
  mix(a, structure != Structure::general);
  return a;
}

/// By products of random reflectors of every length.
void Source::mix(Square& a, bool similarity) {
  std::vector<Number> v;
  for (Index length = 2; length <= n_; ++length) {
    for (const bool from_left : {true, false}) {
      if (from_left || !similarity) {
        v.resize(length);
        std::ranges::generate(v, [&] { return number(); });
        const double norm = std::sqrt(
            std::accumulate(v.begin(), v.end(), 0.0, [](double sum, Number x) { return sum + std::norm(x); }));
        std::ranges::for_each(v, [&](Number& x) { x /= norm; });
      }
      reflect(a, v, from_left);
    }
  }
}

Square Source::with_pattern(Pattern pattern) {
  const Index chosen = below(n_);
  const Index lower_width = below(3);
  const Index upper_width = below(3);
  const auto whole = [&] {
    const Number x = 1.5 * number();
    return Number(std::round(x.real()), std::round(x.imag()));
  };
  const Number common = whole();
  const auto entry = [&](Index i, Index j) -> Number {
    switch (pattern) {
      case Pattern::integers:
        return whole();
      case Pattern::banded:
        return i - j <= lower_width && j - i <= upper_width ? number() : 0;
      case Pattern::zero_column:
        return j == chosen || (i == chosen && lower_width > 0) ? 0 : number();
      case Pattern::permutation:
        return (i + chosen) % n_ != j ? 0 : lower_width == 0 ? phase() : 1;
      case Pattern::jordan:
        return i == j ? common : i - j == (lower_width == 0 ? -1 : 1) ? 1 : 0;
      case Pattern::constant:
        return common;
      default:
        return number();
    }
  };
  Square a = zeros(n_);
  for (Index k = 0; k < n_ * n_; ++k) {
    a.entries[k] = entry(k / n_, k % n_);
  }
  return a;
}

void Source::scale(Square& a, Scaling scaling, bool hermitian) {
  if (is_graded(scaling)) {
    const double least = std::pow(epsilon_of(type_), 2 * uniform());
    const bool upwards = below(2) == 0;
    std::vector<double> weights(n_);
    for (Index k = 0; k < n_; ++k) {
      weights[upwards ? n_ - 1 - k : k] =
          std::pow(least, static_cast<double>(k) / static_cast<double>(std::max<Index>(n_ - 1, 1)));
    }
    for (Index k = 0; k < n_ * n_; ++k) {
      const double row = weights[k / n_];
      const double column = weights[k % n_];
      a.entries[k] *= hermitian || scaling == Scaling::graded_both ? row * column
                      : scaling == Scaling::graded_similarity      ? row / column
                      : scaling == Scaling::graded_rows            ? row
                                                                   : column;
    }
  } else if (scaling != Scaling::none) {
    const double largest = std::abs(*std::ranges::max_element(a.entries, {}, [](Number x) { return std::norm(x); }));
    const double wanted = magnitude(scaling);
    std::ranges::for_each(a.entries, [&](Number& x) { x = largest == 0 ? x : x / largest * wanted; });
  }
}

}  // namespace shoal::test
