#include "support/job.hpp"

#include <stdexcept>

#include "support/judge.hpp"

namespace shoal::test {

Results part_of(const Results& results, Index begin, Index count) {
  Results part;
  for (const Data& data : results) {
    part.push_back(data.part(begin, count));
  }
  return part;
}

Job Job::part(Index begin, Index count) const {
  Job job{problem, part_of(inputs, begin, count), part_of(outputs, begin, count), call, error, replaceable};
  job.problem.batch = count;
  return job;
}

std::string fault(const Job& job, const Results& results, Index b) {
  if (job.has_status() && results.back()(b) != 0.0) {
    return "member " + std::to_string(b) + " has status " + std::to_string(static_cast<int>(results.back()(b).real()));
  }
  const double error = job.error(job, results, b);
  return error <= error_limit ? "" : "member " + std::to_string(b) + " has error " + std::to_string(error);
}

std::string first_fault(const Job& job, const Results& results, Index samples) {
  const Index count = job.problem.batch;
  const Index step = count / samples | 1;
  for (Index b = 0; b < count; ++b) {
    if (b % step == 0 || b >= count - samples / 8 - 1 || (job.has_status() && results.back()(b) != 0.0)) {
      if (std::string found = fault(job, results, b); !found.empty()) {
        return found;
      }
    }
  }
  return {};
}

std::shared_ptr<std::byte> poisoned_workspace(const Context& context, std::size_t bytes) {
  auto workspace = allocate(context, bytes);
  // Doubling what is filled keeps the host's share small.
  const std::vector seed(std::min<std::size_t>(bytes, 1 << 16), std::byte{0xff});
  copy_bytes(context, workspace.get(), seed.data(), seed.size());
  for (std::size_t filled = seed.size(); filled < bytes; filled *= 2) {
    copy_bytes(context, workspace.get() + filled, workspace.get(), std::min(filled, bytes - filled));
  }
  return workspace;
}

Run::Run(Plan given, const Job& job, const Placement& placement)
    : plan(std::move(given)),
      workspace(poisoned_workspace(plan.context(), plan.workspace_bytes() + 1)),
      call_(job.call) {
  for (const Data& data : job.inputs) {
    inputs.emplace_back(plan.context(), data, placement.inputs);
  }
  if (placement.in_place) {
    outputs.push_back(inputs.at(job.replaceable));
  }
  for (const Data& data : std::span(job.outputs).subspan(outputs.size())) {
    outputs.emplace_back(plan.context(), data, placement.outputs);
  }
}

void Run::start(const std::function<void(detail::Operand&)>& adjust) const {
  const auto views_of = [&](const std::vector<Placed>& all, bool written) {
    std::vector<Output> views;
    for (const Placed& placed : all) {
      detail::Operand operand = placed.operand();
      operand.written = written;
      if (adjust) {
        adjust(operand);
      }
      operand.written = false;
      views.emplace_back(operand);
    }
    return views;
  };
  const auto given = views_of(inputs, false);
  call_(launch(), given, views_of(outputs, true));
}

Results Run::results() const {
  Results results;
  for (const Placed& placed : outputs) {
    results.push_back(placed.download());
  }
  return results;
}

Results run(const Plan& plan, const Job& job, const Placement& placement) {
  const Run once(plan, job, placement);
  once.start();
  for (int i = 0; i < std::ssize(job.inputs); ++i) {
    if (!(placement.in_place && i == job.replaceable) && once.inputs[i].download() != job.inputs[i]) {
      throw std::runtime_error("an input was changed");
    }
  }
  return once.results();
}

}  // namespace shoal::test
