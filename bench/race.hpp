// Timing on the CPU.
#pragma once

#include <chrono>
#include <functional>

#include "row.hpp"

namespace shoal::bench {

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
