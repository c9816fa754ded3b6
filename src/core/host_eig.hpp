// The nonsymmetric eigenproblem of large matrices in host memory, which the GPU's back end falls back on too.
#pragma once

#include <functional>
#include <memory>

#include "core/call.hpp"

namespace shoal::detail {

/// Solves one dense column-major matrix in place of LAPACK's ?geev, with its formats: for a real matrix `values` gets
/// the real parts and then the imaginary ones. `vectors` may be null. Returns whether the iteration converged.
using GeevDriver = std::function<bool(void* matrix, void* values, void* vectors)>;

/// Either a member to each of Shoal's threads, or one at a time on LAPACK's. Only then may there be a `driver`. That
/// may balance, and so is passed over when a call forbids it.
SHOAL_API std::unique_ptr<Solver> make_host_eig(const Problem& problem, bool vendor_threads, int threads,
                                                const GeevDriver& driver);

}  // namespace shoal::detail
