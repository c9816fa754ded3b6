// Moves one member between an operand and a matrix by rows.
#pragma once

#include <algorithm>
#include <cstring>

#include "cpu/rows/lookahead.hpp"
#include "cpu/rows/strip.hpp"

namespace shoal::detail::SHOAL_ISA {

/// Of one strip's width.
template <algo::Number S>
SHOAL_INLINE void transpose_square(ByRows<S> from, ByRows<S> to) {
  using Strips = Strip<S>;
  constexpr int size = Strips::size;
  using R = algo::LaneOf<S>;
  Pack<R> square[size];
  constexpr int half = sizeof(Strips) > 16 ? size / 2 : 0;  // The largest blocks change places as they are loaded.
  SHOAL_UNROLL_FIXED
  for (int i = 0; i < size; ++i) {
    if constexpr (half > 0) {
      const ByRows<S> block = from.from(i % half, i / half * half);
      square[i] = load_halves(reinterpret_cast<const R*>(&block(0, 0)), reinterpret_cast<const R*>(&block(half, 0)));
    } else {
      square[i] = Strips::load(&from(i, 0)).v;
    }
  }
  if constexpr (size > 1 && half != 1) {
    transpose<R, 1, half>(square);
  }
  SHOAL_UNROLL_FIXED
  for (int i = 0; i < size; ++i) {
    Strips{square[i]}.store(&to(i, 0));
  }
}

/// A region of one member of an operand.
template <algo::Number S>
class MemberView {
  using Strips = Strip<S>;
  static constexpr int size = Strips::size;

 public:
  SHOAL_INLINE MemberView(const Operand& x, Index b)
      : operand_(&x),
        address_(x.member<S>(b)),
        row_stride_(x.row_stride),
        col_stride_(x.col_stride),
        region_(x.region) {}

  [[nodiscard]] SHOAL_INLINE MemberView transposed() const {
    MemberView other = within({-region_.side, region_.gap});
    std::swap(other.row_stride_, other.col_stride_);
    return other;
  }

  [[nodiscard]] SHOAL_INLINE MemberView within(Region region) const {
    MemberView other = *this;
    other.region_ = region;
    return other;
  }

  /// The region moves with the origin.
  [[nodiscard]] SHOAL_INLINE MemberView from(Index row, Index col) const {
    MemberView other = *this;
    other.origin_ += row * row_stride_ + col * col_stride_;
    return other;
  }

  SHOAL_INLINE S& operator()(Index row, Index col) const {
    return Operand::element<S>(address_ + operand_->entry_at<S>(origin_ + row * row_stride_ + col * col_stride_));
  }

  [[nodiscard]] SHOAL_INLINE bool lies_by_rows() const {
    return col_stride_ == 1 && operand_->kind != Operand::Kind::field;
  }
  [[nodiscard]] SHOAL_INLINE ByRows<S> rows() const { return {&(*this)(0, 0), row_stride_}; }

  /// Those of a rectangle, if it lies by rows or by columns.
  [[nodiscard]] SHOAL_INLINE Runs runs(int rows, int cols) const {
    const bool turned = !lies_by_rows();
    const MemberView x = turned ? transposed() : *this;
    constexpr auto entry = static_cast<Index>(sizeof(S));
    const Runs all{reinterpret_cast<const std::byte*>(&x(0, 0)), x.row_stride_ * entry, (turned ? rows : cols) * entry,
                   x.lies_by_rows() && rows * cols > 0 ? (turned ? cols : rows) : 0};
    return all.pitch == all.bytes && all.count > 0 ? Runs{all.first, 0, all.count * all.bytes, 1} : all;
  }

  /// Outside the region, and in the padding, it leaves zeros.
  void load(ByRows<S> to, int rows, int cols) const {
    const int first = region_.side == 0 ? cols / size * size : 0;
    to.from(0, first).clear(first < cols ? rows : 0, cols - first);
    move<true>(to, rows, cols);
  }

  void store(ByRows<S> from, int rows, int cols) const { move<false>(from, rows, cols); }

  /// For a view of everything.
  void clear(int rows, int cols) const {
    const bool turned = !lies_by_rows();
    const MemberView x = turned ? transposed() : *this;
    const int length = turned ? rows : cols;
    for (int i = 0; length > 0 && i < (turned ? cols : rows); ++i) {
      if (x.lies_by_rows()) {
        std::memset(&x(i, 0), 0, length * sizeof(S));
      }
      for (int j = 0; !x.lies_by_rows() && j < length; ++j) {
        x(i, j) = algo::zero<S>();
      }
    }
  }

 private:
  /// The columns of a row that are in the region.
  [[nodiscard]] SHOAL_INLINE int begin_of(int row) const { return region_.side < 0 ? row + region_.gap : 0; }
  [[nodiscard]] SHOAL_INLINE int end_of(int row, int cols) const {
    return region_.side > 0 ? row + 1 - region_.gap : cols;
  }

  SHOAL_INLINE static void copy(const S* from, int count, S* to) {
    int k = 0;
    for (; k + size <= count; k += size) {
      Strips::load(from + k).store(to + k);
    }
    if constexpr (has_masked_moves) {
      using R = algo::LaneOf<S>;
      const int rest = (count - k) * Strips::parts;
      if (rest > 0) {
        store_first(load_first(reinterpret_cast<const R*>(from + k), rest), reinterpret_cast<R*>(to + k), rest);
      }
    } else if (count >= size) {
      Strips::load(from + count - size).store(to + count - size);
    } else {
      SHOAL_UNROLL_FIXED
      for (int e = 0; e < size - 1; ++e) {
        if (e < count) {
          to[e] = from[e];
        }
      }
    }
  }

  /// Rows of one to `Count` strips, without a loop along each. The last strip may overlap the one before.
  template <int Count = 4>
  SHOAL_INLINE static void copy_narrow(ByRows<S> from, int rows, int cols, ByRows<S> to) {
    if constexpr (Count > 1) {
      if (cols <= (Count - 1) * size) {
        return copy_narrow<Count - 1>(from, rows, cols, to);
      }
    }
    for (int i = 0; i < rows; ++i) {
      SHOAL_UNROLL_FIXED
      for (int k = 0; k < Count; ++k) {
        const int j = k + 1 < Count ? k * size : cols - size;
        Strips::load(&from(i, j)).store(&to(i, j));
      }
    }
  }

  /// A square that is not all in the region passes through a buffer.
  template <bool In>
  SHOAL_INLINE void move_square(ByRows<S> local, int top, int left, int rows, int cols) const {
    const ByRows<S> columns = transposed().rows();
    const int bottom = std::min(top + size, rows);
    const int right = std::min(left + size, cols);
    const bool whole = bottom - top == size && right - left == size && region_.contains(top, right - 1) &&
                       region_.contains(bottom - 1, left);
    alignas(Strips) S buffer[size * size];
    const ByRows<S> outside = whole ? columns.from(left, top) : ByRows<S>{buffer, size};
    const auto move_lines = [&, across = transposed()]() SHOAL_INLINE_LAMBDA {
      for (int j = left; !whole && j < right; ++j) {
        const int first = std::max(top, across.begin_of(j));
        const int count = std::min(bottom, across.end_of(j, rows)) - first;
        S* const kept = &outside(j - left, first - top);
        In ? copy(&columns(j, first), count, kept) : copy(kept, count, &columns(j, first));
      }
    };
    if constexpr (In) {
      outside.clear(whole ? 0 : size, size);
      move_lines();
      transpose_square(outside, local.from(top, left));
    } else {
      transpose_square(local.from(top, left), outside);
      move_lines();
    }
  }

  template <bool In>
  [[gnu::noinline]] void move(ByRows<S> local, int rows, int cols) const {
    const MemberView x = *this;  // A copy, which the stores cannot alias.
    if (x.lies_by_rows() && x.region_.side == 0 && size <= cols && cols <= 4 * size) {
      In ? copy_narrow(x.rows(), rows, cols, local) : copy_narrow(local, rows, cols, x.rows());
    } else if (x.lies_by_rows()) {
      const ByRows<S> own = x.rows();
      for (int i = 0; i < rows; ++i) {
        const int first = x.begin_of(i);
        const int count = x.end_of(i, cols) - first;
        In ? copy(&own(i, first), count, &local(i, first)) : copy(&local(i, first), count, &own(i, first));
      }
    } else if (const MemberView across = x.transposed();
               across.lies_by_rows() && x.region_.side == 0 && std::min(rows, cols) >= size) {
      const ByRows<S> columns = across.rows();
      for (int next_left = 0; next_left < cols; next_left += size) {  // The last squares overlap those before.
        const int left = std::min(next_left, cols - size);
        for (int next_top = 0; next_top < rows; next_top += size) {
          const int top = std::min(next_top, rows - size);
          In ? transpose_square(columns.from(left, top), local.from(top, left))
             : transpose_square(local.from(top, left), columns.from(left, top));
        }
      }
    } else if (rows > 1 && across.lies_by_rows()) {
      for (int left = 0; left < cols; left += size) {
        const int end = across.end_of(std::min(left + size, cols) - 1, rows);
        for (int top = across.begin_of(left) / size * size; top < end; top += size) {
          x.move_square<In>(local, top, left, rows, cols);
        }
      }
    } else {
      for (int i = 0; i < rows; ++i) {
        for (int j = x.begin_of(i); j < x.end_of(i, cols); ++j) {
          In ? local(i, j) = x(i, j) : x(i, j) = local(i, j);
        }
      }
    }
  }

  const Operand* operand_;
  std::intptr_t address_;
  Index origin_ = 0;
  Index row_stride_;
  Index col_stride_;
  Region region_;
};

/// The bytes of scratch for a matrix, whose rows are padded to whole squares too.
template <algo::Number S>
constexpr std::size_t padded_bytes(Index rows, Index cols) {
  return divide_up(rows, Strip<S>::size) * Strip<S>::size * ByRows<S>::pitch_for(cols) * sizeof(S);
}

}  // namespace shoal::detail::SHOAL_ISA
