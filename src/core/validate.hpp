// The checks on a call's memory. Each throws an Error that names the argument.
#pragma once

#include <cstddef>
#include <span>

#include "core/call.hpp"

namespace shoal::detail {

/// Whether the operand is a field whose table the host can read.
bool has_host_table(const Context& context, const Operand& operand);

/// Whether its entries are in a GPU's own memory, as those of a call in an offload context may be.
SHOAL_API bool lies_on_gpu(const Operand& operand);

/// The context whose memory holds the operand: for one that an offload context finds on a GPU, the default stream's.
Context home_of(const Context& context, const Operand& operand);

/// It is not null, is aligned for the type, and is where the context can reach it.
void require_addressable(const Context& context, std::string_view name, std::intptr_t address, ElementType type);

/// The bytes to ask of a caller whose pointer may have any alignment.
std::size_t with_alignment_slack(std::size_t bytes);

/// Checks a caller's workspace, and returns its first `needed` aligned bytes.
std::span<std::byte> usable_workspace(const Context& context, std::span<std::byte> workspace, std::size_t needed);

/// Each operand must be addressable, aligned and where the context can reach it. What is written, the workspace
/// included, must overlap neither itself nor anything else, unless it is the very view of a replaceable input.
void require_usable_memory(const Context& context, const PresentOperands& operands, std::span<std::byte> workspace);

}  // namespace shoal::detail
