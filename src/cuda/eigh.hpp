// The GPU's routes for eigh.
#pragma once

#include <memory>

#include "core/eigh_call.hpp"
#include "core/routing.hpp"

namespace shoal::detail::cuda {

/// For data on the GPU.
std::unique_ptr<EighSolver> make_eigh(const Context& context, const EighProblem& problem, Route route);

std::unique_ptr<EighSolver> make_cusolver_eigh(const Context& context, const EighProblem& problem, bool batched);

/// For data on the host.
std::unique_ptr<EighSolver> make_offloaded_eigh(const Context& context, const EighProblem& problem, Route route);

}  // namespace shoal::detail::cuda
