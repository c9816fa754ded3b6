// How an algorithm ended, for each matrix of a Lane.
#pragma once

#include "shoal/algo/lane.hpp"
#include "shoal/status.hpp"

namespace shoal::algo {

template <Lane L>
struct Outcome {
  Mask<L> finite;
  Mask<L> succeeded;
  Status cause;  ///< Of a failure on finite input.
};

template <std::floating_point R>
SHOAL_INLINE Status status_of(Outcome<R> outcome) {
  if (!outcome.finite) {
    return Status::nonfinite;
  }
  return outcome.succeeded ? Status::ok : outcome.cause;
}

}  // namespace shoal::algo
