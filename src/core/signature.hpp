// The types and shapes of an operation's arguments. Each check throws an Error that names the argument.
#pragma once

#include <complex>

#include "core/element.hpp"
#include "shoal/argument.hpp"

namespace shoal::detail {

/// Turns arguments into operands that know their name and role. A binding may have named them already.
class Signature {
 public:
  /// The leading argument settles the scalar type and the batch.
  Signature(const char* name, const Input& leading);

  [[nodiscard]] ElementType type() const { return leading_.type; }
  [[nodiscard]] Index batch() const { return leading_.batch; }

  /// The size of the leading argument, which must be square.
  [[nodiscard]] Index square_size() const;

  [[nodiscard]] Operand input(const char* name, const Input& view, Index rows, Index cols) const {
    return input(name, view, rows, cols, type());
  }
  [[nodiscard]] Operand input(const char* name, const Input& view, Index rows, Index cols, ElementType wanted) const;
  [[nodiscard]] Operand output(const char* name, const Output& view, Index rows, Index cols) const {
    return output(name, view, rows, cols, type());
  }
  [[nodiscard]] Operand output(const char* name, const Output& view, Index rows, Index cols, ElementType wanted) const;

  /// It may be left out.
  [[nodiscard]] Operand status(const Output& view) const;

  /// It must be real for real matrices.
  [[nodiscard]] algo::Complex<double> constant(const char* name, std::complex<double> value) const;

 private:
  Operand leading_;
};

/// Prints as a tuple, without the axes that a vector or a number does not have.
struct Shape {
  Index batch;
  Index rows;
  Index cols;
  int item_rank;
};

std::ostream& operator<<(std::ostream& out, const Shape& shape);

inline Shape shape_of(const Operand& x) { return {x.batch, x.rows, x.cols, x.item_rank}; }

void require_scalar_type(std::string_view name, ElementType type);

inline Region region_of(Triangle triangle) { return {triangle == Triangle::lower ? 1 : -1}; }
inline bool transposes(Transform transform) {
  return transform == Transform::transpose || transform == Transform::adjoint;
}
inline bool conjugates(Transform transform) {
  return transform == Transform::conjugate || transform == Transform::adjoint;
}

}  // namespace shoal::detail
