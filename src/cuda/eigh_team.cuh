// eigh with a matrix in the registers of part of a warp. A block is one warp.
#pragma once

#include "core/call.hpp"
#include "core/routing.hpp"
#include "core/sizes.hpp"
#include "cuda/warp.cuh"
#include "shoal/algo/team/eigh.hpp"
#include "shoal/algo/team/pencil.hpp"

namespace shoal::detail::cuda {

/// An odd number of 16-byte units, so that the teams of a warp read the same entry from different banks.
template <class Scratch>
union BankStaggered {
  Scratch scratch;
  std::byte padding[(sizeof(Scratch) / 16 | 1) * 16];
};

template <class S, int N, int TeamSize, int MinBlocks>
__global__ void __launch_bounds__(warp_size, MinBlocks) eigh_team_kernel(const __grid_constant__ EighCall call) {
  using R = algo::LaneOf<S>;
  using Team = WarpTeam<TeamSize>;
  using Scratch = algo::EighScratch<S, N>;
  __shared__ BankStaggered<Scratch> teams[Team::per_warp];
  __shared__ algo::Reduction<R> reductions[Team::per_warp];
  const Team team;
  const Index begin = Index{blockIdx.x} * Team::per_warp;
  const Crew<warp_size> crew{static_cast<int>(threadIdx.x), begin, clipped(call.a.batch, begin, Team::per_warp)};
  const int first = static_cast<int>(call.first);
  const auto stage = [&](int col) {
    return Stage<S>{&teams[0].scratch.matrix(0, col), sizeof(teams[0]) / sizeof(S), Scratch::pitch};
  };

  // A team beyond the batch works on whatever its scratch holds, and stores nothing.
  Scratch& scratch = teams[team.index_in_warp()].scratch;
  const auto n = static_cast<int>(call.a.rows);
  const auto load_metric = [&] {
    const std::intptr_t member = call.b.member<S>(begin + min(team.index_in_warp(), crew.count - 1));
    SHOAL_NO_UNROLL
    for (int j = team.rank(); j < n; j += TeamSize) {
      const int top = j - team.rank();
      Index offset = top * call.b.row_stride + j * call.b.col_stride;
      SHOAL_UNROLL_BY(4)
      for (int i = top; i < n; ++i, offset += call.b.row_stride) {
        if (i >= j) {
          load_async(scratch.matrix(i, j), Operand::element<S>(member + call.b.entry_at<S>(offset)));
        }
      }
    }
    wait_for_loads(team);
  };
  crew.load(call.a, {n, n}, stage(0));
  wait_for_loads(team);
  if (call.b.present()) {
    const algo::Reduction<R> reduction = algo::reduce_pencil(team, n, call.factored, scratch, load_metric);
    if (team.rank() == 0) {
      reductions[team.index_in_warp()] = reduction;
    }
  }
  Status status = algo::eigh(team, n, call.vectors.present(), scratch);
  if (call.b.present()) {
    if (call.vectors.present()) {
      algo::restore_vectors(team, n, call.factored, scratch, load_metric);
    }
    status = static_cast<Status>(algo::finish_pencil(
        team, scratch.values, n, algo::StridedRef<S>{scratch.tile, Scratch::pitch, 1}, n,
        call.vectors.present() ? n : 0, reductions[team.index_in_warp()], static_cast<int>(status)));
  }

  if (team.index_in_warp() < crew.count) {
    const Index own = begin + team.index_in_warp();
    if (team.rank() == 0 && call.status.present()) {
      call.status.at<Status>(own) = status;
    }
    SHOAL_NO_UNROLL
    for (int j = team.rank(); j < call.values.rows; j += TeamSize) {
      call.values.at<R>(own, j) = scratch.values[first + j];
    }
  }
  if (call.vectors.present()) {
    crew.for_each(call.vectors, Patch::whole(call.vectors), stage(first),
                  [&](S& element, S entry) { store_element(element, call.conjugate ? algo::conj(entry) : entry); });
  }
}

template <class S, int N, int TeamSize, int MinBlocks>
cudaError_t launch_eigh_team_as(const EighCall& call, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(divide_up(call.a.batch, WarpTeam<TeamSize>::per_warp));
  eigh_team_kernel<S, N, TeamSize, MinBlocks><<<blocks, warp_size, 0, stream>>>(call);
  return cudaGetLastError();
}

}  // namespace shoal::detail::cuda
