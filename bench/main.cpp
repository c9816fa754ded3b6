// Runs Shoal and its peers side by side, and checks the answers that it timed.
#include <fstream>
#include <iostream>
#include <regex>

#include "report.hpp"
#include "shoal/context.hpp"

namespace shoal::bench {
namespace {

constexpr const char* usage =
    R"(usage: shoal-bench [ID ...] [--all-types] [--batch COUNT] [--threads COUNT] [--json FILE]

An ID is eigh-N (GPU) or cpu-eigh-N, for any size N; "gpu" and "cpu" stand for the rows that have a target.
The default is both, or "cpu" where there is no GPU. Exit 1 means that an answer was wrong.
)";

struct Target {
  bool gpu;
  Index n;
  double bar;
  double goal;
};

constexpr std::array targets{Target{true, 3, 150, 300}, Target{true, 8, 15, 40},  Target{true, 16, 3, 12},
                             Target{true, 32, 3, 10},   Target{false, 3, 10, 20}, Target{false, 8, 7, 15},
                             Target{false, 16, 5, 10},  Target{false, 32, 2.5, 6}};

struct Options {
  std::vector<Target> rows;
  bool all_types = false;
  Index batch = 0;
  int threads = 1;
  std::string json;
};

/// On the GPU, enough to fill it. On the CPU, about 4 MB of doubles, which fits in the last-level cache.
Index default_batch(const Target& row) {
  if (!row.gpu) {
    return std::max<Index>((Index{1} << 18) / (row.n * row.n) / 64, 1) * 64;
  }
  if (row.n <= 8) {
    return row.n <= 4 ? 1 << 20 : 1 << 18;
  }
  return std::clamp<Index>((Index{1} << 24) / (row.n * row.n), 1, 1 << 14);
}

void add_rows(const std::string& id, std::vector<Target>& rows) {
  std::smatch match;
  if (id == "cpu" || id == "gpu") {
    std::ranges::copy_if(targets, std::back_inserter(rows),
                         [&](const Target& row) { return row.gpu == (id == "gpu"); });
  } else if (std::regex_match(id, match, std::regex("(cpu-)?eigh-([1-9][0-9]{0,3})"))) {
    const Target row{!match[1].matched, std::stoi(match[2]), 0, 0};
    const auto known =
        std::ranges::find_if(targets, [&](const Target& other) { return other.gpu == row.gpu && other.n == row.n; });
    rows.push_back(known != targets.end() ? *known : row);
  } else {
    throw std::invalid_argument("unknown argument " + id + "\n\n" + usage);
  }
}

int positive(const std::string& option, const std::string& text) {
  if (!std::regex_match(text, std::regex("[1-9][0-9]{0,8}"))) {
    throw std::invalid_argument(option + " is " + text + ", expected a positive integer");
  }
  return std::stoi(text);
}

Options parse(const std::vector<std::string>& arguments, bool has_gpu) {
  Options options;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    const bool has_value = i + 1 < arguments.size();
    if (word == "--all-types") {
      options.all_types = true;
    } else if (word == "--batch" && has_value) {
      options.batch = positive(word, arguments[++i]);
    } else if (word == "--threads" && has_value) {
      options.threads = positive(word, arguments[++i]);
    } else if (word == "--json" && has_value) {
      options.json = arguments[++i];
    } else {
      add_rows(word, options.rows);
    }
  }
  if (options.rows.empty()) {
    std::ranges::copy_if(targets, std::back_inserter(options.rows),
                         [&](const Target& row) { return has_gpu || !row.gpu; });
  }
  return options;
}

Row measure(const Work& work, int threads) {
  if (work.gpu) {
    Context::cuda();  // Says why, if there is no GPU.
#if SHOAL_HAS_CUDA
    return run_on_gpu(work);
#endif
  }
  return run_on_cpu(work, threads);
}

int run(const std::vector<std::string>& arguments) {
  if (std::ranges::count(arguments, "--help") > 0) {
    std::cout << usage;
    return 0;
  }
  const SystemInfo info = system_info();
  const Options options = parse(arguments, !info.gpus.empty());
  print_heading(info, options.threads);
  std::vector<Row> rows;
  for (const Target& row : options.rows) {
    using enum ElementType;
    const std::string id = (row.gpu ? "eigh-" : "cpu-eigh-") + std::to_string(row.n);
    const Index batch = options.batch > 0 ? options.batch : default_batch(row);
    for (const ElementType type : {float32, float64, complex64, complex128}) {
      const bool standard = type == float64 || (row.gpu && type == float32);
      if (standard || options.all_types) {
        const Target aim = standard && options.batch == 0 ? row : Target{};
        print_row(rows.emplace_back(measure({id, row.gpu, type, row.n, batch, aim.bar, aim.goal}, options.threads)));
      }
    }
  }
  if (!options.json.empty()) {
    std::ofstream file(options.json);
    write_json(file, info, options.threads, rows);
    if (!file.flush()) {
      throw std::runtime_error("cannot write " + options.json);
    }
  }
  return std::ranges::all_of(rows, &Row::correct) ? 0 : 1;
}

}  // namespace
}  // namespace shoal::bench

int main(int count, char** arguments) try {
  return shoal::bench::run({arguments + 1, arguments + count});
} catch (const std::exception& error) {
  std::cerr << "shoal-bench: " << error.what() << '\n';
  return 2;
}
