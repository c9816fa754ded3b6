#include "report.hpp"

#include <cmath>
#include <cstdio>
#include <iomanip>

#include "core/element.hpp"

namespace shoal::bench {
namespace {

std::string gpu_name(const SystemInfo& info) { return info.gpus.empty() ? "none" : info.gpus[0].name; }

const char* verdict(const Row& row) {
  if (!row.correct()) {
    return "WRONG";
  }
  if (row.work.bar == 0) {
    return "";
  }
  if (row.speedup() < row.work.bar) {
    return "below bar";
  }
  return (row.work.goal == 0 ? row.share_of_copy < 0.9 : row.speedup() < row.work.goal) ? "bar met" : "goal met";
}

std::ostream& operator<<(std::ostream& out, const Timing& timing) {
  constexpr double largest = std::numeric_limits<float>::max();  // JSON has no infinity.
  return out << R"({"name": )" << std::quoted(timing.name) << R"(, "ns": )" << timing.nanoseconds << R"(, "error": )"
             << std::min(timing.error, largest) << '}';
}

}  // namespace

void print_heading(const SystemInfo& info, int threads) {
  std::printf("shoal %s\nCPU: %s, threads %d, %s\nGPU: %s (%s)\n", version(), info.instruction_set.c_str(), threads,
              info.lapack.c_str(), gpu_name(info).c_str(), info.cuda.c_str());
  std::printf(
      "Times are ns a matrix, or a stack. Errors are the worst backward errors, in units of max(n, 4) epsilon.\n\n");
  std::printf("%-14s %-10s %8s %9s %5s %7s  %-12s %9s %5s %8s %5s %5s\n", "id", "type", "batch", "shoal", "error",
              "of copy", "fastest peer", "time", "error", "speed-up", "bar", "goal");
}

void print_row(const Row& row) {
  const Timing& peer = row.fastest_peer();
  const std::string share = std::to_string(std::lround(100 * row.share_of_copy)) + '%';
  std::printf("%-14s %-10s %8lld %9.4g %5.2f %7s  %-12s %9.4g %5.2g %8.2f %5g %5g  %s\n", row.work.id.c_str(),
              std::string(detail::name_of(row.work.type)).c_str(), static_cast<long long>(row.work.batch),
              row.shoal.nanoseconds, row.shoal.error, share.c_str(), peer.name.c_str(), peer.nanoseconds, peer.error,
              row.speedup(), row.work.bar, row.work.goal, verdict(row));
  std::fflush(stdout);
}

void write_json(std::ostream& out, const SystemInfo& info, int threads, std::span<const Row> rows) {
  out << std::boolalpha << R"({"version": )" << std::quoted(version()) << R"(, "instruction_set": )"
      << std::quoted(info.instruction_set) << R"(, "threads": )" << threads << R"(, "lapack": )"
      << std::quoted(info.lapack) << R"(, "gpu": )" << std::quoted(gpu_name(info)) << R"(, "cuda": )"
      << std::quoted(info.cuda) << R"(, "rows": [)";
  for (const Row& row : rows) {
    const Work& work = row.work;
    out << (&row == rows.data() ? "\n" : ",\n") << R"(  {"id": )" << std::quoted(work.id) << R"(, "type": )"
        << std::quoted(detail::name_of(work.type)) << R"(, "n": )" << work.n << R"(, "batch": )" << work.batch
        << R"(, "bar": )" << work.bar << R"(, "goal": )" << work.goal << R"(, "speedup": )" << row.speedup()
        << R"(, "share_of_copy": )" << row.share_of_copy << R"(, "correct": )" << row.correct() << R"(, "shoal": )"
        << row.shoal << R"(, "peers": [)";
    for (const Timing& peer : row.peers) {
      out << (&peer == row.peers.data() ? "" : ", ") << peer;
    }
    out << "]}";
  }
  out << "\n]}\n";
}

}  // namespace shoal::bench
