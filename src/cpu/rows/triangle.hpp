// A TriangleCall on one member, by rows.
#pragma once

#include "core/triangle_call.hpp"
#include "cpu/rows/moves.hpp"
#include "cpu/rows/products.hpp"

namespace shoal::detail::SHOAL_ISA {

template <algo::Number S>
class RowTriangle {
  using Strips = Strip<S>;
  using Products = RowProducts<S>;

 public:
  static std::size_t scratch_bytes(const Problem& problem) { return layout(problem.n).bytes(); }

  RowTriangle(const TriangleCall& call, std::byte* scratch)
      : call_(call),
        n_(static_cast<int>(call.a.rows)),
        l_{layout(n_).template at<S>(scratch, 0), ByRows<S>::pitch_for(n_)},
        other_{layout(n_).template at<S>(scratch, 1), l_.pitch},
        divisors_(layout(n_).template at<algo::Divisor<S>>(scratch, 2)) {}

  [[nodiscard]] Status run(Index b) const {
    const MemberView<S> a(call_.a, b);
    const MemberView<S> x(call_.x, b);
    a.within(lower).load(l_, n_, n_);
    if (call_.copies_rest()) {
      const Region rest{call_.opposite ? 1 : -1, 1};
      a.within(rest).load(other_, n_, n_);
      x.within(rest).store(other_, n_, n_);
    }
    if (!algo::is_finite(l_.bulk(n_, n_, true))) {
      return Status::nonfinite;
    }
    if (call_.inverts() && !invert()) {
      return Status::singular;
    }
    const ByRows<S> product = other_;
    Products::multiply_triangle(l_, product, n_);
    for (int k = 0; algo::is_complex<S> && k < n_; ++k) {
      product(k, k) = algo::from_real<S>(algo::real(product(k, k)));
    }
    if (call_.writes_lower()) {
      x.within(lower).store(product, n_, n_);
    }
    if (call_.writes_upper()) {
      for (int k = 0; algo::is_complex<S> && k < n_; ++k) {
        product.from(k, 0).transform(1, k, [](Strips y) SHOAL_INLINE_LAMBDA { return y.conjugate(); });
        product(k, k) = algo::from_real<S>(algo::real(product(k, k)));
      }
      x.transposed().within(lower).store(product, n_, n_);
    }
    return algo::is_finite(product.bulk(n_, n_, true)) ? Status::ok : Status::singular;
  }

 private:
  static constexpr Region lower{1, 0};

  static AlignedParts<3> layout(Index n) {
    return AlignedParts<3>({padded_bytes<S>(n, n), padded_bytes<S>(n, n), n * sizeof(algo::Divisor<S>)});
  }

  /// Solves L^T X^T = I, for the reason that `algo::invert_row` gives. Below the diagonal, I is zero and stays so.
  [[nodiscard]] bool invert() const {
    bool regular = true;
    constexpr int size = Strips::size;
    other_.transform(static_cast<int>(divide_up(n_, size)) * size, n_,
                     [](Strips) SHOAL_INLINE_LAMBDA { return Strips::zero(); });
    for (int k = 0; k < n_; ++k) {
      divisors_[k] = algo::divisor_for(l_(k, k));
      regular &= algo::is_regular(l_(k, k));
      other_(k, k) = algo::one<S>();
    }
    for (int left = 0; regular && left < n_; left += 2 * size) {
      const int right = std::min(left + 2 * size, n_);
      Products::substitute_upper({l_.data, 1, l_.pitch}, {divisors_}, other_.from(0, left), right, right - left);
    }
    for (int top = 0; top < n_; top += size) {
      for (int left = 0; left <= top; left += size) {
        transpose_square(other_.from(left, top), l_.from(top, left));
      }
    }
    return regular;
  }

  const TriangleCall& call_;
  int n_;
  ByRows<S> l_;
  ByRows<S> other_;
  algo::Divisor<S>* divisors_;
};

}  // namespace shoal::detail::SHOAL_ISA
