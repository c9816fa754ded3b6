// A LinearCall on one member, by rows. The steps and statuses are those of `run_in_lanes`.
#pragma once

#include "core/linear_lanes.hpp"
#include "core/patch.hpp"
#include "cpu/rows/column.hpp"
#include "cpu/rows/factors.hpp"
#include "cpu/rows/moves.hpp"

namespace shoal::detail::SHOAL_ISA {

template <algo::Number S>
class RowLinear {
  using R = algo::LaneOf<S>;
  using Strips = Strip<S>;
  using Products = RowProducts<S>;
  using Solves = ColumnSolves<S>;

 public:
  static std::size_t scratch_bytes(const Problem& problem) {
    return layout(problem.n, result_columns(problem)).bytes();
  }

  RowLinear(const LinearCall& call, std::byte* scratch)
      : call_(call), n_(static_cast<int>(call.a.rows)), columns_(call.operation == Operation::inv ? n_ : call.b.cols) {
    const AlignedParts<4> parts = layout(n_, columns_);
    a_ = {parts.at<S>(scratch, 0), ByRows<S>::pitch_for(n_)};
    x_ = {parts.at<S>(scratch, 1), ByRows<S>::pitch_for(std::min<Index>(columns_, most_columns))};
    divisors_ = parts.at<algo::Divisor<S>>(scratch, 2);
    pivots_ = parts.at<int>(scratch, 3);
  }

  [[nodiscard]] Status run(Index b) const {
    const Operation operation = call_.operation;
    const Outcome outcome = eliminates(operation)              ? eliminate(b)
                            : operation == Operation::cholesky ? take_root(b)
                                                               : substitute_given(b);
    return algo::status_of<R>({outcome.finite, outcome.succeeded, failure_of(operation)});
  }

 private:
  /// Right-hand sides at a time.
  static constexpr int most_columns = 256;

  struct Outcome {
    bool finite;
    bool succeeded;
  };

  static AlignedParts<4> layout(Index n, Index columns) {
    return AlignedParts<4>({padded_bytes<S>(n, n), padded_bytes<S>(n, std::min<Index>(columns, most_columns)),
                            n * sizeof(algo::Divisor<S>), n * sizeof(int)});
  }

  /// With the matrix transposed, which serves for its diagonal.
  [[nodiscard]] algo::Factors<S> factors() const {
    return {{a_.data, n_, static_cast<int>(a_.pitch)}, pivots_, divisors_};
  }

  static void multiply(ByRows<S> x, int rows, int cols, R factor) {
    x.transform(factor == 1 ? 0 : rows, cols,
                [&](Strips y) SHOAL_INLINE_LAMBDA { return Strips{y.v * Pack<R>(factor)}; });
  }

  [[nodiscard]] Outcome eliminate(Index b) const {
    MemberView<S>(call_.a, b).load(a_, n_, n_);
    if (call_.shifted) {
      const auto scale = Strips::spread(coefficient<S>(call_.scale, call_.common_scale, b));
      const S shift = coefficient<S>(call_.shift, call_.common_shift, b);
      a_.transform(n_, n_, [&](Strips y) SHOAL_INLINE_LAMBDA { return y.times(scale); });
      for (int k = 0; k < n_; ++k) {
        a_(k, k) = a_(k, k) + shift;
      }
    }
    const R bulk = a_.bulk(n_, n_);
    if (!algo::is_finite(bulk)) {
      return {false, false};
    }
    const R factor = is_made_safe(call_.operation) ? algo::safety_factor(bulk) : 1;
    multiply(a_, n_, n_, factor);
    const bool regular = RowFactors<S>(a_, n_, divisors_).factor_lu(pivots_);
    if (is_determinant(call_.operation)) {
      return {true, MemberIo<S>{call_, b}.store_determinant(factors(), factor)};
    }
    if (call_.operation == Operation::lu_factor) {
      MemberView<S>(call_.x, b).store(a_, n_, n_);
      MemberIo<S>{call_, b}.store_pivots(factors());
      return {true, regular && algo::is_finite(a_.bulk(n_, n_))};
    }
    const Outcome solved = solve(b, a_, factor);
    return {solved.finite, regular && solved.succeeded};
  }

  /// The transpose of A is U^H U, with U = L^T. Whatever is not finite spreads to a pivot, so only a failure is
  /// screened.
  [[nodiscard]] Outcome take_root(Index b) const {
    const auto load = [&] {
      MemberView<S>(call_.a, b).transposed().load(a_, n_, n_);
      for (int k = 0; algo::is_complex<S> && k < n_; ++k) {
        a_(k, k) = algo::from_real<S>(algo::real(a_(k, k)));
      }
    };
    load();
    if (!RowFactors<S>(a_, n_, divisors_).factor_cholesky()) {
      load();
      return {algo::is_finite(a_.bulk(n_, n_)), false};
    }
    MemberView<S>(call_.x, b).transposed().store(a_, n_, n_);
    return {true, true};
  }

  /// Every entry off the diagonal is multiplied into the solution, so they are screened only if that is not finite.
  [[nodiscard]] Outcome substitute_given(Index b) const {
    const MemberView<S> given(call_.a, b);
    const ByRows<S> a = given.lies_by_rows() ? given.rows() : a_;
    if (!given.lies_by_rows()) {
      given.load(a_, n_, n_);
    }
    const int stored = has_unit_diagonal() ? 0 : n_;
    for (int k = 0; (algo::is_complex<S> || !has_single_column(call_)) && k < stored; ++k) {
      divisors_[k] = algo::divisor_for(diagonal_of(b, a, k));
    }
    const bool valid = call_.operation != Operation::lu_solve || MemberIo<S>{call_, b}.load_pivots(factors());
    Outcome outcome = solve(b, a, 1);
    outcome.succeeded &= valid;
    for (int k = 0; k < stored; ++k) {
      if (const S entry = diagonal_of(b, a, k); !algo::is_regular(entry)) {
        outcome = {outcome.finite && algo::is_finite(algo::add_bulk(entry, R(0))), false};
      }
    }
    if (!outcome.succeeded || columns_ == 0) {
      given.load(a_, n_, n_);
      outcome.finite &= algo::is_finite(a_.bulk(n_, n_));
    }
    return outcome;
  }

  [[nodiscard]] SHOAL_INLINE S diagonal_of(Index b, ByRows<S> a, int k) const {
    return call_.diagonal.present() ? given_diagonal(b, k) : a(k, k);
  }

  [[nodiscard, gnu::noinline]] S given_diagonal(Index b, int k) const { return call_.diagonal.at<S>(b, k); }

  [[nodiscard]] bool has_unit_diagonal() const { return call_.a.region.gap != 0 && !call_.diagonal.present(); }

  /// With the factors `a` of `factor` A. One right-hand side is kept as a row.
  [[nodiscard]] Outcome solve(Index b, ByRows<S> a, R factor) const {
    const bool single = has_single_column(call_);
    const auto view = [&](const Operand& operand, Index first) SHOAL_INLINE_LAMBDA {
      const MemberView<S> columns = MemberView<S>(operand, b).from_column(first);
      return single ? columns.transposed() : columns;
    };
    R input_bulk = 0;
    R result_bulk = 0;
    for (Index first = 0; first < columns_; first += most_columns) {
      const int rows = single ? 1 : n_;
      const int cols = single ? n_ : clipped(columns_, first, most_columns);
      const auto conjugate = [&]() SHOAL_INLINE_LAMBDA {
        x_.transform(algo::is_complex<S> && call_.conjugate ? rows : 0, cols,
                     [](Strips y) SHOAL_INLINE_LAMBDA { return y.conjugate(); });
      };
      if (call_.operation == Operation::inv) {
        x_.transform(rows, cols, [](Strips) SHOAL_INLINE_LAMBDA { return Strips::zero(); });
        for (int k = 0; k < cols; ++k) {
          x_(first + k, k) = algo::from_real<S>(factor);
        }
      } else {
        view(call_.b, first).load(x_, rows, cols);
        input_bulk += x_.bulk(rows, cols);
        multiply(x_, rows, cols, factor);
      }
      conjugate();
      single ? substitute_column(b, a) : substitute_rows(a, cols);
      conjugate();
      result_bulk += x_.bulk(rows, cols);
      view(call_.x, first).store(x_, rows, cols);
    }
    return {algo::is_finite(input_bulk), algo::is_finite(result_bulk)};
  }

  /// The diagonal of the lower triangle, or of the upper.
  [[nodiscard]] Diagonal<S> diagonal(bool lower) const {
    return {has_unit_diagonal() || (lower && call_.a.region.side == 0) ? nullptr : divisors_};
  }

  /// A single real division is quicker than making a divisor.
  void substitute_column(Index b, ByRows<S> a) const {
    const auto divide_unless = [&](bool unit) {
      return [=, this](S y, int k) SHOAL_INLINE_LAMBDA {
        if constexpr (algo::is_complex<S>) {
          return unit ? y : divisors_[k].divide(y);
        } else {
          return unit ? y : y / diagonal_of(b, a, k);
        }
      };
    };
    const int side = call_.a.region.side;
    S* const x = x_.data;
    for (int k = 0; side == 0 && k < n_; ++k) {
      std::swap(x[k], x[pivots_[k]]);
    }
    if (side >= 0) {
      Solves::template substitute<true>(a, divide_unless(diagonal(true).is_unit()), x, n_);
    }
    if (side <= 0) {
      Solves::template substitute<false>(a, divide_unless(diagonal(false).is_unit()), x, n_);
    } else if (call_.operation == Operation::cho_solve) {
      Solves::substitute_adjoint(a, divide_unless(false), x, n_);
    }
  }

  void substitute_rows(ByRows<S> a, int cols) const {
    const int side = call_.a.region.side;
    for (int k = 0; side == 0 && k < n_; ++k) {
      x_.swap_rows(k, pivots_[k], cols);
    }
    if (side >= 0) {
      Products::substitute(Coefficients<S>::of(a), diagonal(true), x_, n_, cols);
    }
    if (side <= 0) {
      Products::substitute_upper(Coefficients<S>::of(a), diagonal(false), x_, n_, cols);
    } else if (call_.operation == Operation::cho_solve) {
      Products::substitute_upper(Coefficients<S>::adjoint_of(a), {divisors_, 1, true}, x_, n_, cols);
    }
  }

  const LinearCall& call_;
  int n_;
  Index columns_;
  ByRows<S> a_{};
  ByRows<S> x_{};
  algo::Divisor<S>* divisors_ = nullptr;
  int* pivots_ = nullptr;
};

}  // namespace shoal::detail::SHOAL_ISA
