// A Jones chain and a prediction as the back ends see them: checked, with axes in place of names.
#pragma once

#include <algorithm>
#include <array>

#include "core/element.hpp"
#include "shoal/algo/scalar/jones.hpp"
#include "shoal/detail/operand.hpp"
#include "shoal/tensor.hpp"

namespace shoal::detail {

/// An array of matrices, diagonals or scalars, or of as many flags or weights. Steps are in bytes, and zero along an
/// axis that it lacks.
template <int Rank>
struct JonesArray {
  std::intptr_t address = 0;
  Index steps[Rank] = {};
  Index row_step = 0;
  Index col_step = 0;
  int count = 0;  ///< 4, 2 or 1 entries; 0 if the array is absent.
  ElementType type = {};
  bool packed = false;   ///< Whether the entries of a matrix have no gaps. This and the next are found by `classify`.
  bool aligned = false;  ///< Whether each packed matrix is aligned to its size, or to 16 bytes.

  [[nodiscard]] SHOAL_INLINE bool present() const { return count != 0; }
  [[nodiscard]] SHOAL_INLINE Index entry_offset(int k) const { return k / 2 * row_step + k % 2 * col_step; }

  void classify() {
    const Index size = size_of(type);
    packed = present() && (count < 2 || col_step == size) && (count < 4 || row_step == 2 * size);
    Index bits = address;
    for (const Index step : steps) {
      bits |= step;
    }
    aligned = packed && bits % (count * size == 8 ? 8 : 16) == 0;
  }
};

template <int Rank>
bool is_same_array(const JonesArray<Rank>& a, const JonesArray<Rank>& b) {
  return a.address == b.address && a.count == b.count && a.row_step == b.row_step && a.col_step == b.col_step &&
         std::ranges::equal(a.steps, b.steps);
}

/// At most `most_terms` of a chain.
struct ChainCall {
  static constexpr int most_axes = Tensor::max_rank - 1;
  static constexpr int most_terms = 32;
  using Array = JonesArray<most_axes>;

  struct Term : Array {
    bool adjoint = false;
    bool inverse = false;
  };

  int rank = 0;                   ///< At least one.
  Index extents[most_axes] = {};  ///< The fastest first. None is zero.
  int term_count = 0;
  Array product;
  Term terms[most_terms];

  [[nodiscard]] Index items() const {
    Index count = 1;
    for (int axis = 0; axis < rank; ++axis) {
      count *= extents[axis];
    }
    return count;
  }
};

/// The chain so far, times a term. The first term takes its place.
template <algo::Lane L, int Count>
SHOAL_INLINE void extend_chain(algo::Jones<L, 4>& chain, bool first, const ChainCall::Term& term,
                               algo::Jones<L, Count> x) {
  if (term.inverse) {
    x = algo::inverse(x);
  }
  if (term.adjoint) {
    x = algo::adjoint(x);
  }
  if (first) {
    chain = algo::as_full(x);
  } else {
    chain = chain * x;
  }
}

struct Baseline {
  Index row;
  std::int32_t time;
  std::int32_t antenna1;
  std::int32_t antenna2;
};

struct PredictCall {
  /// `line_axis` is the antenna or the row.
  enum Axis : std::uint8_t { channel_axis, line_axis, time_axis, source_axis };
  using Array = JonesArray<4>;

  /// Baselines are ordered by time, and then by squares of this many antennas on a side.
  static constexpr int antenna_group = 8;

  ElementType type = {};
  int count = 0;  ///< Entries of each term.
  Index rows = 0;
  Index channels = 0;
  Index sources = 0;
  Index times = 0;  ///< This and the next are zero without E and G.
  Index antennas = 0;
  const Baseline* baselines = nullptr;
  Array dde1, coherency, dde2, die1, base, die2, flags, observed, weights, vis;
  double* chi_squared = nullptr;

  auto arrays() { return std::array{&dde1, &coherency, &dde2, &die1, &base, &die2, &flags, &observed, &weights, &vis}; }

  /// For source zero. The indices have been checked, but a stray write to their table must not become a stray read.
  [[nodiscard]] SHOAL_INLINE std::intptr_t of_antenna(const Array& x, std::int32_t time, std::int32_t antenna,
                                                      Index channel) const {
    return x.address + within(time, times) * x.steps[time_axis] + within(antenna, antennas) * x.steps[line_axis] +
           channel * x.steps[channel_axis];
  }
  [[nodiscard]] SHOAL_INLINE std::intptr_t of_row(const Array& x, Index row, Index channel) const {
    return x.address + within(row, rows) * x.steps[line_axis] + channel * x.steps[channel_axis];
  }

 private:
  SHOAL_INLINE static Index within(Index index, Index size) { return 0 <= index && index < size ? index : 0; }
};

template <std::floating_point R, int Count, int Rank>
SHOAL_INLINE algo::Jones<R, Count> load_entries(const JonesArray<Rank>& x, std::intptr_t address) {
  algo::Jones<R, Count> matrix;
  SHOAL_UNROLL
  for (int k = 0; k < Count; ++k) {
    matrix.entry[k] = Operand::element<const algo::Complex<R>>(address + x.entry_offset(k));
  }
  return matrix;
}

template <std::floating_point R, int Count, int Rank>
SHOAL_INLINE void store_entries(const JonesArray<Rank>& x, std::intptr_t address, const algo::Jones<R, Count>& matrix) {
  SHOAL_UNROLL
  for (int k = 0; k < Count; ++k) {
    Operand::element<algo::Complex<R>>(address + x.entry_offset(k)) = matrix.entry[k];
  }
}

/// Zeroes the flagged entries of a visibility, and returns what the others add to chi squared.
template <std::floating_point R, int Count>
SHOAL_INLINE double flag_and_compare(const PredictCall& call, Index row, Index channel, algo::Jones<R, Count>& vis) {
  double sum = 0;
  SHOAL_UNROLL
  for (int k = 0; k < Count; ++k) {
    const auto place = [&](const PredictCall::Array& x)
                           SHOAL_INLINE_LAMBDA { return call.of_row(x, row, channel) + x.entry_offset(k); };
    if (call.flags.present() && Operand::element<const std::uint8_t>(place(call.flags)) != 0) {
      vis.entry[k] = algo::zero<algo::Complex<R>>();
    } else if (call.observed.present()) {
      const algo::Complex<R> off = vis.entry[k] - Operand::element<const algo::Complex<R>>(place(call.observed));
      const algo::Complex<double> wide{off.re, off.im};
      const double weight = call.weights.present() ? Operand::element<const R>(place(call.weights)) : 1;
      sum = algo::mul_add(weight, algo::dot_add(wide, wide, 0.0), sum);
    }
  }
  return sum;
}

/// Returns `f(R{}, std::integral_constant<int, Count>())` for the call's precision and entries.
template <class F>
auto with_precision_and_count(const PredictCall& call, F f) {
  const auto with_count = [&](auto real) {
    if (call.count == 4) {
      return f(real, std::integral_constant<int, 4>());
    }
    return call.count == 2 ? f(real, std::integral_constant<int, 2>()) : f(real, std::integral_constant<int, 1>());
  };
  return call.type == ElementType::complex64 ? with_count(float{}) : with_count(double{});
}

}  // namespace shoal::detail
