// `algo::solve`, with the same bits, on four registers' worth of systems at a time.
//
// The search for a pivot and its reciprocal are a long chain of dependent instructions, so all four take those steps
// together. The update has no such chain, and one at a time keeps its multipliers and masks in registers.
#pragma once

#include "cpu/dense_io.hpp"
#include "shoal/algo/lane/solve.hpp"

namespace shoal::detail::SHOAL_ISA {

template <class R, int N>
class DenseSystems {
  using P = Pack<R>;

 public:
  using L = Twin<Twin<P>>;

  /// Loads the members from `begin` on, and finds their bulks on the way.
  SHOAL_INLINE void load(const DensePort<L, N, N>& matrices, const DensePort<L, N, 1>& right_sides, Index begin) {
    due_ = reinterpret_cast<const std::byte*>(matrices.later(begin));
    SHOAL_NO_UNROLL
    for (int p = 0; p < parts; ++p) {
      P bulks[N + 1];
      SHOAL_UNROLL_FIXED
      for (P& bulk : bulks) {
        bulk = P(0);
      }
      int count = 0;
      const auto put = [&](int k, P x) SHOAL_INLINE_LAMBDA {
        if (count++ % 4 == 0) {
          fetch();
        }
        pack_of(entries_[k], p) = x;
        bulks[k / N] = in_register(algo::add_bulk(x, bulks[k / N]));
      };
      right_sides.prefetch_pack(begin, p);
      matrices.load_pack(begin + p * P::width, put);
      right_sides.load_pack(begin + p * P::width, [&](int k, P x) SHOAL_INLINE_LAMBDA { put(N * N + k, x); });
      SHOAL_UNROLL_FIXED
      for (int j = 1; j < N; ++j) {
        bulks[0] = bulks[0] + bulks[j];
      }
      pack_of(matrix_bulk_, p) = bulks[0];
      pack_of(input_bulk_, p) = bulks[0] + bulks[N];
    }
  }

  SHOAL_INLINE algo::Outcome<L> solve() {
    const algo::Factors<L> f{{entries_, N, N}, pivots_, divisors_};
    const L factor = algo::safety_factor(matrix_bulk_);
    if (any(!(factor == L(1)))) {
      SHOAL_NO_UNROLL
      for (L& entry : entries_) {
        entry = entry * factor;
      }
    }
    algo::Mask<L> regular = L(0) < L(1);
    for_constants<N>([&]<int K>() SHOAL_INLINE_LAMBDA {
      regular = find_pivot<K>() && regular;
      SHOAL_NO_UNROLL
      for (int p = 0; K + 1 < N && p < parts; ++p) {
        update<K>(p);
      }
    });
    algo::substitute<false>(f, false, solutions());
    const algo::Outcome<L> outcome{algo::is_finite(input_bulk_),
                                   regular && algo::is_finite(algo::bulk_of(solutions(), N)), Status::singular};
    if (any(!(outcome.finite && outcome.succeeded))) {
      SHOAL_NO_UNROLL
      for (int i = 0; i < N; ++i) {
        solutions()[i] = select(outcome.finite && outcome.succeeded, solutions()[i], algo::not_a_number<L>());
      }
    }
    return outcome;
  }

  SHOAL_INLINE L* solutions() { return entries_ + N * N; }

 private:
  static constexpr int parts = L::width / P::width;

  /// A share of some later matrices. Memory is busy all the time only if every step takes one.
  SHOAL_INLINE void fetch() {
    constexpr int calls = (N * (N + 1) + 3) / 4 + N * N - 1;
    constexpr int share = (N * N * sizeof(P) + calls - 1) / calls;
    __builtin_prefetch(due_);
    due_ += share;
  }

  /// Returns where it is regular.
  template <int K>
  SHOAL_INLINE algo::Mask<L> find_pivot() {
    L* const column = entries_ + K * N;
    L pivot = column[K];
    L size = abs(pivot);
    L row(K);
    SHOAL_UNROLL_FIXED
    for (int i = K + 1; i < N; ++i) {
      for_constants<parts>([&]<int Part>() SHOAL_INLINE_LAMBDA {
        fetch();
        const P x = in_register(pack_of(column[i], Part));
        const PackMask<R> larger = pack_of(size, Part) < abs(x);
        pack_of(size, Part) = max(pack_of(size, Part), abs(x));
        pack_of(pivot, Part) = in_register(select(larger, x, pack_of(pivot, Part)));
        pack_of(row, Part) = in_register(select(larger, P(i), pack_of(row, Part)));
      });
    }
    pivots_[K] = row;
    divisors_[K] = algo::divisor_for(pivot);
    return algo::is_regular(pivot);
  }

  /// Step K on the later columns of one register's worth.
  template <int K>
  SHOAL_INLINE void update(int p) {
    const auto at = [&](int i, int j) SHOAL_INLINE_LAMBDA -> P& { return pack_of(entries_[i + j * N], p); };
    algo::Divisor<L>& all = divisors_[K];
    const algo::Divisor<P> divisor{pack_of(all.scaled, p), pack_of(all.inverse, p), pack_of(all.down, p)};
    PackMask<R> chosen[N];
    P multipliers[N];
    SHOAL_UNROLL_FIXED
    for (int i = K + 1; i < N; ++i) {
      chosen[i] = pack_of(pivots_[K], p) == P(i);
      multipliers[i] = divisor.divide(select(chosen[i], at(K, K), at(i, K)));
    }
    SHOAL_UNROLL_FIXED
    for (int j = K + 1; j <= N; ++j) {
      fetch();
      P x[N];
      SHOAL_UNROLL_FIXED
      for (int i = K; i < N; ++i) {
        x[i] = in_register(at(i, j));
      }
      P found = x[K];
      SHOAL_UNROLL_FIXED
      for (int i = K + 1; i < N; ++i) {
        found = select(chosen[i], x[i], found);
      }
      at(K, j) = found;
      SHOAL_UNROLL_FIXED
      for (int i = K + 1; i < N; ++i) {
        at(i, j) = neg_mul_add(multipliers[i], found, select(chosen[i], x[K], x[i]));
      }
    }
  }

  L entries_[N * (N + 1)];  ///< By columns, of which the last is the right-hand side.
  L pivots_[N];
  algo::Divisor<L> divisors_[N];
  L matrix_bulk_;
  L input_bulk_;
  const std::byte* due_;
};

}  // namespace shoal::detail::SHOAL_ISA
