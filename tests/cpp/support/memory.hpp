// Memory of the kind that a context wants.
#pragma once

#include <cstddef>
#include <memory>

#include "shoal/context.hpp"

namespace shoal::test {

/// Allocated as a user would, so that sanitizers see its bounds. Untouched host pages cost nothing.
std::shared_ptr<std::byte> allocate(const Context& context, std::size_t bytes);

/// Between host memory and the context's, or within either. Waits for the context's stream and for the copy.
void copy_bytes(const Context& context, void* to, const void* from, std::size_t bytes);

}  // namespace shoal::test
