// The kernels around slab_factors.hpp and slab_solve.hpp, for the element type SHOAL_TYPE.
#include "cuda/block.cuh"
#include "cuda/cluster.cuh"
#include "cuda/kernels.hpp"
#include "cuda/slab_factors.hpp"
#include "cuda/slab_solve.hpp"

namespace shoal::detail::cuda {
namespace {

using Block = BlockTeam<cuda_linear_slabs_limit, false>;
using Warp = WarpTeam<warp_size>;

template <class S, class Blocks>
using Factoring = SlabFactoring<S, factor_width<S>, Blocks, Block, Warp>;

/// Of the largest size. Complex sums take twice the registers.
template <class S>
constexpr int resident_blocks = algo::is_complex<S> ? 1 : 2;

template <class S, class Blocks>
__global__ void __launch_bounds__(Block::size, std::same_as<Blocks, Cluster> ? 1 : 2)
    slab_cholesky_kernel(const __grid_constant__ LinearCall call) {
  extern __shared__ __align__(16) std::byte shared[];
  Factoring<S, Blocks>(call, blockIdx.y, {}, {}, {}, shared).cholesky();
}

template <class S, class Blocks>
__global__ void __launch_bounds__(Block::size, std::same_as<Blocks, Cluster> ? 1 : resident_blocks<S>)
    slab_lu_kernel(const __grid_constant__ LinearCall call, const __grid_constant__ SlabMemory<S> memory) {
  extern __shared__ __align__(16) std::byte shared[];
  Factoring<S, Blocks>(call, blockIdx.y, {}, {}, {}, shared).lu(memory);
}

/// A member's blocks are neighbours, so that they share its factors in the cache.
template <class S, int Width, int Blocks, int Strips, int Threads>
__global__ void __launch_bounds__(Threads, Blocks)
    slab_solve_kernel(const __grid_constant__ LinearCall call, const __grid_constant__ SlabMemory<S> memory) {
  extern __shared__ __align__(16) std::byte shared[];
  SlabSolving<S, Width, Block, Warp, Strips>(call, memory, blockIdx.y, {}, {}, shared)
      .run(static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x));
}

template <class S>
__global__ void finish_slabs_kernel(const __grid_constant__ LinearCall call,
                                    const __grid_constant__ SlabMemory<S> memory, int blocks) {
  finish_slabs(call, memory, blockIdx.x, blocks, static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x));
}

template <class Kernel, class... Rest>
cudaError_t launch(Kernel kernel, dim3 grid, std::size_t bytes, int shared_limit, cudaStream_t stream,
                   const LinearCall& call, const Rest&... rest) {
  allow_shared_memory(kernel, static_cast<int>(bytes), shared_limit);
  kernel<<<grid, slab_threads(call.a.rows), bytes, stream>>>(call, rest...);
  return cudaGetLastError();
}

template <class S, int Width, int Blocks = resident_blocks<S>, int Strips = 2, int Threads = Block::size>
cudaError_t substitute(const LinearCall& call, const SlabMemory<S>& memory, int shared_limit, cudaStream_t stream) {
  const int blocks = slab_blocks(call.x.cols, Width);
  const auto count = static_cast<unsigned>(call.a.batch);
  const cudaError_t error =
      launch(slab_solve_kernel<S, Width, Blocks, Strips, Threads>, dim3(blocks, count),
             SlabSolving<S, Width, Block, Warp, Strips>::bytes(call.a.rows), shared_limit, stream, call, memory);
  return error != cudaSuccess || blocks == 1
             ? error
             : launch(finish_slabs_kernel<S>, count, 0, shared_limit, stream, call, memory, blocks);
}

/// All give the same bits, but for a lone column.
template <class S>
auto substitution_for(const LinearCall& call, const DeviceLimits& device) {
  const Index n = call.a.rows;
  const auto fits = [&](std::size_t bytes) { return bytes <= static_cast<std::size_t>(device.shared_limit); };
  if (call.x.cols == 1) {
    const bool deep =
        call.a.batch <= device.multiprocessors && fits(SlabSolving<S, 1, Block, Warp, deep_strips<S>>::bytes(n));
    return deep ? substitute<S, 1, 1, deep_strips<S>> : substitute<S, 1, 4>;
  }
  const bool few =
      call.a.batch * slab_blocks(call.x.cols, narrow_width) * slab_threads(n) <= Index{256} * device.multiprocessors;
  if (few || call.x.cols <= narrow_width || !fits(SlabSolving<S, broad_width, Block, Warp>::bytes(n))) {
    return substitute<S, narrow_width>;
  }
  if constexpr (algo::is_complex<S>) {
    if (constexpr int threads = 192; (64 < n && n <= 3 * middle_width) || (128 < n && n <= threads)) {
      return substitute<S, middle_width, 2, 2, threads>;
    }
  }
  return substitute<S, broad_width>;
}

template <class S, class Blocks>
cudaError_t factor(const LinearCall& call, const SlabMemory<S>& memory, int blocks, int shared_limit,
                   cudaStream_t stream) {
  const auto start = [&](auto kernel, const auto&... rest) {
    const std::size_t bytes = Factoring<S, Blocks>::bytes(call.a.rows);
    allow_shared_memory(kernel, static_cast<int>(bytes), shared_limit);
    return launch_clusters(kernel, blocks, call.a.batch, slab_threads(call.a.rows), bytes, stream, call, rest...);
  };
  return call.operation == Operation::cholesky ? start(slab_cholesky_kernel<S, Blocks>)
                                               : start(slab_lu_kernel<S, Blocks>, memory);
}

}  // namespace

template <algo::Number S>
cudaError_t launch_linear_slabs(const LinearCall& call, const SlabMemory<S>& memory, const DeviceLimits& device,
                                cudaStream_t stream) {
  if (eliminates(call.operation) || call.operation == Operation::cholesky) {
    const auto blocks = static_cast<int>(std::min<Index>(
        {divide_up(call.a.rows, factor_width<S>), device.multiprocessors / call.a.batch, most_factoring_blocks}));
    const cudaError_t error = device.has_clusters && blocks > 2
                                  ? factor<S, Cluster>(call, memory, blocks, device.shared_limit, stream)
                                  : factor<S, LoneBlock>(call, memory, 1, device.shared_limit, stream);
    if (error != cudaSuccess || writes_factors(call.operation) || is_determinant(call.operation)) {
      return error;
    }
  }
  return substitution_for<S>(call, device)(call, memory, device.shared_limit, stream);
}

using Element = NumberFor<ElementType::SHOAL_TYPE>;
template cudaError_t launch_linear_slabs(const LinearCall&, const SlabMemory<Element>&, const DeviceLimits&,
                                         cudaStream_t);

}  // namespace shoal::detail::cuda
