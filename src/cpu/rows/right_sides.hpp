// Solves for the right-hand sides of one member with its triangular factors.
//
// A single one is kept as a row. Whatever is not finite spreads to the unknowns that are found last, so B is screened
// only if they are not finite.
#pragma once

#include "core/linear_call.hpp"
#include "core/patch.hpp"
#include "cpu/rows/column.hpp"
#include "cpu/rows/moves.hpp"
#include "cpu/rows/products.hpp"

namespace shoal::detail::SHOAL_ISA {

SHOAL_INLINE bool has_unit_diagonal(const LinearCall& call) {
  return call.a.region.gap != 0 && !call.diagonal.present();
}

template <algo::Number S>
struct RowFactors {
  ByRows<S> lines;
  const int* pivots;
  const algo::Divisor<S>* divisors;
  ByRows<S> diagonal;         ///< Its entries (k, k).
  bool turned = false;        ///< Whether `lines` are columns.
  bool fetches_next = false;  ///< Whether the next member is to be fetched meanwhile.
};

template <algo::Number S>
class RightSides {
  using R = algo::LaneOf<S>;
  using Products = RowProducts<S>;
  using Solves = ColumnSolves<S>;

 public:
  static std::size_t scratch_bytes(Index n, Index columns) {
    return columns == 1 ? aligned_size(padded_bytes<S>(1, n)) + Solves::work_bytes(n)
                        : padded_bytes<S>(n, std::min<Index>(columns, most_columns));
  }

  /// A single real division is quicker than making a divisor.
  static bool needs_divisors(const LinearCall& call) { return algo::is_complex<S> || !has_single_column(call); }

  RightSides(const LinearCall& call, std::byte* scratch)
      : call_(call),
        n_(static_cast<int>(call.a.rows)),
        x_{reinterpret_cast<S*>(scratch), ByRows<S>::pitch_for(std::min<Index>(call.b.cols, most_columns))},
        sums_(scratch + aligned_size(padded_bytes<S>(1, n_))) {}

  /// With the factors of `factor` A.
  [[nodiscard]] algo::Outcome<R> solve(Index b, const RowFactors<S>& factors, R factor) const {
    algo::Outcome<R> outcome{true, true, Status::singular};
    const MemberView<S> sides(call_.b, b);
    const MemberView<S> solutions(call_.x, b);
    const auto solve_part = [&](const MemberView<S>& from, const MemberView<S>& to, int rows, int cols,
                                auto substitute) SHOAL_INLINE_LAMBDA {
      from.load(x_, rows, cols);
      x_.multiply(rows, cols, factor);
      conjugate_if(call_.conjugate, rows, cols);
      substitute();
      conjugate_if(call_.conjugate, rows, cols);
      const bool ends_below = call_.a.region.side > 0 && call_.operation != Operation::cho_solve;
      if (algo::is_finite(x_.from(ends_below ? rows - 1 : 0, 0).bulk(1, cols))) {
        to.store(x_, rows, cols);
      } else {
        from.load(x_, rows, cols);
        outcome.finite &= algo::is_finite(x_.bulk(rows, cols));
        outcome.succeeded = false;
      }
    };
    if (has_single_column(call_)) {
      solve_part(sides.transposed(), solutions.transposed(), 1, n_, [&] { substitute_single(b, factors); });
      return outcome;
    }
    for (Index first = 0; first < call_.b.cols; first += most_columns) {
      const int cols = clipped(call_.b.cols, first, most_columns);
      solve_part(sides.from(0, first), solutions.from(0, first), n_, cols, [&] {
        if (factors.fetches_next && call_.b.cols <= most_columns) {
          Lookahead ahead = look_ahead(b + 1, cols);
          substitute_several(factors, cols, &ahead);
        } else {
          substitute_several(factors, cols, nullptr);
        }
      });
    }
    return outcome;
  }

 private:
  static constexpr int most_columns = 256;  ///< At a time.

  /// The diagonal of the lower triangle, or of the upper.
  [[nodiscard]] Diagonal<S> diagonal(const RowFactors<S>& factors, bool lower) const {
    return {has_unit_diagonal(call_) || (lower && call_.a.region.side == 0) ? nullptr : factors.divisors};
  }

  void substitute_single(Index b, const RowFactors<S>& factors) const {
    const int side = call_.a.region.side;
    S* const x = x_.data;
    for (int k = 0; side == 0 && k < n_; ++k) {
      std::swap(x[k], x[factors.pivots[k]]);
    }
    const Index next = factors.fetches_next ? call_.a.member<S>(b + 1) - call_.a.member<S>(b) : 0;
    if (side >= 0) {
      substitute_triangle<true>(factors, factors.turned, next);
    }
    // Conjugating x, and not L, leaves plain products.
    const bool adjoint = call_.operation == Operation::cho_solve;
    conjugate_if(adjoint, 1, n_);
    if (side <= 0 || adjoint) {
      substitute_triangle<false>(factors, factors.turned != adjoint, adjoint ? 0 : next);
    }
    conjugate_if(adjoint, 1, n_);
  }

  template <bool Lower>
  SHOAL_INLINE void substitute_triangle(const RowFactors<S>& factors, bool by_columns, Index next) const {
    const Diagonal<S> own = diagonal(factors, Lower);
    const auto divide = [own, entries = factors.diagonal](S y, int k) SHOAL_INLINE_LAMBDA {
      if constexpr (algo::is_complex<S>) {
        return own.is_unit() ? y : own.divisors[k].divide(y);
      } else {  // An infinite entry becomes NaN, and so shows in the solution as a zero does.
        return own.is_unit() ? y : y / (entries(k, k) + 0 * entries(k, k));
      }
    };
    by_columns ? Solves::template substitute<Lower, true>(factors.lines, divide, x_.data, n_, sums_, next)
               : Solves::template substitute<Lower, false>(factors.lines, divide, x_.data, n_, sums_, next);
  }

  void substitute_several(const RowFactors<S>& factors, int cols, Lookahead* ahead) const {
    const int side = call_.a.region.side;
    for (int k = 0; side == 0 && k < n_; ++k) {
      x_.swap_rows(k, factors.pivots[k], cols);
    }
    const auto a = factors.turned ? Coefficients<S>::transpose_of(factors.lines) : Coefficients<S>::of(factors.lines);
    if (side >= 0) {
      Products::substitute(a, diagonal(factors, true), x_, n_, cols, ahead);
    }
    if (side <= 0) {
      Products::substitute_upper(a, diagonal(factors, false), x_, n_, cols, ahead);
    } else if (call_.operation == Operation::cho_solve) {
      Products::substitute_upper(a.adjoint(), {factors.divisors, 1, true}, x_, n_, cols, ahead);
    }
  }

  /// To the factors and so many columns of member b, in a turn for each tile.
  [[nodiscard]] SHOAL_INLINE Lookahead look_ahead(Index b, int cols) const {
    const auto tiles = static_cast<int>(divide_up(cols, Products::tile_cols)) * (n_ / Products::tile_rows);
    const auto runs = [&](const Operand& x, int count)
                          SHOAL_INLINE_LAMBDA { return MemberView<S>(x, b).runs(n_, count); };
    return {runs(call_.b, cols), runs(call_.x, call_.x.data == call_.b.data ? 0 : cols),
            call_.operation == Operation::solve_triangular ? tiles : 2 * tiles, runs(call_.a, n_)};
  }

  SHOAL_INLINE void conjugate_if(bool wanted, int rows, int cols) const { x_.conjugate(wanted ? rows : 0, cols); }

  const LinearCall& call_;
  int n_;
  ByRows<S> x_;
  std::byte* sums_;
};

}  // namespace shoal::detail::SHOAL_ISA
