// The matmul and copy kernels for the element type SHOAL_TYPE.
#include "cuda/kernels.hpp"
#include "cuda/product.cuh"

namespace shoal::detail::cuda {

template <algo::Number S>
cudaError_t launch_product(const ProductCall& given, cudaStream_t stream) {
  ProductCall call = given;
  const Tiling tiling = turn_and_tile(call, false);
  const int side = tiling.thread_side(sizeof(S));
  if constexpr (sizeof(S) < 16) {
    if (side == 4) {
      return launch_tiles<S, 4>(call, tiling, stream);
    }
  }
  return side == 2 ? launch_tiles<S, 2>(call, tiling, stream) : launch_tiles<S, 1>(call, tiling, stream);
}

template <algo::Number S>
cudaError_t launch_copy(const ProductCall& given, cudaStream_t stream) {
  ProductCall call = given;
  const Tiling tiling = turn_and_tile(call, true);
  return launch_tiles<S, 0>(call, tiling, stream);
}

using Element = NumberFor<ElementType::SHOAL_TYPE>;
template cudaError_t launch_product<Element>(const ProductCall&, cudaStream_t);
template cudaError_t launch_copy<Element>(const ProductCall&, cudaStream_t);

}  // namespace shoal::detail::cuda
