#include "core/sizes.hpp"
#include "cuda/block_steps.hpp"
#include "cuda/cublas.hpp"
#include "cuda/lease.hpp"
#include "cuda/reflectors.hpp"
#include "cuda/tridiagonalize.cuh"
#include "shoal/algo/scalar/divisor.hpp"

namespace shoal::detail::cuda {
namespace {

/// Reflectors that are applied as one.
constexpr Index group_width = 512;
constexpr int gather_threads = 256;

AlignedParts<5> reduction_layout(ElementType type, std::size_t n) {
  const std::size_t element = size_of(type);
  const std::size_t tiles = divide_up(n, reduction_tile);
  return AlignedParts<5>({n * reduction_panel * element, n * reduction_panel * element,
                          tiles * tiles * reduction_tile * element, tiles * tiles * element,
                          (1 + 2 * reduction_panel) * element});
}

AlignedParts<4> group_layout(ElementType type, std::size_t n) {
  const std::size_t line = std::min<std::size_t>(n, group_width) * size_of(type);
  return AlignedParts<4>({n * line, n * line, std::min<std::size_t>(n, group_width) * line, line});
}

/// With `early`, it may start up while the kernel before it still runs, as far as its `take_over`.
template <class S>
void launch_step(void (*kernel)(ReductionStep<S>), const ReductionStep<S>& step, Index blocks, unsigned threads,
                 bool early, cudaStream_t stream) {
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{static_cast<unsigned>(blocks), threads, 0, stream, &overlap, early ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, kernel, step), "launching a kernel");
}

/// Only code that was compiled for compute capability 9.0 or later has a `take_over` that waits.
template <class S>
bool kernels_may_overlap() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, reflect_kernel<S>), "asking about a kernel");
  return attributes.ptxVersion >= 90;
}

/// Writes out the vectors of the reflectors from `first` on, from row `first` down, and the reciprocals of their
/// weights. Each is scaled to size one. One that does nothing gets a vector of zeros.
template <class S>
__global__ void __launch_bounds__(gather_threads)
    gather_kernel(const Reflectors q, int first, S* vectors, S* inverses) {
  using R = algo::LaneOf<S>;
  const Index n = q.tails.rows;
  const Index j = first + blockIdx.y;
  const Index row = first + Index{blockIdx.x} * gather_threads + threadIdx.x;
  const S head = static_cast<const S*>(q.heads)[j];
  const S weight = static_cast<const S*>(q.weights)[j];
  const R down = algo::downscale(algo::largest_part(head));
  const bool idle = algo::largest_part(weight) == 0;
  if (row < n) {
    const S entry = row > j + 1 ? static_cast<const S*>(q.tails.data)[row + j * n] : head;
    vectors[row + blockIdx.y * n] = idle || row <= j ? algo::zero<S>() : entry * down;
  }
  if (row == first) {
    inverses[blockIdx.y] = idle ? algo::one<S>() : algo::divisor_for(weight).divide(algo::from_real<S>(down * down));
  }
}

}  // namespace

std::size_t tridiagonalize_workspace(ElementType type, Index n) { return reduction_layout(type, n).bytes(); }

void tridiagonalize(int device, const Reflectors& q, void* diagonal, void* couplings, std::byte* workspace,
                    cudaStream_t stream) {
  const DeviceBlock& a = q.tails;
  const auto parts = reduction_layout(a.type, a.rows);
  const DeviceBlock v = DeviceBlock::dense(parts.at<void>(workspace, 0), a.type, a.rows, reduction_panel);
  const DeviceBlock w = DeviceBlock::dense(parts.at<void>(workspace, 1), a.type, a.rows, reduction_panel);
  const Lease<Cublas> cublas(device);
  check(cudaMemcpyAsync(diagonal, a.data, size_of(real_type(a.type)), cudaMemcpyDeviceToDevice, stream),
        "copying within the GPU");
  with_number(a.type, [&]<class S>(S) {
    using R = algo::LaneOf<S>;
    ReductionStep<S> step{static_cast<S*>(a.data),    static_cast<S*>(v.data),    static_cast<S*>(w.data),
                          parts.at<S>(workspace, 2),  parts.at<R>(workspace, 3),  parts.at<S>(workspace, 4),
                          static_cast<S*>(q.heads),   static_cast<S*>(q.weights), static_cast<R*>(diagonal),
                          static_cast<R*>(couplings), static_cast<int>(a.rows)};
    const bool overlap = kernels_may_overlap<S>();
    for (; step.j + 1 < step.n; ++step.j) {
      const Index corner = step.j + 2;
      const Index rest = step.n - corner;
      launch_step(multiply_kernel<S>, step, step.dot_count() + step.tile_count(), multiply_threads,
                  overlap && step.waiting > 0, stream);
      launch_step(reflect_kernel<S>, step, std::max<Index>(divide_up(rest, reflect_rows), 1), reflect_warps * warp_size,
                  overlap, stream);
      ++step.waiting;
      if (corner % reduction_panel == 0) {  // cuBLAS is faster on aligned blocks.
        cublas->her2k(Triangle::lower, -1, v.block(corner, 0, rest, step.waiting),
                      w.block(corner, 0, rest, step.waiting), a.block(corner, corner, rest, rest), stream);
        step.waiting = 0;
      }
    }
  });
}

std::size_t apply_reflectors_workspace(ElementType type, Index n) { return group_layout(type, n).bytes(); }

// A product of reflectors with the vectors V is I - V T V^H, where T^-1 has the strict upper triangle of V^H V, and on
// its diagonal the reciprocals of the weights.
void apply_reflectors(int device, const Reflectors& q, const DeviceBlock& x, std::byte* workspace,
                      cudaStream_t stream) {
  const Index n = x.rows;
  const auto parts = group_layout(x.type, n);
  const Lease<Cublas> cublas(device);
  for (Index first = (divide_up(n - 1, group_width) - 1) * group_width; first >= 0; first -= group_width) {
    const Index width = std::min(group_width, n - 1 - first);
    const auto part = [&](std::size_t which, Index rows, Index cols) {
      return DeviceBlock::dense(parts.at<void>(workspace, which), x.type, rows, cols);
    };
    const DeviceBlock v = part(0, n, width).block(first, 0, n - first, width);
    const DeviceBlock along = part(1, width, n);
    const DeviceBlock inverse = part(2, width, width);
    const DeviceBlock moved = x.block(first, 0, n - first, n);
    with_number(x.type, [&]<class S>(S) {
      const dim3 grid(static_cast<unsigned>(divide_up(n - first, gather_threads)), static_cast<unsigned>(width));
      gather_kernel<S><<<grid, gather_threads, 0, stream>>>(q, static_cast<int>(first), parts.at<S>(workspace, 0),
                                                            parts.at<S>(workspace, 3));
    });
    check(cudaGetLastError(), "launching a kernel");
    cublas->gemm(1, v.adjoint(), v, 0, inverse, stream);
    copy_matrix(part(3, width, 1).operand(), diagonal_of(inverse.operand()), {}, stream);
    cublas->gemm(1, v.adjoint(), moved, 0, along, stream);
    cublas->trsm(Side::left, {inverse, Triangle::upper}, 1, along, stream);
    cublas->gemm(-1, v, along, 1, moved, stream);
  }
}

}  // namespace shoal::detail::cuda
