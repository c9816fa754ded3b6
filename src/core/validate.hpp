// The checks on arguments that all operations share. Each throws an Error that names the argument.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>

#include "shoal/context.hpp"
#include "shoal/detail/array.hpp"

namespace shoal::detail {

struct Argument {
  std::string_view name;
  Array array;
  bool written;
};

void require_scalar_type(std::string_view name, ElementType type);

/// Checks that `array` is a batch of square matrices, and returns how many.
Index count_square_matrices(std::string_view name, const Array& array);

/// The shape must be `batch_shape` followed by `item_shape`.
void require_form(std::string_view name, const Array& array, ElementType type, std::span<const Index> batch_shape,
                  std::initializer_list<Index> item_shape);

/// Each argument must be addressable, aligned and where the context can reach it, and no written one may overlap
/// itself or any other.
void require_usable_memory(const Context& context, std::span<const Argument> arguments);

/// The bytes to ask of a caller whose pointer may have any alignment.
std::size_t with_alignment_slack(std::size_t bytes);

/// Checks a caller's workspace, also against the arguments, and returns its first aligned byte.
std::byte* usable_workspace(const Context& context, std::span<std::byte> workspace, std::size_t needed,
                            std::span<const Argument> arguments);

}  // namespace shoal::detail
