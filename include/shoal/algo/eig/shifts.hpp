// The two shifts of each QR sweep.
//
// Francis's, the eigenvalues of the block's last two rows, converge quadratically, but not from every start. They may
// cycle, as on a permutation, or wander between two close and sensitive eigenvalues. So a block that does not split
// goes through rounds, each with a remedy for either.
#pragma once

#include "shoal/algo/scalar/two_by_two.hpp"

namespace shoal::algo {

template <Number S>
class ShiftStrategy {
  using L = LaneOf<S>;
  using P = Position<L>;

 public:
  /// `same` says where the block is that of the last sweep. It ends in `corner`, and `distance` is the size of its last
  /// two couplings.
  SHOAL_INLINE EigenvaluePair<L> next(Mask<L> same, TwoByTwo<S> corner, L distance) {
    step_ = select(same && step_ < P(round_length), step_ + P(1), P(1));
    EigenvaluePair<L> shifts = eigenvalues_of(corner);
    // A pair about the middle of the spectrum tells nothing apart. So the nearer one is taken twice: if it is real, or
    // for a complex matrix once the pair has had its chance.
    shifts.first = select(is_complex<S> ? P(3) < step_ : shifts.first.im == L(0), shifts.second, shifts.first);
    if (any(P(displace_at) <= step_)) {
      // The direction turns by the golden ratio each time, so that no cycle can include the move.
      const Mask<L> displaced = step_ == P(displace_at);
      const Complex<L> move{distance * (L(1.3) - turn_), distance * mul_add(turn_, L(0.41), L(0.37))};
      turn_ = select(displaced, select(turn_ < L(0.764), turn_ + L(1.236), turn_ - L(0.764)), turn_);
      // Under shifts that are held, the iteration converges only linearly, but from any start.
      const Mask<L> held = P(hold_after) < step_;
      shifts = {select(held, last_.first, select(displaced, shifts.first + move, shifts.first)),
                select(held, last_.second, select(displaced, shifts.second + conj(move), shifts.second))};
      last_ = shifts;
    }
    return shifts;
  }

 private:
  static constexpr int displace_at = 9;
  static constexpr int hold_after = 20;
  static constexpr int round_length = 42;

  P step_ = P(0);
  L turn_ = L(0.55);
  EigenvaluePair<L> last_{zero<Complex<L>>(), zero<Complex<L>>()};
};

}  // namespace shoal::algo
