// The memory that a Team shares while it solves one Hermitian eigenproblem of size up to N.
#pragma once

#include <cstdint>

#include "shoal/algo/team.hpp"

namespace shoal::algo {

/// A diagonal entry and the coupling to the next row, side by side so that one access moves both.
template <std::floating_point R>
struct alignas(2 * sizeof(R)) TridiagonalRow {
  R d;
  R e;
};

template <Number S, int N>
struct alignas(16) EighScratch {
  static_assert(N * sizeof(S) % 16 == 0 && N % 2 == 0, "reflectors are 16-byte aligned, and the pitch is odd");
  static_assert(N <= 64, "a word has a bit for each row");
  /// Odd, so that neither a row nor a column of `matrix` falls into one bank.
  static constexpr int pitch = N + 1;

  /// The input, and in the end the eigenvectors.
  SHOAL_INLINE S& matrix(int row, int col) { return tile[row * pitch + col]; }

  // In between the matrix is in registers, and the tile holds the reflectors.
  SHOAL_INLINE S* reflector(int k) { return &tile[k * N]; }
  SHOAL_INLINE S* update() { return reflector(N - 1); }
  SHOAL_INLINE S& weight(int k) { return tile[N * N + k]; }

  S tile[N * pitch];
  TridiagonalRow<LaneOf<S>> tridiagonal[N];
  LaneOf<S> values[N];
  std::uint8_t place[N];  ///< Where each eigenvalue stands in ascending order.
};

}  // namespace shoal::algo
