// Householder reduction A = Q T Q^H of a matrix whose rows are dealt round the shared memories of a cluster of blocks.
//
// A step has one barrier and one pass over the rows. While a warp applies the reflector u to its rows, it multiplies
// them by the tail x of the next one, which each warp works out for itself. The head of that reflector is not known
// yet, but only adds a multiple of one column to the product. The row that x came from gives |x|^2 on the way.
// Each sum is taken in one fixed order, so the result does not depend on the number of blocks or warps.
#pragma once

#include "shoal/algo/block/rows.hpp"
#include "shoal/algo/scalar/reflector.hpp"

namespace shoal::algo {

/// What a step leaves in every block for the next, whose reflector has its head in row h.
template <Number S, int N>
struct ReductionStep {
  S column[N];   ///< The column that is to be reflected: x, and alpha in row h.
  S product[N];  ///< A x, and after it |x|^2.
  S row[N];      ///< Row h of A.
};

/// Row h of T, and the reflector I - weight u u^H that made it, whose u has its head in that row. The first is the
/// identity.
template <Number S>
struct ReducedRow {
  LaneOf<S> coupling;  ///< To the row before.
  LaneOf<S> diagonal;
  S weight;
};

/// Sums each of `Count` numbers over a team, with few exchanges. A thread gets sum `rank / (size / Count)`.
template <SmallTeam T, Number S, int Count>
SHOAL_INLINE S sum_each(T team, S (&x)[Count]) {
  SHOAL_UNROLL
  for (int distance = T::size / 2; distance > 0; distance /= 2) {
    const int half = Count * distance / T::size;
    const bool upper = (team.rank() & distance) != 0;
    SHOAL_UNROLL
    for (int t = 0; t < (half > 0 ? half : 1); ++t) {
      const S given = select(upper, x[t], x[t + half]);
      x[t] = select(upper, x[t + half], x[t]) + broadcast(team, given, team.rank() ^ distance);
    }
  }
  return x[0];
}

/// Rows are stored backwards, and padded with zeros to whole slots: a number for each thread of a warp. What is left of
/// the matrix then lies at the start, and a step needs no test for the columns that are finished.
SHOAL_INLINE constexpr int reduction_pitch(int n) { return (n + 31) / 32 * 32; }

/// A `Cluster` has `blocks`, this thread's `block`, and two or more `warps` in each, with this thread's `warp`.
/// `in(block, x)` is that block's copy of x, which lies in shared memory, and `sync` is the barrier of all.
///
/// Here rows and columns count from the last. Block b holds rows b, b + blocks and so on, and a warp takes `Rows` at a
/// time.
template <class Cluster, SmallTeam T, Number S, int N, int Rows>
class ClusterReduction {
  using R = LaneOf<S>;
  using Step = ReductionStep<S, N>;

 public:
  SHOAL_INLINE ClusterReduction(Cluster cluster, T warp, int n, S* rows, Step* steps, ReducedRow<S>* output)
      : cluster_(cluster),
        warp_(warp),
        pitch_(reduction_pitch(n)),
        rows_(rows),
        steps_(steps),
        output_(output),
        h_(n - 1),
        top_((h_ - cluster.block + cluster.blocks) / cluster.blocks - 1) {}

  /// The rows are scaled. Row h ends as its u, up to the diagonal, and every block gets all of the output.
  /// The cluster must have synchronised, and has again at the end.
  SHOAL_INLINE void run() {
    // The first step has the identity for its reflector.
    Step& first = steps_[h_ % 2];
    for (int j = cluster_.warp * T::size + warp_.rank(); j < pitch_; j += cluster_.warps * T::size) {
      first.column[j] = first.product[j] = steps_[(h_ + 1) % 2].product[j] = zero<S>();
      first.row[j] = cluster_.in(h_ % cluster_.blocks, rows_[h_ / cluster_.blocks * pitch_ + j]);
    }
    cluster_.sync();
    run_with<N / T::size>();
  }

 private:
  template <int Slots>
  SHOAL_INLINE void run_with() {
    SHOAL_NO_UNROLL
    for (; h_ >= (Slots - 1) * T::size; --h_) {
      step<Slots>(steps_[h_ & 1], steps_[~h_ & 1]);
      top_ -= top_ * cluster_.blocks + cluster_.block == h_ ? 1 : 0;
      cluster_.sync();
    }
    if constexpr (Slots > 1) {
      run_with<Slots - 1>();
    }
  }

  [[nodiscard]] SHOAL_INLINE int column(int slot) const { return slot * T::size + warp_.rank(); }

  /// With p = weight A u and g = Re(conj(weight) u^H p), H^H A H is A - u p^H - (p - g u) u^H.
  template <int Slots>
  SHOAL_INLINE void step(const Step& given, Step& next) const {
    const int h = h_;
    S u[Slots];
    S p[Slots];
    S x[Slots];
    R form = 0;
    SHOAL_UNROLL
    for (int s = 0; s < Slots; ++s) {
      const int j = column(s);
      u[s] = select(s < Slots - 1 || j < h, given.column[j], zero<S>());
      p[s] = given.product[j];
      x[s] = given.row[j];
      form = dot_add(u[s], p[s], form);
    }
    const Reflector<S> reflector = make_reflector(given.column[h], h + 1 < pitch_ ? real(given.product[h + 1]) : R(0));
    const S head = reflector.head;
    const S weight = reflector.weight;
    const auto product = [&](S of_tail, S row_entry)
                             SHOAL_INLINE_LAMBDA { return weight * mul_add(conj(row_entry), head, of_tail); };
    // u^H A u = x^H A x + Re(conj(head) (2 (A x)_h + A_hh head)).
    const S head_product = given.product[h];
    const S corner = given.row[h];
    form = dot_add(head, mul_add(head, real(corner), head_product + head_product), warp_.sum(form));
    const R g = dot_add(weight, weight * form, R(0));
    const S head_w = neg_mul_add(head, g, product(head_product, corner));

    const bool is_scribe = cluster_.warp == cluster_.warps - 1;  // It has the fewest rows.
    SHOAL_UNROLL
    for (int s = 0; s < Slots; ++s) {
      const int j = column(s);
      u[s] = select(s == Slots - 1 && j == h, head, u[s]);
      p[s] = select(s < Slots - 1 || j <= h, product(p[s], x[s]), zero<S>());
      x[s] = conj(updated(x[s], head, head_w, u[s], p[s]));
      if (is_scribe) {
        next.column[j] = x[s];
      }
      if (is_scribe && s == Slots - 1 && j == h) {
        output_[h] = {reflector.beta, real(x[s]), weight};
      }
      x[s] = select(s < Slots - 2 || j < h - 1, x[s], zero<S>());
    }

    SHOAL_NO_UNROLL
    for (int skipped = 0; skipped * cluster_.blocks <= h; skipped += Rows * cluster_.warps) {
      const int first = top_ - skipped - cluster_.warp;
      if (!warp_.lockstep_any(first >= 0)) {
        break;
      }
      const auto local = [&](int t) SHOAL_INLINE_LAMBDA { return first - t * cluster_.warps; };
      const auto row = [&](int t) SHOAL_INLINE_LAMBDA { return local(t) * cluster_.blocks + cluster_.block; };
      const bool at_head = row(0) == h;
      S a[Rows][Slots];
      S own_u[Rows];
      S own_w[Rows];
      SHOAL_UNROLL
      for (int t = 0; t < Rows; ++t) {
        // In place of a row that is not there, a warp reads one that no other writes.
        const int i = local(t) >= 0 ? row(t) : h;
        const S* const source = (local(t) >= 0 ? rows_ + local(t) * pitch_ : given.row) + warp_.rank();
        own_u[t] = select(t == 0 && at_head, head, given.column[i]);
        own_w[t] = neg_mul_add(own_u[t], g, product(given.product[i], given.row[i]));
        SHOAL_UNROLL
        for (int s = 0; s < Slots; ++s) {
          a[t][s] = source[s * T::size];
        }
      }
      S sums[Rows];
      SHOAL_UNROLL
      for (int t = 0; t < Rows; ++t) {
        S* const target = rows_ + (local(t) >= 0 ? local(t) : 0) * pitch_ + warp_.rank();
        SHOAL_UNROLL
        for (int s = 0; s < Slots; ++s) {
          a[t][s] = updated(a[t][s], own_u[t], own_w[t], u[s], p[s]);
          sums[t] = s == 0 ? a[t][s] * x[s] : mul_add(a[t][s], x[s], sums[t]);
          if (local(t) >= 0) {
            target[s * T::size] = select(t == 0 && at_head, u[s], a[t][s]);
          }
        }
      }
      if (row(0) == h - 1 && h > 0) {
        SHOAL_NO_UNROLL
        for (int block = 0; block < cluster_.blocks; ++block) {
          S* const theirs = &cluster_.in(block, next.row[warp_.rank()]);
          SHOAL_UNROLL
          for (int s = 0; s < Slots; ++s) {
            theirs[s * T::size] = a[0][s];
          }
        }
      }
      // Of the threads that get a row's sum, each takes it to one block.
      constexpr int sharing = T::size / Rows;
      const S sum = sum_each(warp_, sums);
      if (const int t = warp_.rank() / sharing; local(t) >= 0 && warp_.rank() % sharing < cluster_.blocks) {
        cluster_.in(warp_.rank() % sharing, next.product[row(t)]) = sum;
      }
    }
  }

  SHOAL_INLINE static S updated(S entry, S row_u, S row_w, S u, S p) {
    return neg_mul_add(row_w, conj(u), neg_mul_add(row_u, conj(p), entry));
  }

  Cluster cluster_;
  T warp_;
  int pitch_;
  S* rows_;
  Step* steps_;
  ReducedRow<S>* output_;
  int h_;    ///< The row of the reflector's head.
  int top_;  ///< The highest of this block's rows that is left, counted among them.
};

}  // namespace shoal::algo
