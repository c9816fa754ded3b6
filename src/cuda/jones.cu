// The launchers of the kernels for Jones matrices.
#include "cuda/jones.hpp"
#include "cuda/jones_chain.cuh"
#include "cuda/jones_predict.cuh"
#include "cuda/stage.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr int sum_threads = 1024;

/// In a fixed order.
__global__ void __launch_bounds__(sum_threads) sum_kernel(const double* parts, Index count, double* total) {
  double sum = 0;
  for (Index k = threadIdx.x; k < count; k += sum_threads) {
    sum += parts[k];
  }
  sum = BlockTeam<sum_threads>().sum(sum);
  if (threadIdx.x == 0) {
    *total = sum;
  }
}

template <class R, int Items, int Blocks>
cudaError_t launch_chain_as(const ChainCall& call, cudaStream_t stream) {
  const ChainGrid grid(call, Items);
  const Index blocks = divide_up(static_cast<Index>(grid.threads), chain_threads);
  if (blocks > largest_grid || grid.piece > UINT32_MAX) {  // Such a product has 256 GiB or more.
    return cudaErrorInvalidConfiguration;
  }
  chain_kernel<R, Items, Blocks><<<static_cast<unsigned>(blocks), chain_threads, 0, stream>>>(call, grid);
  return cudaGetLastError();
}

}  // namespace

cudaError_t launch_chain(const ChainCall& call, cudaStream_t stream) {
  return call.product.type == ElementType::complex64 ? launch_chain_as<float, 4, 5>(call, stream)
                                                     : launch_chain_as<double, 1, 7>(call, stream);
}

std::size_t predict_scratch_bytes(const PredictCall& call) { return sizeof(double) * PredictGrid(call).blocks; }

cudaError_t launch_predict(const PredictCall& call, std::byte* scratch, cudaStream_t stream) {
  const PredictGrid grid(call);
  if (grid.blocks > largest_grid) {
    return cudaErrorInvalidConfiguration;
  }
  auto* const parts = reinterpret_cast<double*>(scratch);
  const bool usual = call.sources > 0 && call.dde1.aligned && call.coherency.aligned && call.dde2.aligned;
  with_precision_and_count(call, [&]<class R, int Count>(R, std::integral_constant<int, Count>) {
    const auto kernel = usual ? predict_kernel<R, Count, true> : predict_kernel<R, Count, false>;
    if (grid.blocks > 0) {
      kernel<<<static_cast<unsigned>(grid.blocks), predict_threads, 0, stream>>>(call, grid, parts);
    }
  });
  if (call.chi_squared != nullptr) {
    sum_kernel<<<1, sum_threads, 0, stream>>>(parts, grid.blocks, call.chi_squared);
  }
  return cudaGetLastError();
}

}  // namespace shoal::detail::cuda
