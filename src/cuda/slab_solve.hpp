// Substitution with a block to a slab of right-hand sides, from the caller's factors or those of slab_factors.hpp.
// This header also compiles for the host, where the tests run it.
#pragma once

#include "core/routing.hpp"
#include "cuda/lone_column.hpp"
#include "cuda/slab_memory.hpp"
#include "shoal/algo/scalar/bulk.hpp"

namespace shoal::detail::cuda {

/// `Strips` is for a LoneColumn.
template <algo::Number S, int Width, algo::Team Block, algo::SmallTeam Warp, int Strips = 2>
class SlabSolving {
  using R = algo::LaneOf<S>;
  using Divisor = algo::Divisor<Wide<S>>;
  using Slab = std::conditional_t<Width == 1, LoneColumn<S, Strips, Block, Warp>, ColumnSlab<S, Width, Block, Warp>>;

 public:
  static constexpr std::size_t bytes(Index n) {
    return Slab::bytes(n) + slab_threads(n) * (sizeof(Divisor) + 2 * sizeof(int));
  }

  SHOAL_INLINE SlabSolving(const LinearCall& call, const SlabMemory<S>& memory, Index b, Block block, Warp warp,
                           std::byte* shared)
      : call_(call),
        memory_(memory),
        b_(b),
        n_(static_cast<int>(call.a.rows)),
        thread_(block.rank()),
        block_(block),
        slab_(block, warp, n_, shared),
        divisors_(reinterpret_cast<Divisor*>(shared + Slab::bytes(n_))),
        order_(reinterpret_cast<int*>(divisors_ + slab_threads(n_))) {}

  /// As one of the member's `blocks`. If there are several, `finish_slabs` must follow.
  SHOAL_INLINE void run(int index, int blocks) {
    const bool given = !eliminates(call_.operation);
    const auto note = given ? typename SlabMemory<S>::Note{1, true} : memory_.note(b_);
    const Member<S> a = given ? Member<S>(call_.a, b_) : memory_.factors(b_).in_order(order_);
    take_order();
    take_diagonal(a);
    SHOAL_NO_UNROLL
    for (Index first = Index{index} * Width; first < call_.x.cols; first += Index{blocks} * Width) {
      solve_slab(a, first, note.factor);
    }
    // An entry of A that is not finite has spread to X, so only a failure calls for a search.
    if (given && block_.lockstep_any(failed_ || call_.x.cols == 0)) {
      screen(a);
    }
    const Status status =
        agree_on_status(block_, note.finite && algo::is_finite(input_bulk_), failed_, call_.operation);
    if (blocks == 1) {
      finish_member<S>(call_, b_, status, thread_, slab_threads(n_));
    } else if (thread_ == 0) {
      memory_.statuses(b_, blocks)[index] = status;
    }
  }

 private:
  /// Row i of P B is row `order_[i]` of B.
  SHOAL_INLINE void take_order() {
    int place = thread_;
    if (call_.operation == Operation::lu_solve) {
      int* const pivots = order_ + slab_threads(n_);
      if (thread_ < n_) {
        failed_ |= !take_pivot(call_, b_, thread_, pivots[thread_]);
      }
      block_.sync();
      SHOAL_UNROLL_BY(8)
      for (int k = 0; k < n_; ++k) {
        const int pivot = pivots[k];
        place = place == k ? pivot : (place == pivot ? k : place);
      }
    }
    order_[place] = eliminates(call_.operation) && thread_ < n_ ? memory_.order(b_)[thread_] : thread_;
    block_.sync();
  }

  SHOAL_INLINE void take_diagonal(const Member<S>& a) {
    S entry = algo::one<S>();
    if (thread_ < n_ && call_.diagonal.present()) {
      entry = call_.diagonal.at<S>(b_, thread_);
    } else if (thread_ < n_ && call_.a.region.gap == 0) {
      entry = a.at(thread_, thread_);
    }
    input_bulk_ = eliminates(call_.operation) ? 0 : algo::add_bulk(entry, R(0));
    failed_ |= !algo::is_regular(entry);
    divisors_[thread_] = algo::divisor_for(widened(entry));
  }

  SHOAL_INLINE void solve_slab(const Member<S>& a, Index first, R factor) {
    const int count = clipped(call_.x.cols, first, Width);
    const auto within = [&](int i, int c) SHOAL_INLINE_LAMBDA { return i < n_ && c < count; };
    if (call_.operation == Operation::inv) {
      SHOAL_UNROLL_BY(4)
      for (int c = 0; c < Width; ++c) {
        slab_(thread_, c) = algo::from_real<Wide<S>>(thread_ < n_ && order_[thread_] == first + c ? factor : 0);
      }
    } else {
      slab_.fill(Member<S>(call_.b, b_).in_order(order_).from_column(first), 0, slab_.padded_rows(), within,
                 [&](int /*i*/, int /*c*/, S entry) SHOAL_INLINE_LAMBDA {
                   input_bulk_ = algo::add_bulk(entry, input_bulk_);
                   return widened(entry) * double{factor};
                 });
    }
    block_.sync();

    // L and U; L and L^H; or the one triangle.
    const int side = call_.a.region.side;
    Triangular<S> triangle{a, side == 0 ? nullptr : divisors_, side >= 0, call_.conjugate};
    SHOAL_NO_UNROLL
    for (int left = call_.operation == Operation::solve_triangular ? 1 : 2; left > 0; --left) {
      slab_.substitute(triangle, slab_.padded_rows() / tile_side);
      triangle = {side == 0 ? a : a.transposed(), divisors_, false, side != 0 && !call_.conjugate};
    }

    R bulk = 0;
    slab_.drain(Member<S>(call_.x, b_).from_column(first), 0, within,
                [&](int /*i*/, int /*c*/, Wide<S> entry) SHOAL_INLINE_LAMBDA {
                  bulk = algo::add_bulk(narrowed<S>(entry), bulk);
                  return narrowed<S>(entry);
                });
    failed_ |= !algo::is_finite(bulk);
    block_.sync();
  }

  SHOAL_INLINE void screen(const Member<S>& a) {
    SHOAL_NO_UNROLL
    for (int i = 0; i < n_ && thread_ < n_; ++i) {
      if (call_.a.region.contains(i, thread_)) {
        input_bulk_ = algo::add_bulk(a.at(i, thread_), input_bulk_);
      }
    }
  }

  const LinearCall& call_;
  const SlabMemory<S>& memory_;
  Index b_;
  int n_;
  int thread_;
  Block block_;
  Slab slab_;
  Divisor* divisors_;
  int* order_;
  R input_bulk_ = 0;  ///< Of what this thread has seen, as is `failed_`.
  bool failed_ = false;
};

/// One of `threads` that give a member the worst status of its blocks.
template <algo::Number S>
SHOAL_INLINE void finish_slabs(const LinearCall& call, const SlabMemory<S>& memory, Index b, int blocks, int thread,
                               int threads) {
  finish_member<S>(call, b, worst_status(memory.statuses(b, blocks), blocks), thread, threads);
}

}  // namespace shoal::detail::cuda
