// The kernels around direct_rows.hpp and direct_columns.hpp, for the element type SHOAL_TYPE.
#include "cuda/direct.hpp"
#include "cuda/direct_columns.hpp"
#include "cuda/direct_rows.hpp"
#include "cuda/warp.cuh"

namespace shoal::detail::cuda {
namespace {

/// The threads along a block's first axis.
struct LineTeam {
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

template <class S, class System, int Threads, int Blocks>
__global__ void __launch_bounds__(Threads, Blocks) direct_solve_kernel(const __grid_constant__ System system) {
  extern __shared__ __align__(16) std::byte shared[];
  system.solve(LineTeam{}, seat_of(blockDim), seat_of(threadIdx), static_cast<int>(blockIdx.x),
               reinterpret_cast<S*>(shared));
}

template <class S, int Threads, int Blocks, class System>
cudaError_t launch(const System& system, int shared_limit, cudaStream_t stream) {
  const Seat seats = system.seats();
  const auto kernel = direct_solve_kernel<S, System, Threads, Blocks>;
  allow_shared_memory(kernel, static_cast<int>(system.bytes(seats)), shared_limit);
  kernel<<<static_cast<unsigned>(divide_up(system.batch, seats.member)), dim3(seats.along, seats.turn, seats.member),
           system.bytes(seats), stream>>>(system);
  return cudaGetLastError();
}

template <class S, class View>
cudaError_t launch_with(const LinearCall& call, int shared_limit, cudaStream_t stream) {
  const Index n = call.a.rows;
  // A thread to each entry of B is soonest done, as long as the GPU holds them all at once.
  const bool few = n <= 20 && call.a.batch * call.x.cols <= 100'000 / std::bit_ceil(static_cast<unsigned>(n));
  if (n <= warp_size && (call.x.cols <= 2 || few)) {
    using Rows = DirectRows<S, View, 1>;
    constexpr int blocks = sizeof(S) == 4 && std::same_as<View, ShortView> ? 2 : 1;
    return launch<S, Rows::most_threads, blocks>(Rows(call), shared_limit, stream);
  }
  if (n <= direct_rows_limit && call.x.cols <= 2) {
    using Rows = DirectRows<S, View, 2>;
    return launch<S, Rows::most_threads, 4>(Rows(call), shared_limit, stream);
  }
  return launch<S, ColumnLayout<S>::most_threads, sizeof(S) == 16 ? 1 : 2>(DirectColumns<S, View>(call, shared_limit),
                                                                           shared_limit, stream);
}

}  // namespace

template <algo::Number S>
cudaError_t launch_direct_solve(const LinearCall& call, int shared_limit, cudaStream_t stream) {
  return (suits<ShortView>(call) ? launch_with<S, ShortView> : launch_with<S, LongView>)(call, shared_limit, stream);
}

template cudaError_t launch_direct_solve<NumberFor<ElementType::SHOAL_TYPE>>(const LinearCall&, int, cudaStream_t);

}  // namespace shoal::detail::cuda
