// One call of any operation, with its inputs and a judge of its results.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "shoal/plan.hpp"
#include "support/placed.hpp"

namespace shoal::test {

/// The outputs of a job, in the order of its arguments. The status comes last, if the operation has one.
using Results = std::vector<Data>;

using Views = std::span<const Output>;

struct Job {
  Problem problem;
  std::vector<Data> inputs;
  Results outputs;  ///< As they are before the call.
  std::function<void(const Launch& launch, Views inputs, Views outputs)> call;
  /// How far member b is from right, in units of max(n, 4) epsilon; infinite if it breaks another part of the contract.
  std::function<double(const Job& job, const Results& results, Index b)> error;
  int replaceable = -1;  ///< The input whose view the first output may be.

  [[nodiscard]] bool has_status() const {
    return problem.operation != Operation::matmul && problem.operation != Operation::copy;
  }

  /// The same job on members `begin` to `begin + count`.
  [[nodiscard]] Job part(Index begin, Index count = 1) const;
};

Results part_of(const Results& results, Index begin, Index count = 1);

/// What is wrong with member b; empty if nothing is.
std::string fault(const Job& job, const Results& results, Index b);

/// The first fault in the batch. Of a large one every status is looked at, and about `samples` members are judged.
std::string first_fault(const Job& job, const Results& results, Index samples = 300);

struct Placement {
  Arrangement inputs = Arrangement::rows;
  Arrangement outputs = Arrangement::rows;
  bool in_place = false;
};

/// A job's arguments in the memory of its plan's context, with a misaligned workspace full of NaN.
class Run {
 public:
  Run(Plan plan, const Job& job, const Placement& placement = {});

  /// `adjust` may change each view first.
  void start(const std::function<void(detail::Operand&)>& adjust = {}) const;

  [[nodiscard]] Results results() const;
  [[nodiscard]] Launch launch() const { return {plan, {workspace.get() + 1, plan.workspace_bytes()}}; }

  Plan plan;
  std::vector<Placed> inputs;
  std::vector<Placed> outputs;
  std::shared_ptr<std::byte> workspace;

 private:
  decltype(Job::call) call_;
};

/// Throws if an input is changed that was not to be replaced.
Results run(const Plan& plan, const Job& job, const Placement& placement = {});

/// All ones, which is NaN in both precisions.
std::shared_ptr<std::byte> poisoned_workspace(const Context& context, std::size_t bytes);

}  // namespace shoal::test
