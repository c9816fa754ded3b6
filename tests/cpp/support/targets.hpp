// Fixtures that run one suite in every kind of context and on every route.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>
#include <string>

#include "core/element.hpp"
#include "shoal/error.hpp"
#include "shoal/info.hpp"
#include "support/eigh_run.hpp"

namespace shoal::test {

struct Target {
  std::string name;  ///< Starts with "Cpu" or "Gpu", for test filters.
  Context::Kind kind;
  std::string_view route = {};
  std::vector<Index> sizes = {};  ///< Either side of each change of kernel within the route.
  bool capturable = false;

  friend std::ostream& operator<<(std::ostream& out, const Target& target) { return out << target.name; }
};

inline std::vector<Target> context_targets() {
  return {{"Cpu", Context::Kind::cpu}, {"Gpu", Context::Kind::cuda}, {"GpuOffload", Context::Kind::cuda_offload}};
}

inline std::vector<Target> eigh_targets() {
  using enum Context::Kind;
  return {{"CpuLaneFixed", cpu, "cpu-lane-fixed", {1, 2, 3, 4}},
          {"CpuLane", cpu, "cpu-lane", {1, 2, 5, 8, 15, 32, 37}},
          {"CpuLapack", cpu, "lapack", {1, 2, 33}},
          {"CpuLapackThreaded", cpu, "lapack-threaded", {1, 34}},
          {"GpuLane", cuda, "cuda-lane", {1, 2, 3, 4, 5, 6, 7, 8}, true},
          {"GpuTeam", cuda, "cuda-team", {1, 2, 8, 9, 12, 13, 16, 17, 24, 25, 32}, true},
          {"GpuCusolverBatched", cuda, "cusolver-batched", {1, 3, 33, 40, 64, 65}},
          {"GpuCusolver", cuda, "cusolver", {1, 33}},
          {"GpuOffloadLane", cuda_offload, "cuda-lane", {1, 3}},
          {"GpuOffloadTeam", cuda_offload, "cuda-team", {13}},
          {"GpuOffloadCusolverBatched", cuda_offload, "cusolver-batched", {33}},
          {"GpuOffloadCusolver", cuda_offload, "cusolver", {5}}};
}

/// Skips, saying why, if the machine lacks the device or instruction set; with SHOAL_REQUIRE_GPU set, it fails instead.
class OnTarget : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    try {
      if (GetParam().kind == Context::Kind::cpu) {
        EighPlan<float>(context_, 1, 1);
      } else {
        context_ = GetParam().kind == Context::Kind::cuda ? Context::cuda() : Context::cuda_offload();
      }
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::unavailable) << error.what();
      ASSERT_TRUE(GetParam().kind == Context::Kind::cpu || std::getenv("SHOAL_REQUIRE_GPU") == nullptr) << error.what();
      GTEST_SKIP() << error.what();
    }
  }

  [[nodiscard]] const Context& context() const { return context_; }

  static EighSetup on_route() { return {.options = {.route = GetParam().route}}; }

  /// Calls `f(T{}, n)` for each scalar type and each of the target's sizes that its route takes.
  template <class F>
  void for_each_case(F f) const {
    for_each_scalar([&]<class T>(T zero) {
      for (const Index n : GetParam().sizes) {
        if (std::ranges::count(eigh_routes(context_, element_type<T>(), n), GetParam().route) == 1) {
          SCOPED_TRACE(std::string(detail::name_of(element_type<T>())) + ", n = " + std::to_string(n));
          f(zero, n);
        }
      }
    });
  }

 private:
  Context context_ = Context::cpu(2);
};

/// Passes if `f` throws an Error with this code, whose message contains `words`.
template <class F>
testing::AssertionResult refuses(const F& f, std::string_view words, ErrorCode code = ErrorCode::invalid_argument) {
  try {
    f();
  } catch (const Error& error) {
    if (error.code() == code && std::string_view(error.what()).find(words) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "threw code " << static_cast<int>(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "did not throw";
}

}  // namespace shoal::test

// NOLINTBEGIN(bugprone-macro-parentheses): `Suite` is a name.
#define SHOAL_SUITE(Suite, targets) \
  class Suite : public OnTarget {}; \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(targets), testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)
