// eigh on the GPU beside cuSOLVER's two batched routines. Their handles and workspace are made outside the timing,
// and so is the copy of the input that they overwrite.
#include <cusolverDn.h>

#include <functional>
#include <source_location>

#include "row.hpp"
#include "support/cuda.hpp"
#include "support/eigh_run.hpp"
#include "support/families.hpp"

namespace shoal::bench {
namespace {

using test::check;

void check(cusolverStatus_t status, std::source_location where = std::source_location::current()) {
  if (status != CUSOLVER_STATUS_SUCCESS) {
    throw std::runtime_error("cuSOLVER failed with status " + std::to_string(status) + " in " + where.function_name());
  }
}

template <class Handle>
std::shared_ptr<Handle> make(cusolverStatus_t (*create)(Handle**), cusolverStatus_t (*destroy)(Handle*)) {
  Handle* handle = nullptr;
  check(create(&handle));
  return {handle, destroy};
}

/// The median time of `run`, by events on the default stream. Before each run `prepare` restores the input and a large
/// write clears the cache; that also keeps the GPU busy while the host enqueues, as it would be in a real program.
double nanoseconds(const std::function<void()>& prepare, const std::function<void()>& run) {
  constexpr int warm_up = 2;
  constexpr int repeats = 11;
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
    samples.push_back(milliseconds * 1e6);
  }
  std::ranges::for_each(events, cudaEventDestroy);
  return median({samples.begin() + warm_up, samples.end()});
}

template <Scalar T>
class CusolverPeers {
 public:
  CusolverPeers(const test::Batch<T>& a, const T* on_device) : a_(a), on_device_(on_device) {}

  Timing jacobi() {
    const auto routines = std::get<static_cast<int>(element_type<T>())>(
        std::tuple{std::pair{&cusolverDnSsyevjBatched_bufferSize, &cusolverDnSsyevjBatched},
                   std::pair{&cusolverDnDsyevjBatched_bufferSize, &cusolverDnDsyevjBatched},
                   std::pair{&cusolverDnCheevjBatched_bufferSize, &cusolverDnCheevjBatched},
                   std::pair{&cusolverDnZheevjBatched_bufferSize, &cusolverDnZheevjBatched}});
    using Entry = std::tuple_element_t<static_cast<int>(element_type<T>()),
                                       std::tuple<float, double, cuComplex, cuDoubleComplex>>;
    const auto parameters = make(cusolverDnCreateSyevjInfo, cusolverDnDestroySyevjInfo);
    const auto n = static_cast<int>(a_.rows);
    const auto count = static_cast<int>(a_.count);
    auto* const matrices = reinterpret_cast<Entry*>(vectors_.get());
    int size = 0;
    check(routines.first(handle_.get(), job, triangle, n, matrices, n, values(0), &size, parameters.get(), count));
    const auto workspace = test::allocate(context_, size * sizeof(T));
    return measure("syevjBatched", [&] {
      check(routines.second(handle_.get(), job, triangle, n, matrices, n, values(0),
                            reinterpret_cast<Entry*>(workspace.get()), size, info(0), parameters.get(), count));
    });
  }

  /// It fails on large batches, or asks for more workspace than any GPU has. So the batch is halved until it is taken,
  /// within half the free memory.
  Timing batched() {
    const auto parameters = make(cusolverDnCreateParams, cusolverDnDestroyParams);
    constexpr std::array types{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
    constexpr cudaDataType type = types[static_cast<int>(element_type<T>())];
    constexpr cudaDataType real_type = types[static_cast<int>(element_type<RealOf<T>>())];
    const Index n = a_.rows;
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes));
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    std::shared_ptr<std::byte> workspace;
    std::vector<std::byte> host_workspace;
    const auto solve = [&](Index b, Index count) {
      return cusolverDnXsyevBatched(handle_.get(), parameters.get(), job, triangle, n, type,
                                    vectors_.get() + b * n * n * sizeof(T), n, real_type, values(b), type,
                                    workspace.get(), device_bytes, host_workspace.data(), host_bytes, info(b), count);
    };
    const auto takes = [&](Index count) {
      if (cusolverDnXsyevBatched_bufferSize(handle_.get(), parameters.get(), job, triangle, n, type, vectors_.get(), n,
                                            real_type, values(0), type, &device_bytes, &host_bytes,
                                            count) != CUSOLVER_STATUS_SUCCESS ||
          device_bytes > free_bytes / 2) {
        return false;
      }
      workspace.reset();
      workspace = test::allocate(context_, device_bytes);
      host_workspace.resize(host_bytes);
      restore_input();
      return solve(0, count) == CUSOLVER_STATUS_SUCCESS;
    };
    Index chunk = a_.count;
    while (!takes(chunk) && chunk > 1) {
      chunk = (chunk + 1) / 2;
    }
    return measure("XsyevBatched", [&] {
      for (Index b = 0; b < a_.count; b += chunk) {
        check(solve(b, std::min(chunk, a_.count - b)));
      }
    });
  }

 private:
  static constexpr cusolverEigMode_t job = CUSOLVER_EIG_MODE_VECTOR;
  static constexpr cublasFillMode_t triangle = CUBLAS_FILL_MODE_LOWER;

  RealOf<T>* values(Index b) { return reinterpret_cast<RealOf<T>*>(values_.get()) + b * a_.rows; }
  int* info(Index b) { return reinterpret_cast<int*>(info_.get()) + b; }

  void restore_input() { test::copy_bytes(context_, vectors_.get(), on_device_, matrix_bytes_); }

  Timing measure(const char* name, const std::function<void()>& run) {
    const double time = nanoseconds([&] { restore_input(); }, run);
    auto result = test::Eigenpairs<T>::poisoned(a_.count, a_.rows);
    test::copy_bytes(context_, result.vectors.member(0), vectors_.get(), matrix_bytes_);
    test::copy_bytes(context_, result.values.member(0), values(0), value_bytes_);
    return {name, time / static_cast<double>(a_.count), worst_peer_errors(a_, std::move(result))};
  }

  const test::Batch<T>& a_;
  const T* on_device_;
  Context context_ = Context::cuda();
  std::size_t matrix_bytes_ = a_.entries.size() * sizeof(T);
  std::size_t value_bytes_ = a_.count * a_.rows * sizeof(RealOf<T>);
  std::shared_ptr<cusolverDnContext> handle_ = make(cusolverDnCreate, cusolverDnDestroy);
  std::shared_ptr<std::byte> vectors_ = test::allocate(context_, matrix_bytes_);
  std::shared_ptr<std::byte> values_ = test::allocate(context_, value_bytes_);
  std::shared_ptr<std::byte> info_ = test::allocate(context_, a_.count * sizeof(int));
};

template <Scalar T>
Row run(const Work& work) {
  const auto a = test::random_hermitian<T>(work.batch, work.n);
  const test::EighRun<T> own(Context::cuda(), a, {});
  const double time = nanoseconds([] {}, [&] { own.start(); }) / static_cast<double>(work.batch);
  const auto answers = own.result();
  Row row{work, {std::string(own.plan.route()), time, worst_errors(a, answers)}, is_correct(a, answers), {}};
  CusolverPeers<T> peers(a, own.a.matrices().data);
  if (work.n <= 64) {
    row.peers.push_back(peers.jacobi());
  }
  row.peers.push_back(peers.batched());
  return row;
}

}  // namespace

Row run_on_gpu(const Work& work) {
  return with_scalar(work.type, [&]<class T>(T) { return run<T>(work); });
}

}  // namespace shoal::bench
