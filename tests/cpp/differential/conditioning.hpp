// How much rounding errors may do to a matrix's results: for the operations that no plain residual judges.
#pragma once

#include "support/job.hpp"
#include "support/reference.hpp"

namespace shoal::test {

/// In the Frobenius norm; infinite if the matrix is singular.
long double condition_of(const Reference& a);

/// The spread of the factors by which a first sweep of balancing would scale the columns. Undoing them can enlarge a
/// residual by as much.
double imbalance_of(const Reference& a);

/// Whether a pivot may vanish by rounding errors alone, once the rows and columns have been brought to one size.
bool is_nearly_singular(Reference a, ElementType type);

/// For `det` and `slogdet`: the least relative change of A that would explain the error, in units of max(n, 4) epsilon.
double determinant_ratio(const Job& job, const Results& results, Index b);

}  // namespace shoal::test
