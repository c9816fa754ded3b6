#include "core/overlap.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <span>

#include "core/element.hpp"

namespace shoal::detail {
namespace {

/// The set of byte offsets sum(k_i * stride_i) with 0 <= k_i <= steps_i, for positive strides.
class Lattice {
 public:
  /// Adds an array's axes, and returns the offset from its data pointer to its lowest element.
  Index add(const Array& array) {
    Index lowest = 0;
    for (const Operand::Axis given : std::span(array.axes).first(array.rank)) {
      if (given.extent > 1) {
        const Index stride = given.stride * size_of(array.type);
        const Axis axis{std::abs(stride), given.extent - 1};
        lowest += std::min<Index>(stride, 0) * axis.steps;
        span_ += axis.stride * axis.steps;
        auto* const end = axes_.begin() + count_;
        auto* const place = std::find_if(axes_.begin(), end, [&](Axis other) { return other.stride < axis.stride; });
        std::move_backward(place, end, end + 1);
        *place = axis;
        ++count_;
      }
    }
    return lowest;
  }

  [[nodiscard]] Index span() const { return span_; }

  [[nodiscard]] bool is_nested(Index element_bytes) const {
    Index inner = span_;
    return std::all_of(axes_.begin(), axes_.begin() + count_, [&](Axis axis) {
      inner -= axis.stride * axis.steps;
      return axis.stride >= inner + element_bytes;
    });
  }

  /// Whether an offset lies in [low, high].
  bool meets(Index low, Index high) { return meets(0, span_, low, high); }

 private:
  struct Axis {
    Index stride;
    Index steps;
  };

  // NOLINTNEXTLINE(misc-no-recursion): one level for each axis.
  bool meets(std::size_t next, Index span, Index low, Index high) {
    if (high < 0 || low > span) {
      return false;
    }
    if (low <= 0 || --budget_ < 0) {
      return true;
    }
    Index divisor = 0;
    for (std::size_t i = next; i < count_; ++i) {
      divisor = std::gcd(divisor, axes_.at(i).stride);
    }
    if (divisor == 0 || high / divisor * divisor < low) {
      return false;
    }
    Axis axis = axes_.at(next++);
    for (; next < count_ && axes_.at(next).stride == axis.stride; ++next) {
      axis.steps += axes_.at(next).steps;
    }
    const Index inner = span - axis.stride * axis.steps;
    for (Index k = std::min(axis.steps, high / axis.stride); k >= 0 && k * axis.stride + inner >= low; --k) {
      if (meets(next, inner, low - k * axis.stride, high - k * axis.stride)) {
        return true;
      }
    }
    return false;
  }

  std::array<Axis, 2 * max_rank> axes_;  // By descending stride.
  std::size_t count_ = 0;
  Index span_ = 0;
  int budget_ = 1 << 20;
};

}  // namespace

bool overlaps(const Array& first, const Array& second) {
  if (first.empty() || second.empty()) {
    return false;
  }
  // Counting the second array down from its highest element, elements lie at first_lowest + x and second_highest - y.
  // They touch if x + y is within an element of the distance between those two.
  Lattice lattice;
  const Index first_lowest = first.address + lattice.add(first);
  const Index first_span = lattice.span();
  const Index second_lowest = second.address + lattice.add(second);
  const Index distance = second_lowest + (lattice.span() - first_span) - first_lowest;
  return lattice.meets(distance - size_of(first.type) + 1, distance + size_of(second.type) - 1);
}

bool may_overlap_itself(const Array& array) {
  if (array.empty()) {
    return false;
  }
  Lattice lattice;
  lattice.add(array);
  return !lattice.is_nested(size_of(array.type));
}

}  // namespace shoal::detail
