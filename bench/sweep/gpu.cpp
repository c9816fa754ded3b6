// The sweep's batches and timing on a GPU.
#include "core/call.hpp"
#include "gpu_peers.hpp"

namespace shoal::sweep {
namespace {

using test::check;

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

  /// By factors of eight, up to 2^20 members or 2^25 entries.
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
    return vendor_peers(handles_, problem, arguments, arena);
  }

  /// The least of four runs, or of two if they take a millisecond. The first may have to load its kernels.
  std::vector<double> time(const std::vector<Entrant>& entrants) override {
    std::vector<double> times;
    for (const Entrant& entrant : entrants) {
      double least = HUGE_VAL;
      for (int run = 0; run < (least < 1e6 ? 4 : 2); ++run) {
        least = std::min(least, time_once(entrant));
      }
      times.push_back(least);
    }
    return times;
  }

 private:
  double time_once(const Entrant& entrant) {
    entrant.prepare();
    head_start_.start();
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
