// Right-looking, by panels. Each is factored on a second stream while the one before still updates the rest.
#include "cuda/block_cholesky.hpp"

#include "cuda/block_steps.hpp"
#include "cuda/cublas.hpp"
#include "cuda/lease.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr Index panel_width = 1024;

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
  void follow(cudaStream_t other) const { order(other, get()); }
  void precede(cudaStream_t other) const { order(get(), other); }

 private:
  void order(cudaStream_t first, cudaStream_t second) const {
    check(cudaEventRecord(event_.get(), first), "recording an event");
    check(cudaStreamWaitEvent(second, event_.get()), "waiting for an event");
  }

  Stream stream_;
  Event event_ = make_event();
};

}  // namespace

BlockCholesky::BlockCholesky(int device, ElementType type, Index n)
    : device_(device),
      diagonal_{type, std::min(n, panel_width), true},
      sizes_(Lease<Cusolver>(device)->factor_workspace(diagonal_)) {}

BlockCholesky::Parts BlockCholesky::layout() const {
  const std::size_t square = diagonal_.n * diagonal_.n * size_of(diagonal_.type);
  return Parts({square, sizeof(int), sizes_.device_bytes});
}

void BlockCholesky::factor_diagonal(const DeviceBlock& a, int* failed, std::byte* workspace,
                                    cudaStream_t stream) const {
  const Parts parts = layout();
  const Operand copy = DeviceBlock::dense(workspace, a.type, a.rows, a.rows).operand({1, 0});
  int* const info = parts.at<int>(workspace, 1);
  copy_matrix(a.operand({1, 0}), copy, {.real_diagonal = true}, stream);
  Lease<Cusolver>(device_)->factor({a.type, a.rows, true}, workspace, nullptr, info, parts.at<std::byte>(workspace, 2),
                                   sizes_, stream);
  check_pivots(diagonal_of(copy), info, failed, stream);
  copy_matrix(copy, a.operand(), {}, stream);
}

void BlockCholesky::run(const DeviceBlock& a, int* failed, std::byte* workspace, cudaStream_t stream) const {
  const Lease<Cublas> for_rest(device_);
  const Lease<Cublas> for_panel(device_);
  const Lease<UrgentStream> urgent(device_);
  const Index n = a.rows;
  for (Index first = 0, done = 0; first < n; done = first, first += panel_width) {
    const Index width = std::min(panel_width, n - first);
    const Index next = first + width;
    const DeviceBlock diagonal = a.block(first, first, width, width);
    const DeviceBlock below = a.block(next, first, n - next, width);
    // The panel before, which has not been subtracted from anything yet.
    const DeviceBlock beside = a.block(first, done, width, first - done);
    const DeviceBlock beside_below = a.block(next, done, n - next, first - done);
    urgent->follow(stream);
    if (first > 0) {
      for_panel->herk(Triangle::lower, -1, beside, 1, diagonal, urgent->get());
      for_panel->gemm(-1, beside_below, beside.adjoint(), 1, below, urgent->get());
      for_rest->herk(Triangle::lower, -1, beside_below, 1, a.block(next, next, n - next, n - next), stream);
    }
    factor_diagonal(diagonal, failed, workspace, urgent->get());
    for_panel->trsm(Side::right, {diagonal.adjoint(), Triangle::upper}, 1, below, urgent->get());
    urgent->precede(stream);
  }
}

}  // namespace shoal::detail::cuda
