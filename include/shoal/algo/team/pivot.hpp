// A Team's search for the pivot of one column.
#pragma once

#include "shoal/algo/scalar/divisor.hpp"
#include "shoal/algo/team.hpp"

namespace shoal::algo {

/// The first of the largest among the rows from `step` on, of which there are at most `Rows`. Slot r of a thread has
/// `entry[r]` in `row[r]`.
///
/// One 32-bit key holds the leading bits of a size and, below them, the row, so a single integer reduction finds the
/// pivot. Only if another candidate has the same leading bits are the whole numbers compared.
template <int Rows = 128, Team T, Number S, int Slots>
SHOAL_INLINE int find_pivot(T team, int step, const S (&entry)[Slots], const int (&row)[Slots]) {
  constexpr std::uint32_t row_bits = Rows - 1;
  static_assert((Rows & row_bits) == 0);
  std::uint32_t key[Slots];
  std::uint32_t own = 0;
  SHOAL_UNROLL
  for (int r = 0; r < Slots; ++r) {
    key[r] =
        row[r] >= step ? (leading_bits(is_complex<S> ? pivot_size(entry[r]) : real(entry[r])) | row_bits) - row[r] : 0;
    own = key[r] > own ? key[r] : own;
  }
  const std::uint32_t best = team.highest(own);
  bool close = false;
  SHOAL_UNROLL
  for (const std::uint32_t other : key) {
    close |= best - other - 1 < row_bits;
  }
  if (!team.lockstep_any(close)) {
    return static_cast<int>(~best & row_bits);
  }

  // Not -1: ptxas 13.0 takes |x| > -1 for granted, and would let a NaN through.
  LaneOf<S> largest = 0;
  int first = step;
  SHOAL_UNROLL
  for (int r = 0; r < Slots; ++r) {
    const LaneOf<S> size = pivot_size(entry[r]);
    const bool better = row[r] >= step && (size > largest || (size == largest && row[r] < first));
    largest = better ? size : largest;
    first = better ? row[r] : first;
  }
  return team.argmax(largest, first);
}

}  // namespace shoal::algo
