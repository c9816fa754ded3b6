// What this installation finds on this machine.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "shoal/export.h"

namespace shoal {

struct GpuInfo {
  std::string name;
  int compute_capability = 0;  ///< 90 for 9.0.
  std::size_t memory_bytes = 0;
};

struct SystemInfo {
  std::string instruction_set;  ///< "avx512", "avx2" or "baseline".
  int threads = 0;
  std::string lapack;
  std::vector<GpuInfo> gpus;
  std::string cuda;  ///< Versions if there are GPUs; otherwise why there are none.
};

SHOAL_API const char* version() noexcept;

/// Loads the CUDA back end, if there is one.
SHOAL_API SystemInfo system_info();

}  // namespace shoal
