// What libaccel.so and libaccel_cuda.so both do: report a call's outcome, and look for a library beside themselves.
#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <exception>
#include <filesystem>

#include "core/fail.hpp"

namespace shoal::detail::accel {

/// Runs `body`, which may set `*err` itself, and turns what it throws into `*err` and a line on stderr.
template <class F>
void reporting(const char* routine, int* err, F body) noexcept {
  int ignored = 0;
  int& outcome = err != nullptr ? *err : ignored;
  outcome = 0;
  try {
    body();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "libaccel: %s: %s\n", routine, error.what());
    outcome = 1;
  }
}

/// The path of `name` in the folder that holds this library, or the file that a link to this library leads to.
inline std::filesystem::path beside_this_library(const char* name) {
  static const char anchor = 0;
  Dl_info info{};
  dladdr(&anchor, &info);
  std::error_code missing;
  const std::filesystem::path resolved = std::filesystem::canonical(info.dli_fname, missing);
  return std::filesystem::path(missing ? info.dli_fname : resolved).replace_filename(name);
}

}  // namespace shoal::detail::accel
