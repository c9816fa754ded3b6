#include "core/validate.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>
#include <vector>

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/overlap.hpp"
#include "core/signature.hpp"

namespace shoal::detail {
namespace {

using Kind = Operand::Kind;

/// All of a strided operand, or one entry of a field.
struct Piece {
  const Operand* operand;
  std::intptr_t pointer;
  Index row = 0;
  Index col = 0;

  [[nodiscard]] Array array() const {
    Array array{pointer + operand->origin * size_of(operand->type), operand->type};
    std::for_each_n(operand->axes, operand->rank, [&](Operand::Axis axis) { array.add(axis); });
    if (operand->kind == Kind::strided) {
      array.add({operand->rows, operand->row_stride});
      array.add({operand->cols, operand->col_stride});
    }
    return array;
  }

  /// The address of its lowest byte, and that past its highest.
  [[nodiscard]] std::pair<std::intptr_t, std::intptr_t> bounds() const {
    Index low = operand->origin;
    Index high = low + 1;
    const auto add = [&](Operand::Axis axis) { (axis.stride < 0 ? low : high) += (axis.extent - 1) * axis.stride; };
    std::for_each_n(operand->axes, operand->rank, add);
    if (operand->kind == Kind::strided) {
      add({operand->rows, operand->row_stride});
      add({operand->cols, operand->col_stride});
    }
    return {pointer + low * size_of(operand->type), pointer + high * size_of(operand->type)};
  }
};

std::ostream& operator<<(std::ostream& out, const Piece& piece) {
  out << piece.operand->name;
  if (piece.operand->kind == Kind::field) {
    out << '[' << piece.row << ']';
    if (piece.operand->item_rank == 2) {
      out << '[' << piece.col << ']';
    }
  }
  return out;
}

/// Prints as a tuple, slowest batch axis first.
struct Strides {
  const Operand* operand;
};

std::ostream& operator<<(std::ostream& out, Strides strides) {
  const Operand& x = *strides.operand;
  for (int axis = x.rank - 1; axis >= 0; --axis) {
    out << (axis == x.rank - 1 ? "(" : ", ") << x.axes[axis].stride;
  }
  for (int axis = 0; x.kind != Kind::field && axis < x.item_rank; ++axis) {
    out << ", " << (axis == 0 ? x.row_stride : x.col_stride);
  }
  return out << ')';
}

template <class Name>
void require_reachable(const Context& context, const Name& name, const void* data) {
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
    require(!on_gpu || cuda->is_promised(context, data), name, " is in host memory, expected that of GPU ",
            context.device(), "; an offload context streams host data through a GPU");
  }
}

void require_sound_strides(const Operand& x) {
  if (x.batch == 1 && x.kind == Kind::strided && x.rows * x.cols < (1 << 20) && x.is_packed(true)) {
    return;  // One small matrix takes less time to solve than to check in general.
  }
  Array array = Piece{&x, 0}.array();
  if (x.kind == Kind::pointers) {
    array = {0, x.type, 2, {{{x.rows, x.row_stride}, {x.cols, x.col_stride}}}};
  }
  double span = 0;
  for (const Operand::Axis axis : std::span(array.axes).first(array.rank)) {
    span += static_cast<double>(axis.extent - 1) * std::abs(static_cast<double>(axis.stride));
  }
  require(span < max_extent / 16, x.name, " has strides ", Strides{&x}, ", which reach beyond any memory");
  require(!x.written || !may_overlap_itself(array), x.name, " has shape ", shape_of(x), " and strides ", Strides{&x},
          ", so it overlaps itself; expected an output with distinct elements");
}

template <class Name>
void require_sound_address(const Context& context, const Name& name, std::intptr_t address, ElementType type) {
  require(address != 0, name, " is a null pointer");
  const void* const pointer = &Operand::element<const std::byte>(address);
  const Index alignment = size_of(real_type(type));
  require(address % alignment == 0, name, " is at address ", pointer, ", expected a multiple of ", alignment);
  require_reachable(context, name, pointer);
}

void require_addressable(const Context& context, const Piece& piece) {
  require_sound_address(context, piece, piece.pointer, piece.operand->type);
}

void require_apart(const Piece& first, const Piece& second) {
  if (!first.operand->written && !second.operand->written) {
    return;
  }
  const auto [first_low, first_high] = first.bounds();
  const auto [second_low, second_high] = second.bounds();
  require(first_high <= second_low || second_high <= first_low || !overlaps(first.array(), second.array()), first,
          " overlaps ", second, ", expected separate memory");
}

/// Calls `f(piece)` for each entry in the region of a field with a host table.
template <class F>
void for_each_entry(const Operand& x, F f) {
  for (int row = 0; row < x.rows; ++row) {
    for (int col = 0; col < x.cols; ++col) {
      if (x.region.contains(row, col)) {
        f(Piece{&x, x.entry<std::byte>(row, col), row, col});
      }
    }
  }
}

bool is_same_view(const Context& context, const Operand& input, const Operand& output) {
  const auto same_axis = [](Operand::Axis x, Operand::Axis y) {
    return x.extent == y.extent && (x.extent == 1 || x.stride == y.stride);
  };
  bool same = input.kind == output.kind && input.type == output.type && input.origin == output.origin &&
              std::ranges::equal(std::span(input.axes, input.rank), std::span(output.axes, output.rank), same_axis) &&
              same_axis({input.rows, input.row_stride}, {output.rows, output.row_stride}) &&
              same_axis({input.cols, input.col_stride}, {output.cols, output.col_stride});
  if (same && input.data != output.data) {
    same = has_host_table(context, input) && has_host_table(context, output);
    if (same) {
      for_each_entry(
          input, [&](const Piece& piece) { same &= piece.pointer == output.entry<std::byte>(piece.row, piece.col); });
    }
  }
  return same;
}

/// A field may have thousands of entries, too many to compare in pairs. So in the order of their addresses each meets
/// the last one that is written, and one that is written also meets the one before it.
void require_entries_apart(std::vector<Piece>& entries) {
  std::ranges::stable_sort(entries, {}, &Piece::pointer);
  const Piece* last_written = nullptr;
  const Piece* last = nullptr;
  for (const Piece& entry : entries) {
    if (last_written != nullptr) {
      require_apart(entry, *last_written);
    }
    if (last != last_written) {
      require_apart(entry, *last);
    }
    last = &entry;
    last_written = entry.operand->written ? last : last_written;
  }
}

}  // namespace

bool has_host_table(const Context& context, const Operand& operand) {
  if (operand.kind != Kind::field) {
    return false;
  }
  const CudaBackend* cuda = context.kind() == Context::Kind::cuda ? &cuda_backend() : cuda_backend_in_use();
  return cuda == nullptr || cuda->locate(operand.data).kind != MemoryLocation::Kind::device;
}

bool lies_on_gpu(const Operand& operand) {
  const CudaBackend* cuda = cuda_backend_in_use();
  const auto is_on_gpu = [&](const void* pointer) {
    return cuda->locate(pointer).kind == MemoryLocation::Kind::device;
  };
  if (cuda == nullptr || !operand.present()) {
    return false;
  }
  const bool data_on_gpu = is_on_gpu(operand.data);
  if (data_on_gpu || operand.kind == Kind::strided) {
    return data_on_gpu;
  }
  // A table on the host. Of all entries, a corner is the last that a triangle leaves out.
  const Index row = operand.region.side > 0 ? operand.rows - 1 : 0;
  const Index col = operand.region.side < 0 ? operand.cols - 1 : 0;
  return operand.region.contains(static_cast<int>(row), static_cast<int>(col)) &&
         is_on_gpu(static_cast<const void* const*>(
             operand.data)[operand.kind == Kind::field ? row * operand.row_stride + col * operand.col_stride : 0]);
}

Context home_of(const Context& context, const Operand& operand) {
  const bool resident = context.kind() == Context::Kind::cuda_offload && lies_on_gpu(operand);
  return resident ? Context::cuda(nullptr, context.device()) : context;
}

void require_addressable(const Context& context, std::string_view name, std::intptr_t address, ElementType type) {
  require_sound_address(context, name, address, type);
}

std::size_t with_alignment_slack(std::size_t bytes) { return bytes == 0 ? 0 : bytes + workspace_alignment; }

std::span<std::byte> usable_workspace(const Context& context, std::span<std::byte> workspace, std::size_t needed) {
  if (needed == 0) {
    return {};
  }
  const std::size_t given = workspace.data() != nullptr ? workspace.size() : 0;
  require(given >= with_alignment_slack(needed), "workspace has ", given, " bytes, expected ",
          with_alignment_slack(needed));
  require_reachable(context, "workspace", workspace.data());
  return {aligned(workspace.data()), needed};
}

void require_usable_memory(const Context& context, const PresentOperands& operands, std::span<std::byte> workspace) {
  const Operand* replaceable = nullptr;
  const Operand* replaced = nullptr;
  for (const Operand* operand : operands) {
    const Operand& x = *operand;
    require(x.data != nullptr, x.name, " is a null pointer, expected data of shape ", shape_of(x));
    require_sound_strides(x);
    replaceable = x.replaceable ? &x : replaceable;
    if (x.written && replaceable != nullptr && is_same_view(context, *replaceable, x)) {
      replaced = replaceable;
    }
  }

  std::vector<Piece> wholes;
  wholes.reserve(operands.end() - operands.begin() + 1);
  std::vector<Piece> entries;
  for (const Operand* operand : operands) {
    const Operand& x = *operand;
    if (&x == replaced) {
      continue;
    }
    const Context home = home_of(context, x);
    if (x.kind == Kind::strided) {
      require_addressable(home, wholes.emplace_back(Piece{&x, reinterpret_cast<std::intptr_t>(x.data)}));
    } else if (has_host_table(context, x)) {
      for_each_entry(x, [&](const Piece& piece) { require_addressable(home, entries.emplace_back(piece)); });
    } else {
      require_reachable(home, std::string("the table of ") + x.name, x.data);
    }
  }
  const Operand words{.name = "workspace",
                      .kind = Kind::strided,
                      .type = ElementType::int32,
                      .rows = divide_up(std::ssize(workspace), 4),
                      .cols = 1,
                      .row_stride = 1,
                      .written = true};
  if (!workspace.empty()) {
    wholes.push_back({&words, reinterpret_cast<std::intptr_t>(workspace.data())});
  }

  for (std::size_t i = 0; i < wholes.size(); ++i) {
    for (const auto others : {std::span(wholes).first(i), std::span(entries)}) {
      for (const Piece& other : others) {
        require_apart(wholes[i], other);
      }
    }
  }
  require_entries_apart(entries);
}

}  // namespace shoal::detail
