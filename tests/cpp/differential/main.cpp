// Runs Shoal and LAPACK on the same seeded matrices, and judges every answer of both. docs/accuracy.md has the method.
#include <charconv>
#include <cmath>
#include <iostream>
#include <sstream>

#include "differential/lapack.hpp"
#include "differential/subjects.hpp"
#include "differential/tally.hpp"

namespace shoal::test {
namespace {

constexpr const char* usage = "shoal-differential [--device cpu|cuda] [--matrices N] [--seed N] [--only OPERATION]";

constexpr double ratio_limit = 4;

struct Options {
  bool gpu = false;
  Index matrices = 10'000'000;
  Index seed = 1;
  std::string_view only;
};

Options parse(std::span<char*> words) {
  Options options;
  for (std::size_t k = 0; k < words.size(); k += 2) {
    const std::string_view name = words[k];
    const std::string_view value = k + 1 < words.size() ? words[k + 1] : "";
    const auto read = [&](Index& number) {
      const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
      return error == std::errc() && end == value.data() + value.size() && number > 0 && number < Index{1} << 32;
    };
    if (name == "--device" && (value == "cpu" || value == "cuda")) {
      options.gpu = value == "cuda";
    } else if (name == "--only" && std::ranges::count(subjects(), value, &Subject::name) == 1) {
      options.only = value;
    } else if (!(name == "--matrices" && read(options.matrices)) && !(name == "--seed" && read(options.seed))) {
      throw std::invalid_argument("cannot take " + std::string(name) + ' ' + std::string(value) + "\nusage: " + usage);
    }
  }
  return options;
}

/// The sizes above the previous bucket's, up to `largest`.
struct Bucket {
  Index largest;
  Index share;  ///< Of 100,000 matrices.
};

// They end where routes and kernels change. With ten million matrices, each has a batch for its route for long batches.
constexpr std::array<Bucket, 21> buckets{{{1, 2000},  {2, 18000}, {3, 25000}, {4, 20000}, {5, 10000}, {6, 7000},
                                          {7, 5000},  {8, 5500},  {9, 1400},  {10, 1200}, {11, 800},  {12, 1000},
                                          {16, 1600}, {24, 750},  {32, 550},  {48, 100},  {64, 60},   {96, 12},
                                          {128, 10},  {176, 9},   {256, 9}}};

/// One batch.
struct Trial {
  std::size_t subject;
  Size size;
  Index columns;
};

/// Each operation and type gets an equal share of each bucket. A batch takes three quarters of what is left of that, so
/// there are long ones, and short ones down to a single matrix.
std::vector<Trial> list_trials(const Options& options) {
  std::mt19937_64 generator(options.seed);
  const auto up_to = [&](Index most) { return static_cast<Index>(generator() % most) + 1; };
  const Index whole = 100'000 * std::ssize(subjects()) * std::ssize(scalar_types);
  std::vector<Trial> trials;
  Index previous = 0;
  Index shares = 0;
  for (const auto [largest, share] : buckets) {
    for (std::size_t k = 0; k < subjects().size() * scalar_types.size(); ++k) {
      const Index begin = shares * options.matrices / whole;
      shares += share;
      for (Index left = shares * options.matrices / whole - begin; left > 0; left -= trials.back().size.count) {
        const Index n = up_to(4) == 1 ? largest : previous + up_to(largest - previous);
        const Size size{scalar_types.at(k % 4), std::clamp<Index>(3 * left / 4, 1, 1 << 15), n,
                        static_cast<unsigned>(trials.size())};
        trials.push_back({k / 4, size, up_to(2) == 1 ? 1 : 1 + up_to(std::min<Index>(n, 40))});
      }
    }
    previous = largest;
  }
  std::erase_if(trials, [&](const Trial& trial) {
    return !options.only.empty() && subjects()[trial.subject].name != options.only;
  });
  std::ranges::reverse(trials);  // The slowest start first.
  return trials;
}

/// With the entries of a small matrix, to the bit.
std::string example_of(const Job& job, const Results& results, Index b, const Finding& found, double lapack_ratio) {
  std::ostringstream text;
  text << describe(found) << ", status " << (job.has_status() ? results.back()(b).real() : 0) << ", where LAPACK has "
       << lapack_ratio << ", in a batch of " << job.problem.batch << std::hexfloat;
  for (Index k = 0; found.n <= 4 && k < found.n * found.n; ++k) {
    text << (k == 0 ? "\n  " : " ") << job.inputs[0](b, k / found.n, k % found.n);
  }
  return text.str();
}

Tally run_trial(const Context& context, const Trial& trial, Index seed) {
  const Subject& subject = subjects()[trial.subject];
  const Size& size = trial.size;
  Job job = subject.make(size, trial.columns);
  std::seed_seq seeds{static_cast<unsigned>(seed), size.seed};
  Source source(size.type, size.n, seeds);
  std::vector<Family> families(size.count);
  for (Index b = 0; b < size.count; ++b) {
    families[b] = draw(subject, source, job, b);
  }
  const Plan plan(context, job.problem);
  const Results results = run(plan, job);
  Results peer = job.outputs;

  Tally tally;
  tally.count = size.count;
  tally.routes.insert(plan.route());
  for (Index b = 0; b < size.count; ++b) {
    const bool solved = !job.has_status() || results.back()(b) == 0.0;
    const bool peer_solved = solve_by_lapack(job, peer, b, subject.balance);
    Finding own{solved ? ratio_of(subject, job, results, b) : 0, families[b], size.type, size.n};
    const Finding theirs{peer_solved ? ratio_of(subject, job, peer, b) : 0, families[b], size.type, size.n};
    const bool peer_right = peer_solved && theirs.ratio <= ratio_limit;
    if (solved && peer_right) {
      own.ratio = std::max(own.ratio, distance_of(job, results, peer, b));
    }
    // An infinite ratio is listed among the wrong answers, and here would only hide the others.
    tally.worst = own.ratio > tally.worst.ratio && own.ratio < HUGE_VAL ? own : tally.worst;
    tally.lapack_worst = theirs.ratio > tally.lapack_worst.ratio ? theirs : tally.lapack_worst;
    tally.lapack_wrong += static_cast<Index>(peer_solved && !peer_right);
    if (!solved || !peer_solved) {
      ++(solved ? tally.lapack_fails : peer_solved ? tally.shoal_fails : tally.both_fail);
    }
    if (solved ? own.ratio > ratio_limit
               : never_fails(job.problem.operation) || (peer_right && !may_fail(job, peer, b))) {
      Tally::Wrong& wrong = tally.wrong[std::string(plan.route()) + ", " + std::string(name_of(own.family.scaling))];
      wrong.example = wrong.count++ == 0 ? example_of(job, results, b, own, theirs.ratio) : wrong.example;
    }
  }
  return tally;
}

int run_trials(const Options& options) {
  use_serial_lapack();
  // Each thread takes whole batches. An offload context gives each its own streams.
  const Context context = options.gpu ? Context::cuda_offload(Context::current_device, 1) : Context::cpu(1);
  const std::vector<Trial> trials = list_trials(options);
  std::vector<Tally> found(trials.size());
#pragma omp parallel for schedule(dynamic)
  for (std::size_t k = 0; k < trials.size(); ++k) {
    try {
      found[k] = run_trial(context, trials[k], options.seed);
    } catch (const std::exception& error) {
      found[k].count = trials[k].size.count;
      found[k].wrong["an error"] = {found[k].count, error.what()};
    }
  }
  std::vector<Tally> tallies(subjects().size());
  for (std::size_t k = 0; k < trials.size(); ++k) {
    tallies[trials[k].subject].include(found[k]);
  }
  return print_report(tallies) == 0 ? 0 : 1;
}

}  // namespace
}  // namespace shoal::test

int main(int count, char** words) {
  try {
    return shoal::test::run_trials(shoal::test::parse({words + 1, words + count}));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
