// The nonsymmetric eigenproblem in shared memory. A block is one warp, and its teams have a matrix each.
// This header also compiles for the host, where the tests run it.
#pragma once

#include "core/spectrum.hpp"
#include "cuda/stage.hpp"
#include "shoal/algo/eig/eig.hpp"

namespace shoal::detail::cuda {

struct EigLayout {
  int team_size;
  int member_pitch;  ///< In elements. An odd multiple of the team's size, so that no two threads meet in a bank.

  [[nodiscard]] SHOAL_INLINE int teams() const { return warp_size / team_size; }
};

template <algo::Number S>
EigLayout eig_layout_with(int team_size, int n, bool vectors) {
  return {team_size, ((algo::EigScratch<S>{nullptr, n, vectors}.size() + team_size - 1) / team_size | 1) * team_size};
}

template <algo::Number S>
int shared_bytes(EigLayout layout) {
  return layout.teams() * layout.member_pitch * static_cast<int>(sizeof(S));
}

/// Shared memory limits the matrices in flight. Every thread of a team repeats the serial chain of reflectors, so a
/// team is only as large as it must be for a multiprocessor to have enough warps.
template <algo::Number S>
EigLayout eig_layout(int n, bool vectors) {
  const int bytes_per_warp = (sizeof(S) == 4 ? 20 : sizeof(S) == 16 || vectors ? 34 : 20) << 10;  // Measured on Hopper.
  int team_size = 1;
  while (team_size < warp_size && shared_bytes<S>(eig_layout_with<S>(team_size, n, vectors)) > bytes_per_warp) {
    team_size *= 2;
  }
  return eig_layout_with<S>(team_size, n, vectors);
}

/// For the matrix in `scratch`. Its results go to member b, if that is `present`.
template <algo::Number S, class T>
SHOAL_INLINE void solve_and_store(const EigCall& call, T team, Index b, bool present, algo::EigScratch<S> scratch) {
  const int status = algo::eig(team, scratch, {call.balance, call.real_only}, [&](int j) SHOAL_INLINE_LAMBDA {
    if (present) {
      store_column(call.vectors, b, j, team.rank(), team.size,
                   [&](int i) SHOAL_INLINE_LAMBDA { return scratch.vector()[i]; });
    }
  });
  if (present) {
    store_spectrum(call, b, team.rank(), team.size, static_cast<Status>(status),
                   [&](int j) SHOAL_INLINE_LAMBDA { return scratch.values()[j]; });
  }
}

/// For thread `thread` of the warp whose first member is `begin`.
template <algo::Number S, class T>
SHOAL_INLINE void run_eig_teams(const EigCall& call, EigLayout layout, T team, int thread, Index begin, S* shared) {
  const int index = thread / team.size;
  const Crew<warp_size> crew{thread, begin, clipped(call.a.batch, begin, layout.teams())};
  const algo::EigScratch<S> scratch{shared + index * layout.member_pitch, static_cast<int>(call.a.rows),
                                    call.vectors.present()};
  crew.for_each(call.a, Patch::whole(call.a),
                Stage<S>{shared + scratch.extra_rows(), layout.member_pitch, 1, scratch.pitch()},
                [](const S& element, S& staged) SHOAL_INLINE_LAMBDA { load_async(staged, element); });
  // A team beyond the batch solves a zero matrix, and stores nothing.
  const bool present = index < crew.count;
  SHOAL_NO_UNROLL
  for (int k = team.rank(); !present && k < scratch.size(); k += team.size) {
    scratch.base[k] = algo::zero<S>();
  }
  wait_for_loads(team);
  solve_and_store(call, team, begin + index, present, scratch);
}

}  // namespace shoal::detail::cuda
