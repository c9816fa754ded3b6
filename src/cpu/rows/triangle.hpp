// A TriangleCall on one member, by rows.
//
// Entry (i, j) of L^H L is the product of columns i and j of L, so L is kept in panels of columns, each packed by
// itself. The rows of the product that go with one panel are finished and stored while they are in the nearest cache.
#pragma once

#include "core/triangle_call.hpp"
#include "cpu/rows/moves.hpp"
#include "cpu/rows/products.hpp"

namespace shoal::detail::SHOAL_ISA {

template <algo::Number S>
class RowTriangle {
  using R = algo::LaneOf<S>;
  using Strips = Strip<S>;
  using Products = RowProducts<S>;
  static constexpr int size = Strips::size;
  static constexpr int width = Products::panel_cols;

 public:
  static std::size_t scratch_bytes(const Problem& problem) { return layout(problem.n).bytes(); }

  RowTriangle(const TriangleCall& call, std::byte* scratch)
      : call_(call),
        n_(static_cast<int>(call.a.rows)),
        height_(height_for(n_)),
        panels_(layout(n_).template at<S>(scratch, 0)),
        other_{layout(n_).template at<S>(scratch, 1), ByRows<S>::pitch_for(n_)},
        divisors_(layout(n_).template at<algo::Divisor<S>>(scratch, 2)),
        fetches_ahead_(Lookahead::pays(call.a)) {}

  [[nodiscard]] Status run(Index b) const {
    const MemberView<S> a = MemberView<S>(call_.a, b).within(lower);
    const MemberView<S> x = MemberView<S>(call_.x, b).within(lower);
    if (call_.copies_rest()) {
      const Region rest{call_.opposite ? 1 : -1, 1};
      a.within(rest).load(other_, n_, n_);
      x.within(rest).store(other_, n_, n_);
    }
    if (!call_.inverts()) {
      load(a);
    } else if (const Status status = load_inverse(a); status != Status::ok) {
      return status;
    }
    R trace = 0;
    for (int top = 0; top < n_; top += width) {
      const int rows = std::min(width, n_ - top);
      multiply(top, rows, fetches_ahead_ ? look_ahead(b, top, rows) : Lookahead());
      for (int i = 0; i < rows; ++i) {
        S& entry = other_(i, top + i);
        entry = algo::from_real<S>(algo::real(entry));
        trace += algo::real(entry);
      }
      // The trace so far has the squares of these columns of L, and bounds every entry in these rows of the product.
      if (!algo::is_finite(2 * trace) && !is_product_finite(top, rows)) {
        return call_.inverts() || is_triangle_finite() ? Status::singular : Status::nonfinite;
      }
      store(top, rows, x);
    }
    return Status::ok;
  }

 private:
  static constexpr Region lower{1, 0};

  static constexpr int height_for(Index n) { return static_cast<int>(divide_up(n, width)) * width; }

  /// The panels take the place of the triangle that is inverted.
  static AlignedParts<3> layout(Index n) {
    const int height = height_for(n);
    return AlignedParts<3>({padded_bytes<S>(height, height), padded_bytes<S>(n, n), n * sizeof(algo::Divisor<S>)});
  }

  /// From entry (left, left) down.
  [[nodiscard]] SHOAL_INLINE ByRows<S> panel(int left) const {
    return {panels_ + left * (2 * height_ + width - left) / 2, width};
  }

  void load(const MemberView<S>& a) const {
    for (int left = 0; left < n_; left += width) {
      const int cols = std::min(width, n_ - left);
      a.from(left, left).load(panel(left), cols, cols);
    }
    if (a.lies_by_rows()) {  // In the order of the caller's memory.
      for (int i = width; i < n_; ++i) {
        const S* const row = &a.rows()(i, 0);
        for (int left = 0; left + width <= i; left += width) {
          S* const to = &panel(left)(i - left, 0);
          SHOAL_UNROLL_FIXED
          for (int j = 0; j < width; j += size) {
            Strips::load(row + left + j).store(to + j);
          }
        }
      }
    } else {
      for (int left = 0; left + width < n_; left += width) {
        a.from(left + width, left).within({}).load(panel(left).from(width, 0), n_ - left - width, width);
      }
    }
  }

  /// Solves L^T X^T = I, for the reason that `algo::invert_row` gives. Below the diagonal, I is zero and stays so.
  [[nodiscard]] Status load_inverse(const MemberView<S>& a) const {
    const ByRows<S> l{panels_, other_.pitch};
    a.load(l, n_, n_);
    if (!algo::is_finite(l.bulk(n_, n_, true))) {
      return Status::nonfinite;
    }
    other_.clear(static_cast<int>(divide_up(n_, size)) * size, n_);
    for (int k = 0; k < n_; ++k) {
      if (!algo::is_regular(l(k, k))) {
        return Status::singular;
      }
      divisors_[k] = algo::divisor_for(l(k, k));
      other_(k, k) = algo::one<S>();
    }
    for (int left = 0; left < n_; left += 2 * size) {
      const int right = std::min(left + 2 * size, n_);
      Products::substitute_upper({l.data, 1, l.pitch}, {divisors_}, other_.from(0, left), right, right - left);
    }
    for (int left = 0; left < n_; left += width) {
      for (int j = 0; j < std::min(width, n_ - left); j += size) {
        for (int top = left; top < n_; top += size) {
          transpose_square(other_.from(left + j, top), panel(left).from(top - left, j));
        }
      }
    }
    return Status::ok;
  }

  /// To these rows of the next member's input, and of this one's output.
  [[nodiscard]] Lookahead look_ahead(Index b, int top, int rows) const {
    const auto runs = [&](const Operand& x, Index member) {
      return member < x.batch ? MemberView<S>(x, member).from(top, 0).runs(rows, top + rows) : Runs{};
    };
    return {runs(call_.a, b + 1), runs(call_.x, b), (top / width + 1) * rows / Products::tile_rows};
  }

  /// Into the first rows of `other_`.
  void multiply(int top, int rows, Lookahead ahead) const {
    for (int left = 0; left <= top; left += width) {
      for (int i = 0; i < rows; i += Products::tile_rows) {
        const int count = std::min(Products::tile_rows, rows - i);
        ahead.fetch();
        Products::multiply(Coefficients<S>::adjoint_of(panel(top).from(i, i)), panel(left).from(top + i - left, 0),
                           other_.from(i, left), count, left < top ? width : i + count, n_ - top - i);
      }
    }
  }

  [[nodiscard]] bool is_product_finite(int top, int rows) const {
    R bulk = 0;
    for (int i = 0; i < rows; ++i) {
      bulk += other_.from(i, 0).bulk(1, top + i + 1);
    }
    return algo::is_finite(bulk);
  }

  [[nodiscard]] bool is_triangle_finite() const {
    R bulk = 0;
    for (int left = 0; left < n_; left += width) {
      bulk += panel(left).bulk(n_ - left, std::min(width, n_ - left));
    }
    return algo::is_finite(bulk);
  }

  void store(int top, int rows, const MemberView<S>& x) const {
    const auto store_in = [&](const MemberView<S>& to) {
      to.from(top, 0).within({}).store(other_, rows, top);
      to.from(top, top).within(lower).store(other_.from(0, top), rows, rows);
    };
    if (call_.writes_lower()) {
      store_in(x);
    }
    if (call_.writes_upper()) {
      for (int i = 0; algo::is_complex<S> && i < rows; ++i) {
        other_.from(i, 0).conjugate(1, top + i);
        other_(i, top + i) = algo::from_real<S>(algo::real(other_(i, top + i)));
      }
      store_in(x.transposed());
    }
  }

  const TriangleCall& call_;
  int n_;
  int height_;
  S* panels_;
  ByRows<S> other_;
  algo::Divisor<S>* divisors_;
  bool fetches_ahead_;
};

}  // namespace shoal::detail::SHOAL_ISA
