// As many neighbours in one matrix as a register has lanes. Unlike a Strip, a complex band keeps its parts in two
// registers, so that its arithmetic is that of Lanes and needs no shuffles. Its entries are then out of order.
#pragma once

#include "cpu/rows/strip.hpp"
#include "shoal/algo/lane/groups.hpp"

namespace shoal::detail::SHOAL_ISA {

template <algo::Number S>
class Band {
  using R = algo::LaneOf<S>;
  using P = Pack<R>;
  using Strips = Strip<S>;

 public:
  using Number = Packed<S, P>;
  static constexpr int size = P::width;

  /// The first row of the band that has this one, which may be negative.
  SHOAL_INLINE static int top_of(int row) { return row & -size; }

  /// Calls `f<Count>(i)` for so many bands from i on, until `begin` to `end` are covered. They hide each other's
  /// latency.
  template <class F>
  SHOAL_INLINE static void for_groups(int begin, int end, F f) {
    algo::for_groups<4>(0, (end - begin + size - 1) / size, [&]<int Count>(int first) SHOAL_INLINE_LAMBDA {
      f.template operator()<Count>(begin + first * size);
    });
  }

  SHOAL_INLINE static Number spread(const S& x) { return Strips::spread(x); }

  SHOAL_INLINE static Number load(const S* from) {
    if constexpr (Strips::complex) {
      const P first = Strips::load(from).v;
      const P second = Strips::load(from + Strips::size).v;
      return {mixed<parted, 0>(first, second), mixed<parted, 1>(first, second)};
    } else {
      return Strips::load(from).v;
    }
  }

  SHOAL_INLINE static void store(Number x, S* to) {
    if constexpr (Strips::complex) {
      Strips{mixed<joined, 0>(x.re, x.im)}.store(to);
      Strips{mixed<joined, 1>(x.re, x.im)}.store(to + Strips::size);
    } else {
      Strips{x}.store(to);
    }
  }

  SHOAL_INLINE static S sum(Number x) {
    if constexpr (Strips::complex) {
      return Strips{mixed<joined, 0>(x.re, x.im) + mixed<joined, 1>(x.re, x.im)}.sum();
    } else {
      return Strips{x}.sum();
    }
  }

 private:
  /// The reals of 16 bytes. One quick instruction mixes those of two registers.
  static constexpr int span = 16 / sizeof(R);

  static constexpr int parted(int k, int part) { return k / (span / 2) * size + k % (span / 2) * 2 + part; }
  static constexpr int joined(int k, int half) { return k % 2 * size + half * span / 2 + k / 2; }

  template <int (*Source)(int, int), int Which>
  SHOAL_INLINE static P mixed(P x, P y) {
    return [&]<int... K>(std::integer_sequence<int, K...>) SHOAL_INLINE_LAMBDA {
      return P(__builtin_shufflevector(x.v.data, y.v.data, (K / span * span + Source(K % span, Which))...));
    }(std::make_integer_sequence<int, size>());
  }
};

}  // namespace shoal::detail::SHOAL_ISA
