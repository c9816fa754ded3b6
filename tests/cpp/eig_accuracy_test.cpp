// The numerical contract of the nonsymmetric eigenproblem, on every route.
#include <cmath>
#include <numbers>

#include "support/targets.hpp"

namespace shoal::test {
namespace {

using Number = std::complex<double>;
using Formula = std::function<Number(Index i, Index j)>;

SHOAL_SUITE(EigAccuracy, targets_for(Work::eig));

double noise(Index i, Index j) { return std::sin(static_cast<double>(1 + 7 * i * i + 13 * j + 3 * i * j * j)); }

/// The largest power of ten that the tests use.
double decades_of(ElementType type) { return is_single(type) ? 35 : 300; }

/// Exchanges of rows 2k and 2k + 1, joined by h and -h. The usual shifts cycle on it (Day).
Formula day(double h) {
  return [=](Index i, Index j) -> Number {
    if ((i ^ 1) == j) {
      return 1;
    }
    return std::abs(i - j) == 1 ? h * static_cast<double>(j - i) : 0;
  };
}

/// H A H for the reflector H along the vector of ones, which hides the structure of A.
Formula disguised(Index n, const Formula& a) {
  const double weight = 2 / static_cast<double>(n);
  std::vector<Number> row_sums(n);
  std::vector<Number> column_sums(n);
  Number total = 0;
  for (Index k = 0; k < n * n; ++k) {
    row_sums[k / n] += a(k / n, k % n);
    column_sums[k % n] += a(k / n, k % n);
    total += a(k / n, k % n);
  }
  return [=](Index i, Index j) { return a(i, j) - weight * (row_sums[i] + column_sums[j]) + weight * weight * total; };
}

std::vector<std::pair<std::string, Formula>> hard_families(ElementType type, Index n) {
  const double eps = epsilon_of(type);
  const double decades = decades_of(type);
  const auto size = static_cast<double>(n);
  const auto where = [](bool condition, double value = 1) { return condition ? value : 0; };
  const auto jordan = [=](double value) {
    return [=](Index i, Index j) { return where(i == j, value) + where(j == i + 1); };
  };
  const auto scaled = [](double factor) { return [=](Index i, Index j) { return noise(i, j) * factor; }; };
  const auto graded = [=](double slope) {
    return [=](Index i, Index j) {
      return noise(i, j) * std::pow(10.0, slope * decades * (static_cast<double>(i + j) / size - 1));
    };
  };
  std::vector<std::pair<std::string, Formula>> families{
      {"zero", scaled(0)},
      {"ones", [](Index /*i*/, Index /*j*/) { return 1; }},
      {"identity with rounding noise", [=](Index i, Index j) { return where(i == j) + eps * noise(i, j); }},
      {"cyclic shift", [=](Index i, Index j) { return where(i == (j + 1) % n); }},
      {"cyclic shift upwards, plus one", [=](Index i, Index j) { return where(j == (i + 1) % n) + where(i == j); }},
      {"cycles of three", [=](Index i, Index j) { return where(i / 3 == j / 3 && i % 3 == (j + 1) % 3); }},
      {"exchange", [=](Index i, Index j) { return where(i + j == n - 1); }},
      {"skew", [](Index i, Index j) { return noise(i, j) - noise(j, i); }},
      {"skew tridiagonal", [=](Index i, Index j) { return where(i == j + 1) - where(j == i + 1); }},
      {"Jordan block", jordan(2)},
      {"nilpotent", jordan(0)},
      {"lower Jordan block", [=](Index i, Index j) { return jordan(-1)(j, i); }},
      {"dense Jordan block", disguised(n, jordan(1))},
      {"dense nilpotent", disguised(n, jordan(0))},
      {"Jordan block of rotations",
       [=](Index i, Index j) { return where((i ^ 1) == j, static_cast<double>(j - i)) + where(j == i + 2); }},
      {"triangular with equal eigenvalues", [=](Index i, Index j) { return i == j ? 1 : where(i < j, 1e4); }},
      {"zero rows", [=](Index i, Index j) { return where(i % 3 != 1, noise(i, j)); }},
      {"zero columns", [=](Index i, Index j) { return where(j % 3 != 1, noise(i, j)); }},
      {"sparse", [=](Index i, Index j) { return where(std::abs(noise(i, j)) < 3 / size, noise(j, i)); }},
      {"rank one", [](Index i, Index j) { return noise(i, 1) * noise(2, j); }},
      {"Frank", [=](Index i, Index j) { return where(i <= j + 1, size - static_cast<double>(std::max(i, j))); }},
      {"Grcar", [=](Index i, Index j) { return where(i <= j && j <= i + 3) - where(i == j + 1); }},
      {"companion", [=](Index i, Index j) { return where(i == 0, noise(j, 0)) + where(i == j + 1); }},
      {"graded upwards", graded(1)},
      {"graded downwards", graded(-1)},
      {"gently graded upwards", graded(0.1)},
      {"near overflow", scaled((is_single(type) ? 3e38 : 1.7e308) / (size + 1))},
      {"squares underflow", scaled(std::pow(10.0, -0.6 * decades))},
      {"subnormal", scaled(is_single(type) ? 1e-41 : 1e-320)},
  };
  for (const double h : {1e-1, 1e-3, 1e-6, 1e-10, 1e-14}) {
    families.emplace_back("Day, h = " + std::to_string(std::log10(h)), day(h));
  }
  return families;
}

/// A complex matrix is turned by a diagonal unitary similarity and a phase, which keeps its difficulty.
Job job_on(const std::vector<Formula>& members, ElementType type, Index n, Spectrum wanted, bool balance = true,
           bool turned = false) {
  Job job = eig_job({type, std::ssize(members), n}, wanted, balance);
  for (Index b = 0; b < std::ssize(members); ++b) {
    job.inputs[0].fill(b, [&](Index i, Index j) {
      const double angle = turned && detail::is_complex(type) ? static_cast<double>(i * i - j * j + b % 2) : 0;
      return angle == 0 ? members[b](i, j) : members[b](i, j) * std::polar(1.0, angle);
    });
  }
  return job;
}

/// The largest distance from an expected eigenvalue to the nearest one that is found and not yet taken.
double distance(const Data& found, Index b, const std::function<Number(Index)>& expected) {
  std::vector<Number> left(found.rows());
  for (Index k = 0; k < found.rows(); ++k) {
    left[k] = found(b, k);
  }
  double worst = 0;
  for (Index k = 0; k < found.rows(); ++k) {
    const auto nearest = std::ranges::min_element(left, {}, [&](Number x) { return std::abs(x - expected(k)); });
    worst = std::isnan(std::abs(*nearest)) ? HUGE_VAL : std::max(worst, std::abs(*nearest - expected(k)));
    left.erase(nearest);
  }
  return worst;
}

TEST_P(EigAccuracy, SolvesTheHardFamiliesWithAndWithoutBalancing) {
  for_each_size([&](ElementType type, Index n) {
    const auto families = hard_families(type, n);
    std::vector<Formula> members;
    std::ranges::transform(families, std::back_inserter(members), [](const auto& family) { return family.second; });
    for (const bool balance : {false, true}) {
      if (GetParam().is_emulated() && n > 10) {
        return;
      }
      const Job job = job_on(members, type, n, Spectrum::pairs, balance, true);
      const Results results = results_of(job);
      for (Index b = 0; b < job.problem.batch; ++b) {
        EXPECT_EQ(fault(job, results, b), "") << families[b].first << ", balance " << balance;
        // Others in lockstep take other numbers of sweeps, on other blocks.
        EXPECT_TRUE(GetParam().is_vendor() || (b + n) % 4 != 0 || results_of(job.part(b)) == part_of(results, b))
            << families[b].first << " alone";
      }
      EXPECT_EQ(fault_of(job_on(members, type, n, Spectrum::values, balance, true)), "") << "without vectors";
    }
  });
}

TEST_P(EigAccuracy, FindsKnownSpectra) {
  for_each_size([&](ElementType type, Index n) {
    const auto size = static_cast<double>(n);
    const Formula cycle = [=](Index i, Index j) { return i == (j + 1) % n ? 1 : 0; };
    const Formula skew = [](Index i, Index j) { return std::abs(i - j) == 1 ? static_cast<double>(i - j) : 0; };
    const Data values = results_of(job_on({cycle, skew}, type, n, Spectrum::values))[0];
    const auto angle = [](Index k, double parts) { return std::numbers::pi * static_cast<double>(k) / parts; };
    const double bound = 4 * (size + 4) * epsilon_of(type);
    EXPECT_LE(distance(values, 0, [&](Index k) { return std::polar(1.0, angle(2 * k, size)); }), bound);
    EXPECT_LE(distance(values, 1, [&](Index k) { return Number(0, 2 * std::cos(angle(k + 1, size + 1))); }), bound);
  });
}

TEST_P(EigAccuracy, ConvergesOnAllOfDaysFamilies) {
  const auto step = [](Index b) { return std::pow(10.0, -0.25 * static_cast<double>(b)); };
  constexpr Index count = 64;
  std::vector<Formula> members(count);
  for (Index b = 0; b < count; ++b) {
    members[b] = day(step(b));
  }
  // Two rotations with nearly equal rates, weakly joined, between entries of very different sizes. Unbalanced,
  // Francis's shifts wander for ever on about one in fifty.
  for (Index b = 0; b < 4 * count; ++b) {
    const double large = 4e9 * (b % 4 == 0 ? step(b / 2) : 1 + static_cast<double>(b) / 32);
    const double link = b % 8 == 0 ? 0.3 : 300;
    const std::array<double, 16> entries{0, 90, 0, link, -large, 0, -link, 0, 0, -link, 0, large, 0, 0, -90, 0};
    members.emplace_back([=](Index i, Index j) { return entries.at(4 * i + j); });
  }
  for (const ElementType type : scalar_types) {
    for (const bool balance : {false, true}) {
      const Job job = job_on(members, type, 4, Spectrum::values, balance);
      const Results results = results_of(job);
      EXPECT_EQ(first_fault(job, results), "");
      for (Index b = 0; b < count; ++b) {
        const Number root(std::sqrt(1 - step(b) * step(b) / 4), step(b) / 2);
        const std::array expected{root, std::conj(root), -root, -std::conj(root)};
        EXPECT_LE(distance(results[0], b, [&](Index k) { return expected.at(k); }), 32 * epsilon_of(type)) << b;
      }
    }
  }
}

TEST_P(EigAccuracy, AStalledTinyMatrixDropsOnlyCouplingsThatAreSmallBesideItself) {
  // Its square is zero but for rounding errors, and it takes over sixty sweeps.
  static constexpr std::array entries{-0x1.d9db52f069737p-975, -0x1.af386b1afb1c9p-971, -0x1p-970,
                                      0x1.3f2a54247a27ep-972,  -0x1.b24b9573ff054p-975, 0x1.d89d0aa938db2p-980,
                                      -0x1.ab6135e5a399p-973,  0x1.06d661951aa36p-973,  0x1.52affa60c9592p-974,
                                      -0x1.fca9143c32367p-974, 0x1.b72f0eed2f417p-973,  -0x1.67681ae90aa28p-973,
                                      0x1.c7e48ee1a8143p-974,  -0x1.19879b667003p-971,  -0x1.f7791dc2343a2p-975,
                                      -0x1.4469744667564p-973};
  const Formula tiny = [](Index i, Index j) { return entries.at(4 * i + j); };
  EXPECT_EQ(fault_of(job_on({tiny}, ElementType::float64, 4, Spectrum::pairs)), "");
}

TEST_P(EigAccuracy, BalancingUndoesAScalingOverTheWholeRange) {
  for_each_size([&](ElementType type, Index n) {
    // D S D^-1 for a symmetric S. Its entries run from 1e-300 to 1e300.
    const auto weight = [&](Index i) {
      return std::exp2(
          std::round(decades_of(type) * 3.32 * (static_cast<double>(i * 5 % n) / std::max(n - 1.0, 1.0) - 0.5)));
    };
    const Formula symmetric = [](Index i, Index j) { return noise(i, j) + noise(j, i); };
    const Formula skewed = [&](Index i, Index j) { return symmetric(i, j) * (weight(i) / weight(j)); };
    const Results results = results_of(job_on({symmetric, skewed}, type, n, Spectrum::pairs));
    const double bound = 16 * static_cast<double>(n) * std::sqrt(static_cast<double>(n)) * epsilon_of(type);
    EXPECT_LE(distance(results[0], 1, [&](Index k) { return results[0](0, k); }), bound);
    // D^-1 times a vector is one of S's. Single precision cannot hold the ratios of its components.
    for (Index j = 0; !is_single(type) && j < n; ++j) {
      double largest = 0;
      double residual = 0;
      for (Index i = 0; i < n; ++i) {
        Number sum = -results[0](1, j) * (results[1](1, i, j) / weight(i));
        for (Index k = 0; k < n; ++k) {
          sum += symmetric(i, k) * (results[1](1, k, j) / weight(k));
        }
        largest = std::max(largest, std::abs(results[1](1, i, j)) / weight(i));
        residual = std::max(residual, std::abs(sum));
      }
      EXPECT_LE(residual, 4 * bound * largest) << "vector " << j;
    }
    if (n >= 8) {
      const Results unbalanced = results_of(job_on({skewed}, type, n, Spectrum::values, false));
      EXPECT_GT(distance(unbalanced[0], 0, [&](Index k) { return results[0](0, k); }), 1e-3);
    }
  });
}

TEST_P(EigAccuracy, BalancingReadsOffTheEigenvaluesOfAShuffledTriangle) {
  for_each_size([&](ElementType type, Index n) {
    // Each member has an order of its own, and a diagonal from 1e-200 to 1e200.
    const auto diagonal = [&](Index i) {
      return std::exp2(std::round(noise(i, 0) * decades_of(type) * (is_single(type) ? 1.8 : 2.2)));
    };
    std::vector<Formula> members;
    for (Index b = 0; b < 9; ++b) {
      const auto place = [=](Index i) { return (i % 2 == 0 ? i / 2 + b : n - 1 - i / 2 + b) % n; };
      members.emplace_back([=](Index i, Index j) {
        return i == j ? diagonal(i) : place(i) < place(j) ? noise(i, j) : 0;
      });
    }
    const Job job = job_on(members, type, n, Spectrum::pairs);
    const Results results = results_of(job);
    EXPECT_EQ(first_fault(job, results), "");
    for (Index b = 0; b < 9; ++b) {
      EXPECT_EQ(distance(results[0], b, diagonal), 0) << "member " << b;
    }
  });
}

TEST_P(EigAccuracy, KeepsTheSmallEigenvaluesOfAGradedMatrix) {
  // The coupling is below the rounding error of the diagonal, yet dropping it would double the small eigenvalue.
  for (const ElementType type : scalar_types) {
    const double tiny = epsilon_of(type) / 64;
    const std::array<double, 9> entries{3, 1, 1, 1, 1, 1, 0, tiny, 2 * tiny};
    const Formula graded = [&](Index i, Index j) { return entries.at(3 * i + j); };
    const Data values = results_of(job_on({graded}, type, 3, Spectrum::values, false))[0];
    EXPECT_NEAR(std::abs(values(0, 0) * values(0, 1) * values(0, 2)) / (2 * tiny), 1, 64 * epsilon_of(type));
  }
}

TEST_P(EigAccuracy, TakesABlockOfTwoRowsWhoseCouplingsDifferByMoreThanTheRange) {
  for (const ElementType type : scalar_types) {
    const double large = std::pow(10.0, 0.55 * decades_of(type));
    const std::array<double, 4> entries{1 / large, large, 4 / large, 0};
    const Formula lopsided = [&](Index i, Index j) { return entries.at(2 * i + j); };
    const Data values = results_of(job_on({lopsided}, type, 2, Spectrum::values))[0];
    EXPECT_LE(distance(values, 0, [](Index k) { return k == 0 ? 2 : -2; }), 8 * epsilon_of(type));
    const Job unbalanced = job_on({lopsided}, type, 2, Spectrum::pairs, false);
    EXPECT_EQ(fault_of(unbalanced), "");
  }
}

TEST_P(EigAccuracy, ANonfiniteMemberGetsItsStatusAndHarmsNoOther) {
  for_each_kind(
      [&](const JobKind& kind) {
        for_each_size([&](ElementType type, Index n) {
          Job job = kind.make({type, 5, n});
          const Results clean = results_of(job);
          // A lone infinity off the diagonal would keep a careless balancing busy for ever.
          job.inputs[0].fill(1, [&](Index i, Index j) { return i == 0 && j == n - 1 ? HUGE_VAL : i == j ? 1 : 0; });
          job.inputs[0].set(3, n - 1, 0, detail::is_complex(type) ? Number(1, NAN) : NAN);
          const Results results = results_of(job);
          for (Index b = 0; b < 5; ++b) {
            EXPECT_TRUE(b % 2 == 1 ? failed(results, b, Status::nonfinite)
                                   : testing::AssertionResult(part_of(results, b) == part_of(clean, b)));
          }
        });
      },
      GetParam().is_emulated());
}

TEST_P(EigAccuracy, ARealMatrixHasExactlyConjugatePairsAndRealVectorsOtherwise) {
  for_each_size([&](ElementType type, Index n) {
    if (detail::is_complex(type)) {
      return;
    }
    const Results results = results_of(eig_job({type, 3, n}, Spectrum::pairs));
    for (Index b = 0; b < 3; ++b) {
      for (Index j = 0; j < n; ++j) {
        const double imaginary = results[0](b, j).imag();
        const Index partner = imaginary > 0 ? j + 1 : imaginary < 0 ? j - 1 : j;
        ASSERT_TRUE(0 <= partner && partner < n);
        EXPECT_EQ(results[0](b, j), std::conj(results[0](b, partner)));
        for (Index i = 0; i < n; ++i) {
          EXPECT_EQ(results[1](b, i, j), std::conj(results[1](b, i, partner)));
        }
      }
    }
  });
}

TEST_P(EigAccuracy, EveryOutputHoldsPartsOfTheSameEigenvalues) {
  for_each_size([&](ElementType type, Index n) {
    const auto results_for = [&](Spectrum wanted) { return results_of(eig_job({type, 3, n}, wanted)); };
    const Data values = results_for(Spectrum::values)[0];
    const Results split = results_for(Spectrum::split);
    const Data abscissa = results_for(Spectrum::abscissa)[0];
    EXPECT_TRUE(results_for(Spectrum::real)[0] == split[0]);
    for (Index b = 0; b < 3; ++b) {
      double largest = -HUGE_VAL;
      for (Index j = 0; j < n; ++j) {
        EXPECT_EQ(values(b, j), Number(split[0](b, j).real(), split[1](b, j).real()));
        largest = std::max(largest, values(b, j).real());
      }
      EXPECT_EQ(abscissa(b), largest);
    }
  });
}

TEST_P(EigAccuracy, ForbiddingImaginaryPartsForgivesOnlyRoundingError) {
  for_each_size([&](ElementType type, Index n) {
    // A rotation in the last two rows, beside eigenvalues that are far larger, or only a little complex.
    const auto rotating = [&](double others, double rate) -> Formula {
      return [=](Index i, Index j) {
        if (i == j) {
          return i < n - 2 ? others : 1;
        }
        return std::min(i, j) == n - 2 ? rate * static_cast<double>(i - j) : 0;
      };
    };
    const std::vector<Formula> members{[](Index i, Index j) { return noise(i, j) + noise(j, i); },
                                       disguised(n, [](Index i, Index j) { return i == j ? i % 2 : 0; }),
                                       rotating(1e20, 1), rotating(1, 1e-3)};
    Job job = job_on(members, type, n, Spectrum::only_real);
    job.inputs[0].fill(0, [&](Index i, Index j) { return Number(members[0](i, j).real(), noise(i, j) - noise(j, i)); });
    const Results results = results_of(job);
    EXPECT_EQ(fault(job, results, 0) + fault(job, results, 1), "");
    for (Index b = 2; n >= 2 && b < 4; ++b) {
      EXPECT_TRUE(failed(results, b, Status::complex_eigenvalue));
    }
  });
}

}  // namespace
}  // namespace shoal::test
