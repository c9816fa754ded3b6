// Turns the leading axes of several arrays into runs along one batch axis, so that no layout needs a copy.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "core/overlap.hpp"

namespace shoal::detail {

/// Merges neighbouring axes wherever all `Count` arrays allow it. The longest axis that results is the batch of a run;
/// any others are looped over. Contiguous arrays make a single run.
template <std::size_t Count>
class BatchAxes {
 public:
  using Offsets = std::array<Index, Count>;

  /// `shape` has no zero. An array that is absent has no strides.
  BatchAxes(std::span<const Index> shape, const std::array<std::span<const Index>, Count>& strides) {
    axes_[0] = {1, {}};
    for (std::size_t i = shape.size(); i-- > 0;) {
      if (shape[i] == 1) {
        continue;
      }
      Axis axis{shape[i], {}};
      Axis& inner = axes_.at(count_ - 1);
      bool continues = true;
      for (std::size_t k = 0; k < Count; ++k) {
        axis.strides.at(k) = strides.at(k).empty() ? 0 : strides.at(k)[i];
        continues = continues && axis.strides.at(k) == inner.strides.at(k) * inner.extent;
      }
      if (inner.extent == 1) {
        inner = axis;
      } else if (continues) {
        inner.extent *= axis.extent;
      } else {
        axes_.at(count_++) = axis;
      }
    }
    std::swap(axes_[0], *std::ranges::max_element(std::span(axes_).first(count_), {}, &Axis::extent));
  }

  [[nodiscard]] Index run_length() const { return axes_[0].extent; }
  [[nodiscard]] const Offsets& run_strides() const { return axes_[0].strides; }

  /// Calls `body` with each run's offsets, in elements.
  template <class Body>
  void for_each_run(Body body) const {
    const auto outer = std::span(axes_).subspan(1, count_ - 1);
    for (Index run = 0;; ++run) {
      Offsets offsets{};
      Index rest = run;
      for (const Axis& axis : outer) {
        for (std::size_t k = 0; k < Count; ++k) {
          offsets.at(k) += rest % axis.extent * axis.strides.at(k);
        }
        rest /= axis.extent;
      }
      if (rest != 0) {
        return;
      }
      body(offsets);
    }
  }

 private:
  struct Axis {
    Index extent;
    Offsets strides;
  };

  std::array<Axis, max_rank> axes_;
  std::size_t count_ = 1;
};

}  // namespace shoal::detail
