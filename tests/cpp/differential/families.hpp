// Random matrices of the kinds that LAPACK is tested on: a spectrum or a pattern, and then a grading or a magnitude.
#pragma once

#include <random>
#include <string>

#include "support/data.hpp"

namespace shoal::test {

/// Those up to `rank_deficient` prescribe the singular values or the eigenvalues.
enum class Pattern {
  one_large,
  one_small,
  geometric,
  arithmetic,
  log_uniform,
  clustered,
  rank_deficient,
  random,
  integers,
  banded,
  zero_column,
  permutation,
  jordan,
  constant,
};

enum class Scaling {
  none,
  graded_rows,
  graded_columns,
  graded_both,
  graded_similarity,
  squares_overflow,
  squares_underflow,
  near_overflow,
  near_underflow,
  at_overflow,
  at_underflow,
};

constexpr bool is_graded(Scaling scaling) {
  return Scaling::graded_rows <= scaling && scaling <= Scaling::graded_similarity;
}

std::string_view name_of(Pattern pattern);
std::string_view name_of(Scaling scaling);

struct Family {
  Pattern pattern = Pattern::random;
  Scaling scaling = Scaling::none;
};

enum class Structure {
  general,    ///< U diag(s) V^H.
  nonnormal,  ///< U T U^H, with the spectrum on the diagonal of a quasi-triangular T.
  hermitian,
  definite,  ///< Or semidefinite, up to rounding.
};

/// One matrix, in double precision.
using Square = Batch<std::complex<double>>;

/// A seeded source of n x n matrices for one scalar type.
class Source {
 public:
  Source(ElementType type, Index n, std::seed_seq& seed) : type_(type), n_(n), generator_(seed) {}

  Family family();
  Square matrix(Family family, Structure structure);

  /// Its parts are uniform in (-1, 1).
  std::complex<double> number();
  Index below(Index end) { return static_cast<Index>(generator_() % end); }

  /// The size of the largest entry of a matrix with this scaling.
  [[nodiscard]] double magnitude(Scaling scaling) const;

 private:
  double uniform() { return static_cast<double>(generator_() >> 11) * 0x1p-53; }
  std::complex<double> phase();
  Square with_spectrum(Pattern pattern, Structure structure);
  Square with_pattern(Pattern pattern);
  void mix(Square& a, bool similarity);
  void scale(Square& a, Scaling scaling, bool hermitian);

  ElementType type_;
  Index n_;
  std::mt19937_64 generator_;
};

}  // namespace shoal::test
