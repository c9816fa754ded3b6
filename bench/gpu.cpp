#include "gpu.hpp"

#include <omp.h>

#include <chrono>

namespace shoal::bench {

using test::check;

double copy_nanoseconds() {
  constexpr Index bytes = Index{1} << 30;
  static const double time = [] {
    const auto memory = test::allocate(Context::cuda(), 2 * bytes);
    return gpu_nanoseconds(
        2 * bytes, [] {},
        [&] { check(cudaMemcpyAsync(memory.get(), memory.get() + bytes, bytes, cudaMemcpyDeviceToDevice)); });
  }();
  return time;
}

double gpu_nanoseconds(Index batch, const std::function<void()>& prepare, const std::function<void()>& run) {
  constexpr int warm_up = 2;
  constexpr int repeats = 11;
  // A large write clears the cache. It also keeps the GPU busy while the host enqueues, as it is in a real program.
  constexpr std::size_t flush_bytes = std::size_t{512} << 20;
  const auto flush = test::allocate(Context::cuda(), flush_bytes);
  std::array<cudaEvent_t, 2> events{};
  for (cudaEvent_t& event : events) {
    check(cudaEventCreate(&event));
  }
  std::vector<double> samples;
  for (int i = 0; i < warm_up + repeats; ++i) {
    prepare();
    check(cudaMemsetAsync(flush.get(), 0, flush_bytes));
    check(cudaEventRecord(events[0]));
    run();
    check(cudaEventRecord(events[1]));
    check(cudaEventSynchronize(events[1]));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, events[0], events[1]));
    samples.push_back(milliseconds * 1e6 / static_cast<double>(batch));
  }
  std::ranges::for_each(events, cudaEventDestroy);
  return median({samples.begin() + warm_up, samples.end()});
}

double wall_nanoseconds(const std::function<void()>& prepare, const std::function<void()>& run) {
  constexpr int warm_up = 1;
  constexpr int repeats = 7;
  std::vector<double> samples;
  for (int i = 0; i < warm_up + repeats; ++i) {
    prepare();
    check(cudaDeviceSynchronize());
    const auto start = std::chrono::steady_clock::now();
    run();
    check(cudaDeviceSynchronize());
    samples.push_back(std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
  }
  return median({samples.begin() + warm_up, samples.end()});
}

Row run_on_gpu(const Work& work) {
  if (work.task == Task::lauum && work.batch == 1) {
    return run_large_lauum(work);
  }
  if (work.task == Task::potrf || work.task == Task::potrf_upper) {
    return run_large_cholesky(work);
  }
  const test::Job job = job_for(work);
  const Plan plan(Context::cuda(), job.problem, work.route);
  const auto measure = [&](const test::Run& run) {
    return start_row(work, job, run, gpu_nanoseconds(work.batch, [] {}, [&] { run.start(); }));
  };
  const test::Run own(plan, job);
  Row row = measure(own);
  const double copy_time = least_bytes(job) * copy_nanoseconds();
  if (work.task == Task::eigh || work.task == Task::one) {
    row.peers = eigh_peers(job, own);
  } else if (work.task == Task::geigh) {
    const test::Job standard = test::eigh_job({work.type, work.batch, work.n}, true);
    const test::Run run(Plan(Context::cuda(), standard.problem, work.route), standard);
    row.peers = {start_row(work, standard, run, gpu_nanoseconds(work.batch, [] {}, [&] { run.start(); })).shoal};
    row.peers[0].name = "eigh";
  } else if (work.is_nonsymmetric()) {
    // The host gets the start of the batch: enough to keep its cores busy for some tens of milliseconds.
    Work on_host = work;
    const int cores = omp_get_max_threads();
    on_host.batch = std::min(work.batch, cores * std::max<Index>((1 << 21) / (work.n * work.n * work.n + 500), 2));
    on_host.route = "lapack";
    row.peers = {run_on_cpu(on_host, cores).peers.front()};
  } else if (work.task == Task::matmul || work.task == Task::lauum) {
    row.peers = {{"copy", copy_time, 0}};
  } else if (work.task == Task::fields) {
    const Timing contiguous{"contiguous", row.shoal.nanoseconds, row.shoal.error};
    row = measure(test::Run(plan, job, {test::Arrangement::field_with_table, test::Arrangement::field_with_table}));
    row.peers = {contiguous};
  } else {
    row.peers = {linear_peer(job, own)};
  }
  row.share_of_copy = copy_time / row.shoal.nanoseconds;
  return row;
}

}  // namespace shoal::bench
