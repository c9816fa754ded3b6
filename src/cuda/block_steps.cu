#include <algorithm>

#include "core/linear_call.hpp"
#include "core/sizes.hpp"
#include "cuda/block_steps.hpp"
#include "cuda/runtime.hpp"
#include "shoal/algo/scalar/bulk.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr int threads = 256;
constexpr int tile = 32;
constexpr int entries_each = tile * tile / threads;

struct Place {
  int row;
  int col;
};

/// This thread's entry k of a tile, such that a warp runs along the operand's smaller stride.
__device__ Place place_in_tile(const Operand& x, int k) {
  const int along = static_cast<int>(threadIdx.x) % tile;
  const int across = static_cast<int>(threadIdx.x) / tile + k * (threads / tile);
  return x.by_rows ? Place{across, along} : Place{along, across};
}

/// A block takes tiles from one row of them. They pass through shared memory, so that both sides are coalesced.
template <class S>
__global__ void __launch_bounds__(threads)
    copy_kernel(const __grid_constant__ Operand from, const __grid_constant__ Operand to, const CopyOptions options) {
  __shared__ S entries[tile][tile + 1];
  if (options.only_if != nullptr && *options.only_if == 0) {
    return;
  }
  const std::intptr_t source = from.member<S>(0);
  const std::intptr_t target = to.present() ? to.member<S>(0) : 0;
  const Index top = Index{blockIdx.x} * tile;
  const auto inside = [&](Index row, Index col) { return row < from.rows && col < from.cols; };
  const auto wanted = [&](Index row, Index col) { return from.region.side * (row - col) >= from.region.gap; };
  algo::LaneOf<S> bulk = 0;
  for (Index left = Index{blockIdx.y} * tile; left < from.cols; left += Index{gridDim.y} * tile) {
    if (!options.zero_rest && from.region.side * (top - left) + tile <= from.region.gap) {
      continue;
    }
    S own[entries_each];
    SHOAL_UNROLL
    for (int k = 0; k < entries_each; ++k) {
      const auto [i, j] = place_in_tile(from, k);
      own[k] = inside(top + i, left + j) && wanted(top + i, left + j)
                   ? Operand::element<S>(source + from.entry<S>(top + i, left + j))
                   : algo::zero<S>();
    }
    SHOAL_UNROLL
    for (int k = 0; k < entries_each; ++k) {
      const auto [i, j] = place_in_tile(from, k);
      const S entry = options.real_diagonal && top + i == left + j ? algo::from_real<S>(algo::real(own[k])) : own[k];
      bulk = algo::add_bulk(entry, bulk);
      entries[i][j] = options.conjugate ? algo::conj(entry) : entry;
    }
    if (!to.present()) {
      continue;
    }
    __syncthreads();
    SHOAL_UNROLL
    for (int k = 0; k < entries_each; ++k) {
      const auto [i, j] = place_in_tile(to, k);
      if (inside(top + i, left + j) && (options.zero_rest || wanted(top + i, left + j))) {
        Operand::element<S>(target + to.entry<S>(top + i, left + j)) = entries[i][j];
      }
    }
    __syncthreads();
  }
  if (options.nonfinite != nullptr && !algo::is_finite(bulk)) {
    *options.nonfinite = 1;
  }
}

template <class S>
__global__ void __launch_bounds__(threads) pivots_kernel(const __grid_constant__ Operand pivots, int* failed) {
  const Index k = Index{blockIdx.x} * threads + threadIdx.x;
  if (k < pivots.rows && !algo::is_regular(pivots.at<S>(0, k))) {
    *failed = 1;
  }
}

template <class S>
__global__ void __launch_bounds__(threads)
    finish_kernel(const __grid_constant__ LinearCall call, const Verdict* verdict) {
  const Status status =
      algo::status_of<algo::LaneOf<S>>({verdict->nonfinite == 0, verdict->failed == 0, failure_of(call.operation)});
  finish_member<S>(call, 0, status, static_cast<int>(blockIdx.x * threads + threadIdx.x),
                   static_cast<int>(gridDim.x * threads));
}

unsigned blocks_for(Index count, Index each) { return static_cast<unsigned>(divide_up(count, each)); }

Operand classified(Operand x) {
  x.classify();
  return x;
}

}  // namespace

void copy_matrix(const Operand& from, const Operand& to, const CopyOptions& options, cudaStream_t stream) {
  if (from.rows == 0 || from.cols == 0) {
    return;
  }
  constexpr unsigned enough_blocks = 8192;
  const unsigned down = blocks_for(from.rows, tile);
  const dim3 grid(down, std::min(blocks_for(from.cols, tile), blocks_for(enough_blocks, down)));
  with_number(from.type, [&]<class S>(S) {
    copy_kernel<S><<<grid, threads, 0, stream>>>(classified(from), classified(to), options);
  });
  check(cudaGetLastError(), "launching a kernel");
}

void check_pivots(const Operand& pivots, int* failed, cudaStream_t stream) {
  with_number(pivots.type, [&]<class S>(S) {
    pivots_kernel<S><<<blocks_for(pivots.rows, threads), threads, 0, stream>>>(pivots, failed);
  });
  check(cudaGetLastError(), "launching a kernel");
}

void finish_matrix(const LinearCall& call, const Verdict* verdict, cudaStream_t stream) {
  with_number(call.a.type, [&]<class S>(S) {
    finish_kernel<S><<<blocks_for(call.a.rows, threads), threads, 0, stream>>>(call, verdict);
  });
  check(cudaGetLastError(), "launching a kernel");
}

}  // namespace shoal::detail::cuda
