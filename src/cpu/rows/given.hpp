// A LinearCall with factors that the caller gives, on one member, by rows. The statuses are those of `run_in_lanes`.
#pragma once

#include "core/linear_lanes.hpp"
#include "cpu/rows/right_sides.hpp"

namespace shoal::detail::SHOAL_ISA {

template <algo::Number S>
class RowGivenFactors {
  using R = algo::LaneOf<S>;
  using P = Pack<R>;

 public:
  static std::size_t scratch_bytes(const Problem& problem) { return layout(problem.n, problem.columns).bytes(); }

  RowGivenFactors(const LinearCall& call, std::byte* scratch)
      : RowGivenFactors(call, layout(call.a.rows, call.b.cols), scratch) {}

  /// Every entry off the diagonal is multiplied into the solution, so they are screened only if that is not finite.
  [[nodiscard]] Status run(Index b) const {
    const MemberView<S> given(call_.a, b);
    const MemberView<S> lines = turned_ ? given.transposed() : given;
    if (!in_place_) {
      given.load(copy_, n_, n_);
    }
    const bool apart = call_.diagonal.present();
    if (apart) {
      MemberView<S>(call_.diagonal, b).transposed().load({diagonal_, 0}, 1, n_);
    }
    S* const data = in_place_ ? lines.rows().data : copy_.data;
    const Index pitch = in_place_ ? lines.rows().pitch : copy_.pitch;
    const RowFactors<S> factors{.lines = {data, pitch},
                                .pivots = pivots_,
                                .divisors = divisors_,
                                .diagonal = {apart ? diagonal_ : data, apart ? 0 : pitch},
                                .turned = turned_,
                                .fetches_next = fetches_ahead_ && b + 1 < call_.a.batch};
    const bool regular = has_unit_diagonal(call_) || !RightSides<S>::needs_divisors(call_) || make_divisors(factors);
    const bool valid = call_.operation != Operation::lu_solve ||
                       MemberIo<S>{call_, b}.load_pivots({{copy_.data, n_, n_}, pivots_, divisors_});
    algo::Outcome<R> outcome = sides_.solve(b, factors, 1);
    outcome.succeeded &= regular && valid;
    if (!outcome.succeeded || call_.b.cols == 0) {
      given.load(copy_, n_, n_);
      outcome.finite &= algo::is_finite(copy_.bulk(n_, n_) + ByRows<S>{diagonal_, 0}.bulk(apart ? 1 : 0, n_));
    }
    return algo::status_of<R>(outcome);
  }

 private:
  RowGivenFactors(const LinearCall& call, const AlignedParts<5>& parts, std::byte* scratch)
      : call_(call),
        n_(static_cast<int>(call.a.rows)),
        copy_{parts.at<S>(scratch, 0), ByRows<S>::pitch_for(n_)},
        diagonal_(parts.at<S>(scratch, 1)),
        divisors_(parts.at<algo::Divisor<S>>(scratch, 2)),
        pivots_(parts.at<int>(scratch, 3)),
        sides_(call, parts.at<std::byte>(scratch, 4)),
        turned_(reads_columns(call)),
        in_place_(turned_ || MemberView<S>(call.a, 0).lies_by_rows()),
        fetches_ahead_(fetching_pays(call) && (in_place_ || !has_single_column(call))) {}

  /// Several right-hand sides pass over the columns again and again. Were those whole pages apart, they would all share
  /// one set of the nearest cache.
  static bool reads_columns(const LinearCall& call) {
    return MemberView<S>(call.a, 0).transposed().lies_by_rows() &&
           (has_single_column(call) || call.a.col_stride * Index{sizeof(S)} % 4096 != 0);
  }

  /// A single right-hand side has too little work to hide the fetching in, and along long rows the processor gets ahead
  /// by itself. With several, a next member that is large would push this one out of the cache.
  static bool fetching_pays(const LinearCall& call) {
    const Index bytes = call.a.rows * call.a.cols * Index{sizeof(S)};
    return has_single_column(call) ? outgrows(Cache::shared, call.a) && bytes <= (128 << 10)
                                   : outgrows(Cache::own, call.a) && bytes <= (400 << 10);
  }

  static AlignedParts<5> layout(Index n, Index columns) {
    return AlignedParts<5>({padded_bytes<S>(n, n), padded_bytes<S>(1, n), n * sizeof(algo::Divisor<S>), n * sizeof(int),
                            RightSides<S>::scratch_bytes(n, columns)});
  }

  /// Singly, they would take as many instructions as a short substitution. Returns whether all entries are regular.
  [[nodiscard]] bool make_divisors(const RowFactors<S>& factors) const {
    bool regular = true;
    for (int first = 0; first < n_; first += P::width) {
      const int lanes = std::min(P::width, n_ - first);
      const Packed<S, P> entries = gather([&](int lane) SHOAL_INLINE_LAMBDA {
        const int k = first + std::min(lane, lanes - 1);
        return factors.diagonal(k, k);
      });
      regular &= !any(!algo::is_regular(entries));
      const auto all = algo::divisor_for(entries);
      for (int k = 0; k < lanes; ++k) {
        divisors_[first + k] = {lane_of(all.scaled, k), lane_of(all.inverse, k), lane_of(all.down, k)};
      }
    }
    return regular;
  }

  /// Lane k has `f(k)`.
  template <class F>
  SHOAL_INLINE static Packed<S, P> gather(F f) {
    if constexpr (algo::is_complex<S>) {
      return {Strip<S>::pattern([&](int k) SHOAL_INLINE_LAMBDA { return f(k).re; }),
              Strip<S>::pattern([&](int k) SHOAL_INLINE_LAMBDA { return f(k).im; })};
    } else {
      return Strip<S>::pattern(f);
    }
  }

  const LinearCall& call_;
  int n_;
  ByRows<S> copy_;
  S* diagonal_;  ///< If it is given apart.
  algo::Divisor<S>* divisors_;
  int* pivots_;
  RightSides<S> sides_;
  bool turned_;    ///< Whether the factors are read where they lie by columns.
  bool in_place_;  ///< Or else from `copy_`.
  bool fetches_ahead_;
};

}  // namespace shoal::detail::SHOAL_ISA
