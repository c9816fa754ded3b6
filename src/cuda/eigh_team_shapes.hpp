// Tuning of the warp-team eigh kernels. The tests emulate these same shapes.
#pragma once

#include <array>

#include "shoal/algo/number.hpp"

namespace shoal::detail::cuda {

struct TeamShape {
  int n;  ///< The kernel pads smaller matrices to this size.
  int threads;
  int warps_per_multiprocessor;  ///< Caps the registers: 8 leaves a thread 255 of them, 12 leaves 168, 16 leaves 128.
};

/// By ascending n.
template <algo::Number S>
consteval auto team_shapes() {
  using Shape = TeamShape;
  if constexpr (std::same_as<S, float>) {
    return std::array{Shape{12, 4, 16}, Shape{16, 2, 8},  Shape{24, 8, 16},
                      Shape{32, 8, 8},  Shape{40, 16, 8}, Shape{48, 16, 8}};
  } else if constexpr (sizeof(S) == 8) {
    return std::array{Shape{12, 4, 12}, Shape{16, 4, 8}, Shape{20, 8, 8}, Shape{24, 8, 8}, Shape{32, 16, 8}};
  } else {
    return std::array{Shape{8, 4, 12},  Shape{12, 4, 8},  Shape{16, 8, 8}, Shape{18, 8, 8},
                      Shape{20, 16, 8}, Shape{24, 32, 8}, Shape{32, 32, 8}};
  }
}

}  // namespace shoal::detail::cuda
