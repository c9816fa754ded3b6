// The kernels that run before and after cuSOLVER, for the element type SHOAL_TYPE.
#include "core/sizes.hpp"
#include "cuda/eigh_io.hpp"
#include "cuda/pencil_io.cuh"
#include "cuda/vendor_check.cuh"
#include "cuda/vendor_export.cuh"
#include "cuda/vendor_import.cuh"

namespace shoal::detail::cuda {
namespace {

/// Calls `launch(width, blocks)` for a grid with a team to each eigenpair.
template <class Launch>
cudaError_t for_eigenpairs(const Operand& a, Launch launch) {
  const auto with = [&]<int Width>(std::integral_constant<int, Width> width) {
    launch(width, static_cast<unsigned>(divide_up(a.batch * a.rows * Width, export_threads<Width>)));
  };
  if (a.rows <= single_block_limit) {
    with(std::integral_constant<int, 1>());
  } else {
    with(std::integral_constant<int, warp_size>());
  }
  return cudaGetLastError();
}

template <class S>
cudaError_t import_at(algo::LaneOf<S> size, const EighCall& call, const VendorBatch<S>& batch, cudaStream_t stream) {
  const dim3 grid = vendor_grid(batch.size, call.a.rows);
  measure_kernel<<<grid, vendor_threads, 0, stream>>>(call.a, batch);
  import_kernel<<<grid, vendor_threads, 0, stream>>>(call.a, batch, size);
  return cudaGetLastError();
}

template <class S>
cudaError_t export_from(algo::LaneOf<S> size, const VendorBatch<S>& batch, const EighCall& call, cudaStream_t stream) {
  const dim3 grid = vendor_grid(call.a.batch, call.a.rows);
  check_kernel<<<grid, vendor_threads, 0, stream>>>(batch, call.a.rows, size);
  if (size != 1 && call.a.rows <= rescue_limit) {
    rescue_kernel<<<grid.x, vendor_threads, 0, stream>>>(call.a, batch);
  }
  return for_eigenpairs(call.a, [&]<int Width>(std::integral_constant<int, Width>, unsigned blocks) {
    export_kernel<S, Width><<<blocks, export_threads<Width>, 0, stream>>>(batch, call, size);
  });
}

}  // namespace

template <algo::Number S>
cudaError_t launch_vendor_import(const EighCall& call, const VendorBatch<S>& batch, cudaStream_t stream) {
  return import_at(vendor_size<algo::LaneOf<S>>, call, batch, stream);
}

template <algo::Number S>
cudaError_t launch_vendor_export(const VendorBatch<S>& batch, const EighCall& call, cudaStream_t stream) {
  return export_from(vendor_size<algo::LaneOf<S>>, batch, call, stream);
}

template <algo::Number S>
cudaError_t launch_plain_import(const EighCall& call, const VendorBatch<S>& batch, cudaStream_t stream) {
  return import_at(algo::LaneOf<S>(1), call, batch, stream);
}

template <algo::Number S>
cudaError_t launch_plain_export(const VendorBatch<S>& batch, const EighCall& call, cudaStream_t stream) {
  return export_from(algo::LaneOf<S>(1), batch, call, stream);
}

template <algo::Number S>
cudaError_t launch_pencil_import(const EighCall& call, const PencilBatch<S>& batch, cudaStream_t stream) {
  const dim3 grid = vendor_grid(call.a.batch, call.a.rows);
  pencil_measure_kernel<<<grid, vendor_threads, 0, stream>>>(call, batch);
  pencil_import_kernel<<<grid, vendor_threads, 0, stream>>>(call, batch);
  return cudaGetLastError();
}

template <algo::Number S>
cudaError_t launch_pencil_export(const PencilBatch<S>& batch, const EighCall& call, cudaStream_t stream) {
  return for_eigenpairs(call.a, [&]<int Width>(std::integral_constant<int, Width>, unsigned blocks) {
    for (const bool writes : {false, true}) {
      pencil_export_kernel<S, Width><<<blocks, export_threads<Width>, 0, stream>>>(batch, call, writes);
    }
  });
}

using Element = NumberFor<ElementType::SHOAL_TYPE>;
template cudaError_t launch_pencil_import(const EighCall&, const PencilBatch<Element>&, cudaStream_t);
template cudaError_t launch_pencil_export(const PencilBatch<Element>&, const EighCall&, cudaStream_t);
template cudaError_t launch_plain_import(const EighCall&, const VendorBatch<Element>&, cudaStream_t);
template cudaError_t launch_plain_export(const VendorBatch<Element>&, const EighCall&, cudaStream_t);
template cudaError_t launch_vendor_import(const EighCall&, const VendorBatch<Element>&, cudaStream_t);
template cudaError_t launch_vendor_export(const VendorBatch<Element>&, const EighCall&, cudaStream_t);

}  // namespace shoal::detail::cuda
