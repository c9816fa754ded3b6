// LU and Cholesky factors with a block or cluster to a matrix, a slab of columns at a time. A slab first takes the
// share of all finished columns, on the tensor cores, and is then factored with a row in each thread's registers.
// This header also compiles for the host, where the tests run it.
#pragma once

#include "core/routing.hpp"
#include "cuda/slab_memory.hpp"
#include "shoal/algo/scalar/bulk.hpp"
#include "shoal/algo/team/pivot.hpp"

namespace shoal::detail::cuda {

/// The columns of a row that are still to be eliminated. Each step moves them one register down, at no cost since it
/// writes them anyway. So the steps form loops, whose code stays in the instruction cache.
template <algo::Number W, int Width>
struct ShrinkingRow {
  static constexpr int narrowing = 8;

  SHOAL_INLINE explicit ShrinkingRow(const W* from) {
    SHOAL_UNROLL
    for (int j = 0; j < Width; ++j) {
      entry[j] = from[j];
    }
  }

  /// Calls `step(k, live)` for each k below `count`. At most `live()` columns remain.
  template <int Live = Width, class Step>
  SHOAL_INLINE static void for_steps(int count, Step step) {
    SHOAL_NO_UNROLL
    for (int k = Width - Live; k < Width - Live + narrowing && k < count; ++k) {
      step(k, std::integral_constant<int, Live>());
    }
    if constexpr (Live > narrowing) {
      for_steps<Live - narrowing>(count, step);
    }
  }

  SHOAL_INLINE void eliminate(int live, W multiplier, const W* above) {
    SHOAL_UNROLL
    for (int j = 1; j < live; ++j) {
      entry[j - 1] = algo::neg_mul_add(multiplier, above[j], entry[j]);
    }
  }

  W entry[Width];
};

/// The slab follows this in shared memory.
template <algo::Number S, int Width>
struct alignas(16) FactorScratch {
  Wide<S> published[2][Width];
  algo::Divisor<double> roots[Width];
  S diagonal[cuda_linear_slabs_limit];
  int order[cuda_linear_slabs_limit];
  std::uint8_t pivots[cuda_linear_slabs_limit];
  std::uint8_t places[2][cuda_linear_slabs_limit];  ///< Where the last two slabs have sent each row.
  algo::LaneOf<S> bulks[most_factoring_blocks];
  Status statuses[most_factoring_blocks];
};

template <algo::Number S, int Width, class Cluster, algo::Team Block, algo::SmallTeam Warp>
class SlabFactoring {
  using R = algo::LaneOf<S>;
  using W = Wide<S>;
  using Row = ShrinkingRow<W, Width>;
  using Scratch = FactorScratch<S, Width>;
  using Slab = ColumnSlab<S, Width, Block, Warp>;

 public:
  static constexpr std::size_t bytes(Index n) { return sizeof(Scratch) + Slab::bytes(n); }

  SHOAL_INLINE SlabFactoring(const LinearCall& call, Index b, Cluster cluster, Block block, Warp warp,
                             std::byte* shared)
      : call_(call),
        b_(b),
        n_(static_cast<int>(call.a.rows)),
        thread_(block.rank()),
        cluster_(cluster),
        block_(block),
        scratch_(*reinterpret_cast<Scratch*>(shared)),
        slab_(block, warp, n_, shared + sizeof(Scratch)) {}

  /// The finished columns are read back from the result.
  SHOAL_INLINE void cholesky() const {
    const Member<S> a(call_.a, b_);
    const Member<S> l(call_.x, b_);
    const bool zeros = call_.x.region.side == 0;
    R bulk = 0;
    bool definite = true;
    const auto load = [&](int start) SHOAL_INLINE_LAMBDA {
      slab_.fill(
          a.from_column(start), start, slab_.padded_rows(),
          [&](int i, int c) SHOAL_INLINE_LAMBDA { return start + c <= i && i < n_; },
          [&](int i, int c, S entry) SHOAL_INLINE_LAMBDA {
            entry = algo::is_complex<S> && i == start + c ? algo::from_real<S>(algo::real(entry)) : entry;
            bulk = algo::add_bulk(entry, bulk);
            return widened(entry);
          });
    };
    const auto update = [&](int start, int begin, int end) SHOAL_INLINE_LAMBDA {
      slab_.fill(
          l.transposed().from_column(start), begin, end,
          [&](int /*i*/, int c) SHOAL_INLINE_LAMBDA { return start + c < n_; },
          [](int /*i*/, int /*c*/, S entry) SHOAL_INLINE_LAMBDA { return widened(algo::conj(entry)); });
      block_.sync();
      if (begin < end) {
        slab_.subtract_upper_rows(l, start, begin, end);
      }
    };
    const auto factor = [&](int start) SHOAL_INLINE_LAMBDA {
      definite &= factor_definite_slab(start);
      slab_.drain(
          l.from_column(start), zeros ? 0 : start,
          [&](int i, int c) SHOAL_INLINE_LAMBDA { return start + c <= (zeros ? n_ - 1 : i); },
          [&](int i, int c, W entry) SHOAL_INLINE_LAMBDA {
            entry = i == start + c ? algo::from_real<W>(scratch_.roots[c].scaled) : entry * scratch_.roots[c].inverse;
            return start + c <= i ? narrowed<S>(entry) : algo::zero<S>();
          });
    };
    for_slabs(load, update, factor, [](int /*turn*/, bool /*holds*/) SHOAL_INLINE_LAMBDA {});
    finish(algo::is_finite(bulk), !definite);
  }

  SHOAL_INLINE void lu(const SlabMemory<S>& memory) const {
    // The size of A is known only once it has been read. An extreme one is factored again.
    R factor = 1;
    R bulk = 0;
    SHOAL_NO_UNROLL
    for (bool again = true; again;) {
      bulk = block_.sum(eliminate(memory.factors(b_), factor));
      if (cluster_.blocks > 1) {
        gather(scratch_.bulks, bulk);
        bulk = 0;
        for (int other = 0; other < cluster_.blocks; ++other) {
          bulk += scratch_.bulks[other];
        }
      }
      again = factor == 1 && is_made_safe(call_.operation) && algo::safety_factor(bulk) != 1;
      factor = again ? algo::safety_factor(bulk) : factor;
    }
    if (is_determinant(call_.operation)) {
      finish(algo::is_finite(bulk), cluster_.block == 0 && thread_ == 0 && !export_determinant(factor));
    } else if (call_.operation == Operation::lu_factor) {
      finish(algo::is_finite(bulk), !export_factors(memory.factors(b_).in_order(scratch_.order)));
    } else if (cluster_.block == 0 && thread_ < n_) {
      memory.order(b_)[thread_] = scratch_.order[thread_];
      if (thread_ == 0) {
        memory.note(b_) = {factor, algo::is_finite(bulk)};
      }
    }
  }

 private:
  [[nodiscard]] SHOAL_INLINE int own_row() const { return thread_ < n_ ? thread_ : n_ - 1; }
  [[nodiscard]] SHOAL_INLINE const W* published(int k) const {
    return algo::Tile<W>{scratch_.published[0], Width}.aligned_row(k % 2, 0);
  }

  SHOAL_INLINE void finish(bool finite, bool failed) const {
    Status status = agree_on_status(block_, finite, failed, call_.operation);
    if (cluster_.blocks > 1) {
      gather(scratch_.statuses, status);
      status = worst_status(scratch_.statuses, cluster_.blocks);
    }
    if (cluster_.block == 0) {
      finish_member<S>(call_, b_, status, thread_, slab_threads(n_));
    }
  }

  /// Gives every block the `own` of every block.
  template <class T>
  SHOAL_INLINE void gather(T* all, T own) const {
    if (thread_ < cluster_.blocks) {
      cluster_.in(thread_, all[cluster_.block]) = own;
    }
    cluster_.sync();
  }

  /// The blocks take turns at the slabs. While one factors its own, each other brings its next one up to date, in even
  /// steps: `update(start, begin, end)` takes the share of those columns. The order of the sums stays that of one
  /// block. After each turn all are told whether they hold a slab.
  template <class Load, class Update, class Factor, class After>
  SHOAL_INLINE void for_slabs(Load load, Update update, Factor factor, After after) const {
    int start = cluster_.block * Width;
    int done = 0;
    bool holds = false;
    SHOAL_NO_UNROLL
    for (int turn = 0; turn < n_; turn += Width) {
      if (const bool due = cluster_.blocks == 1 || start == turn; due || start < n_) {
        if (!holds) {
          load(start);
        }
        const int end = due ? start : done + clipped(turn, done, (start - done - 1) / (start - turn) * Width + Width);
        update(start, done, end);
        if (due) {
          factor(start);
          start += cluster_.blocks * Width;
        }
        done = due ? 0 : end;
        holds = !due;
      }
      cluster_.sync();
      after(turn, holds);
    }
  }

  /// At each step the threads of the diagonal block publish their entries of the column. A step is as long as its
  /// chain of dependent operations, so the columns are left undivided, and their roots are taken at the end, all at
  /// once. Ends synchronised.
  [[nodiscard]] SHOAL_INLINE bool factor_definite_slab(int start) const {
    Row row(slab_.row(thread_));
    // It follows the step before, so that its addresses are found while that waits for the reciprocal.
    const auto publish = [&](int k) SHOAL_INLINE_LAMBDA {
      const int below = k < Width ? thread_ - (start + k) : -1;
      if (static_cast<unsigned>(below) < Width) {
        scratch_.published[k & 1][below] = algo::conj(row.entry[0]);
      }
      if (below >= 0) {
        slab_(thread_, k) = row.entry[0];
      }
    };
    const bool takes_part = (thread_ | (warp_size - 1)) >= start;
    publish(0);
    Row::for_steps(n_ - start, [&](int k, auto live) SHOAL_INLINE_LAMBDA {
      block_.sync();
      if (takes_part) {
        const double square = algo::real(published(k)[0]);
        const double down = sizeof(R) == sizeof(double) ? algo::downscale(square) : 1;
        row.eliminate(live, row.entry[0] * down * algo::reciprocal(square * down), published(k));
        publish(k + 1);
      }
    });
    bool definite = true;
    if (const int c = thread_ - start; 0 <= c && c < Width && thread_ < n_) {
      definite = algo::is_positive(algo::real(slab_(thread_, c)));
      scratch_.roots[c] = algo::root_divisor(algo::real(slab_(thread_, c)));
    }
    block_.sync();
    return definite;
  }

  /// Factors `factor` A. Returns the bulk of the entries of A that this thread has seen.
  [[nodiscard]] SHOAL_INLINE R eliminate(const Member<S>& stored, R factor) const {
    const Member<S> a = Member<S>(call_.a, b_).in_order(scratch_.order);
    const Member<S> factors = stored.in_order(scratch_.order);
    R bulk = 0;
    scratch_.order[thread_] = thread_;
    cluster_.sync();
    const auto load = [&](int start) SHOAL_INLINE_LAMBDA {
      const R earlier = bulk;
      slab_.fill(a.from_column(start), 0, slab_.padded_rows(), within(start),
                 [&](int /*i*/, int /*c*/, S entry) SHOAL_INLINE_LAMBDA {
                   bulk = algo::add_bulk(entry, bulk);
                   return widened(entry);
                 });
      block_.sync();
      if (call_.shifted || factor != 1) {
        bulk = earlier + form_row(start, scratch_.order[thread_], factor);
        block_.sync();
      }
    };
    const auto update = [&](int /*start*/, int begin, int end) SHOAL_INLINE_LAMBDA {
      if (begin < end) {
        slab_.substitute({factors, nullptr, true, false}, end / tile_side, begin / tile_side);
      }
    };
    const auto factor_slab = [&](int start) SHOAL_INLINE_LAMBDA {
      announce(start, eliminate_slab(start));
      slab_.drain(factors.from_column(start), 0, within(start),
                  [](int /*i*/, int /*c*/, W entry) SHOAL_INLINE_LAMBDA { return narrowed<S>(entry); });
    };
    for_slabs(load, update, factor_slab, [&](int turn, bool holds) SHOAL_INLINE_LAMBDA { reorder(turn, holds); });
    return bulk;
  }

  /// Tells every block what the slab from `start` on has found.
  SHOAL_INLINE void announce(int start, int place) const {
    SHOAL_NO_UNROLL
    for (int other = 0; other < cluster_.blocks; ++other) {
      Scratch& theirs = cluster_.in(other, scratch_);
      theirs.places[start / Width % 2][thread_] = static_cast<std::uint8_t>(place);
      if (other != cluster_.block && start <= thread_ && thread_ < start + Width && thread_ < n_) {
        theirs.pivots[thread_] = scratch_.pivots[thread_];
        theirs.diagonal[thread_] = scratch_.diagonal[thread_];
      }
    }
  }

  /// Follows the exchanges of the slab from `turn` on, and so does the slab that this block `holds`.
  SHOAL_INLINE void reorder(int turn, bool holds) const {
    const int place = scratch_.places[turn / Width % 2][thread_];
    const int source = scratch_.order[thread_];
    if (holds) {
      const Row row(slab_.row(thread_));
      block_.sync();
      SHOAL_UNROLL
      for (int c = 0; c < Width; ++c) {
        slab_(place, c) = row.entry[c];
      }
    } else {
      block_.sync();
    }
    scratch_.order[place] = source;
    block_.sync();
  }

  /// Makes this thread's row that of `factor` (scale A + shift I). Returns its bulk without the factor.
  [[nodiscard]] SHOAL_INLINE R form_row(int start, int source, R factor) const {
    const S scale = coefficient<S>(call_.scale, call_.common_scale, b_);
    const S shift = coefficient<S>(call_.shift, call_.common_shift, b_);
    R bulk = 0;
    SHOAL_UNROLL_BY(2)
    for (int c = 0; thread_ < n_ && c < clipped(n_, start, Width); ++c) {
      const S entry =
          narrowed<S>(slab_(thread_, c)) * scale + algo::select(start + c == source, shift, algo::zero<S>());
      bulk = algo::add_bulk(entry, bulk);
      slab_(thread_, c) = widened(entry * factor);
    }
    return bulk;
  }

  /// A row stays with its thread, and only its place changes, which is returned. Ends synchronised.
  [[nodiscard]] SHOAL_INLINE int eliminate_slab(int start) const {
    Row row(slab_.row(thread_));
    int place = thread_ < n_ ? thread_ : -1;
    Row::for_steps(n_ - start, [&](int k, auto live) SHOAL_INLINE_LAMBDA {
      const int step = start + k;
      const int pivot = algo::find_pivot<cuda_linear_slabs_limit>(block_, step, {row.entry[0]}, {place});
      if (place == pivot) {
        W* const to = algo::Tile<W>{scratch_.published[0], Width}.aligned_row(0, 0);
        SHOAL_UNROLL
        for (int j = 0; j < live; ++j) {
          to[j] = row.entry[j];
        }
        scratch_.pivots[step] = static_cast<std::uint8_t>(pivot);
        scratch_.diagonal[step] = narrowed<S>(row.entry[0]);
      }
      place = place == pivot ? step : (place == step ? pivot : place);
      block_.sync();
      if (place >= start) {
        // A row that has been a pivot has the multiplier zero, and goes on passing its entries of U to the slab.
        const W multiplier =
            algo::divisor_for(published(0)[0]).divide(algo::select(place > step, row.entry[0], algo::zero<W>()));
        slab_(thread_, k) = algo::select(place > step, multiplier, row.entry[0]);
        row.eliminate(live, multiplier, published(0));
      }
    });
    block_.sync();
    return thread_ < n_ ? place : thread_;
  }

  /// These two return whether all that this thread has seen is sound.
  [[nodiscard]] SHOAL_INLINE bool export_determinant(R factor) const {
    algo::Determinant<S> determinant;
    SHOAL_NO_UNROLL
    for (int k = 0; k < n_; ++k) {
      determinant.multiply(scratch_.diagonal[k], scratch_.pivots[k] != k);
    }
    return store_determinant(call_, b_, determinant, factor);
  }

  [[nodiscard]] SHOAL_INLINE bool export_factors(const Member<S>& factors) const {
    R bulk = 0;
    SHOAL_NO_UNROLL
    for (int start = cluster_.block * Width; start < n_; start += cluster_.blocks * Width) {
      slab_.fill(factors.from_column(start), 0, n_, within(start),
                 [&](int /*i*/, int /*c*/, S entry) SHOAL_INLINE_LAMBDA {
                   bulk = algo::add_bulk(entry, bulk);
                   return widened(entry);
                 });
      block_.sync();
      slab_.drain(Member<S>(call_.x, b_).from_column(start), 0, within(start),
                  [](int /*i*/, int /*c*/, W entry) SHOAL_INLINE_LAMBDA { return narrowed<S>(entry); });
      block_.sync();
    }
    if (cluster_.block == 0 && thread_ < n_) {
      call_.pivots.at<std::int32_t>(b_, thread_) = scratch_.pivots[thread_];
    }
    return algo::is_finite(bulk) && algo::is_regular(scratch_.diagonal[own_row()]);
  }

  [[nodiscard]] SHOAL_INLINE auto within(int start) const {
    return [n = n_, start](int i, int c) SHOAL_INLINE_LAMBDA { return i < n && start + c < n; };
  }

  const LinearCall& call_;
  Index b_;
  int n_;
  int thread_;
  Cluster cluster_;
  Block block_;
  Scratch& scratch_;
  Slab slab_;
};

}  // namespace shoal::detail::cuda
