// What the two kernels for triangular solves on the route cuda-direct share. Both take from each unknown the shares of
// the earlier ones in their order, and so give the same bits. This header also compiles for the host, where the tests
// run it.
#pragma once

#include "core/linear_call.hpp"
#include "cuda/direct_views.hpp"
#include "cuda/stage.hpp"
#include "shoal/algo/scalar/bulk.hpp"

namespace shoal::detail::cuda {

/// A thread's place along a line of memory, its turn among the lines, and its member within the block; or how many a
/// block has of each.
struct Seat {
  int along;
  int turn;
  int member;
};

/// Always lower: an upper triangle is taken from its last row and column backwards. In place of A, B and X are
/// conjugated.
template <algo::Number S, class View>
struct DirectSystem {
  using R = algo::LaneOf<S>;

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
        diagonal(View::template of<S>(call.diagonal, call.a.region.side < 0)) {
    a = by_rows ? a : a.transposed();
  }

  [[nodiscard]] SHOAL_INLINE S pivot(int member, int row) const {
    if (own_diagonal) {
      return a.template at<S>(member, row, row);
    }
    return diagonal.present() ? diagonal.template at<S>(member, row) : algo::one<S>();
  }

  [[nodiscard]] SHOAL_INLINE S conjugated(S entry) const { return algo::select(conjugate, algo::conj(entry), entry); }

  /// Calls `f(line, entry, wanted)` for this turn's entries of A at that place along the lines. Those of the strict
  /// triangle are wanted, and no other may be read.
  template <class F>
  SHOAL_INLINE void for_triangle(int member, int along, int turn, int turns, F f) const {
    const int begin = by_rows ? along + 1 : 0;
    const unsigned count = by_rows ? n - begin : along;
    a.template down_column<S>(member, along, turn, n, turns,
                              [&](int line, const S& entry, bool /*exists*/)
                                  SHOAL_INLINE_LAMBDA { f(line, entry, static_cast<unsigned>(line - begin) < count); });
  }

  /// The bytes of a block's `faults`.
  static std::size_t fault_bytes(Seat seats) { return sizeof(int) * seats.along * seats.turn * seats.member; }

  /// Writes the status, and NaN over the X of a member that failed. `failed` and `input_bulk` are of what this thread
  /// has seen, without the strict triangle: an entry of it that is not finite has spread to X, so only a failure calls
  /// for a search. `rows_first` says which way `x` lies.
  template <class Block>
  SHOAL_INLINE void conclude(Block block, Seat seats, Seat own, int member, bool failed, R input_bulk, bool rows_first,
                             int* faults) const {
    Status outcome = Status::ok;
    if (block.lockstep_any(failed || columns == 0)) {
      SHOAL_NO_UNROLL
      for (int along = own.along; member < batch && along < n; along += seats.along) {
        for_triangle(member, along, own.turn, seats.turn,
                     [&](int /*line*/, const S& entry, bool wanted)
                         SHOAL_INLINE_LAMBDA { input_bulk = wanted ? algo::add_bulk(entry, input_bulk) : input_bulk; });
      }
      const int threads = seats.along * seats.turn;
      const int thread = own.turn * seats.along + own.along;
      faults += own.member * threads;
      faults[thread] = algo::is_finite(input_bulk) ? int{failed} : 2;
      block.sync();
      int all = 0;
      SHOAL_NO_UNROLL
      for (int k = 0; k < threads; ++k) {
        all |= faults[k];
      }
      outcome = algo::status_of<R>({all < 2, all == 0, Status::singular});
      SHOAL_NO_UNROLL
      for (int column = thread; member < batch && all != 0 && column < columns; column += threads) {
        SHOAL_NO_UNROLL
        for (int row = 0; row < n; ++row) {
          x.template at<S>(member, rows_first ? row : column, rows_first ? column : row) = algo::not_a_number<S>();
        }
      }
    }
    if (member < batch && own.along == 0 && own.turn == 0 && status.present()) {
      status.template at<Status>(member) = outcome;
    }
  }

  View a;  ///< Transposed unless `by_rows`, so that its rows are the lines of memory.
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
