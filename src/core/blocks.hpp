// Parts of an operand, as operands.
#pragma once

#include <algorithm>
#include <limits>

#include "core/call.hpp"
#include "core/sizes.hpp"

namespace shoal::detail {

inline Operand members_of(Operand x, Index begin, Index count = 1) {
  x.first += begin;
  x.batch = count;
  return x;
}

/// The `rows` x `cols` entries from (`row`, `col`) on. Its region is what it holds of that of `x`.
inline Operand block_of(Operand x, Index row, Index col, Index rows, Index cols) {
  const Index offset = row * x.row_stride + col * x.col_stride;
  if (x.kind == Operand::Kind::field) {
    x.data = static_cast<const void*>(static_cast<const void* const*>(x.data) + offset);
  } else {
    x.origin += offset;
  }
  x.rows = rows;
  x.cols = cols;
  x.region.gap -= x.region.side * static_cast<int>(row - col);
  if (x.region.contains(0, static_cast<int>(cols) - 1) && x.region.contains(static_cast<int>(rows) - 1, 0)) {
    x.region = {};
  }
  return x;
}

/// One matrix at `memory` that lies by rows or by columns as `model` does, with `pitch` entries from each to the next;
/// 0 leaves no gaps.
inline Operand tile_like(const Operand& model, const void* memory, Index rows, Index cols, Index pitch = 0) {
  const bool by_rows = model.prefers_rows();
  Operand tile = dense_operand(memory, model.type, 1, by_rows ? rows : cols, by_rows ? cols : rows);
  tile.row_stride = std::max(pitch, tile.cols);
  return by_rows ? tile : tile.transposed();
}

inline std::size_t bytes_of(const Operand& x) { return x.batch * x.rows * x.cols * size_of(x.type); }

/// Of the first member of a strided operand.
inline std::byte* start_of(const Operand& x) {
  auto* const data = static_cast<std::byte*>(const_cast<void*>(x.data));
  return data + (x.member<std::byte>(0) - reinterpret_cast<std::intptr_t>(data)) * size_of(x.type);
}

/// Row-major members with no gaps. Unlike `Operand::is_dense`, it asks nothing of a lone member's batch stride.
inline bool is_one_run(const Operand& x) {
  return x.is_packed(true) && x.evenly_spaced() && (x.batch == 1 || x.axes[0].stride == x.rows * x.cols);
}

/// Whether CUDA can copy the rows of a member in one call, and they are long enough for that to be quick.
inline bool has_copyable_rows(const Operand& x) {
  return x.kind == Operand::Kind::strided && x.col_stride == 1 && x.cols * size_of(x.type) >= 1024 &&
         x.cols <= x.row_stride && x.row_stride * size_of(x.type) <= std::numeric_limits<int>::max();
}

/// Cuts two operands of one shape alike into pieces of at most `bytes`, and calls `f(piece of x, piece of tile)` for
/// those that meet the region of `x`. Both are transposed if need be, so that the tile's piece is dense or else one
/// matrix whose rows have no gaps.
template <class F>
void for_each_piece(Operand x, Operand tile, Index bytes, F f) {
  if (tile.cols > 1 ? tile.col_stride != 1 : tile.row_stride == 1) {
    x = x.transposed();
    tile = tile.transposed();
  }
  const Index entries = bytes / size_of(x.type);
  if (const Index count = entries / (x.rows * x.cols); count > 1 && is_one_run(tile)) {
    for (Index b = 0; b < x.batch; b += count) {
      f(members_of(x, b, std::min(count, x.batch - b)), members_of(tile, b, std::min(count, x.batch - b)));
    }
    return;
  }
  const Index width = std::min(x.cols, entries);
  const Index height = entries / width;
  for (Index b = 0; b < x.batch; ++b) {
    for (Index row = 0; row < x.rows; row += height) {
      const Index rows = std::min(height, x.rows - row);
      const Index begin = x.region.side < 0 ? std::max<Index>(row + x.region.gap, 0) : 0;
      const Index end = x.region.side > 0 ? std::min(row + rows - x.region.gap, x.cols) : x.cols;
      for (Index col = begin; col < end; col += width) {
        const Index cols = std::min(width, end - col);
        f(block_of(members_of(x, b), row, col, rows, cols), block_of(members_of(tile, b), row, col, rows, cols));
      }
    }
  }
}

}  // namespace shoal::detail
