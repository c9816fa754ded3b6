// The launchers of the kernels for Jones matrices.
#include "cuda/jones.hpp"
#include "cuda/jones_chain.cuh"
#include "cuda/jones_predict.cuh"

namespace shoal::detail::cuda {
namespace {

constexpr int predict_threads = 512;
constexpr int predict_channels = 8;
using Grid = PredictGrid<predict_threads, predict_channels>;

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

}  // namespace

cudaError_t launch_chain(const ChainCall& call, cudaStream_t stream) {
  return call.product.type == ElementType::complex64 ? launch_chain_as<float, 4, 256, 3, false>(call, stream)
                                                     : launch_chain_as<double, 2, 128, 4, false>(call, stream);
}

std::size_t predict_scratch_bytes(const PredictCall& call) { return sizeof(double) * Grid(call).blocks; }

cudaError_t launch_predict(const PredictCall& call, std::byte* scratch, cudaStream_t stream) {
  const Grid grid(call);
  if (grid.blocks > largest_grid) {
    return cudaErrorInvalidConfiguration;
  }
  auto* const parts = reinterpret_cast<double*>(scratch);
  const bool plain = call.dde1.aligned && call.coherency.aligned && call.dde2.aligned;
  with_precision_and_count(call, [&]<class R, int Count>(R, std::integral_constant<int, Count>) {
    constexpr int blocks = sizeof(R) == 4 ? 2 : 1;
    const auto kernel = plain ? predict_kernel<R, Count, true, predict_threads, predict_channels, blocks, 2, 2>
                              : predict_kernel<R, Count, false, predict_threads, predict_channels, blocks, 1, 4>;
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
