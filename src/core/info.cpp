#include "shoal/info.hpp"

#include "core/backend.hpp"
#include "shoal/error.hpp"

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
