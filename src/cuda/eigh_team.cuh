// eigh with a matrix in the registers of part of a warp. A block is one warp.
#pragma once

#include "core/call.hpp"
#include "core/routing.hpp"
#include "core/sizes.hpp"
#include "cuda/warp.cuh"
#include "shoal/algo/pencil.hpp"
#include "shoal/algo/team/eigh.hpp"

namespace shoal::detail::cuda {

/// An odd number of 16-byte units, so that the teams of a warp read the same entry from different banks.
template <class Scratch>
union BankStaggered {
  Scratch scratch;
  std::byte padding[(sizeof(Scratch) / 16 | 1) * 16];
};

/// What a team keeps for a generalized problem, in memory that only such a launch has.
template <class S, int N>
struct alignas(16) Metric {
  S factor[algo::PackedLower<S>::size(N)];
  algo::Reduction<algo::LaneOf<S>> reduction;
};

template <class S, int N, int TeamSize, int MinBlocks>
__global__ void __launch_bounds__(warp_size, MinBlocks) eigh_team_kernel(const __grid_constant__ EighCall call) {
  using R = algo::LaneOf<S>;
  using Team = WarpTeam<TeamSize>;
  using Scratch = algo::EighScratch<S, N>;
  __shared__ BankStaggered<Scratch> teams[Team::per_warp];
  extern __shared__ __align__(16) std::byte metrics[];
  const Team team;
  const Index begin = Index{blockIdx.x} * Team::per_warp;
  const Crew<warp_size> crew{static_cast<int>(threadIdx.x), begin, clipped(call.a.batch, begin, Team::per_warp)};
  const int first = static_cast<int>(call.first);
  const auto stage = [&](int col) {
    return Stage<S>{&teams[0].scratch.matrix(0, col), sizeof(teams[0]) / sizeof(S), Scratch::pitch};
  };

  // A team beyond the batch works on whatever its scratch holds, and stores nothing.
  Scratch& scratch = teams[team.index_in_warp()].scratch;
  Metric<S, N>& metric = reinterpret_cast<BankStaggered<Metric<S, N>>*>(metrics)[team.index_in_warp()].scratch;
  const algo::StridedRef<S> tile{scratch.tile, Scratch::pitch, 1};
  const algo::PackedLower<S> factor{metric.factor};
  constexpr int lines = (N + TeamSize - 1) / TeamSize < 4 ? (N + TeamSize - 1) / TeamSize : 4;
  const auto n = static_cast<int>(call.a.rows);
  // B passes through the tile first. The loop spares a second copy of the loads.
  for (bool is_metric = call.b.present();; is_metric = false) {
    crew.load(is_metric ? call.b : call.a, {n, n}, stage(0));
    wait_for_loads(team);
    if (!is_metric) {
      break;
    }
    SHOAL_NO_UNROLL
    for (int i = team.rank(); i < n; i += TeamSize) {
      for (int j = 0; j <= i; ++j) {
        factor(i, j) = tile(i, j);
      }
    }
    team.sync();
  }
  if (call.b.present()) {
    const algo::Reduction<R> reduction = algo::reduce_pencil<lines>(team, n, tile, factor, call.factored);
    if (team.rank() == 0) {
      metric.reduction = reduction;
    }
  }
  Status status = algo::eigh(team, n, call.vectors.present(), scratch);
  if (call.b.present()) {
    if (call.vectors.present()) {
      algo::restore_vectors<lines>(team, n, tile, factor);
    }
    status = static_cast<Status>(algo::finish_pencil(team, scratch.values, n, tile, n, call.vectors.present() ? n : 0,
                                                     metric.reduction, static_cast<int>(status)));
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
  constexpr int teams = WarpTeam<TeamSize>::per_warp;
  constexpr std::size_t metric_bytes = teams * sizeof(BankStaggered<Metric<S, N>>);
  static_assert(metric_bytes + teams * sizeof(BankStaggered<algo::EighScratch<S, N>>) <= 48 << 10);
  eigh_team_kernel<S, N, TeamSize, MinBlocks><<<blocks, warp_size, call.b.present() ? metric_bytes : 0, stream>>>(call);
  return cudaGetLastError();
}

}  // namespace shoal::detail::cuda
