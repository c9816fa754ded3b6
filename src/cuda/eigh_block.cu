// The kernels around eigh_block.hpp, for the element type SHOAL_TYPE.
#include "cuda/block.cuh"
#include "cuda/eigh_block.hpp"
#include "cuda/kernels.hpp"

namespace shoal::detail::cuda {
namespace {

/// Registers for the two matrices and the vectors in flight.
template <class S>
constexpr int blocks_per_multiprocessor(int n) {
  const auto by_bytes = [](int four, int eight, int sixteen) {
    return sizeof(S) == 4 ? four : sizeof(S) == 8 ? eight : sixteen;
  };
  return n == 32 ? by_bytes(3, 3, 2) : n == 40 ? by_bytes(6, 4, 2) : n == 48 ? by_bytes(4, 3, 2) : by_bytes(3, 2, 1);
}

template <class S, int N>
__global__ void __launch_bounds__(N* block_group_size, blocks_per_multiprocessor<S>(N))
    eigh_block_kernel(const __grid_constant__ EighCall call) {
  extern __shared__ __align__(16) std::byte shared[];
  run_eigh_block(call, blockIdx.x, BlockTeam<N * block_group_size>{}, BlockGroup<block_group_size>{},
                 *reinterpret_cast<algo::BlockScratch<S, N>*>(shared));
}

template <class S, int N>
cudaError_t launch_size(const EighCall& call, int shared_limit, cudaStream_t stream) {
  constexpr int bytes = sizeof(algo::BlockScratch<S, N>);
  allow_shared_memory(eigh_block_kernel<S, N>, bytes, shared_limit);
  eigh_block_kernel<S, N><<<static_cast<unsigned>(call.a.batch), N * block_group_size, bytes, stream>>>(call);
  return cudaGetLastError();
}

}  // namespace

template <algo::Number S>
cudaError_t launch_eigh_block(const EighCall& call, int shared_limit, cudaStream_t stream) {
  return with_block_size(call.a.rows,
                         [&]<class Size>(Size) { return launch_size<S, Size::value>(call, shared_limit, stream); });
}

template cudaError_t launch_eigh_block<NumberFor<ElementType::SHOAL_TYPE>>(const EighCall&, int, cudaStream_t);

}  // namespace shoal::detail::cuda
