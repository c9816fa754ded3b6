#include "shoal/info.hpp"

#include "core/backend.hpp"
#include "shoal/error.hpp"

// A parent project's flags reach this library too.
#if __FINITE_MATH_ONLY__
#error "Shoal finds and reports NaN and Inf, so it cannot be compiled with -ffast-math, -Ofast or -ffinite-math-only"
#endif

namespace shoal {

const char* version() noexcept { return SHOAL_VERSION; }

SystemInfo system_info() {
  SystemInfo info;
  detail::cpu_backend().describe(info);
  try {
    detail::cuda_backend().describe(info);
  } catch (const Error& error) {
    info.cuda = error.what();
  }
  return info;
}

}  // namespace shoal
