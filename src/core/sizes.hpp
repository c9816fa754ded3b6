// Rounding of sizes, and the carving of one workspace into parts.
#pragma once

#include <array>
#include <cstddef>

#include "shoal/types.hpp"

namespace shoal::detail {

inline constexpr std::size_t workspace_alignment = 256;

/// Far beyond any memory, and small enough that sums of sizes and offsets cannot overflow.
inline constexpr double max_extent = 0x1p56;

constexpr std::size_t aligned_size(std::size_t bytes) {
  return (bytes + workspace_alignment - 1) / workspace_alignment * workspace_alignment;
}

/// The first aligned address from `memory` on.
inline std::byte* aligned(std::byte* memory) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  return memory + (aligned_size(address) - address);
}

constexpr Index divide_up(Index count, Index divisor) { return count / divisor + (count % divisor != 0 ? 1 : 0); }

/// The size of the fewest shares of at most `most`, made as equal as they can be.
constexpr Index even_share(Index count, Index most) { return divide_up(count, divide_up(count, most)); }

/// Parts of the given sizes in bytes, one after another, each starting aligned.
template <std::size_t Count>
class AlignedParts {
 public:
  explicit AlignedParts(const std::array<std::size_t, Count>& sizes) {
    for (std::size_t i = 0; i < Count; ++i) {
      offsets_.at(i + 1) = offsets_.at(i) + aligned_size(sizes.at(i));
    }
  }

  [[nodiscard]] std::size_t offset(std::size_t part) const { return offsets_.at(part); }
  [[nodiscard]] std::size_t bytes() const { return offsets_.back(); }

  template <class T>
  [[nodiscard]] T* at(std::byte* base, std::size_t part) const {
    return reinterpret_cast<T*>(base + offset(part));
  }

 private:
  std::array<std::size_t, Count + 1> offsets_{};
};

}  // namespace shoal::detail
