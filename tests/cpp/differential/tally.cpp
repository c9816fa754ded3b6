#include "differential/tally.hpp"

#include <iomanip>
#include <iostream>
#include <sstream>

#include "differential/subjects.hpp"

namespace shoal::test {

void Tally::include(const Tally& other) {
  count += other.count;
  worst = other.worst.ratio > worst.ratio ? other.worst : worst;
  lapack_worst = other.lapack_worst.ratio > lapack_worst.ratio ? other.lapack_worst : lapack_worst;
  both_fail += other.both_fail;
  shoal_fails += other.shoal_fails;
  lapack_fails += other.lapack_fails;
  lapack_wrong += other.lapack_wrong;
  routes.insert(other.routes.begin(), other.routes.end());
  for (const auto& [key, theirs] : other.wrong) {
    Wrong& own = wrong[key];
    own.example = own.count == 0 ? theirs.example : own.example;
    own.count += theirs.count;
  }
}

std::string describe(const Finding& finding) {
  std::ostringstream text;
  text << std::setprecision(3) << finding.ratio << " (" << name_of(finding.family.pattern) << ", "
       << name_of(finding.family.scaling) << ", " << detail::name_of(finding.type) << ", n = " << finding.n << ')';
  return text.str();
}

Index print_report(std::span<const Tally> tallies) {
  const auto row = [](auto name, auto count, const auto& worst, auto theirs, auto... counts) {
    std::cout << std::left << std::setw(21) << name << std::right << std::setw(8) << count << "  " << std::left
              << std::setw(65) << worst << std::right << std::setprecision(3) << std::setw(9) << theirs;
    ((std::cout << std::setw(8) << counts), ...);
  };
  row("", "", "", "LAPACK's", "LAPACK", "both", "Shoal", "LAPACK");
  std::cout << '\n';
  row("operation", "matrices", "Shoal's worst ratio", "worst", "wrong", "fail", "fails", "fails");
  std::cout << "  routes\n";
  Index total = 0;
  Index wrong = 0;
  std::ostringstream examples;
  for (std::size_t k = 0; k < tallies.size(); ++k) {
    const Tally& tally = tallies[k];
    if (tally.count == 0) {
      continue;
    }
    row(subjects()[k].name, tally.count, describe(tally.worst), tally.lapack_worst.ratio, tally.lapack_wrong,
        tally.both_fail, tally.shoal_fails, tally.lapack_fails);
    std::cout << ' ';
    for (const std::string_view route : tally.routes) {
      std::cout << ' ' << route;
    }
    std::cout << '\n';
    total += tally.count;
    for (const auto& [key, found] : tally.wrong) {
      wrong += found.count;
      examples << "WRONG " << subjects()[k].name << ", " << key << ": " << found.count << ", such as " << found.example
               << '\n';
    }
  }
  std::cout << examples.str() << total << " matrices, " << wrong << " wrong answers from Shoal\n";
  return wrong;
}

}  // namespace shoal::test
