// Solves with given factors and one right-hand side, for the instruction set SHOAL_ISA and the element type SHOAL_TYPE.
//
// Each entry serves a single multiply-add, so it does not pay to keep the matrices: a few rows or columns at a time are
// turned into Lanes and used at once. The steps and statuses are those of `run_in_lanes`.
#include <algorithm>
#include <utility>

#include "core/linear_call.hpp"
#include "core/sizes.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_io.hpp"
#include "shoal/algo/lane/groups.hpp"
#include "shoal/algo/lane/solve.hpp"

namespace shoal::detail {
namespace SHOAL_ISA {
namespace {

using S = NumberFor<ElementType::SHOAL_TYPE>;
using R = algo::LaneOf<S>;
using L = Pack<R>;
using Number = Packed<S, L>;

/// Lines at a time, which gives enough sums to hide their latency.
constexpr int group = 4;

/// The rows of a Lane's worth of matrices. Each load prefetches the same entries of the next Lane's worth.
class Rows {
 public:
  Rows(const Operand& a, Members members) : a_(a), members_(a, members) {
    next_ = members.begin + 2 * L::width <= a.batch ? a.member<S>(members.begin + L::width) - members_.of[0] : 0;
  }

  /// Sets `to[j]` for `begin` <= j < `end`, and may leave anything in the rest of a row.
  template <bool Masked = has_masked_moves>
  [[gnu::noinline]] void load(int row, int begin, int end, Number* to) const {
    constexpr int parts = algo::is_complex<S> ? 2 : 1;
    constexpr int width = L::width;
    const int length = parts * static_cast<int>(a_.cols);
    if (a_.kind == Operand::Kind::field || a_.col_stride != 1 || (length < width && !Masked)) {
      for (int j = begin; j < end; ++j) {
        members_.load(a_.entry<S>(row, j), to[j]);
      }
      return;
    }
    const std::intptr_t first = a_.row_stride * row * Index{sizeof(S)};
    const auto move = [&](int start, auto count) SHOAL_INLINE_LAMBDA {
      const std::intptr_t offset = first + start * Index{sizeof(R)};
      L square[width];
      load_transposed([&](int lane) SHOAL_INLINE_LAMBDA { return members_.place(lane, offset); }, count, square);
      fetch(offset);
      SHOAL_UNROLL_FIXED
      for (int k = 0; k < width; ++k) {
        if (k < count) {
          reinterpret_cast<L*>(to)[start + k] = square[k];
        }
      }
    };
    fetch(first + (parts * end - 1) * Index{sizeof(R)});
    if constexpr (Masked) {
      if (length < width) {
        return move(0, length);
      }
    }
    for (int next = parts * begin; next < parts * end; next += width) {
      move(std::min(next, length - width), WholePack<R>());
    }
  }

 private:
  SHOAL_INLINE void fetch(std::intptr_t offset) const {
    SHOAL_UNROLL_FIXED
    for (int lane = 0; lane < L::width; ++lane) {
      __builtin_prefetch(members_.place(lane, offset + next_), 0, 2);
    }
  }

  const Operand& a_;
  Addresses<L, S> members_;
  std::intptr_t next_;
};

class Substitution {
 public:
  static AlignedParts<4> layout(Index n) {
    const std::size_t table = MatrixPort<L, S>::table_size(static_cast<int>(n), 1) * sizeof(std::uint16_t);
    return AlignedParts<4>({n * sizeof(Number), group * n * sizeof(Number), table, table});
  }

  Substitution(const LinearCall& call, const AlignedParts<4>& parts, std::byte* scratch)
      : call_(call),
        n_(static_cast<int>(call.a.rows)),
        turned_(!call.a.prefers_rows()),
        stored_(turned_ ? call.a.transposed() : call.a),
        x_(parts.at<Number>(scratch, 0)),
        lines_(parts.at<Number>(scratch, 1)),
        input_(call.b, x_, n_, parts.at<std::uint16_t>(scratch, 2)),
        output_(call.x, x_, n_, parts.at<std::uint16_t>(scratch, 3)) {}

  void run(Members members) const {
    const Rows rows(stored_, members);
    input_.load(members);
    for (const MatrixPort<L, S>* const port : {&input_, &output_}) {
      port->lines(members.begin + L::width).fetch_all();
    }
    const algo::Mask<L> finite_b = algo::is_finite(algo::bulk_of(x_, n_));
    const int side = call_.a.region.side;
    algo::Mask<L> succeeded = side == 0 ? exchange_rows(members) : L(0) < L(1);
    // Conjugating x, and not the triangle, leaves plain products.
    conjugate_if(call_.conjugate);
    if (side >= 0) {
      succeeded = substitute<true>(rows, members, turned_) && succeeded;
    }
    const bool adjoint = call_.operation == Operation::cho_solve;
    conjugate_if(adjoint);
    if (side <= 0 || adjoint) {
      succeeded = substitute<false>(rows, members, turned_ != adjoint) && succeeded;
    }
    conjugate_if(call_.conjugate != adjoint);
    succeeded = succeeded && algo::is_finite(algo::bulk_of(x_, n_));
    output_.store(members);
    finish_members<L>(call_.status, members, {finite_b, succeeded, Status::singular}, [&](Index b, Status status) {
      finish_member<S>(call_, b, status == Status::singular && !has_finite_factors(b) ? Status::nonfinite : status);
    });
  }

 private:
  /// Returns where the pivots are valid.
  [[nodiscard]] algo::Mask<L> exchange_rows(Members members) const {
    std::intptr_t places[L::width];
    for (int lane = 0; lane < L::width; ++lane) {
      places[lane] = call_.pivots.member<std::int32_t>(members.begin + std::min(lane, members.count - 1));
    }
    constexpr int parts = algo::is_complex<S> ? 2 : 1;
    auto* const reals = reinterpret_cast<R*>(x_);
    const int n = n_;
    L faults(0);
    for (int k = 0; k < n; ++k) {
      const std::intptr_t entry = call_.pivots.entry<std::int32_t>(k, 0);
      for (int lane = 0; lane < L::width; ++lane) {
        const int pivot = Operand::element<std::int32_t>(places[lane] + entry);
        if (pivot < k || pivot >= n) [[unlikely]] {
          set_lane(faults, lane, 1);
          continue;
        }
        SHOAL_UNROLL_FIXED
        for (int part = 0; part < parts; ++part) {
          std::swap(reals[(parts * k + part) * L::width + lane], reals[(parts * pivot + part) * L::width + lane]);
        }
      }
    }
    return faults == L(0);
  }

  void conjugate_if(bool wanted) const {
    for (int k = 0; algo::is_complex<S> && wanted && k < n_; ++k) {
      x_[k] = algo::conj(x_[k]);
    }
  }

  /// Returns where the diagonal is regular.
  template <bool Lower>
  [[nodiscard]] algo::Mask<L> substitute(const Rows& rows, Members members, bool by_columns) const {
    return by_columns ? substitute<Lower, true>(rows, members) : substitute<Lower, false>(rows, members);
  }

  /// `rows` are those of the triangle, or its columns. Either way each sum takes the unknowns in the order found.
  template <bool Lower, bool ByColumns>
  [[nodiscard, gnu::noinline]] algo::Mask<L> substitute(const Rows& rows, Members members) const {
    const int n = n_;
    Number* const x = x_;
    const bool own = call_.a.region.gap == 0 && !(Lower && call_.a.region.side == 0);
    const bool given = call_.diagonal.present();
    const Addresses<L, S> diagonals(given ? call_.diagonal : stored_, members);
    const auto at = [&](int step) SHOAL_INLINE_LAMBDA { return Lower ? step : n - 1 - step; };
    const auto line = [&, lines = lines_](int r) SHOAL_INLINE_LAMBDA { return lines + r * n; };
    algo::Mask<L> regular = L(0) < L(1);
    algo::for_groups<group>(0, n, [&]<int Lines>(int first) SHOAL_INLINE_LAMBDA {
      for (int r = 0; r < Lines; ++r) {
        const int k = at(first + r);
        Lower != ByColumns ? rows.load(k, 0, own ? k + 1 : k, line(r)) : rows.load(k, own ? k : k + 1, n, line(r));
        if (given) {
          diagonals.load(call_.diagonal.entry<S>(k, 0), line(r)[k]);
        }
      }
      Number sums[Lines];
      SHOAL_UNROLL_FIXED
      for (int r = 0; r < Lines; ++r) {
        sums[r] = x[at(first + r)];
      }
      for (int step = 0; !ByColumns && step < first; ++step) {
        SHOAL_UNROLL_FIXED
        for (int r = 0; r < Lines; ++r) {
          sums[r] = neg_mul_add(line(r)[at(step)], x[at(step)], sums[r]);
        }
      }
      SHOAL_UNROLL_FIXED
      for (int r = 0; r < Lines; ++r) {
        const int k = at(first + r);
        if (own || given) {
          regular = regular && algo::is_regular(line(r)[k]);
          sums[r] = algo::divisor_for(line(r)[k]).divide(sums[r]);
        }
        x[k] = sums[r];
        SHOAL_UNROLL_FIXED
        for (int later = r + 1; later < Lines; ++later) {
          sums[later] = neg_mul_add(ByColumns ? line(r)[at(first + later)] : line(later)[k], sums[r], sums[later]);
        }
      }
      for (int step = first + Lines; ByColumns && step < n; ++step) {
        Number sum = x[at(step)];
        SHOAL_UNROLL_FIXED
        for (int r = 0; r < Lines; ++r) {
          sum = neg_mul_add(line(r)[at(step)], sums[r], sum);
        }
        x[at(step)] = sum;
      }
    });
    return regular;
  }

  /// Every entry is multiplied into the solution or checked as a divisor, so only a member that failed is screened.
  [[nodiscard, gnu::noinline]] bool has_finite_factors(Index b) const {
    R bulk = 0;
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < n_; ++j) {
        bulk = stored_.region.contains(i, j) ? algo::add_bulk(stored_.at<S>(b, i, j), bulk) : bulk;
      }
      bulk = call_.diagonal.present() ? algo::add_bulk(call_.diagonal.at<S>(b, i), bulk) : bulk;
    }
    return algo::is_finite(bulk);
  }

  const LinearCall& call_;
  int n_;
  bool turned_;
  Operand stored_;  ///< A, or its transpose if that is what lies by rows.
  Number* x_;
  Number* lines_;
  MatrixPort<L, S> input_;
  MatrixPort<L, S> output_;
};

void run(const LinearCall& call, Index first, Index end, std::byte* scratch) {
  const Substitution substitution(call, Substitution::layout(call.a.rows), scratch);
  for (Index begin = first; begin < end; begin += L::width) {
    substitution.run({begin, clipped(end, begin, L::width)});
  }
}

}  // namespace
}  // namespace SHOAL_ISA

template <>
LaneKernel<LinearCall> substitution_kernel<InstructionSet::SHOAL_ISA, SHOAL_ISA::S>(const Problem& problem) {
  using namespace SHOAL_ISA;
  return {L::width, Substitution::layout(problem.n).bytes(), run};
}

}  // namespace shoal::detail
