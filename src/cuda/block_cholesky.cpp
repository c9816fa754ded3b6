// Right-looking, by strips of columns. Each is factored on a second stream while the one before still updates the rest.
// Within a strip it is left-looking, by panels.
#include "cuda/block_cholesky.hpp"

#include <utility>

#include "cuda/cublas.hpp"
#include "cuda/lease.hpp"

namespace shoal::detail::cuda {
namespace {

/// The widest that `factor_panel` takes from a tall matrix. It has no tensor cores.
constexpr Index panel_width = 512;

/// cuBLAS needs long sums to update a large matrix at its full rate, but a wide strip of a small one delays the rest.
Index strip_width(Index remaining) {
  return std::min(remaining, std::clamp<Index>(remaining / 4 / panel_width, 1, 16) * panel_width);
}

/// Updates the columns of `a` from `first` to `end` with the finished ones from `done` to `first`.
void subtract_finished(const Lease<Cublas>& cublas, const DeviceBlock& a, Index done, Index first, Index end,
                       cudaStream_t stream) {
  if (done < first) {
    const DeviceBlock beside = a.block(first, done, end - first, first - done);
    cublas->herk(Triangle::lower, -1, beside, 1, a.block(first, first, end - first, end - first), stream);
    cublas->gemm(-1, a.block(end, done, a.rows - end, first - done), beside.adjoint(), 1,
                 a.block(end, first, a.rows - end, end - first), stream);
  }
}

/// A stream whose kernels go ahead of those that wait on others.
class UrgentStream {
 public:
  UrgentStream() {
    int least = 0;
    int greatest = 0;
    check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "asking about the GPU");
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest), "creating a stream");
    stream_.reset(stream);
  }

  [[nodiscard]] cudaStream_t get() const { return stream_.get(); }

  /// Calls `work`, which may use both streams. `other` then waits for this one, even if that failed: the caller's
  /// memory must outlast what has been started.
  template <class Work>
  void beside(cudaStream_t other, Work work) const {
    order(other, get());
    try {
      work();
    } catch (...) {
      order(get(), other);
      throw;
    }
    order(get(), other);
  }

 private:
  void order(cudaStream_t first, cudaStream_t second) const {
    check(cudaEventRecord(event_.get(), first), "recording an event");
    check(cudaStreamWaitEvent(second, event_.get()), "waiting for an event");
  }

  Stream stream_;
  Event event_ = make_event();
};

}  // namespace

BlockCholesky::BlockCholesky(int device, Index n)
    : device_(device), shared_limit_(limits_of(device).shared_limit), n_(n) {}

void BlockCholesky::run(const DeviceBlock& a, int* failed, std::byte* workspace, cudaStream_t stream) const {
  const Lease<Cublas> for_rest(device_);
  const Lease<Cublas> for_strip(device_);
  const Lease<UrgentStream> urgent(device_);
  const Index n = a.rows;
  for (Index done = 0, first = 0; first < n;) {
    const Index end = first + strip_width(n - first);
    urgent->beside(stream, [&] {
      subtract_finished(for_strip, a, done, first, end, urgent->get());
      if (done < first) {
        for_rest->herk(Triangle::lower, -1, a.block(end, done, n - end, first - done), 1,
                       a.block(end, end, n - end, n - end), stream);
      }
      for (Index left = first; left < end; left += panel_width) {
        const Index right = std::min(left + panel_width, end);
        subtract_finished(for_strip, a, first, left, right, urgent->get());
        factor_panel(a.block(left, left, n - left, right - left), failed, shared_limit_, workspace, urgent->get());
      }
    });
    done = std::exchange(first, end);
  }
}

}  // namespace shoal::detail::cuda
