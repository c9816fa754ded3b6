// The CPU's routes for eigh.
#pragma once

#include <memory>

#include "core/eigh_call.hpp"

namespace shoal::detail {

std::unique_ptr<EighSolver> make_lane_eigh(const EighProblem& problem, bool fixed_size, int threads);

/// Either a matrix to each of Shoal's threads, or one matrix at a time on LAPACK's.
std::unique_ptr<EighSolver> make_lapack_eigh(const EighProblem& problem, bool lapack_threads, int threads);

}  // namespace shoal::detail
