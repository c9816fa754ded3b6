// The launchers of the kernels for Jones matrices.
#include <algorithm>

#include "core/sizes.hpp"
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

bool is_plain(const ChainCall& call) {
  return call.product.aligned && std::all_of(call.terms, call.terms + call.term_count,
                                             [](const ChainCall::Term& term) { return term.aligned && !term.inverse; });
}

template <class R, class Grid>
cudaError_t launch_chain_as(const ChainCall& call, cudaStream_t stream) {
  const Index blocks = divide_up(call.items(), chain_threads);
  if (blocks > largest_grid) {  // Such a product has 8 TiB or more.
    return cudaErrorInvalidConfiguration;
  }
  const auto kernel = is_plain(call) ? chain_kernel<R, true, Grid> : chain_kernel<R, false, Grid>;
  kernel<<<static_cast<unsigned>(blocks), chain_threads, 0, stream>>>(call, Grid(call));
  return cudaGetLastError();
}

template <class R>
cudaError_t launch_chain_of(const ChainCall& call, cudaStream_t stream) {
  return NarrowChainGrid::holds(call) ? launch_chain_as<R, NarrowChainGrid>(call, stream)
                                      : launch_chain_as<R, WideChainGrid>(call, stream);
}

}  // namespace

cudaError_t launch_chain(const ChainCall& call, cudaStream_t stream) {
  return call.product.type == ElementType::complex64 ? launch_chain_of<float>(call, stream)
                                                     : launch_chain_of<double>(call, stream);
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
