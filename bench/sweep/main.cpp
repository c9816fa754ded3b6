// Chooses the cells of the sweep, and reports those that are cliffs.
#include <cstdio>
#include <fstream>
#include <iostream>
#include <map>
#include <regex>

#include "sweep.hpp"

namespace shoal::sweep {
namespace {

constexpr const char* usage =
    R"(usage: shoal-sweep cpu|cpu-long|gpu [CASE ...] [--sizes N,N,... | --every-size] [--by-columns] [--routes NAME,...] [--csv FILE]

Times each case in all four types, at several batches, beside the fastest of the vendor's routines. A cliff is a speed-up
below 0.95, or from n = 9 on a step of more than 2.5 in the time of Shoal's own kernels from one n to the next.
  cpu-long      is the CPU with batches of 64 MiB in place of 64 matrices, except for eigenproblems
  --sizes       by default 1 to 41, and then either side of each multiple of 8 up to 128, and of 16 up to 256
  --every-size  adds the other sizes up to 256, without peers and at the largest batch only
  --by-columns  lays Shoal's matrices out as the peers' are, and not by rows
  --routes      also times these routes, where they are possible
  --csv         writes every time, in nanoseconds for one matrix
Exit 1 means that there are cliffs. The cases, of which those with "-many" have n right-hand sides:
)";

constexpr double least_speedup = 0.95;
constexpr double steepest_step = 2.5;
constexpr Index largest_size = 256;

using Maker = std::function<test::Job(const test::Size&)>;

const std::vector<std::pair<std::string, Maker>>& cases() {
  using namespace test;
  using S = const Size&;
  const auto triangular = [](S s, Index columns) {
    return triangular_job(s, columns, Triangle::lower, Transform::none, Diagonal::own);
  };
  static const std::vector<std::pair<std::string, Maker>> all{
      {"eigh", [](S s) { return eigh_job(s, true); }},
      {"eigvalsh", [](S s) { return eigh_job(s, false); }},
      {"geigh", [](S s) { return pencil_job(s, true); }},
      {"eigvals", [](S s) { return eig_job(s, Spectrum::values); }},
      {"eig", [](S s) { return eig_job(s, Spectrum::pairs); }},
      {"solve", [](S s) { return solve_job(s, 1); }},
      {"solve-many", [](S s) { return solve_job(s, s.n); }},
      {"lu_factor", lu_factor_job},
      {"lu_solve", [](S s) { return lu_solve_job(s, 1); }},
      {"inv", inv_job},
      {"det", [](S s) { return det_job(s, true); }},
      {"cholesky", [](S s) { return cholesky_job(s); }},
      {"cho_solve", [](S s) { return cho_solve_job(s, 1, Triangle::lower); }},
      {"triangular", [=](S s) { return triangular(s, 1); }},
      {"triangular-many", [=](S s) { return triangular(s, s.n); }},
      {"lauum", [](S s) { return lauum_job(s); }},
      {"cho_inverse", [](S s) { return cho_inverse_job(s, Triangle::lower); }},
      {"matmul", [](S s) { return matmul_job(s, s.n, s.n); }},
  };
  return all;
}

struct Options {
  std::unique_ptr<Device> device;
  std::vector<std::string> cases;
  std::map<Index, bool> sizes;  ///< With whether the peers run.
  std::vector<std::string> routes;
  std::string csv;
  bool by_columns = false;
};

std::vector<std::string> split(const std::string& list) {
  static const std::regex comma(",");
  return {std::sregex_token_iterator(list.begin(), list.end(), comma, -1), {}};
}

std::string help() {
  std::string text = usage;
  for (const auto& [name, make] : cases()) {
    text += ' ' + name;
  }
  return text + '\n';
}

Options parse(const std::vector<std::string>& words) {
  Options options;
  bool every_size = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::string value = i + 1 < words.size() ? words[i + 1] : "";
    if (word == "cpu" || word == "cpu-long") {
      options.device = make_cpu(word == "cpu-long");
    } else if (word == "gpu") {
      Context::cuda();  // Says why, if there is no GPU.
#if SHOAL_HAS_CUDA
      options.device = make_gpu();
#endif
    } else if (word == "--by-columns") {
      options.by_columns = true;
    } else if (word == "--every-size") {
      every_size = true;
    } else if (word == "--sizes" && std::regex_match(value, std::regex("[1-9][0-9]{0,2}(,[1-9][0-9]{0,2})*"))) {
      std::ranges::for_each(split(words[++i]), [&](const std::string& n) { options.sizes[std::stoi(n)] = true; });
    } else if (word == "--routes" && !value.empty()) {
      options.routes = split(words[++i]);
    } else if (word == "--csv" && !value.empty()) {
      options.csv = words[++i];
    } else if (std::ranges::count(cases(), word, &std::pair<std::string, Maker>::first) > 0) {
      options.cases.push_back(word);
    } else {
      throw std::invalid_argument("unknown or incomplete argument " + word + "\n\n" + help());
    }
  }
  if (!options.device) {
    throw std::invalid_argument("no device is named\n\n" + help());
  }
  for (Index n = options.sizes.empty() ? largest_size : 0; n >= 1; --n) {
    if (const bool edge = n <= 41 || n % (n < 128 ? 8 : 16) <= 1; edge || every_size) {
      options.sizes[n] = edge;
    }
  }
  return options;
}

/// What one case has shown.
struct Summary {
  Index cells = 0;
  Index cliffs = 0;
  double least = HUGE_VAL;
  double steepest = 0;
};

class Sweep {
 public:
  explicit Sweep(Options options) : options_(std::move(options)) {
    if (!options_.csv.empty()) {
      csv_.exceptions(std::ios::failbit | std::ios::badbit);
      csv_.open(options_.csv);
      csv_ << "case,type,n,batch,role,name,nanoseconds\n";
    }
  }

  /// Returns the number of cliffs.
  Index run() {
    Index cliffs = 0;
    for (const auto& [name, make] : cases()) {
      if (options_.cases.empty() || std::ranges::count(options_.cases, name) > 0) {
        name_ = name;
        summary_ = {};
        for (const ElementType type : test::scalar_types) {
          run_sizes(make, type);
        }
        std::printf("%-16s %5lld cells, %4lld cliffs, least speed-up %.2f, steepest step %.2f\n", name.c_str(),
                    static_cast<long long>(summary_.cells), static_cast<long long>(summary_.cliffs), summary_.least,
                    summary_.steepest);
        std::fflush(stdout);
        cliffs += summary_.cliffs;
      }
    }
    return cliffs;
  }

 private:
  void run_sizes(const Maker& make, ElementType type) {
    const std::vector<std::pair<Index, bool>> sizes(options_.sizes.begin(), options_.sizes.end());
    std::vector<test::Job> jobs(sizes.size());
#pragma omp parallel for schedule(dynamic)
    for (std::size_t k = 0; k < sizes.size(); ++k) {
      const Index n = sizes[k].first;
      jobs[k] =
          make({type, std::clamp<Index>((1 << 15) / (n * n), name_ == "eig" || name_ == "eigvals" ? 16 : 2, 512), n});
    }
    double previous = 0;
    for (std::size_t k = 0; k < sizes.size(); ++k) {
      double time = run_batches(jobs[k], sizes[k].second);
      if (const Index n = sizes[k].first; k > 0 && n > 9 && sizes[k - 1].first == n - 1) {
        if (time > steepest_step * previous) {  // Another program's turn can look like a step.
          time = std::min(time, run_batches(jobs[k], false));
        }
        summary_.steepest = std::max(summary_.steepest, time / previous);
        if (time > steepest_step * previous) {
          ++summary_.cliffs;
          std::printf("  %s: a step of %.2f\n", describe(jobs[k].problem).c_str(), time / previous);
        }
      }
      previous = time;
    }
  }

  /// Returns Shoal's time for one member of the largest batch, or NaN on a vendor's route, where no step counts.
  double run_batches(const test::Job& job, bool with_peers) {
    const std::vector<Index> batches = device().batches(job.problem);
    double time = 0;
    arena_.scope([&] {
      const Arguments arguments(context_, arena_, job, batches.back(), options_.by_columns);
      for (const Index batch : std::span(batches).last(with_peers ? batches.size() : 1)) {
        Problem problem = job.problem;
        problem.batch = batch;
        arena_.scope([&] { time = run_cell(problem, arguments, with_peers); });
      }
    });
    return time;
  }

  double run_cell(const Problem& problem, const Arguments& arguments, bool with_peers) {
    std::vector<Entrant> entrants;
    const auto enter = [&](const Plan& plan) { entrants.push_back(arguments.entrant(plan, problem.batch, arena_)); };
    enter(Plan(context_, problem));
    entrants[0].prepare();
    entrants[0].run();
    arguments.check_status(problem.batch);
    for (const std::string_view route : routes(context_, problem)) {
      if (route != entrants[0].name && std::ranges::count(options_.routes, route) > 0) {
        enter(Plan(context_, problem, route));
      }
    }
    const std::size_t first_peer = entrants.size();
    if (with_peers) {
      std::ranges::move(device().peers(problem, arguments, arena_), std::back_inserter(entrants));
    }
    const std::vector<double> times = race(entrants, first_peer);
    const auto members = static_cast<double>(problem.batch);
    for (std::size_t k = 0; csv_.is_open() && k < times.size(); ++k) {
      const char* const role = k == 0 ? "chosen" : k < first_peer ? "route" : "peer";
      csv_ << name_ << ',' << detail::name_of(problem.type) << ',' << problem.n << ',' << problem.batch << ',' << role
           << ',' << entrants[k].name << ',' << times[k] / members << '\n';
    }
    if (first_peer < times.size()) {
      judge(problem, entrants[0].name, speedup_of(times, first_peer));
    }
    static const std::regex vendors("lapack|blas|cusolver");
    return std::regex_search(entrants[0].name, vendors) ? NAN : times[0] / members;
  }

  static double speedup_of(std::span<const double> times, std::size_t first_peer) {
    return first_peer < times.size() ? std::ranges::min(times.subspan(first_peer)) / times[0] : HUGE_VAL;
  }

  /// Among thousands of close races some are lost by chance. So a lost one is run twice more, and the median counts.
  std::vector<double> race(const std::vector<Entrant>& entrants, std::size_t first_peer) {
    std::vector<std::vector<double>> races{device().time(entrants)};
    const auto speedup = [&](const std::vector<double>& times) { return speedup_of(times, first_peer); };
    for (const bool lost = speedup(races[0]) < least_speedup; lost && races.size() < 3;) {
      races.push_back(device().time(entrants));
    }
    std::ranges::sort(races, {}, speedup);
    return races[races.size() / 2];
  }

  void judge(const Problem& problem, const std::string& route, double speedup) {
    ++summary_.cells;
    summary_.least = std::min(summary_.least, speedup);
    if (speedup < least_speedup) {
      ++summary_.cliffs;
      std::printf("  %s, batch %lld, %s: a speed-up of %.2f\n", describe(problem).c_str(),
                  static_cast<long long>(problem.batch), route.c_str(), speedup);
    }
  }

  [[nodiscard]] std::string describe(const Problem& problem) const {
    return name_ + ", " + std::string(detail::name_of(problem.type)) + ", n = " + std::to_string(problem.n);
  }
  [[nodiscard]] Device& device() const { return *options_.device; }

  Options options_;
  Context context_ = device().context();
  Arena arena_{context_, device().arena_bytes()};
  std::ofstream csv_;
  std::string name_;
  Summary summary_;
};

}  // namespace
}  // namespace shoal::sweep

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments + 1, arguments + count);
  if (std::ranges::count(words, "--help") > 0) {
    std::cout << shoal::sweep::help();
    return 0;
  }
  return shoal::sweep::Sweep(shoal::sweep::parse(words)).run() == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "shoal-sweep: " << error.what() << '\n';
  return 2;
}
