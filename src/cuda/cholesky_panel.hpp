// The Cholesky factorization of a tall panel, with no library call.
#pragma once

#include "core/sizes.hpp"
#include "cuda/device_block.hpp"
#include "cuda/runtime.hpp"

namespace shoal::detail::cuda {

std::size_t cholesky_panel_workspace(Index rows);

/// Factors the square at the top of `panel` as L L^H, and divides the rows below by L^H. If there are such rows, the
/// width is a multiple of 64. A pivot that is not positive and finite sets `*failed` to one.
void factor_panel(const DeviceBlock& panel, int* failed, int shared_limit, std::byte* workspace, cudaStream_t stream);

}  // namespace shoal::detail::cuda
