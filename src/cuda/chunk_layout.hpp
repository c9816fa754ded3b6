// Dense copies of the operands of some members of a call, to move between host and GPU in one piece.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "core/blocks.hpp"
#include "core/host_copy.hpp"
#include "core/routing.hpp"

namespace shoal::detail::cuda {

/// At least what the operands of one member take.
inline Index member_bytes(const Problem& problem) {
  const Index n = problem.n;
  if (is_eig(problem.operation)) {
    const Index columns = finds_vectors(problem.operation) ? n + 1 : 1;
    return (n * n + 1) * size_of(problem.type) + n * columns * size_of(complex_type(problem.type));
  }
  const Index squares = is_generalized(problem.operation) ? 3 : 2;
  const Index elements =
      is_product(problem.operation)
          ? (n + problem.columns) * problem.inner + (problem.operation == Operation::copy ? 2 : 1) * n * problem.columns
          : (has_columns(problem.operation) ? n + 2 * problem.columns : squares * n) * n + n + 3;
  return elements * size_of(problem.type);
}

/// Members `begin` to `begin + count` of a call, and the memory for their operands.
struct Chunk {
  Index begin;
  Index count;
  std::byte* memory;
};

/// Where the operands of a call lie in a chunk: first those that are only read, and last those that are only written.
/// An output that replaces an input shares its place. An operand may have several members for each of the call's, as
/// frames do.
class ChunkLayout {
 public:
  /// For `size` of the call's `batch` members. An operand that `stays` is used where it lies.
  template <class AnyCall>
  ChunkLayout(AnyCall call, Index batch, Index size, bool (*stays)(const Operand&) = nullptr) : batch_(batch) {
    std::vector<Operand> operands;
    for_each_operand(call, [&](const Operand& x) { operands.push_back(x); });
    offsets_.resize(operands.size());
    std::vector<std::size_t> owners;
    for (const Operand& x : operands) {
      const auto owner = std::ranges::find_if(operands, [&](const Operand& y) { return &x == &y || replaces(x, y); });
      owner->written |= x.written;
      owners.push_back(owner - operands.begin());
    }
    for (int role = 0; role < 3; ++role) {
      for (std::size_t i = 0; i < operands.size(); ++i) {
        const Operand& x = operands[i];
        if (role == static_cast<int>(x.written) + static_cast<int>(!x.read) && (stays == nullptr || !stays(x))) {
          offsets_[i] = owners[i] == i ? end_ : offsets_[owners[i]];
          end_ += owners[i] == i ? aligned_size(size * (x.batch / batch) * x.rows * x.cols * size_of(x.type)) : 0;
        }
      }
      role_ends_.at(role) = end_;
    }
  }

  [[nodiscard]] std::size_t outputs_begin() const { return role_ends_[0]; }
  [[nodiscard]] std::size_t inputs_end() const { return role_ends_[1]; }
  [[nodiscard]] std::size_t outputs_end() const { return end_; }

  /// Calls `f(original, staged)` for each operand that does not stay, and returns the staged call.
  template <class AnyCall, class F>
  AnyCall stage(AnyCall call, Chunk chunk, F f) const {
    auto next = offsets_.begin();
    for_each_operand(call, [&](Operand& x) {
      const Index each = x.batch / batch_;
      x = members_of(x, chunk.begin * each, chunk.count * each);
      if (const std::optional<std::size_t> offset = *next++) {
        const Operand staged = dense_like(x, chunk.memory + *offset);
        f(x, staged);
        x = staged;
      }
    });
    return call;
  }

  template <class AnyCall>
  [[nodiscard]] AnyCall stage(const AnyCall& whole, Chunk chunk) const {
    return stage(whole, chunk, [](const Operand& /*original*/, const Operand& /*staged*/) {});
  }

 private:
  /// Validation has refused any other overlap than that of the very same view.
  static bool replaces(const Operand& output, const Operand& input) {
    return output.written && input.replaceable && output.data == input.data && output.origin == input.origin &&
           output.type == input.type && output.rows == input.rows && output.cols == input.cols &&
           output.prefers_rows() == input.prefers_rows();
  }

  Index batch_;
  std::vector<std::optional<std::size_t>> offsets_;
  std::array<std::size_t, 3> role_ends_{};
  std::size_t end_ = 0;
};

}  // namespace shoal::detail::cuda
