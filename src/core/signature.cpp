#include "core/signature.hpp"

#include <algorithm>
#include <ostream>

#include "core/fail.hpp"
#include "core/sizes.hpp"

namespace shoal::detail {
namespace {

Operand named(const char* name, const Input& view) {
  Operand x = view.operand();
  x.name = x.name != nullptr ? x.name : name;
  require(x.present(), x.name, " is missing");
  require(std::min({x.batch, x.rows, x.cols}) >= 0, x.name, " has shape ", shape_of(x), ", expected no negative size");
  const auto counted = [](Index size) { return static_cast<double>(std::max<Index>(size, 1)); };
  require(counted(x.batch) * counted(x.rows) * counted(x.cols) < max_extent, x.name, " has shape ", shape_of(x),
          ", which is more than any memory holds");
  return x;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  out << '(' << shape.batch;
  if (shape.item_rank >= 1 || shape.rows != 1 || shape.cols != 1) {
    out << ", " << shape.rows;
  }
  if (shape.item_rank == 2 || shape.cols != 1) {
    out << ", " << shape.cols;
  }
  return out << ')';
}

void require_scalar_type(std::string_view name, ElementType type) {
  if (is_integer(type)) {
    fail(ErrorCode::wrong_type, name, " has type ", name_of(type),
         ", expected float32, float64, complex64 or complex128");
  }
}

Signature::Signature(const char* name, const Input& leading) : leading_(named(name, leading)) {
  require_scalar_type(leading_.name, type());
}

Index Signature::square_size() const {
  require(leading_.rows == leading_.cols, leading_.name, " has shape ", shape_of(leading_),
          ", expected square matrices");
  return leading_.rows;
}

Operand Signature::input(const char* name, const Input& view, Index rows, Index cols, ElementType wanted) const {
  Operand x = named(name, view);
  if (x.type != wanted) {
    fail(ErrorCode::wrong_type, x.name, " has type ", name_of(x.type), ", expected ", name_of(wanted));
  }
  require(x.batch == batch() && x.rows == rows && x.cols == cols, x.name, " has shape ", shape_of(x), ", expected ",
          Shape{batch(), rows, cols, x.item_rank});
  x.read = true;
  return x;
}

Operand Signature::output(const char* name, const Output& view, Index rows, Index cols, ElementType wanted) const {
  Operand x = input(name, view, rows, cols, wanted);
  x.read = false;
  x.written = true;
  return x;
}

Operand Signature::status(const Output& view) const {
  return view.operand().present() ? output("status", view, 1, 1, ElementType::int32) : Operand{};
}

algo::Complex<double> Signature::constant(const char* name, std::complex<double> value) const {
  if (value.imag() != 0 && !is_complex(type())) {
    fail(ErrorCode::wrong_type, name, " is ", value, ", expected a real number for matrices of type ", name_of(type()));
  }
  return {value.real(), value.imag()};
}

}  // namespace shoal::detail
