// The nonsymmetric eigenproblem of one matrix, where a band holds neighbours in a column. The algorithm is `algo::eig`.
// Three of its steps take most of the operations, and have overloads here for a `BandTeam`.
#pragma once

#include <algorithm>
#include <cstring>

#include "cpu/rows/bulge.hpp"
#include "shoal/algo/eig/eig.hpp"

namespace shoal::detail::SHOAL_ISA {

/// One thread that works in bands.
template <algo::Number S>
struct BandTeam : algo::Solo {
  S* work;  ///< A column.
};

/// As `algo::EigScratch`. Zeros lie around the matrices, so that no band or window is cut short.
template <algo::Number S>
class BandScratch {
  using C = algo::Complex<algo::LaneOf<S>>;

 public:
  BandScratch(std::byte* memory, int n, bool vectors)
      : memory_(memory),
        n_(n),
        extra_(vectors ? n : 0),
        above_(-Band<S>::top_of(-extra_)),
        pitch_(static_cast<int>(ByRows<S>::pitch_for(above_ + n + std::max(BandSweeps<S>::window, Band<S>::size)))),
        parts_({sizeof(S) * pitch_ * (n + Band<S>::size), sizeof(S) * pitch_, sizeof(C) * 3 * n}) {}

  [[nodiscard]] std::size_t bytes() const { return parts_.bytes(); }

  /// `algo::eig` of the member `a`.
  template <class TakeVector>
  [[nodiscard]] int solve(const MemberView<S>& a, algo::EigSettings settings, TakeVector take_vector) const {
    std::memset(memory_, 0, parts_.offset(2));
    a.transposed().load({matrix().data, pitch_}, n_, n_);
    return algo::eig(BandTeam<S>{{}, parts_.at<S>(memory_, 1)}, *this, settings, take_vector);
  }

  [[nodiscard]] int extra_rows() const { return extra_; }
  [[nodiscard]] algo::SquareRef<S> matrix() const { return {parts_.at<S>(memory_, 0) + above_, n_, pitch_}; }
  [[nodiscard]] C* values() const { return parts_.at<C>(memory_, 2); }
  [[nodiscard]] C* vector() const { return values() + n_; }
  [[nodiscard]] C* unknowns() const { return values() + 2 * n_; }
  [[nodiscard]] algo::Balancing<algo::LaneOf<S>> balancing() const {
    auto* const reals = parts_.at<algo::LaneOf<S>>(memory_, 2);
    return {reals, reals + n_};
  }

 private:
  std::byte* memory_;
  int n_;
  int extra_;
  int above_;
  int pitch_;
  AlignedParts<3> parts_;
};

/// x <- x - (weight v) (v^H x), for `Count` columns from j on. v is zero above row `first`.
template <int Count, algo::Number S>
SHOAL_INLINE void reflect_columns(algo::SquareRef<S> a, int j, int first, const S* v, S weight) {
  using Bands = Band<S>;
  typename Bands::Number sums[Count]{};
  for (int i = Bands::top_of(first); i < a.n; i += Bands::size) {
    auto own = Bands::load(v + i);
    for_constants<Count>(
        [&]<int C>() SHOAL_INLINE_LAMBDA { sums[C] = algo::mul_conj_add(Bands::load(&a(i, j + C)), own, sums[C]); });
  }
  for_constants<Count>([&]<int C>() SHOAL_INLINE_LAMBDA { sums[C] = Bands::spread(Bands::sum(sums[C]) * weight); });
  for (int i = Bands::top_of(first); i < a.n; i += Bands::size) {
    auto own = Bands::load(v + i);
    for_constants<Count>([&]<int C>() SHOAL_INLINE_LAMBDA {
      Bands::store(neg_mul_add(sums[C], own, Bands::load(&a(i, j + C))), &a(i, j + C));
    });
  }
}

/// x <- x - (x v) conj(weight v), for `Count` bands of rows from i on.
template <int Count, algo::Number S>
SHOAL_INLINE void reflect_rows(algo::SquareRef<S> a, int i, int first, const S* v, S weight) {
  using Bands = Band<S>;
  typename Bands::Number sums[Count]{};
  for (int j = first; j < a.n; ++j) {
    for_constants<Count>([&]<int C>() SHOAL_INLINE_LAMBDA {
      sums[C] = mul_add(Bands::load(&a(i + C * Bands::size, j)), Bands::spread(v[j]), sums[C]);
    });
  }
  for_constants<Count>(
      [&]<int C>() SHOAL_INLINE_LAMBDA { sums[C] = sums[C] * Bands::spread(algo::zero<S>() - algo::conj(weight)); });
  for (int j = first; j < a.n; ++j) {
    auto factor = Bands::spread(v[j]);
    for_constants<Count>([&]<int C>() SHOAL_INLINE_LAMBDA {
      S* const place = &a(i + C * Bands::size, j);
      Bands::store(algo::mul_conj_add(sums[C], factor, Bands::load(place)), place);
    });
  }
}

template <algo::Number S>
[[gnu::noinline]] void reflect_both_sides(BandTeam<S> team, algo::SquareRef<S> a, int extra, int k, S weight) {
  S* const v = team.work;
  std::fill(v + Band<S>::top_of(k + 1), v + k + 1, algo::zero<S>());
  v[k + 1] = algo::one<S>();
  std::copy(&a(k + 2, k), &a(a.n, k), v + k + 2);
  algo::for_groups<4>(k + 1, a.n,
                      [&]<int Count>(int j) SHOAL_INLINE_LAMBDA { reflect_columns<Count>(a, j, k + 1, v, weight); });
  Band<S>::for_groups(Band<S>::top_of(-extra), a.n,
                      [&]<int Count>(int i) SHOAL_INLINE_LAMBDA { reflect_rows<Count>(a, i, k + 1, v, weight); });
}

template <algo::Number S>
SHOAL_INLINE void chase_bulge(BandTeam<S> /*team*/, algo::SquareRef<S> h, int extra, int begin, int end, int /*start*/,
                              algo::Triple<S> bulge) {
  BandSweeps<S>::chase(h, extra, begin, end, bulge);
}

template <algo::Number S, class C>
[[gnu::noinline]] void combine_columns(BandTeam<S> /*team*/, algo::SquareRef<S> t, int last, const C* x, C* v) {
  using Bands = Band<S>;
  using Sum = algo::Complex<Pack<algo::LaneOf<S>>>;
  constexpr int size = Bands::size;
  Bands::for_groups(Bands::top_of(-t.n), 0, [&]<int Count>(int top) SHOAL_INLINE_LAMBDA {
    Sum sums[Count]{};
    for (int l = 0; l <= last; ++l) {
      for_constants<Count>([&]<int K>() SHOAL_INLINE_LAMBDA {
        sums[K] = mul_add(Band<C>::spread(x[l]), Bands::load(&t(top + K * size, l)), sums[K]);
      });
    }
    C found[Count * size];
    for_constants<Count>([&]<int K>() SHOAL_INLINE_LAMBDA {
      if constexpr (algo::is_complex<S>) {
        Bands::store(sums[K], found + K * size);
      } else {
        for (int i = 0; i < size; ++i) {
          found[K * size + i] = lane_of(sums[K], i);
        }
      }
    });
    const int padding = std::max(-t.n - top, 0);
    std::copy(found + padding, found + Count * size, v + t.n + top + padding);
  });
}

}  // namespace shoal::detail::SHOAL_ISA
