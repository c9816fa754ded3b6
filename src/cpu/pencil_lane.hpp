// What a generalized problem adds before and after the SIMD eigh kernels. It is compiled once, for all sizes.
#pragma once

#include "core/call.hpp"
#include "cpu/matrix_io.hpp"
#include "shoal/algo/lane/pencil.hpp"

namespace shoal::detail::SHOAL_ISA {

template <algo::Lane L, algo::Number S>
class PencilSteps {
  using Number = Packed<S, L>;
  /// Sums in flight: enough to hide the latency of a multiply-add.
  static constexpr int lines = algo::is_complex<S> ? 2 : 4;

 public:
  /// `metric` has the shape of `a`, and `table` is the scratch of its port.
  PencilSteps(const EighCall& call, algo::SquareRef<Number> a, Number* metric, std::uint16_t* table)
      : call_(call), a_{a.data, 1, a.pitch}, l_{metric, 1, a.pitch}, port_(call.b, metric, a.pitch, table) {}

  [[gnu::noinline]] void reduce(Members members) {
    port_.load(members);
    reduction_ = algo::reduce_pencil<lines>(size(), a_, l_, call_.factored);
  }

  /// Also writes the statuses.
  [[gnu::noinline]] void restore(Members members, L* values, const algo::Outcome<L>& outcome) const {
    const int columns = call_.vectors.present() ? size() : 0;
    if (columns > 0) {
      algo::restore_vectors<lines>(size(), a_, l_);
    }
    const L status =
        algo::finish_pencil(algo::Solo{}, values, size(), a_, size(), columns, reduction_, algo::code_of(outcome));
    for (int lane = 0; lane < members.count; ++lane) {
      set_status(call_.status, members.begin + lane, status_in(status, lane));
    }
  }

 private:
  [[nodiscard]] int size() const { return static_cast<int>(call_.a.rows); }

  const EighCall& call_;
  algo::StridedRef<Number> a_;
  algo::StridedRef<Number> l_;
  MatrixPort<L, S> port_;
  algo::Reduction<L> reduction_{L(0), L(1)};
};

}  // namespace shoal::detail::SHOAL_ISA
