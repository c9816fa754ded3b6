// The sweep on one thread of the CPU. The peer is a loop over LAPACK or BLAS, which works in place on copies by columns
// that are made outside the timing.
#include <chrono>
#include <ctime>

#include "../cpu_lapack.hpp"
#include "core/call.hpp"
#include "sweep.hpp"

namespace shoal::sweep {
namespace {

using bench::Lapack;

/// One member's arguments.
struct Places {
  void* a;
  void* b;
  void* result;
  void* vectors;
  const int* pivots;
  int columns;
};

struct Routine {
  const char* name;
  void (*call)(Lapack&, const Places&);
};

/// The peer of a determinant only factors.
std::vector<Routine> routines_for(const Problem& problem) {
  using enum Operation;
  using P = const Places&;
  const auto hermitian = [&]<bool Vectors> {
    std::vector<Routine> all{{"evd", [](Lapack& l, P p) { l.evd(p.a, p.result, Vectors); }},
                             {"ev", [](Lapack& l, P p) { l.ev(p.a, p.result, Vectors); }}};
    all.resize(problem.n <= 48 ? 2 : 1);  // Beyond that, `ev` only takes time.
    return all;
  };
  switch (problem.operation) {
    case eigh:
      return hermitian.operator()<true>();
    case eigvalsh:
      return hermitian.operator()<false>();
    case generalized_eigh:
      return {{"gvd", [](Lapack& l, P p) { l.gvd(p.a, p.b, p.result); }}};
    case eig:
    case eigvals:
      return {{"geev", [](Lapack& l, P p) { l.geev(p.a, p.result, p.vectors); }}};
    case solve:
      return {{"gesv", [](Lapack& l, P p) { l.gesv(p.a, p.b, p.columns); }}};
    case lu_factor:
    case det:
    case slogdet:
      return {{"getrf", [](Lapack& l, P p) { l.getrf(p.a); }}};
    case lu_solve:
      return {{"getrs", [](Lapack& l, P p) { l.getrs(p.a, p.pivots, p.b, p.columns); }}};
    case inv:
      return {{"getri", [](Lapack& l, P p) {
                 l.getrf(p.a);
                 l.getri(p.a);
               }}};
    case cholesky:
      return {{"potrf", [](Lapack& l, P p) { l.potrf(p.a); }}};
    case cho_solve:
      return {{"potrs", [](Lapack& l, P p) { l.potrs(p.a, p.b, p.columns); }}};
    case solve_triangular:
      return {{"trsm", [](Lapack& l, P p) { l.trsm(p.a, p.b, p.columns); }}};
    case lauum:
      return {{"lauum", [](Lapack& l, P p) { l.lauum(p.a); }}};
    case cho_inverse:
      return {{"potri", [](Lapack& l, P p) { l.potri(p.a); }}};
    case matmul:
      return {{"gemm", [](Lapack& l, P p) { l.gemm(p.columns, p.columns, p.a, p.b, p.result); }}};
    default:
      return {};
  }
}

/// In nanoseconds. It leaves out the turns of other programs, but takes too long to read for short runs.
double thread_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e9 + static_cast<double>(now.tv_nsec);
}

class Cpu final : public Device {
 public:
  explicit Cpu(bool long_batches) : long_batches_(long_batches) { bench::set_blas_threads(1); }

  [[nodiscard]] Context context() const override { return Context::cpu(1); }
  [[nodiscard]] std::size_t arena_bytes() const override { return std::size_t{1} << 30; }

  /// 64 members, or fewer of an eigenproblem that takes them one at a time, which shows the same sooner.
  [[nodiscard]] std::vector<Index> batches(const Problem& problem) const override {
    const bool iterates = detail::is_eigh(problem.operation) || detail::is_eig(problem.operation);
    Problem many = problem;
    many.batch = 64;
    if (iterates) {
      const Index few = detail::is_eig(problem.operation) ? 16 : 2;  // The steps of QR vary by a tenth.
      return {Plan(context(), many).route().starts_with("cpu-lane") ? 64 : few};
    }
    if (long_batches_) {  // 64 MiB of matrices.
      return {std::clamp<Index>((64 << 20) / (problem.n * problem.n * detail::size_of(problem.type)), 64, 1 << 18)};
    }
    return {64};
  }

  std::vector<Entrant> peers(const Problem& problem, const Arguments& arguments, Arena& arena) override {
    const std::vector<Members>& inputs = arguments.peer_inputs;
    const auto restore = [&arguments, batch = problem.batch] {
      for (int k = 0; k < static_cast<int>(arguments.peer_inputs.size()); ++k) {
        arguments.restore(k, batch);
      }
    };
    restore();
    int* const pivots = arena.take<int>(problem.batch * problem.n);
    if (problem.operation == Operation::lu_solve) {
      std::transform(inputs[2].member<int>(), inputs[2].member<int>(problem.batch), pivots,
                     [](int k) { return k + 1; });
    }
    std::vector<Places> members;
    members.reserve(problem.batch);
    for (Index b = 0; b < problem.batch; ++b) {
      members.push_back({inputs[0].member(b), inputs[inputs.size() > 1 ? 1 : 0].member(b),
                         arguments.outputs[0].member(b),
                         problem.operation == Operation::eig ? arguments.outputs[1].member(b) : nullptr,
                         pivots + b * problem.n, static_cast<int>(problem.columns)});
    }
    std::vector<Entrant> all;
    for (const Routine routine : routines_for(problem)) {
      all.push_back({routine.name, restore, [=, lapack = Lapack(problem.type, static_cast<int>(problem.n))]() mutable {
                       for (const Places& places : members) {
                         routine.call(lapack, places);
                       }
                     }});
    }
    return all;
  }

  /// The entrants take turns for several rounds: more of them if they are short or if it is close. A shared core's pace
  /// changes from one round to the next, so the first has its least time, and each other its middle ratio to the first.
  std::vector<double> time(const std::vector<Entrant>& entrants) override {
    std::vector<std::vector<double>> ratios(entrants.size());
    std::vector<double> times(entrants.size(), HUGE_VAL);
    double spent = 0;
    for (int round = 0; round < 25; ++round) {
      const double first = time_once(entrants[0]);
      times[0] = std::min(times[0], first);
      spent += first;
      double lead = HUGE_VAL;
      for (std::size_t k = 1; k < entrants.size(); ++k) {
        const double taken = time_once(entrants[k]);
        spent += taken;
        ratios[k].push_back(taken / first);
        times[k] = times[0] * middle_mean(ratios[k]);
        lead = std::min(lead, times[k] / times[0]);
      }
      const bool clear = lead > (round < 2 ? 1.1 : 0.98);
      if (clear ? spent > (round == 0 ? 1e8 : 3e6) : round >= 10 && spent > 2e8) {
        break;
      }
    }
    return times;
  }

 private:
  /// A short run is made twice, so that each entrant finds its own data and code in the cache.
  static double time_once(const Entrant& entrant) {
    double taken = 0;
    for (int run = 0; run < 2 && taken < 2e6; ++run) {
      entrant.prepare();
      const double used = thread_time();
      const auto start = std::chrono::steady_clock::now();
      entrant.run();
      taken = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
      taken = std::min(taken, thread_time() - used);
    }
    return taken;
  }

  bool long_batches_;
};

}  // namespace

std::unique_ptr<Device> make_cpu(bool long_batches) { return std::make_unique<Cpu>(long_batches); }

}  // namespace shoal::sweep
