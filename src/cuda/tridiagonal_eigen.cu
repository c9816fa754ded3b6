// From single rows upwards. The vectors of a level are its diagonal blocks, one below the other in columns of n, so
// each level takes half the room of the next, and two buffers take turns.
#include <bit>

#include "core/sizes.hpp"
#include "cuda/cublas.hpp"
#include "cuda/lease.hpp"
#include "cuda/merges.cuh"
#include "cuda/tridiagonal_eigen.hpp"

namespace shoal::detail::cuda {
namespace {

/// U is made and used so many columns at a time.
constexpr Index strip_width = 2048;
constexpr Index small_merge_limit = 256;

template <class S>
AlignedParts<13> layout(std::size_t n, bool vectors) {
  using R = algo::LaneOf<S>;
  const std::size_t poles = n * sizeof(algo::Pole<R>);
  const std::size_t rows = vectors ? n : 0;
  return AlignedParts<13>({poles, poles, poles, n * sizeof(algo::Root<R>), n * sizeof(DeflatedColumn<R>), n * sizeof(R),
                           n * sizeof(R), n * sizeof(int), n * sizeof(int), n * sizeof(int), sizeof(R),
                           rows * std::min<std::size_t>(n, strip_width) * sizeof(R),
                           rows * divide_up(n, 2) * sizeof(S)});
}

unsigned blocks_for(Index count, Index each) { return static_cast<unsigned>(divide_up(count, each)); }

template <class S>
__global__ void widen_kernel(const algo::LaneOf<S>* from, S* to, Index count) {
  for (Index k = Index{blockIdx.x} * merge_threads + threadIdx.x; k < count; k += Index{gridDim.x} * merge_threads) {
    to[k] = algo::from_real<S>(from[k]);
  }
}

template <class R>
void merge_values(const Level<R>& level, cudaStream_t stream) {
  const auto take = [&](MergeStep step) {
    merge_column_kernel<R><<<blocks_for(level.n, merge_warps), merge_threads, 0, stream>>>(level, step);
  };
  take(MergeStep::sort);
  cluster_kernel<R><<<static_cast<unsigned>(level.merges), merge_threads, 0, stream>>>(level);
  take(MergeStep::find_root);
  take(MergeStep::find_component);
  take(MergeStep::make_pole);
  check(cudaGetLastError(), "launching a kernel");
}

template <class R>
void merge_vectors(int device, const Level<R>& level, R* halves, R* u, R* merged, cudaStream_t stream) {
  const Index widest = divide_up(level.n, level.merges);
  const unsigned row_blocks = blocks_for(level.n, merge_threads);
  const auto make_u = [&](Index first) {
    const auto width = static_cast<int>(std::min(strip_width, widest - first));
    const dim3 grid(row_blocks, blocks_for(width, 16));
    merge_matrix_kernel<R><<<grid, merge_threads, 0, stream>>>(level, static_cast<int>(first), width, u);
    check(cudaGetLastError(), "launching a kernel");
  };
  if (widest <= small_merge_limit) {
    make_u(0);
    const dim3 grid(row_blocks, static_cast<unsigned>(widest));
    small_merge_kernel<R><<<grid, merge_threads, 0, stream>>>(level, halves, u, merged);
    check(cudaGetLastError(), "launching a kernel");
    return;
  }
  const auto matrix = [&](R* data) { return DeviceBlock::dense(data, element_type<R>(), level.n, level.n); };
  const Lease<Cublas> cublas(device);
  for (Index first = 0; first < widest; first += strip_width) {
    make_u(first);
    for (int half = 0; half < 2 * level.merges; ++half) {
      const Index top = level.half_boundary(half);
      const Index height = level.half_boundary(half + 1) - top;
      const Index size = level.half_boundary(half / 2 * 2 + 2) - level.half_boundary(half / 2 * 2);
      const Index width = std::min(strip_width, size - first);
      cublas->gemm(1, matrix(halves).block(top, 0, height, height), matrix(u).block(top, 0, height, width), 0,
                   matrix(merged).block(top, first, height, width), stream);
    }
  }
}

template <class S>
void solve(int device, const TridiagonalProblem& problem, std::byte* workspace, cudaStream_t stream) {
  using R = algo::LaneOf<S>;
  using Pole = algo::Pole<R>;
  const bool vectors = problem.vectors != nullptr;
  const auto parts = layout<S>(problem.n, vectors);
  Level<R> level{parts.template at<Pole>(workspace, 0),
                 parts.template at<Pole>(workspace, 1),
                 parts.template at<Pole>(workspace, 2),
                 parts.template at<algo::Root<R>>(workspace, 3),
                 parts.template at<DeflatedColumn<R>>(workspace, 4),
                 parts.template at<R>(workspace, 5),
                 parts.template at<R>(workspace, 6),
                 parts.template at<int>(workspace, 7),
                 parts.template at<int>(workspace, 8),
                 parts.template at<int>(workspace, 9),
                 parts.template at<R>(workspace, 10),
                 static_cast<R*>(problem.diagonal),
                 static_cast<R*>(problem.couplings),
                 problem.stalled,
                 static_cast<int>(problem.n)};
  // Complex vectors are widened in the end, so their last level goes to the workspace, which has room for it in reals.
  const std::array buffers{static_cast<R*>(problem.vectors), parts.template at<R>(workspace, 12)};
  const auto buffer = [&](int depth) { return buffers.at((depth + (algo::is_complex<S> ? 1 : 0)) % 2); };
  const auto deepest = static_cast<int>(std::bit_width(static_cast<std::size_t>(problem.n - 1)));
  tear_kernel<R><<<1, merge_threads, 0, stream>>>(level, vectors ? buffer(deepest) : nullptr);
  for (int depth = deepest - 1; depth >= 0; --depth) {
    level.merges = 1 << depth;
    merge_values(level, stream);
    if (vectors) {
      merge_vectors(device, level, buffer(depth + 1), parts.template at<R>(workspace, 11), buffer(depth), stream);
    }
  }
  if constexpr (algo::is_complex<S>) {
    if (vectors) {
      widen_kernel<S><<<static_cast<unsigned>(problem.n), merge_threads, 0, stream>>>(
          buffer(0), static_cast<S*>(problem.vectors), problem.n * problem.n);
      check(cudaGetLastError(), "launching a kernel");
    }
  }
}

}  // namespace

std::size_t tridiagonal_eigen_workspace(ElementType type, Index n, bool vectors) {
  return with_number(type, [&]<class S>(S) { return layout<S>(n, vectors).bytes(); });
}

void solve_tridiagonal(int device, const TridiagonalProblem& problem, std::byte* workspace, cudaStream_t stream) {
  with_number(problem.type, [&]<class S>(S) { solve<S>(device, problem, workspace, stream); });
}

}  // namespace shoal::detail::cuda
