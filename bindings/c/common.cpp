#include "common.hpp"

#include <array>
#include <cstdio>
#include <new>

#include "shoal/info.hpp"

namespace shoal::detail::c {
namespace {

thread_local std::array<char, 1024> last_message{};  // Fixed, so that running out of memory can be reported too.

shoal_error record(ErrorCode code, const char* message) {
  std::snprintf(last_message.data(), last_message.size(), "%s", message);
  return static_cast<shoal_error>(code);
}

}  // namespace

shoal_error record_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return record(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return record(ErrorCode::out_of_memory, "out of host memory");
  } catch (const std::exception& error) {
    return record(ErrorCode::backend_failure, error.what());
  }
}

}  // namespace shoal::detail::c

const char* shoal_last_error() { return shoal::detail::c::last_message.data(); }

const char* shoal_version() { return shoal::version(); }
