// eigh with a matrix in each thread's registers.
#pragma once

#include "core/eigh_call.hpp"
#include "core/routing.hpp"
#include "core/sizes.hpp"
#include "cuda/lane_io.cuh"
#include "shoal/algo/lane/eigh.hpp"

namespace shoal::detail::cuda {

/// The matrices of one warp. A thread beyond the batch solves a copy of the last matrix and stores nothing.
struct WarpShare {
  Index begin;
  int count;
  Index own;
  bool active;
};

template <class R, int N>
__device__ void store_values(const R (&values)[N], Index first, WarpShare share, R* memory, const VectorView<R>& to) {
  if (to.size == N && to.stride == 1 && to.batch_stride == N) {
    const RecordStage<R, N> stage(memory);
    SHOAL_UNROLL
    for (int j = 0; j < N; ++j) {
      stage[j] = values[j];
    }
    stage.store(&to(share.begin, 0), share.count);
  } else if (share.active) {
    SHOAL_UNROLL
    for (int j = 0; j < N; ++j) {
      if (first <= j && j < first + to.size) {
        to(share.own, j - first) = values[j];
      }
    }
  }
}

template <class S, int N>
__device__ void store_vectors(algo::Square<S, N>& z, Index first, WarpShare share, algo::LaneOf<S>* memory,
                              const MatrixView<S>& to) {
  const RecordStage<S, N * N> stage(memory);
  const bool dense = is_dense<N>(to);
  const auto fill = [&](int row_step, int col_step) {
    SHOAL_UNROLL
    for (int k = 0; k < N * N; ++k) {
      stage[k / N * row_step + k % N * col_step] = z(k / N, k % N);
    }
  };
  if (dense && to.row_stride == 1) {
    fill(1, N);
  } else {
    fill(N, 1);
  }
  if (dense) {
    stage.store(&to(share.begin, 0, 0), share.count);
  } else if (share.active) {
    // Shared memory, unlike registers, can be indexed by a subset's columns.
    SHOAL_NO_UNROLL
    for (int j = 0; j < to.cols; ++j) {
      SHOAL_UNROLL
      for (int i = 0; i < N; ++i) {
        to(share.own, i, j) = stage[i * N + static_cast<int>(first) + j];
      }
    }
  }
}

template <class S, int N, bool Vectors, int Warps, int MinBlocks>
__global__ void __launch_bounds__(Warps* warp_size, MinBlocks) eigh_lane_kernel(const TypedEighCall<S> call) {
  using R = algo::LaneOf<S>;
  __shared__ R stages[Warps][RecordStage<S, N * N>::size];
  const int warp = Warps == 1 ? 0 : static_cast<int>(threadIdx.x / warp_size);
  const int lane = static_cast<int>(threadIdx.x % warp_size);
  const Index begin = (Index{blockIdx.x} * Warps + warp) * warp_size;
  if (begin >= call.a.batch) {
    return;
  }
  const int count = static_cast<int>(min(call.a.batch - begin, Index{warp_size}));
  const WarpShare share{begin, count, begin + min(lane, count - 1), lane < count};

  algo::Square<S, N> a;
  SHOAL_UNROLL
  for (int i = 0; i < N; ++i) {
    SHOAL_UNROLL
    for (int j = 0; j <= i; ++j) {
      a(i, j) = call.a(share.own, i, j);
    }
  }
  R values[N];
  const algo::Outcome<R> outcome = Vectors ? algo::eigh(a, values) : algo::eigvalsh(a, values);

  if (share.active && call.status.data != nullptr) {
    call.status(share.own) = algo::status_of(outcome.finite, outcome.converged);
  }
  store_values(values, call.first, share, stages[warp], call.values);
  if constexpr (Vectors) {
    if (algo::is_complex<S> && call.conjugate) {
      SHOAL_UNROLL
      for (S& entry : a.entry) {
        entry = algo::conj(entry);
      }
    }
    store_vectors(a, call.first, share, stages[warp], call.vectors);
  }
}

template <class S, int N, bool Vectors, int Warps, int MinBlocks>
cudaError_t launch_eigh_lane_as(const TypedEighCall<S>& call, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(divide_up(call.a.batch, Warps * warp_size));
  eigh_lane_kernel<S, N, Vectors, Warps, MinBlocks><<<blocks, Warps * warp_size, 0, stream>>>(call);
  return cudaGetLastError();
}

}  // namespace shoal::detail::cuda
