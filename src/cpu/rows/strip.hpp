// For matrices too large to have one to a lane: a register holds neighbours in a row of one matrix.
#pragma once

#include <bit>
#include <utility>

#include "core/sizes.hpp"
#include "cpu/lines.hpp"
#include "cpu/registers.hpp"
#include "cpu/transposed_io.hpp"
#include "shoal/algo/scalar/bulk.hpp"
#include "shoal/algo/scalar/divisor.hpp"

namespace shoal::detail::SHOAL_ISA {

/// Complex entries keep their two parts side by side, as in memory.
template <algo::Number S>
struct Strip {
  using R = algo::LaneOf<S>;
  using P = Pack<R>;
  /// A factor for each entry, with each of its parts in all lanes of that entry.
  using Factor = Packed<S, P>;

  static constexpr bool complex = algo::is_complex<S>;
  static constexpr int parts = complex ? 2 : 1;
  static constexpr int size = P::width / parts;

  P v;

  SHOAL_INLINE static Strip zero() { return {P(0)}; }
  SHOAL_INLINE static Strip load(const S* from) { return {P::Batch::load_unaligned(reinterpret_cast<const R*>(from))}; }
  SHOAL_INLINE void store(S* to) const { v.v.store_unaligned(reinterpret_cast<R*>(to)); }

  /// Lane k has `f(k)`.
  template <class F>
  SHOAL_INLINE static P pattern(F f) {
    return [&]<int... K>(std::integer_sequence<int, K...>) SHOAL_INLINE_LAMBDA {
      return P(decltype(v.v.data){static_cast<R>(f(K))...});
    }(std::make_integer_sequence<int, P::width>());
  }

  /// The number of each lane's entry.
  SHOAL_INLINE static P places() {
    return pattern([](int k) { return k / parts; });
  }

  /// The sign bits of the real lanes, or of the imaginary ones.
  SHOAL_INLINE static P signs(bool imaginary) {
    return imaginary ? pattern([](int k) { return k % 2 == 1 ? -0.0 : 0.0; })
                     : pattern([](int k) { return k % 2 == 0 ? -0.0 : 0.0; });
  }

  /// Lane k takes lane `(k & Keep) ^ Flip`.
  template <int Keep, int Flip>
  [[nodiscard]] SHOAL_INLINE P shuffled() const {
    return [&]<int... K>(std::integer_sequence<int, K...>) SHOAL_INLINE_LAMBDA {
      return P(__builtin_shufflevector(v.v.data, v.v.data, ((K & Keep) ^ Flip)...));
    }(std::make_integer_sequence<int, P::width>());
  }

  /// Times i with `signs(false)`, and times -i with `signs(true)`.
  [[nodiscard]] SHOAL_INLINE P turned(P sign_bits) const { return shuffled<-1, 1>().v ^ sign_bits.v; }

  [[nodiscard]] SHOAL_INLINE Strip conjugate() const { return {complex ? P(v.v ^ signs(true).v) : v}; }

  SHOAL_INLINE static Strip repeat(const S& x) {
    if constexpr (complex) {
      return {select(pattern([](int k) { return k % 2; }) == P(0), P(x.re), P(x.im))};
    } else {
      return {P(x)};
    }
  }

  /// As `repeat`, in a single load, for a complex entry that lies in memory.
  SHOAL_INLINE static Strip load_repeated(const S& x) {
    if constexpr (sizeof(S) == sizeof(double)) {
      return {std::bit_cast<P>(Pack<double>(std::bit_cast<double>(x)))};
    } else {
#if defined(__AVX512F__)
      return {P(_mm512_broadcast_f64x2(_mm_loadu_pd(&x.re)))};
#elif defined(__AVX2__)
      return {P(_mm256_broadcast_pd(reinterpret_cast<const __m128d*>(&x)))};
#else
      return load(&x);
#endif
    }
  }

  SHOAL_INLINE static Factor spread(const S& x) {
    if constexpr (complex) {
      return {P(x.re), P(x.im)};
    } else {
      return P(x);
    }
  }

  [[nodiscard]] SHOAL_INLINE Factor spread() const {
    if constexpr (complex) {
      return {shuffled<-2, 0>(), shuffled<-2, 1>()};
    } else {
      return v;
    }
  }

  /// This, less a x; or less conj(a) x, with `signs(true)`.
  [[nodiscard]] SHOAL_INLINE Strip less(Factor a, Strip x, P sign_bits = signs(false)) const {
    if constexpr (complex) {
      return {neg_mul_add(a.im, x.turned(sign_bits), neg_mul_add(a.re, x.v, v))};
    } else {
      return {neg_mul_add(a, x.v, v)};
    }
  }

  [[nodiscard]] SHOAL_INLINE Strip times(Factor a) const {
    if constexpr (complex) {
      return {mul_add(a.im, turned(signs(false)), a.re * v)};
    } else {
      return {a * v};
    }
  }

  [[nodiscard]] SHOAL_INLINE Strip over(const algo::Divisor<S>& d) const {
    if constexpr (complex) {
      return Strip{v * P(d.down)}.times(spread(d.inverse));
    } else {
      return {algo::Divisor<P>{P(d.scaled), P(d.inverse), P(d.down)}.divide(v)};
    }
  }

  /// `algo::pivot_size`, in all lanes of each entry.
  [[nodiscard]] SHOAL_INLINE P pivot_sizes() const {
    if constexpr (complex) {
      return abs(v) + Strip{abs(v)}.template shuffled<-1, 1>();
    } else {
      return abs(v);
    }
  }

  template <int Half = P::width / 2>
  [[nodiscard]] SHOAL_INLINE S sum() const {
    if constexpr (Half >= parts) {
      return Strip{v + shuffled<-1, Half>()}.template sum<Half / 2>();
    } else if constexpr (complex) {
      return {v.v.data[0], v.v.data[1]};
    } else {
      return v.v.data[0];
    }
  }
};

/// A matrix by rows. In scratch, each row is padded to whole strips.
template <algo::Number S>
struct ByRows {
  S* data;
  Index pitch;

  SHOAL_INLINE S& operator()(Index row, Index col) const { return data[row * pitch + col]; }
  [[nodiscard]] SHOAL_INLINE ByRows from(Index row, Index col) const { return {&(*this)(row, col), pitch}; }
  /// The first n rows, last first.
  [[nodiscard]] SHOAL_INLINE ByRows reversed(int n) const { return {&(*this)(n - 1, 0), -pitch}; }

  static constexpr Index pitch_for(Index cols) { return static_cast<Index>(odd_lines(cols * sizeof(S)) / sizeof(S)); }

  /// Replaces each strip of the first rows and columns by `f(strip)`.
  template <class F>
  SHOAL_INLINE void transform(int rows, int cols, F f) const {
    for (int i = 0; i < rows; ++i) {
      S* const row = data + i * pitch;
      for (int j = 0; j < cols; j += Strip<S>::size) {
        f(Strip<S>::load(row + j)).store(row + j);
      }
    }
  }

  SHOAL_INLINE void clear(int rows, int cols) const {
    transform(rows, cols, [](Strip<S>) SHOAL_INLINE_LAMBDA { return Strip<S>::zero(); });
  }

  SHOAL_INLINE void conjugate(int rows, int cols) const {
    transform(algo::is_complex<S> ? rows : 0, cols, [](Strip<S> x) SHOAL_INLINE_LAMBDA { return x.conjugate(); });
  }

  SHOAL_INLINE void multiply(int rows, int cols, algo::LaneOf<S> factor) const {
    transform(factor == 1 ? 0 : rows, cols,
              [&](Strip<S> x) SHOAL_INLINE_LAMBDA { return Strip<S>{x.v * typename Strip<S>::P(factor)}; });
  }

  /// Of the strips that cover the first rows and columns, or their lower triangle.
  [[nodiscard]] algo::LaneOf<S> bulk(int rows, int cols, bool lower = false) const {
    using Reals = Strip<algo::LaneOf<S>>;
    Reals total = Reals::zero();
    for (int i = 0; i < rows; ++i) {
      Reals row = Reals::zero();
      for (int j = 0; j < (lower ? i + 1 : cols); j += Strip<S>::size) {
        row.v = algo::add_bulk(Strip<S>::load(&(*this)(i, j)).v, row.v);
      }
      total.v = total.v + row.v;
    }
    return total.sum();
  }

  SHOAL_INLINE void swap_rows(int first, int second, int cols) const {
    S* const x = data + first * pitch;
    S* const y = data + second * pitch;
    for (int j = 0; j < cols; j += Strip<S>::size) {
      const Strip<S> kept = Strip<S>::load(x + j);
      Strip<S>::load(y + j).store(x + j);
      kept.store(y + j);
    }
  }
};

}  // namespace shoal::detail::SHOAL_ISA
