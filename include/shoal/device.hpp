// Shoal's algorithms for one small matrix in local variables, for your own CUDA kernels and CPU loops.
// Header-only: there is nothing to link. docs/device.md lists what is stable.
#pragma once

#include "shoal/algo/lane/cholesky.hpp"
#include "shoal/algo/lane/eigh.hpp"
#include "shoal/algo/lane/solve.hpp"
