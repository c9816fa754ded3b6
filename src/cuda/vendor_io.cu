// Carries matrices to and from cuSOLVER, which neither screens nor scales them, and leaves signs to chance.
#include "core/sizes.hpp"
#include "cuda/kernels.hpp"
#include "cuda/warp.cuh"
#include "shoal/algo/scalar/outcome.hpp"
#include "shoal/algo/scalar/phase.hpp"
#include "shoal/algo/scalar/scaling.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr int import_warps = 16;
constexpr int export_threads = 64;

/// The block visits the lower triangle, each warp along the view's smaller stride.
template <class S, class F>
__device__ void for_each_lower(const MatrixView<const S>& a, Index b, F f) {
  const bool by_rows = abs(a.col_stride) <= abs(a.row_stride);
  for (Index major = threadIdx.x / warp_size; major < a.rows; major += import_warps) {
    const Index end = by_rows ? major + 1 : a.rows;
    for (Index minor = (by_rows ? 0 : major) + threadIdx.x % warp_size; minor < end; minor += warp_size) {
      const Index row = by_rows ? major : minor;
      const Index col = by_rows ? minor : major;
      const S entry = a(b, row, col);
      f(row, col, row == col ? algo::from_real<S>(algo::real(entry)) : entry);
    }
  }
}

/// A block to a matrix.
template <class S>
__global__ void __launch_bounds__(import_warps* warp_size) import_kernel(const MatrixView<const S> a, const VendorBatch<S> batch) {
  using R = algo::LaneOf<S>;
  __shared__ R magnitudes[import_warps];
  const Index b = blockIdx.x;
  const Index n = a.rows;
  const bool present = b < a.batch;

  algo::Magnitude<R> magnitude;
  if (present) {
    for_each_lower(a, b, [&](Index /*row*/, Index /*col*/, S entry) { magnitude.include(entry); });
  }
  const R warp_magnitude = WarpTeam<warp_size>{}.max(magnitude.value());
  if (threadIdx.x % warp_size == 0) {
    magnitudes[threadIdx.x / warp_size] = warp_magnitude;
  }
  __syncthreads();
  const auto scaling = algo::scaling_for(WarpTeam<import_warps>{}.max(magnitudes[threadIdx.x % import_warps]));
  if (threadIdx.x == 0) {
    batch.scales[b] = scaling.finite ? scaling.up : algo::not_a_number<R>();
  }

  S* const matrix = batch.matrices + b * n * n;
  if (present && scaling.finite) {
    for_each_lower(a, b, [&](Index row, Index col, S entry) {
      matrix[col + row * n] = algo::conj(entry) * scaling.down;
      matrix[row + col * n] = entry * scaling.down;
    });
  } else {
    for (Index k = threadIdx.x; k < n * n; k += blockDim.x) {
      matrix[k] = k % (n + 1) == 0 ? algo::one<S>() : algo::zero<S>();
    }
  }
}

/// A thread to an eigenpair of the subset, or to a matrix if the subset is empty.
template <class S>
__global__ void export_kernel(const VendorBatch<S> batch, const TypedEighCall<S> call, Index columns) {
  using R = algo::LaneOf<S>;
  const Index task = Index{blockIdx.x} * export_threads + threadIdx.x;
  const Index b = task / columns;
  const Index j = task % columns;
  if (b >= call.a.batch) {
    return;
  }
  const int n = static_cast<int>(call.a.rows);
  const R* const values = batch.values + b * n;
  const bool finite = !isnan(batch.scales[b]);
  bool solved = finite && batch.info[b] == 0;
  for (int i = 0; i < n; ++i) {
    solved &= isfinite(values[i]);
  }

  if (j == 0 && call.status.data != nullptr) {
    call.status(b) = algo::status_of(finite, solved);
  }
  if (j < call.values.size) {
    call.values(b, j) = solved ? values[call.first + j] * batch.scales[b] : algo::not_a_number<R>();
  }
  if (j < call.vectors.cols) {
    const S* __restrict__ const column = batch.matrices + (b * n + call.first + j) * n;
    algo::LeadingComponent<S> leading;
    for (int i = 0; i < n; ++i) {
      leading.include(i, column[i]);
    }
    const S phase = leading.phase();
    for (int i = 0; i < n; ++i) {
      const S entry = solved ? leading.normalised(i, column[i], phase) : algo::not_a_number<S>();
      call.vectors(b, i, j) = call.conjugate ? algo::conj(entry) : entry;
    }
  }
}

}  // namespace

template <algo::Number S>
cudaError_t launch_vendor_import(const TypedEighCall<S>& call, const VendorBatch<S>& batch, cudaStream_t stream) {
  import_kernel<<<static_cast<unsigned>(batch.size), import_warps * warp_size, 0, stream>>>(call.a, batch);
  return cudaGetLastError();
}

template <algo::Number S>
cudaError_t launch_vendor_export(const VendorBatch<S>& batch, const TypedEighCall<S>& call, cudaStream_t stream) {
  const Index columns = std::max<Index>(call.values.size, 1);
  const auto blocks = static_cast<unsigned>(divide_up(call.a.batch * columns, export_threads));
  export_kernel<<<blocks, export_threads, 0, stream>>>(batch, call, columns);
  return cudaGetLastError();
}

using Element = NumberFor<ElementType::SHOAL_TYPE>;
template cudaError_t launch_vendor_import(const TypedEighCall<Element>&, const VendorBatch<Element>&, cudaStream_t);
template cudaError_t launch_vendor_export(const VendorBatch<Element>&, const TypedEighCall<Element>&, cudaStream_t);

}  // namespace shoal::detail::cuda
