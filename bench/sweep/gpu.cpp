// The sweep's batches and timing on a GPU.
#include <omp.h>

#include <chrono>

#include "../cpu_lapack.hpp"
#include "core/call.hpp"
#include "gpu_peers.hpp"

namespace shoal::sweep {
namespace {

using test::check;

/// On all of the host's cores, with its data there already.
Entrant geev_on_host(const Problem& problem, const Arguments& arguments) {
  const Index count = problem.n > 32 ? 64 : problem.batch;
  const Members& source = arguments.peer_inputs[0];
  const Index bytes = source.member_bytes();
  const auto memory = std::make_shared<std::byte[]>(4 * count * bytes);  // A, and room for complex values and vectors.
  arguments.restore(0, count);
  bench::set_blas_threads(1);
  return {"geev", [=] { test::copy_bytes(Context::cuda(), memory.get(), source.data, count * bytes); },
          [=, lapack = std::vector(omp_get_num_procs(),
                                   bench::Lapack(problem.type, static_cast<int>(problem.n)))]() mutable {
#pragma omp parallel for num_threads(lapack.size())
            for (Index b = 0; b < count; ++b) {
              std::byte* const results = memory.get() + (count + 3 * b) * bytes;
              lapack[omp_get_thread_num()].geev(memory.get() + b * bytes, results,
                                                problem.operation == Operation::eig ? results + 2 * bytes : nullptr);
            }
          },
          problem.batch / count};
}

class Gpu final : public Device {
 public:
  Gpu() {
    for (auto& event : events_) {
      cudaEvent_t made = nullptr;
      check(cudaEventCreate(&made));
      event.reset(made, cudaEventDestroy);
    }
  }

  [[nodiscard]] Context context() const override { return Context::cuda(); }
  [[nodiscard]] std::size_t arena_bytes() const override { return std::size_t{20} << 30; }

  /// By factors of eight, up to 2^20 members or 2^25 entries. `eig` is held against the host from 1,024.
  [[nodiscard]] std::vector<Index> batches(const Problem& problem) const override {
    const Index most = std::clamp<Index>((Index{1} << 25) / (problem.n * problem.n), 1, 1 << 20);
    if (detail::is_eig(problem.operation)) {
      return {1024};
    }
    std::vector<Index> all;
    for (Index batch = 1; batch <= std::min<Index>(most / 2, 1 << 15); batch *= 8) {
      all.push_back(batch);
    }
    all.push_back(most);
    return all;
  }

  std::vector<Entrant> peers(const Problem& problem, const Arguments& arguments, Arena& arena) override {
    if (detail::is_eig(problem.operation)) {
      return {geev_on_host(problem, arguments)};
    }
    return vendor_peers(handles_, problem, arguments, arena);
  }

  /// The first run loads the kernels, and does not count. The entrants take turns, since a GPU's clock wanders. Short
  /// times come in steps of 0.2 us, so a close race has many rounds, and a time is the mean of the middle third.
  std::vector<double> time(const std::vector<Entrant>& entrants) override {
    std::vector<std::vector<double>> samples(entrants.size());
    std::vector<double> times(entrants.size());
    std::ranges::transform(entrants, times.begin(), [&](const Entrant& entrant) { return time_once(entrant, 1); });
    for (int round = 0; round < 21; ++round) {
      const bool close =
          std::ranges::any_of(std::span(times).subspan(1), [&](double t) { return t < 1.08 * times[0]; });
      if (round >= 3 && (!close || round * times[0] > 1e7)) {
        break;
      }
      for (std::size_t k = 0; k < entrants.size(); ++k) {
        if (round == 0 || times[k] < 1e6 || (close && times[0] < 1e7)) {
          samples[k].push_back(time_once(entrants[k], round < 3 ? 1 : 6));
          times[k] = middle_mean(samples[k]);
        }
      }
    }
    return times;
  }

 private:
  /// A host that is late to launch would decide a close race, so that has more `head_starts`.
  double time_once(const Entrant& entrant, int head_starts) {
    entrant.prepare();
    if (entrant.host_share > 0) {
      const auto start = std::chrono::steady_clock::now();
      entrant.run();
      return std::chrono::duration<double, std::nano>(entrant.host_share * (std::chrono::steady_clock::now() - start))
          .count();
    }
    for (int k = 0; k < head_starts; ++k) {
      head_start_.start();
    }
    check(cudaEventRecord(events_[0].get()));
    entrant.run();
    check(cudaEventRecord(events_[1].get()));
    check(cudaEventSynchronize(events_[1].get()));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, events_[0].get(), events_[1].get()));
    return milliseconds * 1e6;
  }

  VendorHandles handles_;
  std::array<std::shared_ptr<CUevent_st>, 2> events_;
  /// Some tens of microseconds of work, which keep the GPU busy while the host enqueues, as it is in a real program.
  test::Job busy_work_ = test::eigh_job({ElementType::float64, 1, 32}, true);
  test::Run head_start_{Plan(Context::cuda(), busy_work_.problem), busy_work_};
};

}  // namespace

std::unique_ptr<Device> make_gpu() { return std::make_unique<Gpu>(); }

}  // namespace shoal::sweep
