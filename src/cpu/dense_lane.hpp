// A shorter way, with the same bits, for the commonest calls on tiny real matrices: those whose operands have no gaps.
// At these sizes the general kernels spend a third of their time on moving data and choosing what to do.
#pragma once

#include "core/call.hpp"

namespace shoal::detail::SHOAL_ISA {

/// Each does whole packs from member `begin` on, if it has a kernel for the call, and returns where it stopped.
template <std::floating_point R>
Index run_dense(const EighCall& call, Index begin, Index end);
template <std::floating_point R>
Index run_dense(const LinearCall& call, Index begin, Index end);

/// There is none for complex numbers.
template <algo::Number S, class Specific>
  requires algo::is_complex<S>
Index run_dense(const Specific& /*call*/, Index begin, Index /*end*/) {
  return begin;
}

}  // namespace shoal::detail::SHOAL_ISA
