// Tuning of the Team kernels of a LinearCall, and how they divide shared memory. The tests emulate these same shapes.
#pragma once

#include <algorithm>
#include <array>

#include "core/routing.hpp"
#include "cuda/stage.hpp"
#include "shoal/algo/scalar/divisor.hpp"

namespace shoal::detail::cuda {

/// The tasks that may want different shapes, as bits.
struct TeamTask {
  static constexpr int several_columns = 1;
  static constexpr int elimination = 2;   ///< With one column at most.
  static constexpr int substitution = 4;  ///< Likewise, with given factors.
  static constexpr int cholesky = 8;
  static constexpr int any = 15;

  static constexpr int of(Operation operation, Index columns) {
    if (operation == Operation::cholesky) {
      return cholesky;
    }
    return columns > 1 ? several_columns : is_given_factors(operation) ? substitution : elimination;
  }
};

struct LinearShape {
  int n;  ///< The largest that it takes.
  int threads;
  int lu_panel;                   ///< Columns that are eliminated at a time.
  int narrowing;                  ///< Of that elimination; it is even.
  int panel;                      ///< Columns at a time in Cholesky and substitution. It divides `lu_panel`.
  int columns;                    ///< Columns that a thread updates at a time.
  int blocks_per_multiprocessor;  ///< Caps the registers.
  int tasks = TeamTask::any;

  [[nodiscard]] constexpr bool takes(Index rows, int task) const { return rows <= n && (tasks & task) != 0; }

  /// Teams smaller than a warp share one, which is then the block.
  [[nodiscard]] constexpr int teams() const { return threads < warp_size ? warp_size / threads : 1; }
  [[nodiscard]] constexpr int block_threads() const { return teams() * threads; }
};

/// The first that takes a problem is used.
template <algo::Number S>
consteval auto linear_shapes() {
  using Shape = LinearShape;
  // clang-format off
  if constexpr (std::same_as<S, float>) {
    // Substitution needs no registers for a wide panel of LU, and so can have twice the warps.
    return std::array{Shape{16, 8, 16, 4, 8, 2, 16},
                      Shape{24, 8, 8, 4, 8, 4, 20, TeamTask::substitution}, Shape{24, 8, 24, 4, 8, 4, 12},
                      Shape{32, 16, 8, 4, 8, 4, 24, TeamTask::substitution}, Shape{32, 16, 32, 4, 8, 4, 12},
                      Shape{64, 32, 16, 4, 8, 4, 12}, Shape{80, 32, 16, 4, 8, 4, 10}, Shape{96, 128, 8, 4, 8, 4, 6},
                      Shape{128, 128, 16, 4, 8, 4, 3}};
  } else if constexpr (std::same_as<S, double>) {
    return std::array{Shape{16, 8, 16, 4, 8, 2, 12}, Shape{24, 8, 8, 4, 8, 4, 12},
                      Shape{32, 32, 16, 4, 16, 2, 16, TeamTask::several_columns}, Shape{32, 32, 32, 8, 8, 2, 20},
                      Shape{64, 32, 8, 4, 8, 4, 7}, Shape{128, 128, 8, 4, 8, 4, 2}};
  } else if constexpr (sizeof(S) == 8) {
    return std::array{Shape{16, 8, 8, 4, 8, 2, 12}, Shape{24, 8, 8, 4, 8, 2, 12}, Shape{32, 32, 8, 4, 8, 2, 16},
                      Shape{64, 32, 8, 4, 8, 2, 7, TeamTask::any & ~TeamTask::cholesky},
                      Shape{128, 128, 8, 4, 8, 2, 2}};
  } else {
    return std::array{Shape{16, 8, 8, 4, 8, 2, 8}, Shape{24, 16, 8, 4, 8, 2, 8}, Shape{32, 32, 8, 4, 8, 2, 8},
                      Shape{48, 32, 8, 4, 8, 2, 8}, Shape{64, 64, 8, 4, 8, 2, 4}, Shape{128, 128, 8, 4, 8, 2, 2}};
  }
  // clang-format on
}

template <algo::Number S>
LinearShape linear_shape_for(Index n, int task) {
  constexpr auto shapes = linear_shapes<S>();
  return *std::ranges::find_if(shapes, [&](const LinearShape& shape) { return shape.takes(n, task); });
}

/// Room for whole panels and one more column, in an odd number of 16-byte units: rows then start in different banks.
template <algo::Number S>
constexpr int tile_pitch(int n, int panel) {
  constexpr int per_unit = 16 / static_cast<int>(sizeof(S));
  return (((n + panel - 1) / panel * panel / per_unit + 1) | 1) * per_unit;
}

/// One member's part of shared memory, which starts with A. A single right-hand side is A's column n.
struct TeamLayout {
  int pitch;
  int columns;  ///< Right-hand sides at a time, if there are several.
  int columns_offset;
  int divisors_offset;
  int pivots_offset;
  int bytes;  ///< An odd number of 16-byte units, so that the teams of a warp read the same entry from different banks.
};

/// With fewer columns at a time if a block would otherwise take more than `limit` bytes.
template <algo::Number S>
TeamLayout team_layout(LinearShape shape, int n, Index several_columns, int limit) {
  constexpr int size = sizeof(S);
  TeamLayout layout{};
  layout.pitch = tile_pitch<S>(shape.n <= warp_size ? shape.n : n, shape.lu_panel);
  layout.columns_offset = n * layout.pitch * size;
  for (layout.columns = clipped(several_columns, 0, std::min(shape.n, warp_size));; layout.columns /= 2) {
    layout.divisors_offset = layout.columns_offset + (layout.columns > 0 ? n * (layout.columns | 1) * size : 0);
    layout.pivots_offset = layout.divisors_offset + n * static_cast<int>(sizeof(algo::Divisor<S>));
    layout.bytes = ((layout.pivots_offset + n * static_cast<int>(sizeof(int)) + 15) / 16 | 1) * 16;
    if (layout.bytes * shape.teams() <= limit || layout.columns <= 1) {
      return layout;
    }
  }
}

}  // namespace shoal::detail::cuda
