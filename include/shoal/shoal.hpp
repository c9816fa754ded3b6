// All of Shoal's C++ API for the host. shoal/device.hpp is for code inside kernels.
#pragma once

#include "shoal/cholesky.hpp"
#include "shoal/context.hpp"
#include "shoal/eig.hpp"
#include "shoal/eigh.hpp"
#include "shoal/error.hpp"
#include "shoal/field.hpp"
#include "shoal/gram_accumulator.hpp"
#include "shoal/info.hpp"
#include "shoal/jones.hpp"
#include "shoal/lauum.hpp"
#include "shoal/matmul.hpp"
#include "shoal/pca.hpp"
#include "shoal/plan.hpp"
#include "shoal/predict.hpp"
#include "shoal/solve.hpp"
#include "shoal/view.hpp"
