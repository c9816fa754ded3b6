#include "core/validate.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>

#include "core/backend.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/overlap.hpp"

namespace shoal::detail {
namespace {

/// Far beyond any memory, and small enough that sums of sizes and offsets cannot overflow.
constexpr double max_extent = 0x1p56;

/// Prints as a tuple.
struct Axes {
  std::span<const Index> leading;
  std::span<const Index> trailing = {};
};

std::ostream& operator<<(std::ostream& out, Axes axes) {
  const char* separator = "";
  out << '(';
  for (const auto part : {axes.leading, axes.trailing}) {
    for (const Index extent : part) {
      out << separator << extent;
      separator = ", ";
    }
  }
  return out << ')';
}

void require_reachable(const Context& context, std::string_view name, const void* data) {
  const bool on_gpu = context.kind() == Context::Kind::cuda;
  const CudaBackend* cuda = on_gpu ? &cuda_backend() : cuda_backend_in_use();
  if (cuda == nullptr) {
    return;
  }
  const MemoryLocation location = cuda->locate(data);
  if (location.kind == MemoryLocation::Kind::device) {
    require(on_gpu, name, " is in the memory of GPU ", location.device, ", expected host memory for this context");
    require(location.device == context.device(), name, " is in the memory of GPU ", location.device,
            ", expected that of GPU ", context.device());
  } else if (location.kind == MemoryLocation::Kind::host) {
    require(!on_gpu, name, " is in host memory, expected that of GPU ", context.device(),
            "; an offload context streams host data through a GPU");
  }
}

void require_addressable(const Context& context, const Argument& argument) {
  const auto& [name, array, written] = argument;
  if (array.empty()) {
    return;
  }
  double span = 0;
  for (std::size_t i = 0; i < array.shape.size(); ++i) {
    span += static_cast<double>(array.shape[i] - 1) * std::abs(static_cast<double>(array.strides[i]));
  }
  require(span < max_extent / 16, name, " has strides ", Axes{array.strides}, ", which reach beyond any memory");
  require(array.data != nullptr, name, " is a null pointer, expected data of shape ", Axes{array.shape});
  const Index alignment = size_of(real_type(array.type));
  require(reinterpret_cast<std::intptr_t>(array.data) % alignment == 0, name, " is at address ", array.data,
          ", expected a multiple of ", alignment);
  require(!written || !may_overlap_itself(array), name, " has shape ", Axes{array.shape}, " and strides ",
          Axes{array.strides}, ", so it overlaps itself; expected an output with distinct elements");
  require_reachable(context, name, array.data);
}

void require_apart(const Argument& first, const Argument& second) {
  require(!(first.written || second.written) || !overlaps(first.array, second.array), first.name, " overlaps ",
          second.name, ", expected separate memory");
}

}  // namespace

void require_scalar_type(std::string_view name, ElementType type) {
  if (type == ElementType::int32) {
    fail(ErrorCode::wrong_type, name, " has type ", name_of(type),
         ", expected float32, float64, complex64 or complex128");
  }
}

Index count_square_matrices(std::string_view name, const Array& array) {
  const auto shape = array.shape;
  require(shape.size() >= 2 && shape.back() == shape[shape.size() - 2], name, " has shape ", Axes{shape},
          ", expected square matrices in the last two axes");
  require(shape.size() <= max_rank, name, " has ", shape.size(), " axes, expected at most ", max_rank);
  require(std::ranges::min(shape) >= 0, name, " has shape ", Axes{shape}, ", expected no negative size");
  Index count = 1;
  for (const Index extent : shape.first(shape.size() - 2)) {
    require(static_cast<double>(count) * static_cast<double>(extent) < max_extent, name, " has shape ", Axes{shape},
            ", which is more matrices than any memory holds");
    count *= extent;
  }
  return count;
}

void require_form(std::string_view name, const Array& array, ElementType type, std::span<const Index> batch_shape,
                  std::initializer_list<Index> item_shape) {
  if (array.type != type) {
    fail(ErrorCode::wrong_type, name, " has type ", name_of(array.type), ", expected ", name_of(type));
  }
  require(array.shape.size() == batch_shape.size() + item_shape.size() &&
              std::ranges::equal(array.shape.first(batch_shape.size()), batch_shape) &&
              std::ranges::equal(array.shape.last(item_shape.size()), item_shape),
          name, " has shape ", Axes{array.shape}, ", expected ", Axes{batch_shape, item_shape});
}

void require_usable_memory(const Context& context, std::span<const Argument> arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    require_addressable(context, arguments[i]);
    for (const Argument& earlier : arguments.first(i)) {
      require_apart(arguments[i], earlier);
    }
  }
}

std::size_t with_alignment_slack(std::size_t bytes) { return bytes == 0 ? 0 : bytes + workspace_alignment; }

std::byte* usable_workspace(const Context& context, std::span<std::byte> workspace, std::size_t needed,
                            std::span<const Argument> arguments) {
  if (needed == 0) {
    return nullptr;
  }
  const std::size_t given = workspace.data() != nullptr ? workspace.size() : 0;
  require(given >= with_alignment_slack(needed), "workspace has ", given, " bytes, expected ",
          with_alignment_slack(needed));
  require_reachable(context, "workspace", workspace.data());
  const auto address = reinterpret_cast<std::uintptr_t>(workspace.data());
  std::byte* const start = workspace.data() + (aligned_size(address) - address);
  const FixedArray<1> words{start, ElementType::int32, {divide_up(static_cast<Index>(needed), 4)}, {1}};
  for (const Argument& argument : arguments) {
    require_apart({"workspace", words.array(), true}, argument);
  }
  return start;
}

}  // namespace shoal::detail
