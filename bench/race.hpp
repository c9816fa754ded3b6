// Timing on the CPU, and what its peers share.
#pragma once

#include <chrono>
#include <functional>

#include "row.hpp"

// Fortran takes every argument by address, and then the lengths of the character arguments.
using Text = const char*;
using Size = const int*;
using Length = std::size_t;
using Syevd = void(Text, Text, Size, void*, Size, void*, void*, Size, int*, Size, int*, Length, Length);
extern "C" {
Syevd ssyevd_, dsyevd_;  // NOLINT(readability-identifier-naming)
[[gnu::weak]] void openblas_set_num_threads(int threads);
}

namespace shoal::bench {

inline void set_blas_threads(int threads) {
  if (openblas_set_num_threads != nullptr) {
    openblas_set_num_threads(threads);
  }
}

struct Contender {
  std::string name;
  std::function<void()> prepare;
  std::function<void()> run;
  std::vector<double> nanoseconds = {};
};

/// Contenders take turns, so that a machine whose speed drifts treats them alike. In its turn each runs twice, and the
/// second run, which finds its data in the cache, is timed.
inline void race(std::vector<Contender>& contenders, Index batch) {
  constexpr int rounds = 11;
  for (int round = 0; round < rounds; ++round) {
    for (Contender& contender : contenders) {
      contender.prepare();
      contender.run();
      contender.prepare();
      const auto start = std::chrono::steady_clock::now();
      contender.run();
      const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
      contender.nanoseconds.push_back(taken.count() / static_cast<double>(batch));
    }
  }
}

}  // namespace shoal::bench
