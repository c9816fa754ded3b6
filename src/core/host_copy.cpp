#include "core/host_copy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/blocks.hpp"
#include "core/element.hpp"
#include "core/parallel.hpp"
#include "core/sizes.hpp"

namespace shoal::detail {
namespace {

constexpr Index piece_bytes = Index{1} << 18;

/// Members that are copied side by side, so that a cache line is used whole whichever index runs fastest.
constexpr Index group_size = 16;

/// Task t is row `t % rows` of group `t / rows`.
template <class Bytes>
void copy_rows(const Operand& from, const Operand& to, Index begin, Index end) {
  const bool whole_rows = to.cols >= 8 && from.col_stride == 1 && to.col_stride == 1 &&
                          from.kind != Operand::Kind::field && to.kind != Operand::Kind::field;
  std::array<std::intptr_t, group_size> sources{};
  std::array<std::intptr_t, group_size> targets{};
  Index count = 0;
  for (Index task = begin; task < end; ++task) {
    const auto row = static_cast<int>(task % to.rows);
    if (task == begin || row == 0) {
      const Index first = task / to.rows * group_size;
      count = std::min(group_size, to.batch - first);
      for (Index m = 0; m < count; ++m) {
        sources[m] = from.member<Bytes>(first + m);
        targets[m] = to.member<Bytes>(first + m);
      }
    }
    const auto move = [&](int col, auto bytes) {
      const std::intptr_t source = from.entry<Bytes>(row, col);
      const std::intptr_t target = to.entry<Bytes>(row, col);
      for (Index m = 0; m < count; ++m) {
        std::memcpy(&Operand::element<Bytes>(targets[m] + target), &Operand::element<Bytes>(sources[m] + source),
                    bytes);
      }
    };
    const auto cols = static_cast<int>(to.cols);
    const int left = to.region.side < 0 ? std::max(row + to.region.gap, 0) : 0;
    const int right = to.region.side > 0 ? std::min(row - to.region.gap + 1, cols) : cols;
    if (whole_rows && left < right) {
      move(left, (right - left) * sizeof(Bytes));
    }
    for (int col = left; !whole_rows && col < right; ++col) {
      move(col, std::integral_constant<std::size_t, sizeof(Bytes)>());
    }
  }
}

template <std::size_t Size>
void copy_elements(const Operand& from, const Operand& to, int threads) {
  using Bytes = std::array<std::byte, Size>;
  if (is_dense(from) && is_dense(to) && (to.region.side == 0 || !to.written)) {
    parallel_for(to.batch * to.rows * to.cols, piece_bytes / Size, threads,
                 [&](Index begin, Index count, int /*thread*/) {
                   std::memcpy(&to.at<Bytes>(0) + begin, &from.at<Bytes>(0) + begin, count * Size);
                 });
    return;
  }
  const Index piece = divide_up(piece_bytes, std::min(to.batch, group_size) * to.cols * Size);
  parallel_for(divide_up(to.batch, group_size) * to.rows, piece, threads,
               [&](Index begin, Index count, int /*thread*/) { copy_rows<Bytes>(from, to, begin, begin + count); });
}

}  // namespace

Operand dense_like(const Operand& model, const void* memory) {
  const bool by_rows = model.prefers_rows();
  Operand dense = model;
  dense.data = memory;
  dense.kind = Operand::Kind::strided;
  dense.row_stride = by_rows ? model.cols : 1;
  dense.col_stride = by_rows ? 1 : model.rows;
  dense.origin = dense.first = 0;
  dense.rank = 1;
  dense.axes[0] = {model.batch, model.rows * model.cols};
  return dense;
}

void copy_on_host(Operand from, Operand to, int threads) {
  if (!to.prefers_rows()) {
    from = from.transposed();
    to = to.transposed();
  }
  constexpr std::array by_size{copy_elements<1>, copy_elements<2>, copy_elements<4>, copy_elements<8>,
                               copy_elements<16>};
  by_size.at(std::countr_zero(static_cast<unsigned>(size_of(to.type))))(from, to, threads);
}

}  // namespace shoal::detail
