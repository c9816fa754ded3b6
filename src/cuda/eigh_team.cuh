// eigh with a matrix in the registers of part of a warp. A block is one warp.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "core/eigh_call.hpp"
#include "core/routing.hpp"
#include "core/sizes.hpp"
#include "cuda/warp.cuh"
#include "shoal/algo/team/eigh.hpp"

namespace shoal::detail::cuda {

/// An odd number of 16-byte units, so that the teams of a warp read the same entry from different banks.
template <class Scratch>
union BankStaggered {
  Scratch scratch;
  std::byte padding[(sizeof(Scratch) / 16 | 1) * 16];
};

/// The whole warp visits the entries of an N x N tile, with neighbouring threads along the view's smaller stride.
template <int N, class T, class F>
__device__ void for_each_entry(const MatrixView<T>& view, F f) {
  const bool by_rows = abs(view.col_stride) <= abs(view.row_stride);
  SHOAL_NO_UNROLL
  for (unsigned k = threadIdx.x; k < N * N; k += warp_size) {
    const int major = static_cast<int>(k / N);
    const int minor = static_cast<int>(k % N);
    const int row = by_rows ? major : minor;
    const int col = by_rows ? minor : major;
    if (row < view.rows && col < view.cols) {
      f(row, col);
    }
  }
}

template <class S>
__device__ void copy_async(S& shared, const S& global) {
  if constexpr (algo::is_complex<S>) {
    copy_async(shared.re, global.re);  // A complex number need not be aligned to its whole size.
    copy_async(shared.im, global.im);
  } else {
    __pipeline_memcpy_async(&shared, &global, sizeof(S));
  }
}

template <class S, int N, int TeamSize, int MinBlocks>
__global__ void __launch_bounds__(warp_size, MinBlocks) eigh_team_kernel(const TypedEighCall<S> call) {
  using Team = WarpTeam<TeamSize>;
  __shared__ BankStaggered<algo::EighScratch<S, N>> teams[Team::per_warp];
  const Team team;
  const Index begin = Index{blockIdx.x} * Team::per_warp;
  const int count = static_cast<int>(min(call.a.batch - begin, Index{Team::per_warp}));
  const int first = static_cast<int>(call.first);

  // A team beyond the batch solves a copy of the last matrix and stores nothing.
  for_each_entry<N>(call.a, [&](int row, int col) {
    const S* from = &call.a(begin, row, col);
    SHOAL_UNROLL
    for (int m = 0; m < Team::per_warp && col <= row; ++m) {
      copy_async(teams[m].scratch.matrix(row, col), *from);
      from += m + 1 < count ? call.a.batch_stride : 0;
    }
  });
  __pipeline_commit();
  __pipeline_wait_prior(0);
  team.sync();

  auto& scratch = teams[team.index_in_warp()].scratch;
  const Status status = algo::eigh(team, static_cast<int>(call.a.rows), call.vectors.cols > 0, scratch);

  if (team.index_in_warp() < count) {
    const Index own = begin + team.index_in_warp();
    if (team.rank() == 0 && call.status.data != nullptr) {
      call.status(own) = status;
    }
    SHOAL_NO_UNROLL
    for (int j = team.rank(); j < call.values.size; j += TeamSize) {
      call.values(own, j) = scratch.values[first + j];
    }
  }
  if (call.vectors.cols > 0) {
    for_each_entry<N>(call.vectors, [&](int row, int col) {
      S* const to = &call.vectors(begin, row, col);
      SHOAL_UNROLL
      for (int m = 0; m < Team::per_warp; ++m) {
        const S entry = teams[m].scratch.matrix(row, first + col);
        if (m < count) {
          to[m * call.vectors.batch_stride] = call.conjugate ? algo::conj(entry) : entry;
        }
      }
    });
  }
}

template <class S, int N, int TeamSize, int MinBlocks>
cudaError_t launch_eigh_team_as(const TypedEighCall<S>& call, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(divide_up(call.a.batch, WarpTeam<TeamSize>::per_warp));
  eigh_team_kernel<S, N, TeamSize, MinBlocks><<<blocks, warp_size, 0, stream>>>(call);
  return cudaGetLastError();
}

}  // namespace shoal::detail::cuda
