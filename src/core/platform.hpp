// Everything that Shoal needs from POSIX.
#pragma once

#include <string>

#include "shoal/export.h"

namespace shoal::detail {

/// How many forks lie between the process that loaded this library and the present one.
SHOAL_API int fork_depth();

/// Opens lib<stem>.so from this library's folder, for good, and finds `symbol` in it. On failure returns null and
/// sets `reason`.
void* load_plugin_symbol(const std::string& stem, const char* symbol, std::string& reason);

/// A symbol of this library's own dependencies, or null: for what only some LAPACK builds have.
void* find_dependency_symbol(const char* symbol);

}  // namespace shoal::detail
