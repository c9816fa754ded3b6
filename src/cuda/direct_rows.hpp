// Triangular solves up to n = 64 with one or two rows to a thread, which has the shortest chain of instructions.
#pragma once

#include <bit>

#include "cuda/direct_system.hpp"

namespace shoal::detail::cuda {

inline constexpr int direct_rows_limit = 2 * warp_size;

/// The threads `along` are a team, and the teams of a member take turns at its columns. A thread's second row is a
/// warp below its first.
template <algo::Number S, class View, int Slots>
struct DirectRows : DirectSystem<S, View> {
  using System = DirectSystem<S, View>;
  using System::batch;
  using System::columns;
  using System::n;
  using System::System;
  using R = algo::LaneOf<S>;
  using Entry = Aligned<S>;

  static constexpr int most_threads = Slots == 1 ? 1024 : 128;

  /// A short batch gives each column a team of its own.
  [[nodiscard]] Seat seats() const {
    const auto rows = std::min(static_cast<int>(std::bit_ceil(static_cast<unsigned>(n))), warp_size);
    const int turns = std::clamp(columns, 1, std::min(batch <= 128 ? 1024 : 256, most_threads) / rows);
    const int threads = Slots > 1 ? warp_size : sizeof(S) * rows * rows > 8192 ? 64 : 128;
    return {rows, turns, std::clamp(threads / (rows * turns), 1, std::min(batch, 64))};
  }

  [[nodiscard]] SHOAL_INLINE int pitch() const { return n | 1; }
  [[nodiscard]] std::size_t bytes(Seat seats) const {
    return sizeof(S) * seats.member * n * pitch() + this->fault_bytes(seats);
  }

  /// The team's `sync` and `lockstep_any` span the block.
  template <class T>
  SHOAL_INLINE void solve(T team, Seat seats, Seat own, int block, S* shared) const {
    const int member = block * seats.member + own.member;
    const auto row = [&](int slot) SHOAL_INLINE_LAMBDA { return own.along + slot * warp_size; };
    const auto exists = [&](int slot, int column)
                            SHOAL_INLINE_LAMBDA { return member < batch && row(slot) < n && column < columns; };
    const auto given = [&](int slot, int column) SHOAL_INLINE_LAMBDA {
      return exists(slot, column) ? this->b.template at<S>(member, row(slot), column) : algo::zero<S>();
    };
    Entry* const l = reinterpret_cast<Entry*>(shared) + own.member * n * pitch();
    S pivots[Slots];
    S unknowns[Slots];
    SHOAL_UNROLL
    for (int slot = 0; slot < Slots; ++slot) {
      unknowns[slot] = given(slot, own.turn);
      pivots[slot] = algo::one<S>();
      if (member < batch && row(slot) < n) {
        pivots[slot] = this->pivot(member, row(slot));
        fetch_triangle(member, row(slot), own.turn, seats.turn, l);
      }
    }
    algo::Divisor<S> divisors[Slots];
    R input_bulk = 0;
    bool failed = false;
    SHOAL_UNROLL
    for (int slot = 0; slot < Slots; ++slot) {
      divisors[slot] = algo::divisor_for(pivots[slot]);
      input_bulk = algo::add_bulk(pivots[slot], input_bulk);
      failed |= !algo::is_regular(pivots[slot]);
    }
    wait_for_loads(team);

    SHOAL_NO_UNROLL
    for (int first = 0; first < columns; first += seats.turn) {
      const int column = first + own.turn;
      SHOAL_UNROLL
      for (int slot = 0; slot < Slots; ++slot) {
        const S entry = first > 0 ? given(slot, column) : unknowns[slot];
        input_bulk = algo::add_bulk(entry, input_bulk);
        unknowns[slot] = this->conjugated(entry);
      }
      eliminate(team, own.along, l, divisors, unknowns);
      SHOAL_UNROLL
      for (int slot = 0; slot < Slots; ++slot) {
        if (const S found = divisors[slot].divide(unknowns[slot]); exists(slot, column)) {
          failed |= !algo::is_finite(algo::add_bulk(found, R(0)));
          this->x.template at<S>(member, row(slot), column) = this->conjugated(found);
        }
      }
    }
    this->conclude(team, seats, own, member, failed, input_bulk, true,
                   reinterpret_cast<int*>(shared + seats.member * n * pitch()));
  }

 private:
  SHOAL_INLINE void fetch_triangle(int member, int along, int turn, int turns, Entry* l) const {
    const int step = this->by_rows ? pitch() : 1;
    Entry* staged = l + along * (this->by_rows ? 1 : pitch()) + turn * step;
    this->for_triangle(member, along, turn, turns, [&](int /*line*/, const S& entry, bool wanted) SHOAL_INLINE_LAMBDA {
      View::fetch(wanted, staged->value, entry);
      staged += turns * step;
    });
  }

  /// Leaves each unknown to be divided. What lies on and above the diagonal of `l` is read, and dropped.
  template <class T>
  SHOAL_INLINE void eliminate(T team, int rank, const Entry* l, const algo::Divisor<S> (&divisors)[Slots],
                              S (&unknowns)[Slots]) const {
    SHOAL_UNROLL
    for (int slot = 0; slot < Slots; ++slot) {
      const int steps = clipped(n - 1, slot * warp_size, warp_size);
      SHOAL_UNROLL_BY(4)
      for (int k = 0; k < steps; ++k) {
        const algo::Complex<R> own = algo::as_complex(divisors[slot].divide(unknowns[slot]));
        const S found =
            algo::from_complex<S>({team.broadcast(own.re, k), algo::is_complex<S> ? team.broadcast(own.im, k) : 0});
        SHOAL_UNROLL
        for (int below = slot; below < Slots; ++below) {
          const int row = rank + below * warp_size;
          const Entry entry = l[(row < n ? row : 0) * pitch() + slot * warp_size + k];
          unknowns[below] = algo::select(below > slot || k < rank,
                                         algo::neg_mul_add(entry.value, found, unknowns[below]), unknowns[below]);
        }
      }
    }
  }
};

}  // namespace shoal::detail::cuda
