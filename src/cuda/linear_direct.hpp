// Small triangular solves in as few instructions as they can take, for short batches. A thread has a
// row, and moves its own entries. This header also compiles for the host, where the tests run it.
#pragma once

#include <algorithm>
#include <bit>

#include "core/linear_call.hpp"
#include "cuda/direct_views.hpp"
#include "cuda/stage.hpp"
#include "shoal/algo/scalar/bulk.hpp"

namespace shoal::detail::cuda {

/// A thread's row, its turn among a member's columns, and its member within the block; or how many a block has of each.
struct Seat {
  int row;
  int column;
  int member;
};

/// Always lower: an upper triangle is taken from its last row and column backwards.
template <algo::Number S, class View>
struct DirectSystem {
  explicit DirectSystem(const LinearCall& call)
      : a(View::template of<S>(call.a, call.a.region.side < 0, true)),
        b(View::template of<S>(call.b, call.a.region.side < 0)),
        x(View::template of<S>(call.x, call.a.region.side < 0)),
        status(View::template of<Status>(call.status)),
        batch(static_cast<int>(call.a.batch)),
        n(static_cast<int>(call.a.rows)),
        columns(static_cast<int>(call.x.cols)),
        by_rows(call.a.by_rows),
        conjugate(call.conjugate),
        own_diagonal(call.a.region.gap == 0),
        diagonal(View::template of<S>(call.diagonal, call.a.region.side < 0)) {}

  /// A short batch gives each column a team of its own.
  [[nodiscard]] Seat seats() const {
    const auto rows = static_cast<int>(std::bit_ceil(static_cast<unsigned>(n)));
    const int turns = std::clamp(columns, 1, (batch <= 128 ? 1024 : 256) / rows);
    return {rows, turns,
            std::clamp((sizeof(S) * rows * rows > 8192 ? 64 : 128) / (rows * turns), 1, std::min(batch, 64))};
  }

  [[nodiscard]] SHOAL_INLINE int pitch() const { return n | 1; }
  [[nodiscard]] std::size_t bytes(Seat seats) const {
    return seats.member * (sizeof(S) * n * pitch() + sizeof(int) * seats.row * seats.column);
  }

  /// `team` has the threads of one column, and its `sync` and `lockstep_any` span the block.
  template <class T>
  SHOAL_INLINE void solve(T team, Seat seats, Seat own, int block, S* shared) const {
    using R = algo::LaneOf<S>;
    const int member = block * seats.member + own.member;
    const bool active = member < batch && own.row < n;
    const algo::Tile<S> l{shared + own.member * n * pitch(), 1, pitch()};
    S pivot = algo::one<S>();
    S unknown = algo::zero<S>();
    if (active) {
      unknown = own.column < columns ? b.template at<S>(member, own.row, own.column) : unknown;
      if (own_diagonal) {
        pivot = a.template at<S>(member, own.row, own.row);
      } else if (diagonal.present()) {
        pivot = diagonal.template at<S>(member, own.row);
      }
      SHOAL_UNROLL_BY(2)
      for (int line = own.column; line < n; line += seats.column) {
        if (const int i = by_rows ? line : own.row, j = by_rows ? own.row : line; j < i) {
          load_async(l(i, j), a.template at<S>(member, i, j));
        }
      }
    }
    const algo::Divisor<S> divisor = algo::divisor_for(taken(pivot));
    wait_for_loads(team);

    R input_bulk = algo::add_bulk(pivot, R(0));
    bool failed = !algo::is_regular(pivot);
    SHOAL_NO_UNROLL
    for (int first = 0; first < columns; first += seats.column) {
      const int column = first + own.column;
      const bool stores = active && column < columns;
      if (first > 0) {
        unknown = stores ? b.template at<S>(member, own.row, column) : algo::zero<S>();
      }
      input_bulk = algo::add_bulk(unknown, input_bulk);
      SHOAL_UNROLL_BY(4)
      for (int k = 0; k < n - 1; ++k) {
        const S entry = active && k < own.row ? l(own.row, k) : algo::zero<S>();
        const algo::Complex<R> found = algo::as_complex(divisor.divide(unknown));
        const R imaginary = algo::is_complex<S> ? team.broadcast(found.im, k) : 0;
        unknown =
            algo::neg_mul_add(taken(entry), algo::from_complex<S>({team.broadcast(found.re, k), imaginary}), unknown);
      }
      unknown = divisor.divide(unknown);
      if (stores) {
        failed |= !algo::is_finite(algo::add_bulk(unknown, R(0)));
        x.template at<S>(member, own.row, column) = unknown;
      }
    }

    // An entry of A that is not finite has spread to X, so only a failure calls for a search.
    Status outcome = Status::ok;
    if (team.lockstep_any(failed || columns == 0)) {
      SHOAL_NO_UNROLL
      for (int k = 0; active && k < own.row; ++k) {
        input_bulk = algo::add_bulk(l(own.row, k), input_bulk);
      }
      const int threads = seats.row * seats.column;
      int* const faults = reinterpret_cast<int*>(shared + seats.member * n * pitch()) + own.member * threads;
      faults[own.column * seats.row + own.row] = algo::is_finite(input_bulk) ? int{failed} : 2;
      team.sync();
      int all = 0;
      SHOAL_NO_UNROLL
      for (int k = 0; k < threads; ++k) {
        all |= faults[k];
      }
      outcome = algo::status_of<R>({all < 2, all == 0, Status::singular});
      SHOAL_NO_UNROLL
      for (int column = own.column; active && all != 0 && column < columns; column += seats.column) {
        x.template at<S>(member, own.row, column) = algo::not_a_number<S>();
      }
    }
    if (active && own.row == 0 && own.column == 0 && status.present()) {
      status.template at<Status>(member) = outcome;
    }
  }

  [[nodiscard]] SHOAL_INLINE S taken(S stored) const { return algo::select(conjugate, algo::conj(stored), stored); }

  View a;
  View b;
  View x;
  View status;
  int batch;
  int n;
  int columns;
  bool by_rows;
  bool conjugate;
  bool own_diagonal;
  View diagonal;
};

}  // namespace shoal::detail::cuda
