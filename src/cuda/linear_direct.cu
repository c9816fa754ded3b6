// The kernels around direct_factors.hpp and linear_direct.hpp, for the element type SHOAL_TYPE.
#include "core/sizes.hpp"
#include "cuda/direct_factors.hpp"
#include "cuda/kernels.hpp"
#include "cuda/linear_direct.hpp"
#include "cuda/warp.cuh"

namespace shoal::detail::cuda {
namespace {

/// The threads along a block's first axis.
struct ColumnTeam {
  __device__ void sync() const { __syncthreads(); }
  [[nodiscard]] __device__ bool lockstep_any(bool vote) const { return __syncthreads_or(static_cast<int>(vote)) != 0; }

  template <class T>
  [[nodiscard]] __device__ T broadcast(T x, int from) const {
    return __shfl_sync(~0U, x, from, static_cast<int>(blockDim.x));
  }
};

__device__ Seat seat_of(dim3 index) {
  return {static_cast<int>(index.x), static_cast<int>(index.y), static_cast<int>(index.z)};
}

template <class S, class View>
__global__ void __launch_bounds__(1024) direct_solve_kernel(const __grid_constant__ DirectSystem<S, View> system) {
  extern __shared__ __align__(16) std::byte shared[];
  system.solve(ColumnTeam{}, seat_of(blockDim), seat_of(threadIdx), static_cast<int>(blockIdx.x),
               reinterpret_cast<S*>(shared));
}

template <class S, class View, int Size, bool Factors>
__global__ void __launch_bounds__(256) direct_factor_kernel(const __grid_constant__ DirectFactors<S, View> factors) {
  if constexpr (Size > cuda_direct_lane_limit) {
    factors.template factor<Factors>(WarpTeam<Size>{},
                                     static_cast<int>(blockIdx.x * (blockDim.x / Size) + threadIdx.x / Size));
  } else if (const auto member = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); member < factors.batch) {
    factors.template eliminate_alone<Factors, Size>(member);
  }
}

template <class S, class View>
cudaError_t launch_with(const LinearCall& call, cudaStream_t stream) {
  if (eliminates(call.operation)) {
    with_direct_size(call.a.rows, [&]<class Size>(Size) {
      constexpr int size = Size::value;
      // Starting a block takes about as long as the smallest matrices do.
      const int threads = size <= cuda_direct_lane_limit && call.a.batch > 1 << 12 ? 256 : 64;
      const auto blocks =
          static_cast<unsigned>(divide_up(call.a.batch * (size > cuda_direct_lane_limit ? size : 1), threads));
      const auto kernel = writes_factors(call.operation) ? direct_factor_kernel<S, View, size, true>
                                                         : direct_factor_kernel<S, View, size, false>;
      kernel<<<blocks, threads, 0, stream>>>(DirectFactors<S, View>(call));
    });
  } else {
    const DirectSystem<S, View> system(call);
    const Seat seats = system.seats();
    direct_solve_kernel<<<static_cast<unsigned>(divide_up(call.a.batch, seats.member)),
                          dim3(seats.row, seats.column, seats.member), system.bytes(seats), stream>>>(system);
  }
  return cudaGetLastError();
}

}  // namespace

template <algo::Number S>
cudaError_t launch_linear_direct(const LinearCall& call, cudaStream_t stream) {
  return (has_short_views(call) ? launch_with<S, ShortView> : launch_with<S, LongView>)(call, stream);
}

template cudaError_t launch_linear_direct<NumberFor<ElementType::SHOAL_TYPE>>(const LinearCall&, cudaStream_t);

}  // namespace shoal::detail::cuda
