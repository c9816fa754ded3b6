// The kernels around eigh_stages.hpp, for the element type SHOAL_TYPE.
#include "cuda/block.cuh"
#include "cuda/cluster.cuh"
#include "cuda/eigh_stages.hpp"
#include "cuda/kernels.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr int reduction_warps = 8;

/// The Cluster of algo/block/cluster_reduction.hpp.
template <class Blocks>
struct ReducingCluster : Blocks {
  static constexpr int warps = reduction_warps;
  int warp = static_cast<int>(threadIdx.x / warp_size);
};

/// Latency bounds a block, so several share a multiprocessor where its shared memory allows.
template <class S, int N, class Blocks>
constexpr int resident_reductions = !std::is_same_v<Blocks, LoneBlock> ? 1
                                    : sizeof(S) * N <= 512             ? 3
                                    : sizeof(S) * N <= 1024            ? 2
                                                                       : 1;

template <class S, int N, class Blocks>
__global__ void __launch_bounds__(reduction_warps* warp_size, resident_reductions<S, N, Blocks>)
    reduction_kernel(const __grid_constant__ EighCall call, const __grid_constant__ StageMemory<S> memory) {
  extern __shared__ __align__(16) std::byte shared[];
  constexpr int rows = sizeof(S) * N <= 2048 ? 4 : 2;
  run_reduction<rows>(call, memory, blockIdx.y, ReducingCluster<Blocks>{}, WarpTeam<warp_size>{},
                      *reinterpret_cast<ReductionScratch<S, N>*>(shared));
}

template <class S>
__global__ void __launch_bounds__(eigenvalue_threads(cuda_eigh_stages_limit), 1)
    eigenvalue_kernel(const __grid_constant__ EighCall call, const __grid_constant__ StageMemory<S> memory) {
  __shared__ algo::MergeScratch<algo::LaneOf<S>, cuda_eigh_stages_limit> scratch;
  run_eigenvalues(call, memory, blockIdx.x, static_cast<int>(threadIdx.x), BlockGroup<root_group_size>{}, scratch);
}

template <class S, int N, int Columns>
__global__ void __launch_bounds__(N, (algo::is_complex<S> ? 256 : 512) / N)
    eigenvector_kernel(const __grid_constant__ EighCall call, const __grid_constant__ StageMemory<S> memory) {
  extern __shared__ __align__(16) std::byte shared[];
  using Scratch = SlabScratch<S, N, Columns>;
  run_eigenvectors(call, memory, blockIdx.y, static_cast<int>(blockIdx.x) * Scratch::width, BlockTeam<N>{},
                   BlockGroup<Scratch::group_size>{}, *reinterpret_cast<Scratch*>(shared));
}

template <class S, int N, class Blocks>
cudaError_t launch_reduction(const EighCall& call, const StageMemory<S>& memory, int blocks, int shared_limit,
                             cudaStream_t stream) {
  const auto kernel = reduction_kernel<S, N, Blocks>;
  const std::size_t bytes = ReductionScratch<S, N>::bytes(call.a.rows, blocks);
  allow_shared_memory(kernel, static_cast<int>(bytes), shared_limit);
  return launch_clusters(kernel, blocks, call.a.batch, reduction_warps * warp_size, bytes, stream, call, memory);
}

template <class S>
cudaError_t launch_eigenvalues(const EighCall& call, const StageMemory<S>& memory, cudaStream_t stream) {
  eigenvalue_kernel<S>
      <<<static_cast<unsigned>(call.a.batch), eigenvalue_threads(call.a.rows), 0, stream>>>(call, memory);
  return cudaGetLastError();
}

template <class S, int N, int Columns>
cudaError_t launch_eigenvectors(const EighCall& call, const StageMemory<S>& memory, int shared_limit,
                                cudaStream_t stream) {
  using Scratch = SlabScratch<S, N, Columns>;
  const auto kernel = eigenvector_kernel<S, N, Columns>;
  allow_shared_memory(kernel, sizeof(Scratch), shared_limit);
  const dim3 grid(static_cast<unsigned>(divide_up(call.vectors.cols, Scratch::width)),
                  static_cast<unsigned>(call.a.batch));
  kernel<<<grid, N, sizeof(Scratch), stream>>>(call, memory);
  return cudaGetLastError();
}

/// A few matrices are spread over more blocks than they need, which shortens each step.
template <class S>
cudaError_t reduce(const EighCall& call, const StageMemory<S>& memory, const DeviceLimits& device,
                   cudaStream_t stream) {
  constexpr int most = cuda_eigh_stages_limit;
  const Index n = call.a.rows;
  int blocks = least_cluster_blocks<S>(n, device.shared_limit);
  for (const int wider : {4, 8}) {
    const bool gains = n >= (wider == 4 ? 96 : 192) && call.a.batch * wider <= device.multiprocessors * 3 / 4;
    blocks = device.has_clusters && gains && (wider == 4 || sizeof(S) < 16) ? std::max(blocks, wider) : blocks;
  }
  auto launch = blocks == 1 ? launch_reduction<S, most / 2, LoneBlock> : launch_reduction<S, most, Cluster>;
  if constexpr (sizeof(S) < 16) {  // No block holds so many rows of the widest type.
    launch = blocks == 1 && n > most / 2 ? launch_reduction<S, most, LoneBlock> : launch;
  }
  return launch(call, memory, blocks, device.shared_limit, stream);
}

/// Narrow slabs, while there are multiprocessors to spare.
template <class S, int N>
cudaError_t find_vectors(const EighCall& call, const StageMemory<S>& memory, const DeviceLimits& device,
                         cudaStream_t stream) {
  const Index narrow_slabs = call.a.batch * divide_up(call.vectors.cols, SlabScratch<S, N, 1>::width);
  const bool few = narrow_slabs * N <= Index{256} * device.multiprocessors;
  const bool narrow = few || sizeof(SlabScratch<S, N, 2>) > static_cast<std::size_t>(device.shared_limit);
  return (narrow ? launch_eigenvectors<S, N, 1> : launch_eigenvectors<S, N, 2>)(call, memory, device.shared_limit,
                                                                                stream);
}

}  // namespace

template <algo::Number S>
cudaError_t launch_eigh_stages(const EighCall& call, const StageMemory<S>& memory, const DeviceLimits& device,
                               cudaStream_t stream) {
  constexpr int most = cuda_eigh_stages_limit;
  cudaError_t error = reduce(call, memory, device, stream);
  error = error != cudaSuccess ? error : launch_eigenvalues(call, memory, stream);
  if (error != cudaSuccess || !call.vectors.present()) {
    return error;
  }
  return (call.a.rows <= most / 2 ? find_vectors<S, most / 2> : find_vectors<S, most>)(call, memory, device, stream);
}

using Element = NumberFor<ElementType::SHOAL_TYPE>;
template cudaError_t launch_eigh_stages(const EighCall&, const StageMemory<Element>&, const DeviceLimits&,
                                        cudaStream_t);

}  // namespace shoal::detail::cuda
