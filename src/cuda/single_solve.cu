// The kernels around single_solve.hpp, for the element type SHOAL_TYPE.
#include "core/sizes.hpp"
#include "cuda/kernels.hpp"
#include "cuda/single_solve.hpp"
#include "cuda/warp.cuh"

namespace shoal::detail::cuda {
namespace {

using Warp = WarpTeam<warp_size>;

/// It is compiled once for all shapes.
template <class S>
__device__ __noinline__ void solve_carefully(const LinearCall& call, const TeamLayout& layout, Index member) {
  extern __shared__ __align__(16) std::byte shared[];
  LinearTeam<S, careful_shape, Warp>(call, layout, {}, static_cast<int>(threadIdx.x), member, shared).run();
}

template <class S, int N, int Threads, int Blocks>
__global__ void __launch_bounds__(warp_size, Blocks)
    single_solve_kernel(const __grid_constant__ LinearCall call, const __grid_constant__ TeamLayout layout) {
  extern __shared__ __align__(16) std::byte shared[];
  SingleSolve<S, N, WarpTeam<Threads>>::run(call, {}, Warp{}, blockIdx.x, reinterpret_cast<S*>(shared),
                                            [&](Index member) { solve_carefully<S>(call, layout, member); });
}

}  // namespace

template <algo::Number S>
cudaError_t launch_single_solve(const LinearCall& call, cudaStream_t stream) {
  const auto n = static_cast<int>(call.a.rows);
  with_single_shape<S>(n, [&]<class Bucket>(Bucket) {
    constexpr SingleShape shape = single_shapes<S>()[Bucket::value];
    using Solve = SingleSolve<S, shape.n, WarpTeam<shape.threads>>;
    single_solve_kernel<S, shape.n, shape.threads, shape.blocks_per_multiprocessor>
        <<<static_cast<unsigned>(divide_up(call.a.batch, Solve::teams)), warp_size, Solve::bytes(n), stream>>>(
            call, Solve::careful_layout(n));
  });
  return cudaGetLastError();
}

template cudaError_t launch_single_solve<NumberFor<ElementType::SHOAL_TYPE>>(const LinearCall&, cudaStream_t);

}  // namespace shoal::detail::cuda
