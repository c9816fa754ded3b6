// Builds error messages.
#pragma once

#include <sstream>

#include "shoal/error.hpp"

namespace shoal::detail {

template <class... Parts>
[[noreturn, gnu::cold]] void fail(ErrorCode code, const Parts&... parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  (message << ... << parts);
  throw Error(code, message.str());
}

template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) {
    fail(ErrorCode::invalid_argument, parts...);
  }
}

}  // namespace shoal::detail
