// Copies between operands in host memory, on several threads.
#pragma once

#include "shoal/detail/operand.hpp"

namespace shoal::detail {

/// `model` moved to `memory`, with no gaps, by rows or by columns: whichever is nearer to it.
SHOAL_API Operand dense_like(const Operand& model, const void* memory);

/// `streaming` writes long runs past the cache, which spares reading what they replace.
enum class Stores { cached, streaming };

/// The two have the same type, shape and region. Outside the region, `to` keeps its bits if it is `written`.
SHOAL_API void copy_on_host(Operand from, Operand to, int threads, Stores stores = Stores::cached);

}  // namespace shoal::detail
