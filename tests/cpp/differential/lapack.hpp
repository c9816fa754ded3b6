// The system's LAPACK as a peer, with nothing of Shoal's before or after it.
#pragma once

#include "support/job.hpp"

namespace shoal::test {

/// Solves member b of a job on lower triangles, and puts the answer in Shoal's form. Returns false if LAPACK reports a
/// failure, or a result that should be finite is not.
bool solve_by_lapack(const Job& job, Results& results, Index b, bool balance);

/// Replaces member b by its LU factors, or without `pivots` by its lower Cholesky factor. Returns false likewise.
bool factor_by_lapack(Data& a, Data* pivots, Index b);

/// Keeps OpenBLAS from starting threads within ours.
void use_serial_lapack();

}  // namespace shoal::test
