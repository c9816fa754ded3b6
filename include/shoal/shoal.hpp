// The whole C++ API.
#pragma once

#include "shoal/context.hpp"
#include "shoal/eigh.hpp"
#include "shoal/error.hpp"
#include "shoal/info.hpp"
#include "shoal/view.hpp"
