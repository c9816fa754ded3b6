// A LinearCall with a Team to a matrix in shared memory.
#pragma once

#include "core/linear_lanes.hpp"
#include "cuda/linear_team_shapes.hpp"
#include "shoal/algo/team/cholesky.hpp"
#include "shoal/algo/team/lu.hpp"

namespace shoal::detail::cuda {

/// One thread's part. All teams of the block move data together, and `team.sync` is a barrier for them all. A team
/// beyond the batch works on whatever its scratch holds, and stores nothing.
template <algo::Number S, LinearShape Shape, algo::Team T>
class LinearTeam {
  using R = algo::LaneOf<S>;
  using Tile = algo::Tile<S>;
  using LuBlocking = algo::Blocking<S, Shape.n, Shape.lu_panel, Shape.columns>;
  using Blocking = algo::Blocking<S, Shape.n, Shape.panel, Shape.columns>;

 public:
  SHOAL_INLINE LinearTeam(const LinearCall& call, const TeamLayout& layout, T team, int thread, Index block,
                          std::byte* shared)
      : call_(call),
        layout_(layout),
        team_(team),
        crew_{thread, block * Shape.teams(), clipped(call.a.batch, block * Shape.teams(), Shape.teams())},
        index_(Shape.teams() == 1 ? 0 : thread / T::size),
        shared_(shared),
        own_(shared + index_ * layout.bytes),
        n_(static_cast<int>(call.a.rows)) {}

  SHOAL_INLINE void run() {
    const Operation operation = call_.operation;
    crew_.load(call_.a, {n_, n_}, stage(0, pitch()));
    if (augmented()) {
      for_own_rows([&](int i) SHOAL_INLINE_LAMBDA { load_async(a()(i, n_), call_.b.at<S>(member(), i)); });
    }
    wait_for_loads(team_);
    const R factor = prepare();
    team_.sync();

    if (eliminates(operation)) {
      algo::factor_lu<LuBlocking, Shape.narrowing>(team_, n_, augmented(), !augmented() && !is_determinant(operation),
                                                   a(), pivots());
    } else if (operation == Operation::cholesky) {
      failed_ = !algo::factor_cholesky<Blocking>(team_, n_, a());
    }
    if (is_determinant(operation)) {
      store_determinant(factor);
    } else {
      inspect_factors();
      substitute_and_store(factor);
    }

    R faults = algo::is_finite(input_bulk_) ? R(failed_ ? 1 : 0) : R(2 * T::size);
    if (team_.lockstep_any(faults != 0)) {
      faults = team_.sum(faults);
    }
    team_.sync();
    if (active()) {
      const Status status = algo::status_of<R>({faults < 2 * T::size, faults == 0, failure_of(operation)});
      finish_member<S>(call_, member(), status, team_.rank(), T::size);
    }
  }

 private:
  [[nodiscard]] SHOAL_INLINE int pitch() const {
    return Shape.n <= warp_size ? tile_pitch<S>(Shape.n, Shape.lu_panel) : layout_.pitch;
  }
  [[nodiscard]] SHOAL_INLINE bool augmented() const { return has_single_column(call_); }
  [[nodiscard]] SHOAL_INLINE bool active() const { return index_ < crew_.count; }
  [[nodiscard]] SHOAL_INLINE Index member() const { return crew_.begin + (active() ? index_ : 0); }
  [[nodiscard]] SHOAL_INLINE Tile a() const { return {reinterpret_cast<S*>(own_), pitch()}; }
  [[nodiscard]] SHOAL_INLINE int* pivots() const { return reinterpret_cast<int*>(own_ + layout_.pivots_offset); }
  [[nodiscard]] SHOAL_INLINE algo::Divisor<S>* divisors() const {
    return reinterpret_cast<algo::Divisor<S>*>(own_ + layout_.divisors_offset);
  }
  [[nodiscard]] SHOAL_INLINE Stage<S> stage(int offset, int row_pitch) const {
    return {reinterpret_cast<S*>(shared_ + offset), layout_.bytes / static_cast<int>(sizeof(S)), row_pitch};
  }

  template <class F>
  SHOAL_INLINE void for_own_rows(F f) const {
    SHOAL_NO_UNROLL
    for (int i = team_.rank(); i < n_; i += T::size) {
      f(i);
    }
  }

  /// Replaces each of a row's first `count` entries by `f(entry)`.
  template <class F>
  SHOAL_INLINE static void transform(S* row, int count, F f) {
    SHOAL_UNROLL_BY(4)
    for (int j = 0; j < count; ++j) {
      row[j] = f(row[j]);
    }
  }

  /// Of a row of A, by whole panels; its padding is zero.
  [[nodiscard]] SHOAL_INLINE R row_bulk(int i) const {
    R bulk = 0;
    SHOAL_NO_UNROLL
    for (int start = 0; start < n_ && start < Shape.n; start += Shape.panel) {
      bulk += algo::bulk_of(a().aligned_row(i, start), Shape.panel);
    }
    return bulk;
  }

  /// Makes A the matrix that is meant, padded with zeros, and screens it. Returns its safety factor.
  SHOAL_INLINE R prepare() {
    const int padded = (n_ + Shape.panel - 1) / Shape.panel * Shape.panel;
    const S scale = call_.shifted ? coefficient<S>(call_.scale, call_.common_scale, member()) : algo::one<S>();
    const S shift = call_.shifted ? coefficient<S>(call_.shift, call_.common_shift, member()) : algo::zero<S>();
    R bulk = 0;
    for_own_rows([&](int i) SHOAL_INLINE_LAMBDA {
      // The column of B waits in a register, so that it does not count toward A's size.
      const S beside = augmented() ? a()(i, n_) : algo::zero<S>();
      SHOAL_NO_UNROLL
      for (int j = n_; j < padded; ++j) {
        a()(i, j) = algo::zero<S>();
      }
      if (call_.shifted) {
        transform(&a()(i, 0), n_, [&](S entry) SHOAL_INLINE_LAMBDA { return entry * scale; });
        a()(i, i) = a()(i, i) + shift;
      }
      bulk += call_.a.region.side != 0 ? complete_row(i) : row_bulk(i);
      input_bulk_ = algo::add_bulk(beside, input_bulk_);
      a()(i, n_) = beside;
    });
    input_bulk_ += bulk;
    const R factor = is_made_safe(call_.operation) ? algo::safety_factor(team_.sum(bulk)) : R(1);
    if (factor != 1) {
      for_own_rows([&](int i) SHOAL_INLINE_LAMBDA {
        transform(&a()(i, 0), n_ + 1, [&](S entry) SHOAL_INLINE_LAMBDA { return entry * factor; });
      });
    }
    return factor;
  }

  /// Row i of the lower triangle and column i of the upper, from whichever was read. Returns their bulk.
  [[nodiscard]] SHOAL_INLINE R complete_row(int i) const {
    if (call_.a.region.gap != 0) {
      a()(i, i) = call_.diagonal.present() ? call_.diagonal.at<S>(member(), i) : algo::one<S>();
    }
    a()(i, i) = diagonal_entry(call_, a()(i, i));
    R bulk = algo::add_bulk(a()(i, i), R(0));
    const Tile given = call_.a.region.side > 0 ? a() : Tile{a().data, 1, pitch()};
    SHOAL_UNROLL_BY(4)
    for (int j = 0; j < i; ++j) {
      const S entry = lower_entry(call_, given(i, j));
      bulk = algo::add_bulk(entry, bulk);
      a()(i, j) = entry;
      a()(j, i) = algo::conj(entry);
    }
    return bulk;
  }

  SHOAL_INLINE void store_determinant(R factor) {
    if (team_.rank() == 0 && active()) {
      algo::Determinant<S> determinant;
      SHOAL_NO_UNROLL
      for (int k = 0; k < n_; ++k) {
        determinant.multiply(a()(k, k), pivots()[k] != k);
      }
      failed_ = !detail::store_determinant(call_, member(), determinant, factor);
    }
  }

  /// Checks the factors, and moves the pivots in or out.
  SHOAL_INLINE void inspect_factors() {
    for_own_rows([&](int i) SHOAL_INLINE_LAMBDA {
      failed_ |= !algo::is_regular(a()(i, i));
      divisors()[i] = algo::divisor_for(a()(i, i));
      if (call_.operation == Operation::lu_solve) {
        failed_ |= !take_pivot(call_, member(), i, pivots()[i]);
      } else if (call_.operation == Operation::lu_factor) {
        failed_ |= !algo::is_finite(row_bulk(i));
        if (active()) {
          call_.pivots.at<std::int32_t>(member(), i) = pivots()[i];
        }
      } else if (call_.operation == Operation::cholesky && call_.x.region.side == 0) {
        transform(&a()(i, i + 1), n_ - i - 1, [](S /*entry*/) SHOAL_INLINE_LAMBDA { return algo::zero<S>(); });
      }
    });
    team_.sync();
  }

  /// The factors count as one block of columns that needs no substitution.
  SHOAL_INLINE void substitute_and_store(R factor) {
    const bool apart = layout_.columns > 0;
    const int offset = apart ? layout_.columns_offset : static_cast<int>(augmented() ? n_ * sizeof(S) : 0);
    const Tile x{reinterpret_cast<S*>(own_ + offset), apart ? layout_.columns | 1 : pitch()};
    const int room = apart ? layout_.columns : n_;
    SHOAL_NO_UNROLL
    for (Index first = 0; first < call_.x.cols; first += room) {
      const Patch patch{n_, clipped(call_.x.cols, first, room), 0, first};
      if (apart) {
        take_columns(patch, x, factor);
      } else if (call_.operation == Operation::lu_solve) {
        algo::exchange_rows(pivots(), 0, team_.rank() == 0 ? n_ : 0, x);
        team_.sync();
      }
      if (!writes_factors(call_.operation)) {
        substitute(patch.cols, x, eliminates(call_.operation) && !apart);
      }
      if (augmented()) {
        store_single(x);
        return;
      }
      SHOAL_NO_UNROLL
      for (int j = team_.rank(); apart && j < patch.cols; j += T::size) {
        R bulk = 0;
        SHOAL_UNROLL_BY(4)
        for (int i = 0; i < n_; ++i) {
          bulk = algo::add_bulk(x(i, j), bulk);
        }
        failed_ |= !algo::is_finite(bulk);
      }
      crew_.store(call_.x, patch, stage(offset, x.row_stride));
      team_.sync();
    }
  }

  /// So few entries would not repay the crew's set-up.
  SHOAL_INLINE void store_single(Tile x) {
    for_own_rows([&](int i) SHOAL_INLINE_LAMBDA {
      failed_ |= !algo::is_finite(algo::add_bulk(x(i, 0), R(0)));
      if (active()) {
        call_.x.at<S>(member(), i) = x(i, 0);
      }
    });
  }

  /// Those of P B, where B is the identity for an inverse.
  SHOAL_INLINE void take_columns(Patch patch, Tile x, R factor) {
    if (call_.b.present()) {
      crew_.load(call_.b, patch, stage(layout_.columns_offset, x.row_stride));
      wait_for_loads(team_);
    }
    SHOAL_NO_UNROLL
    for (int j = team_.rank(); j < patch.cols; j += T::size) {
      if (call_.b.present()) {
        SHOAL_UNROLL_BY(4)
        for (int i = 0; i < n_; ++i) {
          input_bulk_ = algo::add_bulk(x(i, j), input_bulk_);
          x(i, j) = x(i, j) * factor;
        }
        algo::exchange_rows(pivots(), 0, call_.a.region.side == 0 ? n_ : 0, x.from(0, j));
      } else {
        int row = static_cast<int>(patch.col) + j;
        SHOAL_UNROLL_BY(4)
        for (int k = 0; k < n_; ++k) {
          // Row k is final once step k has been made.
          const int pivot = pivots()[k];
          x(k, j) = algo::from_real<S>(row == pivot ? factor : 0);
          row = row == k ? pivot : (row == pivot ? k : row);
        }
      }
    }
    team_.sync();
  }

  /// A column that has been `eliminated` along with A needs only U.
  SHOAL_INLINE void substitute(int cols, Tile x, bool eliminated) const {
    const int side = call_.a.region.side;
    if (side >= 0 && !eliminated) {
      algo::substitute<true, Blocking>(team_, n_, a(), side == 0 ? nullptr : divisors(), cols, x);
    }
    if (call_.operation != Operation::solve_triangular || side < 0) {
      conjugate_divisors();
      algo::substitute<false, Blocking>(team_, n_, a(), divisors(), cols, x);
      conjugate_divisors();
    }
  }

  /// Between those of L and of L^H.
  SHOAL_INLINE void conjugate_divisors() const {
    if (algo::is_complex<S> && call_.operation == Operation::cho_solve) {
      for_own_rows([&](int i) SHOAL_INLINE_LAMBDA { divisors()[i] = divisors()[i].conjugate(); });
      team_.sync();
    }
  }

  const LinearCall& call_;
  const TeamLayout& layout_;
  T team_;
  Crew<Shape.block_threads()> crew_;
  int index_;
  std::byte* shared_;
  std::byte* own_;
  int n_;
  R input_bulk_ = 0;  ///< Of what this thread has seen, as is `failed_`.
  bool failed_ = false;
};

}  // namespace shoal::detail::cuda
