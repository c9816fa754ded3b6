// A LinearCall that starts with Gaussian elimination, on one member, by rows. The statuses are those of `run_in_lanes`.
#pragma once

#include "core/linear_lanes.hpp"
#include "core/routing.hpp"
#include "cpu/rows/lu.hpp"
#include "cpu/rows/right_sides.hpp"

namespace shoal::detail::SHOAL_ISA {

template <algo::Number S>
class RowElimination {
  using R = algo::LaneOf<S>;
  using Strips = Strip<S>;
  using Products = RowProducts<S>;

 public:
  static std::size_t scratch_bytes(const Problem& problem) {
    return layout(problem.operation, problem.n, problem.columns).bytes();
  }

  RowElimination(const LinearCall& call, std::byte* scratch)
      : RowElimination(call, layout(call.operation, call.a.rows, call.b.cols), scratch) {}

  [[nodiscard]] Status run(Index b) const {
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
      return Status::nonfinite;
    }
    const R factor = is_made_safe(call_.operation) ? algo::safety_factor(bulk) : 1;
    a_.multiply(n_, n_, factor);
    const bool regular = RowLu<S>(a_, n_, divisors_).factor(pivots_);
    const algo::Factors<S> transposed{{a_.data, n_, static_cast<int>(a_.pitch)}, pivots_, divisors_};
    algo::Outcome<R> outcome{true, regular, Status::singular};
    if (is_determinant(call_.operation)) {
      outcome.succeeded = MemberIo<S>{call_, b}.store_determinant(transposed, factor);
    } else if (call_.operation == Operation::lu_factor) {
      // An overflow spreads down its column or along its row, and so to a pivot.
      MemberView<S>(call_.x, b).store(a_, n_, n_);
      MemberIo<S>{call_, b}.store_pivots(transposed);
    } else if (call_.operation == Operation::inv) {
      outcome.succeeded = regular && invert(b, factor);
    } else {
      outcome = sides_.solve(b, {a_, pivots_, divisors_, a_}, factor);
      outcome.succeeded &= regular;
    }
    return algo::status_of<R>(outcome);
  }

 private:
  RowElimination(const LinearCall& call, const AlignedParts<4>& parts, std::byte* scratch)
      : call_(call),
        n_(static_cast<int>(call.a.rows)),
        a_{parts.at<S>(scratch, 0), ByRows<S>::pitch_for(n_)},
        inverse_{parts.at<S>(scratch, 1), a_.pitch},
        sides_(call, parts.at<std::byte>(scratch, 1)),
        divisors_(parts.at<algo::Divisor<S>>(scratch, 2)),
        pivots_(parts.at<int>(scratch, 3)) {}

  static AlignedParts<4> layout(Operation operation, Index n, Index columns) {
    const std::size_t square = padded_bytes<S>(n, n);
    return AlignedParts<4>({square, operation == Operation::inv ? square : RightSides<S>::scratch_bytes(n, columns),
                            n * sizeof(algo::Divisor<S>), n * sizeof(int)});
  }

  /// A^-1 = U^-1 L^-1 P. With P left to the end, L^-1 is a triangle and takes a third of the work. Returns whether the
  /// inverse is finite.
  [[nodiscard]] bool invert(Index b, R factor) const {
    inverse_.clear(n_, n_);
    std::array<int, cpu_rows_limit> places;
    for (int k = 0; k < n_; ++k) {
      inverse_(k, k) = algo::from_real<S>(factor);
      places[k] = k;
    }
    for (int k = 0; k < n_; k += Products::tile_cols) {
      Products::substitute(Coefficients<S>::of(a_.from(k, k)), {}, inverse_.from(k, k), n_ - k,
                           std::min(Products::tile_cols, n_ - k));
    }
    Products::substitute_upper(Coefficients<S>::of(a_), {divisors_}, inverse_, n_, n_);
    for (int k = 0; k < n_; ++k) {
      std::swap(places[k], places[pivots_[k]]);
    }
    algo::for_groups<4>(0, n_, [&, from = inverse_, to = a_, n = n_]<int Rows>(int i) SHOAL_INLINE_LAMBDA {
      for (int j = 0; j < n; ++j) {
        SHOAL_UNROLL_FIXED
        for (int r = 0; r < Rows; ++r) {
          std::memcpy(&to(i + r, places[j]), &from(i + r, j), sizeof(S));
        }
      }
    });
    MemberView<S>(call_.x, b).store(a_, n_, n_);
    return algo::is_finite(inverse_.bulk(1, n_));
  }

  const LinearCall& call_;
  int n_;
  ByRows<S> a_;
  ByRows<S> inverse_;
  RightSides<S> sides_;  ///< In the same scratch as `inverse_`.
  algo::Divisor<S>* divisors_;
  int* pivots_;
};

}  // namespace shoal::detail::SHOAL_ISA
