// The kernels that run before and after cuSOLVER, for the element type SHOAL_TYPE.
#include "core/sizes.hpp"
#include "cuda/pencil_io.cuh"
#include "cuda/vendor_check.cuh"
#include "cuda/vendor_export.cuh"
#include "cuda/vendor_import.cuh"

namespace shoal::detail::cuda {

template <algo::Number S>
cudaError_t launch_vendor_import(const EighCall& call, const VendorBatch<S>& batch, cudaStream_t stream) {
  import_kernel<<<static_cast<unsigned>(batch.size), vendor_threads, 0, stream>>>(call.a, batch);
  return cudaGetLastError();
}

template <algo::Number S>
cudaError_t launch_vendor_export(const VendorBatch<S>& batch, const EighCall& call, cudaStream_t stream) {
  check_kernel<<<static_cast<unsigned>(call.a.batch), vendor_threads, 0, stream>>>(call.a, batch);
  const auto blocks = static_cast<unsigned>(divide_up(call.a.batch * call.a.rows, export_threads));
  export_kernel<<<blocks, export_threads, 0, stream>>>(batch, call);
  return cudaGetLastError();
}

template <algo::Number S>
cudaError_t launch_pencil_import(const EighCall& call, const PencilBatch<S>& batch, cudaStream_t stream) {
  pencil_import_kernel<<<static_cast<unsigned>(call.a.batch), vendor_threads, 0, stream>>>(call, batch);
  return cudaGetLastError();
}

template <algo::Number S>
cudaError_t launch_pencil_export(const PencilBatch<S>& batch, const EighCall& call, cudaStream_t stream) {
  pencil_export_kernel<<<static_cast<unsigned>(call.a.batch), pencil_export_threads, 0, stream>>>(batch, call);
  return cudaGetLastError();
}

using Element = NumberFor<ElementType::SHOAL_TYPE>;
template cudaError_t launch_pencil_import(const EighCall&, const PencilBatch<Element>&, cudaStream_t);
template cudaError_t launch_pencil_export(const PencilBatch<Element>&, const EighCall&, cudaStream_t);
template cudaError_t launch_vendor_import(const EighCall&, const VendorBatch<Element>&, cudaStream_t);
template cudaError_t launch_vendor_export(const VendorBatch<Element>&, const EighCall&, cudaStream_t);

}  // namespace shoal::detail::cuda
