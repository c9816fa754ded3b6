// A LinearCall other than `cholesky` on one member, by rows. The steps and statuses are those of `run_in_lanes`.
#pragma once

#include "core/linear_lanes.hpp"
#include "core/patch.hpp"
#include "cpu/rows/column.hpp"
#include "cpu/rows/lu.hpp"
#include "cpu/rows/moves.hpp"
#include "shoal/algo/lane/groups.hpp"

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
    const AlignedParts<5> parts = layout(n_, columns_);
    a_ = {parts.at<S>(scratch, 0), ByRows<S>::pitch_for(n_)};
    x_ = {parts.at<S>(scratch, 1), ByRows<S>::pitch_for(std::min<Index>(columns_, most_columns))};
    divisors_ = parts.at<algo::Divisor<S>>(scratch, 2);
    pivots_ = parts.at<int>(scratch, 3);
    sums_ = parts.at<std::byte>(scratch, 4);
    turned_ =
        has_single_column(call) && !eliminates(call.operation) && MemberView<S>(call.a, 0).transposed().lies_by_rows();
    const Index bytes = Index{sizeof(S)} * n_ * n_;
    fetches_ahead_ = !eliminates(call.operation) && bytes <= (80 << 10) && call.a.batch * bytes > (16 << 20);
  }

  [[nodiscard]] Status run(Index b) const {
    const Operation operation = call_.operation;
    const Outcome outcome = eliminates(operation) ? eliminate(b) : substitute_given(b);
    return algo::status_of<R>({outcome.finite, outcome.succeeded, failure_of(operation)});
  }

 private:
  /// Right-hand sides at a time. `invert` takes all at once, so the route's largest n must not exceed this.
  static constexpr int most_columns = 256;

  struct Outcome {
    bool finite;
    bool succeeded;
  };

  static AlignedParts<5> layout(Index n, Index columns) {
    return AlignedParts<5>({padded_bytes<S>(n, n), padded_bytes<S>(n, std::min<Index>(columns, most_columns)),
                            n * sizeof(algo::Divisor<S>), n * sizeof(int), Solves::work_bytes(n)});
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
    const bool regular = RowLu<S>(a_, n_, divisors_).factor(pivots_);
    if (is_determinant(call_.operation)) {
      return {true, MemberIo<S>{call_, b}.store_determinant(factors(), factor)};
    }
    if (call_.operation == Operation::lu_factor) {
      MemberView<S>(call_.x, b).store(a_, n_, n_);
      MemberIo<S>{call_, b}.store_pivots(factors());
      return {true, regular};  // An overflow spreads down its column or along its row, and so to a pivot.
    }
    if (call_.operation == Operation::inv) {
      return {true, regular && invert(b, factor)};
    }
    const Outcome solved = solve(b, a_, factor);
    return {solved.finite, regular && solved.succeeded};
  }

  /// Every entry off the diagonal is multiplied into the solution, so they are screened only if that is not finite.
  [[nodiscard]] Outcome substitute_given(Index b) const {
    const MemberView<S> given(call_.a, b);
    const MemberView<S> lines = turned_ ? given.transposed() : given;
    const ByRows<S> a = lines.lies_by_rows() ? lines.rows() : a_;
    if (!lines.lies_by_rows()) {
      given.load(a_, n_, n_);
    }
    const int stored = has_unit_diagonal() ? 0 : n_;
    bool known_regular = false;
    if constexpr (algo::is_complex<S>) {
      known_regular = make_complex_divisors(b, a, stored);
    } else {
      for (int k = 0; !has_single_column(call_) && k < stored; ++k) {
        divisors_[k] = algo::divisor_for(diagonal_of(b, a, k));
      }
    }
    const bool valid = call_.operation != Operation::lu_solve || MemberIo<S>{call_, b}.load_pivots(factors());
    Outcome outcome = solve(b, a, 1);
    outcome.succeeded &= valid;
    for (int k = 0; !known_regular && k < stored; ++k) {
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

  /// Singly, they would take as many instructions as a short substitution. Returns whether all entries are regular.
  [[nodiscard]] bool make_complex_divisors(Index b, ByRows<S> a, int count) const {
    using P = Pack<R>;
    bool regular = true;
    for (int first = 0; first < count; first += P::width) {
      const int lanes = std::min(P::width, count - first);
      const auto gather = [&](auto entry) SHOAL_INLINE_LAMBDA {
        const auto at = [&](int k) SHOAL_INLINE_LAMBDA { return entry(first + std::min(k, lanes - 1)); };
        return algo::Complex<P>{Strips::pattern([&](int k) SHOAL_INLINE_LAMBDA { return at(k).re; }),
                                Strips::pattern([&](int k) SHOAL_INLINE_LAMBDA { return at(k).im; })};
      };
      const auto entries = call_.diagonal.present()
                               ? gather([&](int k) SHOAL_INLINE_LAMBDA { return given_diagonal(b, k); })
                               : gather([&](int k) SHOAL_INLINE_LAMBDA { return a(k, k); });
      regular &= !any(!algo::is_regular(entries));
      const auto all = algo::divisor_for(entries);
      for (int k = 0; k < lanes; ++k) {
        const auto lane = [k](const algo::Complex<P>& x)
                              SHOAL_INLINE_LAMBDA { return S{x.re.v.data[k], x.im.v.data[k]}; };
        divisors_[first + k] = {lane(all.scaled), lane(all.inverse), all.down.v.data[k]};
      }
    }
    return regular;
  }

  [[nodiscard]] SHOAL_INLINE S diagonal_of(Index b, ByRows<S> a, int k) const {
    return call_.diagonal.present() ? given_diagonal(b, k) : a(k, k);
  }

  [[nodiscard, gnu::noinline]] S given_diagonal(Index b, int k) const { return call_.diagonal.at<S>(b, k); }

  [[nodiscard]] bool has_unit_diagonal() const { return call_.a.region.gap != 0 && !call_.diagonal.present(); }

  /// With the factors `a` of `factor` A. One right-hand side is kept as a row. Whatever is not finite spreads to the
  /// unknowns that are found last, so B is screened only if they are not finite.
  [[nodiscard]] Outcome solve(Index b, ByRows<S> a, R factor) const {
    const bool single = has_single_column(call_);
    const auto view = [&](const Operand& operand, Index first) SHOAL_INLINE_LAMBDA {
      const MemberView<S> columns = MemberView<S>(operand, b).from(0, first);
      return single ? columns.transposed() : columns;
    };
    const int rows = single ? 1 : n_;
    const bool ends_below = call_.a.region.side > 0 && call_.operation != Operation::cho_solve;
    const ByRows<S> found_last = x_.from(ends_below ? rows - 1 : 0, 0);
    Outcome outcome{true, true};
    for (Index first = 0; first < columns_; first += most_columns) {
      const int cols = single ? n_ : clipped(columns_, first, most_columns);
      view(call_.b, first).load(x_, rows, cols);
      multiply(x_, rows, cols, factor);
      conjugate_if(call_.conjugate, rows, cols);
      single ? substitute_column(b, a) : substitute_columns(b, a, first, cols);
      conjugate_if(call_.conjugate, rows, cols);
      if (algo::is_finite(found_last.bulk(1, cols))) {
        view(call_.x, first).store(x_, rows, cols);
      } else {
        view(call_.b, first).load(x_, rows, cols);
        outcome = {outcome.finite && algo::is_finite(x_.bulk(rows, cols)), false};
      }
    }
    return outcome;
  }

  /// A^-1 = U^-1 L^-1 P. With P left to the end, L^-1 is a triangle and takes a third of the work. Returns whether the
  /// inverse is finite.
  [[nodiscard]] bool invert(Index b, R factor) const {
    x_.clear(n_, n_);
    std::array<int, most_columns> places;
    for (int k = 0; k < n_; ++k) {
      x_(k, k) = algo::from_real<S>(factor);
      places[k] = k;
    }
    for (int k = 0; k < n_; k += Products::tile_cols) {
      Products::substitute(Coefficients<S>::of(a_.from(k, k)), {}, x_.from(k, k), n_ - k,
                           std::min(Products::tile_cols, n_ - k));
    }
    Products::substitute_upper(Coefficients<S>::of(a_), {divisors_}, x_, n_, n_);
    for (int k = 0; k < n_; ++k) {
      std::swap(places[k], places[pivots_[k]]);
    }
    algo::for_groups<4>(0, n_, [&, from = x_, to = a_, n = n_]<int Rows>(int i) SHOAL_INLINE_LAMBDA {
      for (int j = 0; j < n; ++j) {
        SHOAL_UNROLL_FIXED
        for (int r = 0; r < Rows; ++r) {
          std::memcpy(&to(i + r, places[j]), &from(i + r, j), sizeof(S));
        }
      }
    });
    MemberView<S>(call_.x, b).store(a_, n_, n_);
    return algo::is_finite(x_.bulk(1, n_));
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
    const bool fetches = fetches_after(b) && a.data != a_.data;
    const Index next = fetches ? call_.a.member<S>(b + 1) - call_.a.member<S>(b) : 0;
    const auto substitute = [&]<bool Lower>(std::bool_constant<Lower>, bool by_columns,
                                            Index ahead) SHOAL_INLINE_LAMBDA {
      const auto divide = divide_unless(diagonal(Lower).is_unit());
      by_columns ? Solves::template substitute<Lower, true>(a, divide, x, n_, sums_, ahead)
                 : Solves::template substitute<Lower, false>(a, divide, x, n_, sums_, ahead);
    };
    if (side >= 0) {
      substitute(std::true_type(), turned_, next);
    }
    // Conjugating x, and not L, leaves plain products.
    const bool adjoint = call_.operation == Operation::cho_solve;
    conjugate_if(adjoint, 1, n_);
    if (side <= 0 || adjoint) {
      substitute(std::false_type(), turned_ != adjoint, adjoint ? 0 : next);
    }
    conjugate_if(adjoint, 1, n_);
  }

  SHOAL_INLINE void conjugate_if(bool wanted, int rows, int cols) const {
    x_.transform(algo::is_complex<S> && wanted ? rows : 0, cols,
                 [](Strips y) SHOAL_INLINE_LAMBDA { return y.conjugate(); });
  }

  /// The result's memory and the next member's can be fetched between the columns of tiles.
  void substitute_columns(Index b, ByRows<S> a, Index first, int cols) const {
    if (!fetches_after(b)) {
      return substitute_rows(a, x_, cols);
    }
    const auto runs = [&](const Operand& x, Index k) { return MemberView<S>(x, k).from(0, first).runs(n_, cols); };
    const auto turns = static_cast<int>(divide_up(cols, Products::tile_cols));
    Lookahead sides(runs(call_.b, b + 1), runs(call_.x, b), turns);
    Lookahead given(MemberView<S>(call_.a, b + 1).runs(n_, n_), {}, turns);
    for (int j = 0; j < cols; j += Products::tile_cols) {
      sides.fetch();
      given.fetch();
      substitute_rows(a, x_.from(0, j), std::min(cols - j, Products::tile_cols));
    }
  }

  void substitute_rows(ByRows<S> a, ByRows<S> x, int cols) const {
    const int side = call_.a.region.side;
    for (int k = 0; side == 0 && k < n_; ++k) {
      x.swap_rows(k, pivots_[k], cols);
    }
    if (side >= 0) {
      Products::substitute(Coefficients<S>::of(a), diagonal(true), x, n_, cols);
    }
    if (side <= 0) {
      Products::substitute_upper(Coefficients<S>::of(a), diagonal(false), x, n_, cols);
    } else if (call_.operation == Operation::cho_solve) {
      Products::substitute_upper(Coefficients<S>::adjoint_of(a), {divisors_, 1, true}, x, n_, cols);
    }
  }

  [[nodiscard]] bool fetches_after(Index b) const { return fetches_ahead_ && b + 1 < call_.a.batch; }

  const LinearCall& call_;
  int n_;
  Index columns_;
  ByRows<S> a_{};
  ByRows<S> x_{};
  algo::Divisor<S>* divisors_ = nullptr;
  int* pivots_ = nullptr;
  std::byte* sums_ = nullptr;
  bool turned_ = false;  ///< Whether given factors are read where they lie by columns.
  /// Whether given factors come from memory, and in rows too short for the processor to get ahead by itself.
  bool fetches_ahead_ = false;
};

}  // namespace shoal::detail::SHOAL_ISA
