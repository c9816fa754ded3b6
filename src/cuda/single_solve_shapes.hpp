// Tuning of the kernels for a `solve` with one right-hand side. The tests emulate these same shapes.
#pragma once

#include "cuda/linear_team_shapes.hpp"

namespace shoal::detail::cuda {

struct SingleShape {
  int n;  ///< The largest that it takes.
  int threads;
  int blocks_per_multiprocessor;  ///< Of one warp. It caps the registers.
};

template <algo::Number S>
consteval auto single_shapes() {
  using Shape = SingleShape;
  if constexpr (sizeof(S) == 4) {
    return std::array{Shape{16, 4, 16}, Shape{24, 8, 16}, Shape{32, 16, 16}, Shape{48, 32, 12}};
  } else if constexpr (!algo::is_complex<S>) {
    return std::array{Shape{16, 8, 16}, Shape{24, 16, 16}, Shape{32, 32, 20}, Shape{36, 32, 12}, Shape{48, 32, 8}};
  } else if constexpr (sizeof(S) == 8) {
    return std::array{Shape{16, 8, 12}, Shape{24, 16, 12}, Shape{32, 32, 16}};
  } else {
    return std::array{Shape{16, 8, 12}, Shape{24, 32, 16}, Shape{32, 32, 12}};
  }
}

/// For the matrices that those leave.
inline constexpr LinearShape careful_shape{48, warp_size, 8, 4, 8, 2, 0};

template <algo::Number S>
constexpr bool is_single_solve(const Problem& problem) {
  constexpr int largest = single_shapes<S>().back().n;
  return problem.operation == Operation::solve && problem.columns == 1 && problem.n <= largest;
}

/// Returns `f(bucket)`, where the constant `bucket` is the place of the first shape that takes n.
template <algo::Number S, std::size_t Bucket = 0, class F>
auto with_single_shape(Index n, F f) {
  if constexpr (Bucket + 1 < single_shapes<S>().size()) {
    if (constexpr int largest = single_shapes<S>()[Bucket].n; n > largest) {
      return with_single_shape<S, Bucket + 1>(n, f);
    }
  }
  return f(std::integral_constant<std::size_t, Bucket>());
}

}  // namespace shoal::detail::cuda
