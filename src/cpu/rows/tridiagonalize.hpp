// Householder reduction of one Hermitian matrix, with the update of algo/lane/tridiagonalize.hpp. One pass over the
// lower triangle applies a reflector and multiplies by the next, where LAPACK makes two.
#pragma once

#include <algorithm>

#include "cpu/row_kernels.hpp"
#include "cpu/rows/strip.hpp"
#include "shoal/algo/lane/groups.hpp"
#include "shoal/algo/scalar/reflector.hpp"

namespace shoal::detail::SHOAL_ISA {

/// Here a strip holds neighbours in a column. The squares along the diagonal are kept whole, so that no strip is
/// masked, and the vectors are zero in finished rows and in the padding.
template <algo::Number S>
class StripReduction {
  using R = algo::LaneOf<S>;
  using Strips = Strip<S>;
  static constexpr int size = Strips::size;
  static constexpr int side = std::max(size, 4);  ///< Of those squares. It divides a line of the cache.

 public:
  static void run(const TridiagonalForm<S>& form) { StripReduction(form).reduce(); }

 private:
  explicit StripReduction(const TridiagonalForm<S>& form)
      : form_(form), a_(form.a), end_(static_cast<int>(divide_up(a_.n, side)) * side) {}

  void reduce() {
    complete_squares();
    std::fill_n(form_.work, TridiagonalForm<S>::work_columns * a_.pitch, algo::zero<S>());
    for (int k = 0; k + 1 < a_.n; ++k) {
      const S weight = find_reflector(k);
      for (int top = top_of(k + 1); top < a_.n; top += side) {
        algo::for_groups<algo::is_complex<S> ? 2 : 4>(std::max(top, k + 1), std::min(top + side, a_.n),
                                                      [&]<int Count>(int j)
                                                          SHOAL_INLINE_LAMBDA { pass<Count>(top, j); });
      }
      find_update(k, weight);
      std::swap(u_, next_);
    }
    update_column(a_.n - 1);
  }

  SHOAL_INLINE static int top_of(int row) { return row / side * side; }

  void complete_squares() const {
    for (int j = 0; j < a_.n; ++j) {
      for (int i = top_of(j); i < j; ++i) {
        a_(i, j) = algo::conj(a_(j, i));
      }
      std::fill_n(&a_(a_.n, j), end_ - a_.n, algo::zero<S>());
    }
  }

  /// Leaves a copy in `next_`.
  SHOAL_INLINE void update_column(int k) const {
    const auto by_u = Strips::spread(algo::conj(w_[k]));
    const auto by_w = Strips::spread(algo::conj(u_[k]));
    for (int i = top_of(k); i < end_; i += size) {
      Strips::load(&a_(i, k)).less(by_u, Strips::load(u_ + i)).less(by_w, Strips::load(w_ + i)).store(next_ + i);
    }
    form_.diagonal[k] = algo::real(next_[k]);
  }

  /// Leaves it in `next_`, and in column k divided by its head. Returns its weight.
  SHOAL_INLINE S find_reflector(int k) const {
    update_column(k);
    const S alpha = next_[k + 1];
    std::fill(next_ + top_of(k), next_ + k + 2, algo::zero<S>());
    const algo::Reflector<S> h = algo::make_reflector(alpha, real_dot(next_, next_, k));
    next_[k + 1] = h.head;
    const R head_square = algo::dot_add(h.head, h.head, R(0));
    const auto inverse = Strips::spread(algo::conj(h.head) * (1 / head_square));
    for (int i = top_of(k); i < end_; i += size) {
      Strips::load(next_ + i).times(inverse).store(&a_(i, k));
      Strips::zero().store(product_ + i);
    }
    form_.couplings[k] = h.beta;
    form_.weights[k] = h.weight * head_square;
    return h.weight;
  }

  /// A <- A - u w^H - w u^H in `Count` columns from j on. They and their mirror image add to `product_` = -A `next_`.
  template <int Count>
  SHOAL_INLINE void pass(int top, int j) const {
    typename Strips::Factor by_u[Count];
    typename Strips::Factor by_w[Count];
    typename Strips::Factor by_column[Count];
    Strips mirrored[Count];
    SHOAL_UNROLL_FIXED
    for (int c = 0; c < Count; ++c) {
      by_u[c] = Strips::spread(algo::conj(w_[j + c]));
      by_w[c] = Strips::spread(algo::conj(u_[j + c]));
      by_column[c] = Strips::spread(next_[j + c]);
      mirrored[c] = Strips::zero();
    }
    const StripReduction own = *this;  // A copy, which the stores cannot alias.
    const auto take = [&]<bool Below>(int i) SHOAL_INLINE_LAMBDA {
      const Strips u = Strips::load(own.u_ + i);
      const Strips w = Strips::load(own.w_ + i);
      const auto next = Strips::load(own.next_ + i).spread();
      Strips sum = Strips::load(own.product_ + i);
      SHOAL_UNROLL_FIXED
      for (int c = 0; c < Count; ++c) {
        const Strips entries = Strips::load(&own.a_(i, j + c)).less(by_u[c], u).less(by_w[c], w);
        entries.store(&own.a_(i, j + c));
        sum = sum.less(by_column[c], entries);
        if constexpr (Below) {
          mirrored[c] = mirrored[c].less(next, entries, Strips::signs(true));
        }
      }
      sum.store(own.product_ + i);
    };
    for (int i = top; i < top + side; i += size) {
      take.template operator()<false>(i);
    }
    for (int i = top + side; i < own.end_; i += size) {
      take.template operator()<true>(i);
    }
    SHOAL_UNROLL_FIXED
    for (int c = 0; c < Count; ++c) {
      own.mirrored_[j + c] = algo::conj(mirrored[c].sum());
    }
  }

  /// w = weight A u - |weight|^2 (u^H A u) u / 2, for the u in `next_`.
  SHOAL_INLINE void find_update(int k, S weight) const {
    for (int i = top_of(k); i < end_; i += size) {
      Strips{Strips::load(product_ + i).v + Strips::load(mirrored_ + i).v}.store(product_ + i);
    }
    // The square of a short reflector's weight would overflow.
    const R projection = algo::dot_add(weight * real_dot(next_, product_, k), weight, R(0)) / 2;
    const auto by_product = Strips::spread(weight);
    for (int i = top_of(k); i < end_; i += size) {
      Strips{Strips::load(next_ + i).v * typename Strips::P(projection)}
          .less(by_product, Strips::load(product_ + i))
          .store(w_ + i);
    }
    std::fill(w_ + top_of(k), w_ + k + 1, algo::zero<S>());
  }

  /// Re(x^H y), from the square of row k down.
  SHOAL_INLINE R real_dot(const S* x, const S* y, int k) const {
    Strip<R> sums = Strip<R>::zero();
    for (int i = top_of(k); i < end_; i += size) {
      sums.v = mul_add(Strips::load(x + i).v, Strips::load(y + i).v, sums.v);
    }
    return sums.sum();
  }

  const TridiagonalForm<S>& form_;
  algo::SquareRef<S> a_;
  int end_;  ///< Of the padded columns.
  S* u_ = form_.work;
  S* w_ = u_ + a_.pitch;
  S* next_ = w_ + a_.pitch;
  S* product_ = next_ + a_.pitch;
  S* mirrored_ = product_ + a_.pitch;
};

}  // namespace shoal::detail::SHOAL_ISA
