// The kernel around product_direct.hpp, for the element type SHOAL_TYPE.
#include "core/sizes.hpp"
#include "cuda/direct.hpp"
#include "cuda/product_direct.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr int warps = 4;

template <class S, class View>
__global__ void __launch_bounds__(warps* warp_size)
    direct_product_kernel(const __grid_constant__ DirectProduct<S, View> product) {
  if (const auto member = static_cast<int>(blockIdx.x * blockDim.z + threadIdx.z); member < product.batch) {
    product.multiply(member, static_cast<int>(threadIdx.y), static_cast<int>(threadIdx.x));
  }
}

template <class S, class View>
cudaError_t launch_with(const ProductCall& call, cudaStream_t stream) {
  const DirectProduct<S, View> product(call);
  const int members = product.batch > 128 ? warps / product.tiles() : 1;
  direct_product_kernel<<<static_cast<unsigned>(divide_up(product.batch, members)),
                          dim3(warp_size, product.tiles(), members), 0, stream>>>(product);
  return cudaGetLastError();
}

}  // namespace

template <algo::Number S>
cudaError_t launch_product_direct(const ProductCall& call, cudaStream_t stream) {
  return (suits<ShortView>(call) ? launch_with<S, ShortView> : launch_with<S, LongView>)(call, stream);
}

template cudaError_t launch_product_direct<NumberFor<ElementType::SHOAL_TYPE>>(const ProductCall&, cudaStream_t);

}  // namespace shoal::detail::cuda
