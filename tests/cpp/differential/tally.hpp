// What a run has found for one operation, and the table of all.
#pragma once

#include <map>
#include <set>
#include <span>

#include "differential/families.hpp"

namespace shoal::test {

struct Finding {
  double ratio = 0;
  Family family;
  ElementType type = ElementType::float32;
  Index n = 0;
};

struct Tally {
  struct Wrong {
    Index count = 0;
    std::string example;
  };

  Index count = 0;
  Finding worst;
  Finding lapack_worst;
  Index both_fail = 0;
  Index shoal_fails = 0;
  Index lapack_fails = 0;
  Index lapack_wrong = 0;
  std::set<std::string_view> routes;
  std::map<std::string, Wrong> wrong;  ///< By route and scaling.

  void include(const Tally& other);
};

std::string describe(const Finding& finding);

/// Takes a tally for each of `subjects`. Returns the number of wrong answers.
Index print_report(std::span<const Tally> tallies);

}  // namespace shoal::test
