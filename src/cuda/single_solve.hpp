// A `solve` with one right-hand side and up to 48 rows, with part of a warp to a matrix. A matrix that is singular, not
// finite or extreme is left untouched, and then taken by the whole warp as a LinearTeam. This header also compiles for
// the host, where the tests run it.
#pragma once

#include "cuda/linear_team.hpp"
#include "cuda/single_solve_shapes.hpp"
#include "shoal/algo/team/solve.hpp"

namespace shoal::detail::cuda {

template <algo::Number S, int N, algo::SmallTeam T>
class SingleSolve {
 public:
  static constexpr int teams = warp_size / T::size;

  static TeamLayout careful_layout(int n) { return team_layout<S>(careful_shape, n, 0, 0); }
  static int bytes(int n) {
    return std::max<int>(sizeof(S) * (teams * (member_pitch(n) + 1) + N), careful_layout(n).bytes);
  }

  template <algo::SmallTeam Warp, class Careful>
  SHOAL_INLINE static void run(const LinearCall& call, T team, Warp warp, Index block, S* shared, Careful careful) {
    const std::uint32_t left = warp.ballot(!try_solving(call, team, warp.rank(), block, shared));
    SHOAL_NO_UNROLL
    for (int index = 0; left != 0 && index < teams; ++index) {
      if ((left >> (index * T::size) & 1U) != 0) {
        warp.sync();
        careful(block * teams + index);
      }
    }
  }

 private:
  static constexpr int pitch = tile_pitch<S>(N - 1, 1);

  SHOAL_INLINE static int member_pitch(int n) { return n * pitch; }

  /// Returns false if this thread's member remains to be solved.
  SHOAL_INLINE static bool try_solving(const LinearCall& call, T team, int thread, Index block, S* shared) {
    using Rows = algo::TeamRows<T, S, N>;
    const auto n = static_cast<int>(call.a.rows);
    const Crew<warp_size> crew{thread, block * teams, clipped(call.a.batch, block * teams, teams)};
    const bool active = thread / T::size < crew.count;
    const Index member = crew.begin + (active ? thread / T::size : 0);
    const algo::Tile<S> tile{shared + (member - crew.begin) * member_pitch(n), pitch};
    crew.load(call.a, {n, n}, Stage<S>{shared + N - n, member_pitch(n), pitch});

    // Beyond the matrix a thread repeats the last row.
    const auto own_row = [&](int r) SHOAL_INLINE_LAMBDA { return Rows::row(team, r) < n ? Rows::row(team, r) : n - 1; };
    S b[Rows::slots];
    SHOAL_UNROLL
    for (int r = 0; r < Rows::slots; ++r) {
      b[r] = call.b.at<S>(member, own_row(r));
    }
    wait_for_loads(team);
    Rows a;
    SHOAL_UNROLL
    for (int r = 0; r < Rows::slots; ++r) {
      const S* const row = tile.aligned_row(own_row(r), 0);
      SHOAL_UNROLL
      for (int j = 0; j < N; ++j) {
        a.entry[r][j] = row[j];
      }
    }
    if (call.shifted) {
      const S scale = coefficient<S>(call.scale, call.common_scale, member);
      const S shift = coefficient<S>(call.shift, call.common_shift, member);
      SHOAL_UNROLL
      for (int e = 0; e < Rows::slots * N; ++e) {
        S& entry = a.entry[e / N][e % N];
        entry = entry * scale;
        entry = algo::select(e % N == own_row(e / N) + N - n, entry + shift, entry);
      }
    }
    team.sync();

    S* const x = shared + thread / T::size * (N + 1);
    bool sound = algo::solve_in_registers(team, n, a, b, x);
    SHOAL_UNROLL
    for (int r = 0; r < Rows::slots; ++r) {
      b[r] = x[N - n + own_row(r)];
      sound &= algo::is_in_range(b[r]);
    }
    sound = team.ballot(!sound) == 0;
    SHOAL_UNROLL
    for (int r = 0; r < Rows::slots; ++r) {
      if (active && sound && Rows::row(team, r) < n) {
        call.x.at<S>(member, own_row(r)) = b[r];
      }
    }
    if (active && sound && team.rank() == 0 && call.status.present()) {
      call.status.at<Status>(member) = Status::ok;
    }
    return sound || !active;
  }
};

}  // namespace shoal::detail::cuda
