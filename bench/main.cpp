// Runs Shoal and its peers side by side, and checks the answers that it timed.
#include <bit>
#include <fstream>
#include <iostream>
#include <optional>
#include <regex>

#include "report.hpp"
#include "shoal/context.hpp"

namespace shoal::bench {
namespace {

constexpr const char* usage =
    R"(usage: shoal-bench [ID ...] [--all-types] [--batch COUNT] [--threads COUNT] [--route NAME] [--json FILE]
                   [--matrices FILE]

An ID is one of these, for any size N:
  on the GPU           eigh-N one-N geigh-N eigvals-N eig-N solve-N inv-N chol-N matmul-N fields-N lauum-N pca-N
                       pca-f32 pca-u8 pca-one, and for one large matrix in place potrf-N potrf-upper-N
  from host memory     host-gemm-N host-sygvd-N, and within 2 GiB of GPU memory host-lauum-N host-chol-N
  on the CPU           cpu-eigh-N cpu-eigvals-N cpu-eig-N cpu-solve-N cpu-pca-N
Without -N it stands for its usual rows, and "gpu" and "cpu" stand for all of those. The default is both, or "cpu" where
there is no GPU. --matrices takes A from raw row-major numbers, repeated to fill the batch. Exit 1 means a wrong answer.
)";

constexpr auto task_names = std::to_array<std::string_view>(
    {"eigh", "solve", "inv", "chol", "matmul", "fields", "geigh", "eigvals", "eig", "one", "pca", "lauum", "host-gemm",
     "host-sygvd", "host-lauum", "host-chol", "potrf", "potrf-upper"});

/// A goal of zero is nine tenths of copy.
struct Target {
  bool gpu;
  Task task;
  Index n;
  double bar = 0;
  double goal = 0;
  std::string_view name = {};
  std::optional<ElementType> only_type = {};  ///< In place of the task's usual ones.
  Index stacks = 1;

  [[nodiscard]] std::string family() const {
    return (gpu ? "" : "cpu-") + std::string(task_names.at(static_cast<std::size_t>(task)));
  }
  [[nodiscard]] std::string id() const { return name.empty() ? family() + '-' + std::to_string(n) : std::string(name); }
};

constexpr auto targets = std::to_array<Target>({
    {true, Task::eigh, 3, 150, 300},
    {true, Task::eigh, 8, 15, 40},
    {true, Task::eigh, 16, 3, 12},
    {true, Task::eigh, 32, 3, 10},
    {true, Task::eigh, 64, 2, 5},
    {true, Task::eigh, 128, 1.3, 3},
    {true, Task::eigh, 256, 0.97, 2},
    {true, Task::one, 32, 2.5, 6},
    {true, Task::one, 64, 3, 8},
    {true, Task::one, 128, 2, 6},
    {true, Task::one, 256, 0.97, 3},
    {true, Task::geigh, 8, 0.65, 0.85},
    {true, Task::geigh, 24, 0.65, 0.85},
    {true, Task::geigh, 64, 0.65, 0.85},
    {true, Task::eigvals, 10, 30, 150},
    {true, Task::eigvals, 22, 15, 60},
    {true, Task::eigvals, 54, 8, 30},
    {true, Task::eig, 10},
    {true, Task::eig, 22},
    {true, Task::eig, 54},
    {true, Task::solve, 3, 25, 42},
    {true, Task::solve, 10, 7, 14},
    {true, Task::solve, 22, 4, 12},
    {true, Task::solve, 32, 4, 10},
    {true, Task::solve, 54, 3, 10},
    {true, Task::solve, 99, 2, 6},
    {true, Task::inv, 3, 3.5, 6},
    {true, Task::inv, 8, 3.5, 6},
    {true, Task::inv, 32, 3.5, 6},
    {true, Task::chol, 3, 3},
    {true, Task::chol, 8, 3},
    {true, Task::chol, 32, 3},
    {true, Task::matmul, 3, 0.75, 0.95},
    {true, Task::matmul, 8, 0.75, 0.95},
    {true, Task::matmul, 16, 0.75, 0.95},
    {true, Task::matmul, 32, 0.75, 0.95},
    {true, Task::fields, 10, 0.8, 1},
    {true, Task::lauum, 8},
    {true, Task::lauum, 32},
    {true, Task::lauum, 4096, 2.5, 4.5},
    {true, Task::lauum, 8192, 1.6, 2.3},
    {true, Task::lauum, 8192, 1.6, 8, {}, ElementType::float32},
    {true, Task::lauum, 32768, 1.08, 1.25},
    {true, Task::lauum, 32768, 1.08, 3, {}, ElementType::float32},
    {true, Task::potrf, 4096, 0, 0, {}, ElementType::float64},
    {true, Task::potrf, 8192, 0, 0, {}, ElementType::float64},
    {true, Task::potrf, 32768, 0, 0, {}, ElementType::float64},
    {true, Task::potrf_upper, 4096, 0, 0, {}, ElementType::float64},
    {true, Task::potrf_upper, 8192, 0, 0, {}, ElementType::float64},
    {true, Task::potrf_upper, 32768, 0, 0, {}, ElementType::float64},
    {true, Task::pca, 32, 1.8, 4, "pca-f32", ElementType::float32, 8},
    {true, Task::pca, 32, 3, 8, "pca-u8", ElementType::uint8, 8},
    {true, Task::pca, 32, 1.7, 4, "pca-one", ElementType::float32},
    {true, Task::pca, 256, 1, 4, {}, ElementType::float32},
    {true, Task::host_gemm, 4096, 3, 6, {}, ElementType::float64},
    {true, Task::host_gemm, 8192, 3, 6, {}, ElementType::float64},
    {true, Task::host_sygvd, 8192, 0.9, 2, {}, ElementType::float64},
    {true, Task::host_lauum, 32768, 0.4, 0.8, {}, ElementType::float64},
    {true, Task::host_chol, 32768, 0.4, 0.8, {}, ElementType::float64},
    {false, Task::eigh, 3, 10, 20},
    {false, Task::eigh, 8, 7, 15},
    {false, Task::eigh, 16, 5, 10},
    {false, Task::eigh, 32, 2.5, 6},
    {false, Task::eigvals, 8, 3, 8},
    {false, Task::eigvals, 16, 2.5, 6},
    {false, Task::eig, 8},
    {false, Task::eig, 16},
    {false, Task::solve, 4, 8, 16},
    {false, Task::solve, 8, 8, 16},
    {false, Task::solve, 16, 4, 8},
    {false, Task::pca, 32, 2, 4, "cpu-pca", ElementType::float32},
});

struct Options {
  std::vector<Target> rows;
  bool all_types = false;
  Index batch = 0;
  int threads = 1;
  std::string route;
  std::string json;
  std::string matrices;
};

/// On the GPU, enough to fill it and to exceed its cache. On the CPU, 2 MB of doubles, which fits in the last-level
/// cache.
Index default_batch(const Target& row) {
  if (row.task == Task::one || row.task == Task::pca || (row.task == Task::lauum && row.n > 512)) {
    return row.stacks;
  }
  if (row.family().starts_with("host-") || row.family().starts_with("potrf")) {
    return 1;
  }
  if (!row.gpu) {
    return std::max<Index>((Index{1} << 18) / (row.n * row.n) / 64, 1) * 64;
  }
  if (row.task == Task::eigvals || row.task == Task::eig) {
    return std::clamp<Index>(static_cast<Index>(std::bit_floor<std::size_t>((Index{1} << 25) / (row.n * row.n))), 1,
                             1 << 20);
  }
  if (row.task != Task::eigh && row.task != Task::geigh) {
    return static_cast<Index>(std::bit_floor(std::max<std::size_t>((Index{5} << 23) / (row.n * row.n), 1)));
  }
  if (row.n <= 8) {
    return row.n <= 4 ? 1 << 20 : 1 << 18;
  }
  return std::clamp<Index>((Index{1} << 24) / (row.n * row.n), 1, 1 << 14);
}

void add_rows(const std::string& id, std::vector<Target>& rows) {
  const std::size_t before = rows.size();
  std::ranges::copy_if(targets, std::back_inserter(rows), [&](const Target& row) {
    return id == (row.gpu ? "gpu" : "cpu") || id == row.family() || id == row.id();
  });
  if (std::smatch match; rows.size() == before && std::regex_match(id, match, std::regex("(.*)-([1-9][0-9]{0,4})"))) {
    if (const auto* const model = std::ranges::find(targets, match.str(1), &Target::family); model != targets.end()) {
      rows.push_back({model->gpu, model->task, std::stoi(match[2]), 0, 0, {}, model->only_type});
    }
  }
  if (rows.size() == before) {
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
    } else if (word == "--route" && has_value) {
      options.route = arguments[++i];
    } else if (word == "--matrices" && has_value) {
      options.matrices = arguments[++i];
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
    if (work.is_offloaded()) {
      return run_offloaded(work);
    }
    return work.task == Task::pca ? run_pca_on_gpu(work) : run_on_gpu(work);
#endif
  }
  return work.task == Task::pca ? run_pca_on_cpu(work, threads) : run_on_cpu(work, threads);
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
    const Index batch = options.batch > 0 ? options.batch : default_batch(row);
    const bool hermitian = row.task == Task::eigh || row.task == Task::geigh || row.task == Task::one;
    for (const ElementType type : {float32, float64, complex64, complex128, uint8}) {
      const bool standard =
          row.only_type ? type == row.only_type : type == float64 || (row.gpu && hermitian && type == float32);
      if (standard || (options.all_types && !row.only_type && type != uint8)) {
        const Target aim = standard && options.batch == 0 && options.matrices.empty() ? row : Target{};
        print_row(rows.emplace_back(measure(
            {row.id(), row.gpu, row.task, type, row.n, batch, aim.bar, aim.goal, options.route, options.matrices},
            options.threads)));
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
