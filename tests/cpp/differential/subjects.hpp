// The operations under trial: the job of each, with inputs from the families, and what its answers are held to.
#pragma once

#include "differential/families.hpp"
#include "support/jobs.hpp"

namespace shoal::test {

struct Subject {
  std::string_view name;
  /// `columns` counts the right-hand sides, if there are any.
  Job (*make)(const Size& size, Index columns);
  bool balance = true;
};

std::span<const Subject> subjects();

/// Replaces the inputs of member b.
Family draw(const Subject& subject, Source& source, Job& job, Index b);

/// The residual ratio of member b; infinite for NaN.
double ratio_of(const Subject& subject, const Job& job, const Results& results, Index b);

/// Hermitian eigenvalues without vectors have no residual. This is half their largest distance from the peer's, in the
/// units of a ratio. For other operations it is zero.
double distance_of(const Job& job, const Results& results, const Results& peer, Index b);

/// On a finite matrix.
bool never_fails(Operation operation);

/// Whether rounding errors decide if member b fails, so that Shoal may where the peer has not.
bool may_fail(const Job& job, const Results& peer, Index b);

}  // namespace shoal::test
