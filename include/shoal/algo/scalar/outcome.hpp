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

/// A status for each matrix of a Lane, as its number.
template <Lane L>
using StatusCode = Position<L>;

/// Gives the matrices that have not failed before this cause, where `failed` is set.
template <Lane L>
SHOAL_INLINE StatusCode<L> or_failure(StatusCode<L> earlier, Mask<L> failed, Status cause) {
  return select(failed && earlier == StatusCode<L>(0), StatusCode<L>(static_cast<int>(cause)), earlier);
}

template <Lane L>
SHOAL_INLINE StatusCode<L> code_of(Outcome<L> outcome) {
  return or_failure<L>(or_failure<L>(StatusCode<L>(0), !outcome.finite, Status::nonfinite), !outcome.succeeded,
                       outcome.cause);
}

}  // namespace shoal::algo
