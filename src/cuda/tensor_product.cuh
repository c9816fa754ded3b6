// A warp's sums of products on the tensor cores, to the accuracy of the element type.
//
// One step adds A^H B for 8 terms to a 16 x 8 fragment. Thread 4 g + t gives terms t and t + 4 of columns g and g + 8
// of A and of column g of B. It holds columns 2 t and 2 t + 1 of rows g and g + 8 of the sums.
#pragma once

#include "shoal/algo/number.hpp"

namespace shoal::detail::cuda {

/// Products and sums in float64, whatever the elements.
struct DoubleCores {
  using Factor = double;
  using Sum = double;

  __device__ __forceinline__ static Factor factor(double x) { return x; }
  __device__ __forceinline__ static Factor negated(Factor x) { return -x; }

  __device__ __forceinline__ static void multiply(Sum (&c)[4], const Factor (&a)[4], const Factor (&b)[2]) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
        "%3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
    multiply(c, a[0], a[1], b[0]);
    multiply(c, a[2], a[3], b[1]);
#endif
  }

  /// The first four terms alone.
  __device__ __forceinline__ static void multiply(Sum (&c)[4], Factor upper, Factor lower, Factor b) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(upper), "d"(lower), "d"(b));
#else
    multiply(c[0], c[1], upper, b);
    multiply(c[2], c[3], lower, b);
#endif
  }

  /// Those for the first eight rows alone, which takes Hopper just as long.
  __device__ __forceinline__ static void multiply(Sum& even, Sum& odd, Factor a, Factor b) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(even), "+d"(odd)
        : "d"(a), "d"(b));
  }
};

/// A float32 as the sum of two numbers of 11 bits, and a product as the three largest of their four products: good to
/// about 2^-22, with errors of either sign. The cores truncate their sums, so these must be kept short.
struct SplitCores {
  struct Factor {
    unsigned high;
    unsigned low;
  };
  using Sum = float;

  /// The cores ignore the last 13 bits. Adding half of their range first makes that a rounding to nearest.
  __device__ __forceinline__ static Factor factor(float x) {
    const unsigned high = (__float_as_uint(x) + 0x1000U) & 0xffffe000U;
    return {high, __float_as_uint(x - __uint_as_float(high))};
  }
  __device__ __forceinline__ static Factor negated(Factor x) { return {x.high ^ 1U << 31U, x.low ^ 1U << 31U}; }

  __device__ __forceinline__ static void multiply(Sum (&c)[4], const Factor (&a)[4], const Factor (&b)[2]) {
    multiply_parts<&Factor::low, &Factor::high>(c, a, b);
    multiply_parts<&Factor::high, &Factor::low>(c, a, b);
    multiply_parts<&Factor::high, &Factor::high>(c, a, b);
  }

 private:
  template <unsigned Factor::* A, unsigned Factor::* B>
  __device__ __forceinline__ static void multiply_parts(Sum (&c)[4], const Factor (&a)[4], const Factor (&b)[2]) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
        "%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0].*A), "r"(a[1].*A), "r"(a[2].*A), "r"(a[3].*A), "r"(b[0].*B), "r"(b[1].*B));
  }
};

/// `Down` by `Across` fragments.
template <algo::Number S, class Cores, int Down, int Across>
class WarpSums {
  static_assert(Down > 1, "`meanwhile` runs between two rows of fragments");
  using Factor = typename Cores::Factor;
  static constexpr int parts = algo::is_complex<S> ? 2 : 1;

 public:
  /// Adds `Depth` terms. `a(term, column)` and `b(term, column)` count from this thread's first term and column.
  /// `meanwhile(k, count)` is called for each k below a count, spread over the work.
  template <int Depth, class A, class B, class Meanwhile>
  __device__ __forceinline__ void add(A a, B b, Meanwhile meanwhile) {
    if constexpr (std::same_as<Cores, SplitCores>) {
      Sums run = {};
      add_to<Depth>(run, a, b, meanwhile);
      SHOAL_UNROLL
      for (int k = 0; k < Down * Across * parts * 4; ++k) {
        sums_[k / 4 / parts][k / 4 % parts][k % 4] += run[k / 4 / parts][k / 4 % parts][k % 4];
      }
    } else {
      add_to<Depth>(sums_, a, b, meanwhile);
    }
  }

  /// Calls `f(row, col, sum)`, counting from this thread's first row and column.
  template <class F>
  __device__ __forceinline__ void for_each(F f) const {
    using R = algo::LaneOf<S>;
    SHOAL_UNROLL
    for (int k = 0; k < Down * Across * 4; ++k) {
      const auto& sum = sums_[k / 4];
      f(k / 4 / Across * 16 + k % 4 / 2 * 8, k / 4 % Across * 8 + k % 2,
        algo::from_complex<S>({static_cast<R>(sum[0][k % 4]), static_cast<R>(sum[parts - 1][k % 4])}));
    }
  }

 private:
  using Sums = typename Cores::Sum[Down * Across][parts][4];

  template <int Count>
  __device__ __forceinline__ static void take(Factor (&factors)[parts][Count], int k, S x) {
    factors[0][k] = Cores::factor(algo::real(x));
    if constexpr (algo::is_complex<S>) {
      factors[1][k] = Cores::factor(x.im);
    }
  }

  template <int Depth, class A, class B, class Meanwhile>
  __device__ __forceinline__ static void add_to(Sums& sums, A a, B b, Meanwhile meanwhile) {
    SHOAL_UNROLL
    for (int term = 0; term < Depth; term += 8) {
      Factor right[Across][parts][2];
      SHOAL_UNROLL
      for (int k = 0; k < 2 * Across; ++k) {
        take(right[k / 2], k % 2, b(term + k % 2 * 4, k / 2 * 8));
      }
      // The compiler moves no load across a copy to shared memory, so the next fragment is read ahead of `meanwhile`.
      S next[4];
      const auto read = [&](int i) SHOAL_INLINE_LAMBDA {
        SHOAL_UNROLL
        for (int k = 0; k < 4; ++k) {
          next[k] = a(term + k / 2 * 4, i * 16 + k % 2 * 8);
        }
      };
      read(0);
      SHOAL_UNROLL
      for (int i = 0; i < Down; ++i) {
        Factor left[parts][4];
        SHOAL_UNROLL
        for (int k = 0; k < 4; ++k) {
          take(left, k, next[k]);
        }
        if (i + 1 < Down) {
          read(i + 1);
          meanwhile(term / 8 * (Down - 1) + i, Depth / 8 * (Down - 1));
        }
        SHOAL_UNROLL
        for (int j = 0; j < Across * parts; ++j) {
          Cores::multiply(sums[i * Across + j / parts][j % parts], left[0], right[j / parts][j % parts]);
        }
        if constexpr (algo::is_complex<S>) {
          SHOAL_UNROLL
          for (int j = 0; j < Across; ++j) {
            const Factor minus_real[2] = {Cores::negated(right[j][0][0]), Cores::negated(right[j][0][1])};
            Cores::multiply(sums[i * Across + j][0], left[1], right[j][1]);
            Cores::multiply(sums[i * Across + j][1], left[1], minus_real);
          }
        }
      }
    }
  }

  Sums sums_ = {};
};

}  // namespace shoal::detail::cuda
