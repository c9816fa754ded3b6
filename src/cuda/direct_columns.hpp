// Triangular solves with a thread to each right-hand side, which takes the fewest instructions. A thread finds eight
// unknowns at a time in its registers, and the threads of a member read the same entries of L from shared memory.
#pragma once

#include "core/sizes.hpp"
#include "cuda/direct_system.hpp"

namespace shoal::detail::cuda {

/// One member's part of shared memory: L, then X by rows, then the divisors.
///
/// L lies in panels of eight rows, each as wide as it needs. A panel is a sequence of groups of columns, in which each
/// row has 16 bytes. So the places of all that a thread reads together are constants. A ninth, idle row spreads the
/// groups over the banks.
template <algo::Number S>
struct ColumnLayout {
  static constexpr int panel = 8;
  static constexpr int group = 16 / sizeof(S);
  static constexpr int group_pitch = (panel + 1) * group;

  /// Entry (i, j) of L is at `row_place(i) + column_place(j)`.
  SHOAL_INLINE static int row_place(unsigned i) {
    return static_cast<int>(i / panel * (i / panel + 1) * (panel * (panel + 1) / 2) + i % panel * group);
  }
  SHOAL_INLINE static int column_place(unsigned j) { return static_cast<int>(j / group * group_pitch + j % group); }

  /// With as many columns at a time as fit into `limit` bytes, but no fewer than a warp takes.
  ColumnLayout(int n, Index columns, int limit) : rows((n + panel - 1) / panel * panel) {
    for (Index most = 128; most >= warp_size && (width == 0 || bytes + fault_room > limit); most -= warp_size) {
      width = static_cast<int>(columns == 0 ? 1 : even_share(columns, most));
      divisors_offset = (row_place(rows) + rows * (width | 1)) * static_cast<int>(sizeof(S));
      bytes = ((divisors_offset + rows * static_cast<int>(sizeof(algo::Divisor<S>)) + 15) / 16 | 1) * 16;
    }
    fits = bytes + fault_room <= limit;
  }

  static constexpr int most_threads = 256;
  static constexpr int fault_room = most_threads * sizeof(int);

  int rows;       ///< Of whole panels. What lies beyond n is never set, and never stored.
  int width = 0;  ///< Columns at a time.
  int divisors_offset = 0;
  int bytes = 0;
  bool fits;
};

/// All of a member's threads move entries, and those of the first turn substitute.
template <algo::Number S, class View>
struct DirectColumns : DirectSystem<S, View> {
  using System = DirectSystem<S, View>;
  using System::batch;
  using System::columns;
  using System::n;
  using R = algo::LaneOf<S>;
  using Layout = ColumnLayout<S>;
  using Entry = Aligned<S>;

  DirectColumns(const LinearCall& call, int shared_limit)
      : System(call), layout(n, columns, shared_limit), b_by_rows(call.b.by_rows), x_by_rows(call.x.by_rows) {
    this->b = b_by_rows ? this->b : this->b.transposed();
    this->x = x_by_rows ? this->x : this->x.transposed();
  }

  /// A short batch has more threads for the moves, and a long one fills its warps with several members.
  [[nodiscard]] Seat seats() const {
    const int along = std::max(layout.width, std::min(n, warp_size));
    const int members = std::clamp((40 << 10) / layout.bytes, 1, 128 / along);
    if (batch > 1024 && (members > 1 || layout.bytes < 24 << 10)) {
      return {along, 1, members};
    }
    return {along, std::clamp((batch > 256 ? 128 : Layout::most_threads) / along, 1, n), 1};
  }

  [[nodiscard]] std::size_t bytes(Seat seats) const { return seats.member * layout.bytes + this->fault_bytes(seats); }

  template <class Block>
  SHOAL_INLINE void solve(Block block, Seat seats, Seat own, int index, S* shared) const {
    const int member = index * seats.member + own.member;
    const bool active = member < batch;
    std::byte* const memory = reinterpret_cast<std::byte*>(shared) + own.member * layout.bytes;
    Entry* const l = reinterpret_cast<Entry*>(memory);
    Entry* const unknowns = l + Layout::row_place(layout.rows);
    auto* const divisors = reinterpret_cast<algo::Divisor<S>*>(memory + layout.divisors_offset);
    R input_bulk = 0;
    R result_bulk = 0;
    bool failed = false;
    SHOAL_NO_UNROLL
    for (int first = 0; first == 0 || first < columns; first += layout.width) {
      const int count = active ? clipped(columns, first, layout.width) : 0;
      for_columns(this->b, b_by_rows, seats, own, member, first, count, unknowns,
                  [](const S& element, Entry& staged, bool exists)
                      SHOAL_INLINE_LAMBDA { View::fetch(exists, staged.value, element); });
      SHOAL_NO_UNROLL
      for (int along = own.along; first == 0 && active && along < n; along += seats.along) {
        const S pivot = this->pivot(member, along);
        fetch_triangle(member, along, own.turn, seats.turn, l);
        if (own.turn == 0) {
          input_bulk = algo::add_bulk(pivot, input_bulk);
          failed |= !algo::is_regular(pivot);
          divisors[along] = algo::divisor_for(pivot);
        }
      }
      wait_for_loads(block);
      if (own.turn == 0 && own.along < count) {
        substitute(l, divisors, unknowns + own.along, input_bulk);
      }
      block.sync();
      for_columns(this->x, x_by_rows, seats, own, member, first, count, unknowns,
                  [&](S& element, const Entry& staged, bool exists) SHOAL_INLINE_LAMBDA {
                    const Entry found = exists ? staged : Entry{};
                    result_bulk = algo::add_bulk(found.value, result_bulk);
                    if (exists) {
                      View::store(element, this->conjugated(found.value));
                    }
                  });
      block.sync();
    }
    this->conclude(block, seats, own, member, failed || !algo::is_finite(result_bulk), input_bulk, x_by_rows,
                   reinterpret_cast<int*>(reinterpret_cast<std::byte*>(shared) + seats.member * layout.bytes));
  }

  Layout layout;
  bool b_by_rows;  ///< If not, `b` is transposed. So is `x`.
  bool x_by_rows;

 private:
  /// Calls `f(element, staged, exists)` for this thread's entries of `count` columns.
  template <class F>
  SHOAL_INLINE void for_columns(const View& lines, bool rows_first, Seat seats, Seat own, int member, int first,
                                int count, Entry* unknowns, F f) const {
    const int pitch = layout.width | 1;
    SHOAL_NO_UNROLL
    for (int along = own.along; along < (rows_first ? count : n); along += seats.along) {
      const int step = rows_first ? pitch : 1;
      const int begin = rows_first ? 0 : first;
      Entry* staged = unknowns + along * (rows_first ? 1 : pitch) + own.turn * step;
      lines.template down_column<S>(member, along + first - begin, begin + own.turn, rows_first ? n : first + count,
                                    seats.turn, [&](int /*line*/, S& element, bool exists) SHOAL_INLINE_LAMBDA {
                                      f(element, *staged, exists);
                                      staged += seats.turn * step;
                                    });
    }
  }

  SHOAL_INLINE void fetch_triangle(int member, int along, int turn, int turns, Entry* l) const {
    const auto fetch = [&](Entry* to, auto place) SHOAL_INLINE_LAMBDA {
      this->for_triangle(member, along, turn, turns, [&](int line, const S& entry, bool wanted) SHOAL_INLINE_LAMBDA {
        View::fetch(wanted, to[place(line)].value, entry);
      });
    };
    if (this->by_rows) {
      fetch(l + Layout::column_place(along), [](int i) SHOAL_INLINE_LAMBDA { return Layout::row_place(i); });
    } else {
      fetch(l + Layout::row_place(along), [](int j) SHOAL_INLINE_LAMBDA { return Layout::column_place(j); });
    }
  }

  /// Turns one column of B into that of X.
  SHOAL_INLINE void substitute(const Entry* l, const algo::Divisor<S>* divisors, Entry* column, R& input_bulk) const {
    constexpr int panel = Layout::panel;
    struct alignas(16) Group {
      S entries[Layout::group];
    };
    const int pitch = layout.width | 1;
    const auto* groups = reinterpret_cast<const Group*>(l);
    const auto entry = [&](int i, int j) SHOAL_INLINE_LAMBDA {
      const Group whole = groups[j / Layout::group * (panel + 1) + i];
      return whole.entries[j % Layout::group];
    };
    const auto unknown = [&](int i) SHOAL_INLINE_LAMBDA {
      const Entry whole = column[i * pitch];
      return whole.value;
    };
    SHOAL_NO_UNROLL
    for (int top = 0; top < n; top += panel) {
      S own[panel];
      SHOAL_UNROLL
      for (int i = 0; i < panel; ++i) {
        own[i] = this->conjugated(unknown(top + i));
        input_bulk = top + i < n ? algo::add_bulk(own[i], input_bulk) : input_bulk;
      }
      SHOAL_NO_UNROLL
      for (int left = 0; left < top; left += panel, groups += panel / Layout::group * (panel + 1)) {
        SHOAL_UNROLL
        for (int j = 0; j < panel; ++j) {
          const S found = unknown(left + j);
          SHOAL_UNROLL
          for (int i = 0; i < panel; ++i) {
            own[i] = algo::neg_mul_add(entry(i, j), found, own[i]);
          }
        }
      }
      SHOAL_UNROLL
      for (int j = 0; j < panel; ++j) {
        own[j] = divisors[top + j].divide(own[j]);
        SHOAL_UNROLL
        for (int i = j + 1; i < panel; ++i) {
          own[i] = algo::neg_mul_add(entry(i, j), own[j], own[i]);
        }
      }
      SHOAL_UNROLL
      for (int i = 0; i < panel; ++i) {
        column[(top + i) * pitch] = {own[i]};
      }
      groups += panel / Layout::group * (panel + 1);
    }
  }
};

}  // namespace shoal::detail::cuda
