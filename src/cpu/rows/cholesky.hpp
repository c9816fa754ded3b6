// `cholesky` of one member, by rows. The transpose of A is U^H U, with U = L^T.
//
// U is found a panel of columns at a time. With the columns before it, the rows above its square on the diagonal solve
// U11^H U12 = A12, and then U22^H U22 = A22 - U12^H U12. So a panel is loaded, finished and stored while it is in the
// nearest cache, and earlier panels are only read. Each is packed by itself, so that it is read in order.
#pragma once

#include "core/linear_call.hpp"
#include "cpu/rows/moves.hpp"
#include "cpu/rows/products.hpp"

namespace shoal::detail::SHOAL_ISA {

template <algo::Number S>
class RowCholesky {
  using R = algo::LaneOf<S>;
  using P = Pack<R>;
  using Strips = Strip<S>;
  using Products = RowProducts<S>;
  static constexpr int size = Strips::size;
  static constexpr int width = Products::panel_cols;

 public:
  static std::size_t scratch_bytes(const Problem& problem) { return layout(problem.n).bytes(); }

  RowCholesky(const LinearCall& call, std::byte* scratch)
      : call_(call),
        n_(static_cast<int>(call.a.rows)),
        count_(static_cast<int>(divide_up(n_, width))),
        panels_(layout(n_).template at<S>(scratch, 0)),
        divisors_(layout(n_).template at<algo::Divisor<S>>(scratch, 1)),
        fetches_ahead_(Lookahead::pays(call.a)) {}

  [[nodiscard]] Status run(Index b) const {
    const MemberView<S> a = MemberView<S>(call_.a, b).transposed();
    const MemberView<S> x = MemberView<S>(call_.x, b).transposed();
    for (int p = 0; p < count_; ++p) {
      load(a, panel(p));
      if (fetches_ahead_) {
        Lookahead ahead = look_ahead(a, x, p);
        substitute(p, &ahead);
      } else {
        substitute(p, nullptr);
      }
      if (!take_roots(panel(p))) {
        return failure_from(a, p);
      }
      store(panel(p), x);
    }
    return Status::ok;
  }

 private:
  /// Columns `left` to `right`, down to the diagonal.
  struct Panel {
    ByRows<S> u;
    int left;
    int right;

    [[nodiscard]] SHOAL_INLINE int cols() const { return right - left; }
    [[nodiscard]] SHOAL_INLINE ByRows<S> square() const { return u.from(left, 0); }
  };

  static constexpr Index entries_before(Index p) { return p * (p + 1) / 2 * width * width; }

  static AlignedParts<2> layout(Index n) {
    return AlignedParts<2>({entries_before(divide_up(n, width)) * sizeof(S), n * sizeof(algo::Divisor<S>)});
  }

  /// The narrow one is the first, which has the least work.
  [[nodiscard]] SHOAL_INLINE Panel panel(int p) const {
    const int right = n_ - (count_ - 1 - p) * width;
    return {{panels_ + entries_before(p), width}, std::max(right - width, 0), right};
  }

  [[nodiscard]] bool writes_zeros() const { return call_.x.region.side == 0; }

  static void load(const MemberView<S>& a, Panel to) {
    a.from(0, to.left).within({}).load(to.u, to.left, to.cols());
    a.from(to.left, to.left).load(to.square(), to.cols(), to.cols());
    for (int k = 0; algo::is_complex<S> && k < to.cols(); ++k) {
      to.square()(k, k) = algo::from_real<S>(algo::real(to.square()(k, k)));
    }
  }

  void store(Panel from, const MemberView<S>& x) const {
    const MemberView<S> whole = x.within({});
    whole.from(0, from.left).store(from.u, from.left, from.cols());
    x.from(from.left, from.left).store(from.square(), from.cols(), from.cols());
    if (writes_zeros()) {  // In either layout, the zeros that lie next to what was just written.
      x.lies_by_rows() ? whole.from(from.left, 0).clear(from.cols(), from.left)
                       : whole.from(from.right, from.left).clear(n_ - from.right, from.cols());
    }
  }

  /// Whatever is not finite spreads to a pivot, so only what is left after a failure is screened.
  [[nodiscard]] Status failure_from(const MemberView<S>& a, int first) const {
    for (int p = first; p < count_; ++p) {
      const Panel rest = panel(p);
      load(a, rest);
      if (!algo::is_finite(rest.u.bulk(rest.right, rest.cols()))) {
        return Status::nonfinite;
      }
    }
    return Status::not_positive_definite;
  }

  /// To the next panel's input, and this one's output unless it was just read.
  [[nodiscard]] Lookahead look_ahead(const MemberView<S>& a, const MemberView<S>& x, int p) const {
    const Panel own = panel(p);
    const bool zeros_follow = writes_zeros() && !x.lies_by_rows();
    const int written = zeros_follow ? n_ : call_.x.data == call_.a.data ? 0 : own.right;
    return {own.right < n_ ? a.from(0, own.right).runs(own.right + width, width) : Runs{},
            x.from(0, own.left).runs(written, own.cols()), own.left / Products::tile_rows};
  }

  void substitute(int p, Lookahead* ahead) const {
    const ByRows<S> u = panel(p).u;
    for (int q = 0; q < p; ++q) {
      const Panel earlier = panel(q);
      Products::substitute_after(earlier.left, Coefficients<S>::adjoint_of(earlier.u), {divisors_}, u, earlier.cols(),
                                 width, ahead);
    }
  }

  /// The square on the diagonal, by strips. Returns whether every pivot was positive.
  [[nodiscard]] bool take_roots(Panel own) const {
    for (int first = 0; first < own.cols(); first += size) {
      const int count = std::min(size, own.cols() - first);
      const int top = own.left + first;
      const ByRows<S> u = own.u.from(0, first);
      const ByRows<S> corner = u.from(top, 0);
      Products::subtract(Coefficients<S>::adjoint_of(u), u, corner, count, own.cols() - first, top);
      if (!take_roots_in_strip(corner, count, divisors_ + top)) {
        return false;
      }
      Products::substitute(Coefficients<S>::adjoint_of(corner), {divisors_ + top}, corner.from(0, count), count,
                           own.cols() - first - count);
    }
    return true;
  }

  /// It leaves zeros below the diagonal.
  [[gnu::noinline]] static bool take_roots_in_strip(ByRows<S> a, int count, algo::Divisor<S>* divisors) {
    for (int k = 0; k < count; ++k) {
      const R square = algo::real(a(k, k));
      if (!algo::is_positive(square)) {
        return false;
      }
      // Each row waits for the root before it, so a branch is quicker than a scaling by one.
      const algo::Divisor<R> root =
          square < algo::Limits<R>::negligible ? algo::root_divisor(square) : algo::unscaled_root_divisor(square);
      const algo::Divisor<S> divisor{algo::from_real<S>(root.scaled), algo::from_real<S>(root.inverse), root.down};
      divisors[k] = divisor;
      const Strips row{select(P(k) < Strips::places(), Strips::load(&a(k, 0)).v, P(0))};
      const Strips top = row.over(divisor);
      Strips{select(P(k) == Strips::places(), Strips::repeat(divisor.scaled).v, top.v)}.store(&a(k, 0));
      for (int i = k + 1; i < count; ++i) {
        Strips::load(&a(i, 0)).less(Strips::spread(a(k, i)), top, Strips::signs(true)).store(&a(i, 0));
      }
    }
    return true;
  }

  const LinearCall& call_;
  int n_;
  int count_;
  S* panels_;
  algo::Divisor<S>* divisors_;
  bool fetches_ahead_;
};

}  // namespace shoal::detail::SHOAL_ISA
