// The checks on Tensors. Each throws an Error that names the argument.
#pragma once

#include <ostream>
#include <span>
#include <string_view>

#include "core/fail.hpp"
#include "core/overlap.hpp"
#include "shoal/context.hpp"
#include "shoal/tensor.hpp"

namespace shoal::detail {

/// Prints as a tuple.
struct Extents {
  std::span<const Index> sizes;
};

std::ostream& operator<<(std::ostream& out, Extents extents);

/// Its rank, sizes and strides are possible.
void require_sound(std::string_view name, const Tensor& tensor);

/// complex64 or complex128.
void require_complex(std::string_view name, ElementType type);

void require_type(std::string_view name, const Tensor& tensor, ElementType wanted);

/// A sound tensor, if it were at `data`.
Array array_at(const Tensor& tensor, const void* data);

/// It is aligned and where the context can reach it: for an offload context, on the host.
void require_usable(const Context& context, std::string_view name, const Array& array);

/// The output does not overlap itself.
void require_distinct(std::string_view name, const Array& output);

void require_apart(std::string_view output_name, const Array& output, std::string_view name, const Array& other);

}  // namespace shoal::detail
