// Fixtures that run one suite in every kind of context and on every route.
#pragma once

#include <gtest/gtest.h>

#include "support/eigh_run.hpp"

namespace shoal::test {

enum class Work { anything, eigh, eig, linear, lauum, cho_inverse, matmul, copy };

Work work_of(Operation operation);

struct Target {
  std::string name;  ///< Starts with "Cpu", "Gpu" or "Emulated", for test filters.
  Context::Kind kind;
  Work work = Work::anything;
  std::string_view route = {};
  std::vector<Index> sizes = {};       ///< Either side of each change of kernel within the route.
  std::optional<Operation> only = {};  ///< If the route has no other. Jobs of the others then take any route.

  [[nodiscard]] bool takes(Operation operation) const {
    return only ? only == operation : work == Work::anything || work == work_of(operation);
  }

  [[nodiscard]] bool is_emulated() const { return name.starts_with("Emulated"); }
  [[nodiscard]] bool is_vendor() const { return !route.starts_with("cpu-") && !route.starts_with("cuda-"); }

  friend std::ostream& operator<<(std::ostream& out, const Target& target) { return out << target.name; }
};

std::vector<Target> context_targets();

/// One for each route of each kind of work in each kind of context, and for the GPU's kernels emulated.
std::vector<Target> route_targets(const std::function<bool(const Target&)>& wanted);

inline std::vector<Target> targets_for(Work work) {
  return route_targets([=](const Target& target) { return work == Work::anything || target.work == work; });
}

inline std::vector<Target> real_targets() {
  return route_targets([](const Target& target) { return !target.is_emulated(); });
}

/// Skips, saying why, if the machine lacks the device or instruction set; with SHOAL_REQUIRE_GPU set, it fails instead.
class OnTarget : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override;

  [[nodiscard]] const Context& context() const { return context_; }

  /// On the target's route.
  [[nodiscard]] Plan plan(const Job& job) const;
  [[nodiscard]] Results results_of(const Job& job, const Placement& placement = {}) const {
    return run(plan(job), job, placement);
  }
  [[nodiscard]] std::string fault_of(const Job& job) const { return first_fault(job, results_of(job)); }

  /// For each scalar type, and each of the target's sizes that its route takes.
  void for_each_size(const std::function<void(ElementType type, Index n)>& f) const;

  /// The largest of those sizes, or else `most`.
  [[nodiscard]] Index largest_size(ElementType type, Index most) const;

  /// For each kind of job on the target's route, or only the plainest of each operation.
  static void for_each_kind(const std::function<void(const JobKind&)>& f, bool plainest = false);

  /// Calls `f(T{}, n)`, as `for_each_size` does.
  template <class F>
  void for_each_case(F f) const {
    for_each_size([&](ElementType type, Index n) {
      for_each_scalar([&]<class T>(T zero) {
        if (element_type<T>() == type) {
          f(zero, n);
        }
      });
    });
  }

  static EighSetup on_route() { return {GetParam().route}; }

 private:
  Context context_ = Context::cpu(2);
};

inline Status status_of(const Results& results, Index b) { return static_cast<Status>(results.back()(b).real()); }

/// Whether member b has this status, NaN for all its numbers and -1 for its pivots.
testing::AssertionResult failed(const Results& results, Index b, Status status);

/// Multiplies member b by `factor(i, j)`.
void weigh(Data& data, Index b, const std::function<std::complex<double>(Index i, Index j)>& factor);

/// Passes if `f` throws an Error with this code, whose message contains `words`.
testing::AssertionResult refuses(const std::function<void()>& f, std::string_view words,
                                 ErrorCode code = ErrorCode::invalid_argument);

}  // namespace shoal::test

// NOLINTBEGIN(bugprone-macro-parentheses): `Suite` is a name.
#define SHOAL_SUITE(Suite, targets) \
  class Suite : public OnTarget {}; \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(targets), testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)
