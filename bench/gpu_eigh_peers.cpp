// cuSOLVER's two batched eigensolvers.
#include <cusolverDn.h>

#include "cuda/vendor.hpp"
#include "gpu.hpp"

namespace shoal::bench {
namespace {

class CusolverPeers {
 public:
  CusolverPeers(const test::Job& job, const test::Run& own) : job_(job), own_(own) {}

  Timing jacobi() {
    const auto routines = std::tuple{std::pair{&cusolverDnSsyevjBatched_bufferSize, &cusolverDnSsyevjBatched},
                                     std::pair{&cusolverDnDsyevjBatched_bufferSize, &cusolverDnDsyevjBatched},
                                     std::pair{&cusolverDnCheevjBatched_bufferSize, &cusolverDnCheevjBatched},
                                     std::pair{&cusolverDnZheevjBatched_bufferSize, &cusolverDnZheevjBatched}};
    return detail::cuda::with_routine(job_.problem.type, routines, [&]<class T>(auto routine, T) {
      using R = std::conditional_t<std::same_as<T, float> || std::same_as<T, cuComplex>, float, double>;
      const auto parameters = make_handle(cusolverDnCreateSyevjInfo, cusolverDnDestroySyevjInfo);
      const auto n = static_cast<int>(job_.problem.n);
      const auto count = static_cast<int>(job_.problem.batch);
      auto* const matrices = reinterpret_cast<T*>(vectors_.member(0));
      auto* const values = reinterpret_cast<R*>(values_.member(0));
      int size = 0;
      check_vendor(
          routine.first(handle_.get(), mode, triangle, n, matrices, n, values, &size, parameters.get(), count));
      const auto workspace = test::allocate(context_, size * sizeof(T));
      return measure("syevjBatched", [&] {
        check_vendor(routine.second(handle_.get(), mode, triangle, n, matrices, n, values,
                                    reinterpret_cast<T*>(workspace.get()), size, info(0), parameters.get(), count));
      });
    });
  }

  /// It fails on large batches, or asks for more workspace than any GPU has. So the batch is halved until it is taken,
  /// within half the free memory.
  Timing batched() {
    const auto parameters = make_handle(cusolverDnCreateParams, cusolverDnDestroyParams);
    const cudaDataType type = detail::cuda::data_type(job_.problem.type);
    const cudaDataType real_type = detail::cuda::data_type(detail::real_type(job_.problem.type));
    const Index n = job_.problem.n;
    const Index batch = job_.problem.batch;
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    test::check(cudaMemGetInfo(&free_bytes, &total_bytes));
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    std::shared_ptr<std::byte> workspace;
    std::vector<std::byte> host_workspace;
    const auto solve = [&](Index b, Index count) {
      return cusolverDnXsyevBatched(handle_.get(), parameters.get(), mode, triangle, n, type, vectors_.member(b), n,
                                    real_type, values_.member(b), type, workspace.get(), device_bytes,
                                    host_workspace.data(), host_bytes, info(b), count);
    };
    const auto takes = [&](Index count) {
      if (cusolverDnXsyevBatched_bufferSize(handle_.get(), parameters.get(), mode, triangle, n, type,
                                            vectors_.member(0), n, real_type, values_.member(0), type, &device_bytes,
                                            &host_bytes, count) != CUSOLVER_STATUS_SUCCESS ||
          device_bytes > free_bytes / 2) {
        return false;
      }
      workspace.reset();
      workspace = test::allocate(context_, device_bytes);
      host_workspace.resize(host_bytes);
      vectors_.restore(own_.inputs[0]);
      return solve(0, count) == CUSOLVER_STATUS_SUCCESS;
    };
    Index chunk = batch;
    while (!takes(chunk) && chunk > 1) {
      chunk = (chunk + 1) / 2;
    }
    return measure("XsyevBatched", [&] {
      for (Index b = 0; b < batch; b += chunk) {
        check_vendor(solve(b, std::min(chunk, batch - b)));
      }
    });
  }

 private:
  static constexpr cusolverEigMode_t mode = CUSOLVER_EIG_MODE_VECTOR;
  static constexpr cublasFillMode_t triangle = CUBLAS_FILL_MODE_LOWER;

  int* info(Index b) { return reinterpret_cast<int*>(info_.member(b)); }

  Timing measure(const char* name, const std::function<void()>& run) {
    const double time = gpu_nanoseconds(job_.problem.batch, [&] { vectors_.restore(own_.inputs[0]); }, run);
    return {name, time, peer_error(job_, {values_.download(), vectors_.download()})};
  }

  const test::Job& job_;
  const test::Run& own_;
  Context context_ = Context::cuda();
  std::shared_ptr<cusolverDnContext> handle_ = make_handle(cusolverDnCreate, cusolverDnDestroy);
  PeerMatrices values_{context_, job_.outputs[0]};
  PeerMatrices vectors_{context_, job_.outputs[1]};
  PeerMatrices info_{context_, job_.outputs[2]};
};

}  // namespace

std::vector<Timing> eigh_peers(const test::Job& job, const test::Run& own) {
  CusolverPeers peers(job, own);
  std::vector<Timing> timings{peers.batched()};
  if (job.problem.n <= 64) {
    timings.push_back(peers.jacobi());
  }
  return timings;
}

}  // namespace shoal::bench
