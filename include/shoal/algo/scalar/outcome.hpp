// How an iterative algorithm ended, for each matrix of a Lane.
#pragma once

#include "shoal/algo/lane.hpp"
#include "shoal/status.hpp"

namespace shoal::algo {

template <Lane L>
struct Outcome {
  Mask<L> finite;
  Mask<L> converged;
};

SHOAL_INLINE Status status_of(bool finite, bool converged) {
  if (!finite) {
    return Status::nonfinite;
  }
  return converged ? Status::ok : Status::no_convergence;
}

}  // namespace shoal::algo
