// The kernel around eig_block.hpp and its solver, for the element type SHOAL_TYPE.
#include "cuda/block.cuh"
#include "cuda/chunks.hpp"
#include "cuda/device_limits.hpp"
#include "cuda/eig_block.hpp"
#include "cuda/runtime.hpp"
#include "cuda/solvers.hpp"

namespace shoal::detail::cuda {
namespace {

/// The caches bound a long batch, whether a block has one warp or eight. A short one gains little from more than four.
using Block = BlockTeam<4 * warp_size>;
constexpr int resident_blocks = 4;

/// Each block keeps its part of the workspace, and takes one member after another.
template <class S>
__global__ void __launch_bounds__(Block::size, resident_blocks)
    eig_block_kernel(const __grid_constant__ EigCall call, std::byte* workspace, std::size_t bytes) {
  S* const memory = static_cast<S*>(__builtin_assume_aligned(workspace + blockIdx.x * bytes, 16));
  SHOAL_NO_UNROLL
  for (Index b = blockIdx.x; b < call.a.batch; b += gridDim.x) {
    run_eig_block(call, Block{}, b, memory);
  }
}

template <algo::Number S>
class BlockEig final : public Solver {
 public:
  BlockEig(int device, const Problem& problem)
      : device_(device), bytes_(eig_block_bytes<S>(problem.n, finds_vectors(problem.operation))) {
    const Index resident = Index{limits_of(device).multiprocessors} * resident_blocks;
    blocks_ = even_share(problem.batch, std::min<Index>(resident, workspace_limit / bytes_));
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return blocks_ * bytes_; }
  [[nodiscard]] bool capturable() const override { return true; }

  void run(const Call& any, std::byte* workspace, cudaStream_t stream) const override {
    const DeviceScope scope(device_);
    const auto& call = std::get<EigCall>(any);
    eig_block_kernel<S><<<static_cast<unsigned>(std::min(blocks_, call.a.batch)), Block::size, 0, stream>>>(
        slice(call, 0, call.a.batch), workspace, bytes_);
    check(cudaGetLastError(), "launching a kernel");
  }

 private:
  int device_;
  std::size_t bytes_;
  Index blocks_;
};

}  // namespace

template <algo::Number S>
std::unique_ptr<Solver> make_eig_block(int device, const Problem& problem) {
  return std::make_unique<BlockEig<S>>(device, problem);
}

template std::unique_ptr<Solver> make_eig_block<NumberFor<ElementType::SHOAL_TYPE>>(int, const Problem&);

}  // namespace shoal::detail::cuda
