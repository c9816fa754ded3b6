// What the operations take. Every view converts to these, and the views of one call may be of different kinds.
// All hold the same number of members; a batch stride of zero shares one among all. A vector counts as one column.
#pragma once

#include <complex>

#include "shoal/detail/operand.hpp"

namespace shoal {

namespace detail {

template <class V>
concept View = requires(const V& view) { operand_of(view); };

template <class V>
inline constexpr bool is_read_only = false;

template <template <class> class V, class T>
inline constexpr bool is_read_only<V<const T>> = true;

}  // namespace detail

/// A view that is read. `{}` stands for an optional one that is left out.
class Input {
 public:
  Input() = default;
  template <detail::View V>
  Input(const V& view) : operand_(detail::operand_of(view)) {}
  explicit Input(const detail::Operand& operand) : operand_(operand) {}

  [[nodiscard]] const detail::Operand& operand() const { return operand_; }

 private:
  detail::Operand operand_;
};

/// A view that is written. It may overlap no other argument, except where an operation lets it be an input itself.
class Output : public Input {
 public:
  Output() = default;
  template <detail::View V>
    requires(!detail::is_read_only<V>)
  Output(const V& view) : Input(view) {}
  explicit Output(const detail::Operand& operand) : Input(operand) {}
};

/// One number for the whole batch, or a view with a number of the matrices' type for each member.
struct Coefficient {
  Coefficient(double value) : constant(value) {}
  Coefficient(std::complex<double> value) : constant(value) {}
  template <std::convertible_to<Input> V>
  Coefficient(const V& view) : each(view) {}

  std::complex<double> constant;
  Input each;
};

enum class Triangle { lower, upper };

/// What is done to a matrix before it is used. The adjoint is the conjugate transpose.
enum class Transform { none, transpose, adjoint, conjugate };

}  // namespace shoal
