// How a product on the host is cut into tiles, which of them the GPU holds, and in what order it takes them.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/element.hpp"
#include "cuda/chunks.hpp"
#include "shoal/plan.hpp"

namespace shoal::detail::cuda {

/// A length in parts of `size`, of which the last may be shorter. No length at all is one empty part.
struct Cut {
  Index length;
  Index size;

  /// Parts that are nearly equal, and at most `most`, which is a multiple of 32.
  static Cut evenly(Index length, Index most) {
    const Index size = length > most ? divide_up(even_share(length, most), 32) * 32 : length;
    return {length, size};
  }

  [[nodiscard]] Index count() const { return length > 0 ? divide_up(length, size) : 1; }
  [[nodiscard]] Index begin(Index part) const { return part * size; }
  [[nodiscard]] Index extent(Index part) const { return std::min(size, length - part * size); }
};

/// C(i, j) takes A(i, k) B(k, j).
struct ProductStep {
  Index member;
  Index i;
  Index j;
  Index k;
};

struct ProductSchedule {
  enum class Order {
    /// C grows as a square from its corner, so that what has arrived of A and B gives the most work.
    squares,
    rows,
    columns,
  };

  Index batch;
  Index entry_bytes;
  Cut rows;
  Cut cols;
  Cut inner;
  Order order;
  Index a_slots;  ///< Tiles on the GPU. The oldest makes way for a new one.
  Index b_slots;
  Index c_slots;

  [[nodiscard]] std::size_t tile_bytes(Cut down, Cut across) const {
    return aligned_size(down.size * across.size * entry_bytes);
  }

  [[nodiscard]] std::size_t bytes() const {
    return a_slots * tile_bytes(rows, inner) + b_slots * tile_bytes(inner, cols) + c_slots * tile_bytes(rows, cols);
  }

  [[nodiscard]] Index steps() const { return batch * rows.count() * cols.count() * inner.count(); }

  /// The steps of a tile of C follow one another.
  [[nodiscard]] ProductStep step(Index number) const {
    const Index down = rows.count();
    const Index across = cols.count();
    const Index k = number % inner.count();
    const Index tile = number / inner.count() % (down * across);
    const Index member = number / inner.count() / (down * across);
    if (const Index side = std::min(down, across); order == Order::squares && tile < side * side) {
      const auto shell = static_cast<Index>(std::sqrt(static_cast<double>(tile)));
      const Index place = tile - shell * shell;
      return place < shell ? ProductStep{member, shell, place, k} : ProductStep{member, place - shell, shell, k};
    }
    const bool by_rows = order == Order::squares ? down > across : order == Order::rows;
    return by_rows ? ProductStep{member, tile / across, tile % across, k}
                   : ProductStep{member, tile % down, tile / down, k};
  }
};

/// The quickest schedule within `available` bytes, or else the smallest.
inline ProductSchedule schedule_product(const Problem& problem, std::size_t available) {
  using enum ProductSchedule::Order;
  const Index m = problem.n;
  const Index n = problem.columns;
  const Index k = problem.inner;
  ProductSchedule plan{};
  // Tiles of `side` x `side` x `depth`. Where the product is thinner than that, its other sides make up for it.
  const auto cut = [&](Index side, Index depth) {
    const auto stretched = [&](Index usual, Index longest_other) {
      return std::max(usual, side * std::min(side, depth) / std::max<Index>(longest_other, 1) / 32 * 32);
    };
    plan.batch = problem.batch;
    plan.entry_bytes = size_of(problem.type);
    plan.rows = Cut::evenly(m, stretched(side, std::max(n, k)));
    plan.cols = Cut::evenly(n, stretched(side, std::max(m, k)));
    plan.inner = Cut::evenly(k, stretched(depth, std::max(m, n)));
  };
  const auto a_tiles = [&] { return plan.rows.count() * plan.inner.count(); };
  const auto b_tiles = [&] { return plan.cols.count() * plan.inner.count(); };
  const auto fits = [&](ProductSchedule::Order order, Index a_slots, Index b_slots, Index c_slots) {
    plan.order = order;
    plan.a_slots = std::min(a_slots, plan.batch * a_tiles());
    plan.b_slots = std::min(b_slots, plan.batch * b_tiles());
    plan.c_slots = std::min(c_slots, plan.batch * plan.rows.count() * plan.cols.count());
    return plan.bytes() <= available;
  };

  // If A or B can stay on the GPU, everything crosses the bus once. Small tiles then start the overlap early.
  const Index side = std::min({m, n, k}) >= 8192 ? 2048 : 1024;
  cut(side, 2 * side);
  constexpr Index ring = 3;
  const bool each_used_again = plan.rows.count() > 1 && plan.cols.count() > 1;
  if (each_used_again && (fits(squares, 2 * a_tiles(), 2 * b_tiles(), 8) || fits(squares, a_tiles(), b_tiles(), 8))) {
    return plan;
  }
  const bool keeps_b = each_used_again ? n <= m : plan.cols.count() == 1;
  const Index passing = each_used_again ? 2 * plan.inner.count() : ring + 1;
  const bool kept_is_used_again = plan.rows.count() > 1 || plan.cols.count() > 1;
  const Index kept = std::max(kept_is_used_again ? (keeps_b ? b_tiles() : a_tiles()) : 0, ring + 1);
  if (keeps_b ? fits(rows, passing, kept, ring + 1) : fits(columns, kept, passing, ring + 1)) {
    return plan;
  }

  // Otherwise the traffic falls with the side of C's tiles, so they get most of the memory.
  for (Index blocks = 512; blocks > 0; blocks = blocks * 15 / 16) {
    cut(32 * blocks, 32 * divide_up(blocks, 8));
    if (fits(rows, ring, ring, 2)) {
      return plan;
    }
  }
  fits(rows, 1, 1, 1);
  return plan;
}

}  // namespace shoal::detail::cuda
