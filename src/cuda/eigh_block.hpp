// eigh with a block to a matrix. This header also compiles for the host, where the tests run it.
#pragma once

#include "core/call.hpp"
#include "cuda/stage.hpp"
#include "shoal/algo/block/eigh.hpp"
#include "shoal/algo/block/pencil.hpp"

namespace shoal::detail::cuda {

/// Threads to a row.
inline constexpr int block_group_size = 4;

/// Returns `f(size)`, where the constant `size` is that to which the kernel pads a matrix.
template <class F>
auto with_block_size(Index n, F f) {
  if (n <= 32) {
    return f(std::integral_constant<int, 32>());
  }
  if (n <= 40) {
    return f(std::integral_constant<int, 40>());
  }
  return n <= 48 ? f(std::integral_constant<int, 48>()) : f(std::integral_constant<int, 64>());
}

template <algo::Number S, int N, class Whole, algo::SmallTeam Group>
SHOAL_INLINE void run_eigh_block(const EighCall& call, Index b, Whole block, Group group,
                                 algo::BlockScratch<S, N>& scratch) {
  using R = algo::LaneOf<S>;
  const auto n = static_cast<int>(call.a.rows);
  const int row = block.rank() / Group::size;
  const bool generalized = call.b.present();
  const bool vectors = call.vectors.present();
  const algo::StridedRef<S> tile = scratch.matrix();
  // Neighbouring threads go along the operand's smaller stride.
  const auto for_each_element = [&](const Operand& x, auto f) SHOAL_INLINE_LAMBDA {
    constexpr int lines = Whole::size / N;
    const std::intptr_t member = x.member<S>(b);
    int i = x.by_rows ? block.rank() / N : block.rank() % N;
    int j = x.by_rows ? block.rank() % N : block.rank() / N;
    const int down = x.by_rows ? lines : 0;
    const int cols = static_cast<int>(x.cols);
    const Index step = lines * (x.by_rows ? x.row_stride : x.col_stride);
    Index offset = i * x.row_stride + j * x.col_stride;
    SHOAL_UNROLL_BY(8)
    for (int line = 0; line < N / lines; ++line, i += down, j += lines - down, offset += step) {
      if ((i < n) & (j < cols) & x.region.contains(i, j)) {
        f(Operand::element<S>(member + x.entry_at<S>(offset)), i, j);
      }
    }
  };
  const auto take = [&](const Operand& x, bool mirrored, algo::BlockRow<Group, S, N>& rows) SHOAL_INLINE_LAMBDA {
    for_each_element(x, [&](const S& element, int i, int j) SHOAL_INLINE_LAMBDA { load_async(tile(i, j), element); });
    wait_for_loads(group);
    algo::take_rows(group, row, n, mirrored, scratch, rows);
  };

  algo::BlockRow<Group, S, N> a;
  algo::BlockRow<Group, S, N> q;
  algo::Reduction<R> reduction{};
  take(call.a, true, a);
  if (generalized) {
    take(call.b, false, q);
    reduction = algo::reduce_pencil(block, group, n, call.factored, a, q, scratch);
    algo::take_rows(group, row, n, true, scratch, a);
  } else {
    q.fill(group, [&](int j) SHOAL_INLINE_LAMBDA { return j == row ? algo::one<S>() : algo::zero<S>(); });
  }
  Status status = algo::eigh(block, group, n, vectors, !generalized, a, q, scratch);
  if (generalized) {
    status = static_cast<Status>(
        algo::finish_pencil(block, scratch.values, n, tile, n, vectors ? n : 0, reduction, static_cast<int>(status)));
  }

  const auto first = static_cast<int>(call.first);
  if (block.rank() == 0 && call.status.present()) {
    call.status.at<Status>(b) = status;
  }
  if (block.rank() < call.values.rows) {
    call.values.at<R>(b, block.rank()) = scratch.values[first + block.rank()];
  }
  if (vectors) {
    for_each_element(call.vectors, [&](S& element, int i, int j) SHOAL_INLINE_LAMBDA {
      store_element(element, call.conjugate ? algo::conj(tile(i, first + j)) : tile(i, first + j));
    });
  }
}

}  // namespace shoal::detail::cuda
