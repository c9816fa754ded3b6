// A call as the back ends see it: checked, with every transposition folded into its operands.
// An operand that is left out, or has no entries, is absent.
#pragma once

#include <array>
#include <cstddef>
#include <variant>

#include "core/element.hpp"
#include "shoal/detail/operand.hpp"
#include "shoal/plan.hpp"

namespace shoal::detail {

/// Always from the lower triangle.
struct EighCall {
  Operand a = {};
  Operand b = {};  ///< Present in a generalized problem.
  Operand values = {};
  Operand vectors = {};
  Operand status = {};
  Index first = 0;  ///< The eigenvalue that goes to the first entry of `values`.
  /// The upper triangle of A is the lower one of A^T = conj(A), whose eigenvectors are the conjugates of A's.
  bool conjugate = false;
  bool factored = false;  ///< Whether `b` is B's Cholesky factor.

  auto operands() { return std::array{&a, &b, &values, &vectors, &status}; }
};

/// The nonsymmetric eigenproblem. The eigenvalues go to whichever of their four outputs are present.
struct EigCall {
  Operand a = {};
  Operand values = {};
  Operand real = {};
  Operand imaginary = {};
  Operand abscissa = {};
  Operand vectors = {};
  Operand status = {};
  bool balance = true;
  bool real_only = false;

  auto operands() { return std::array{&a, &values, &real, &imaginary, &abscissa, &vectors, &status}; }
};

/// The operations from `solve` to `solve_triangular`. Each makes triangular factors or is given them, and then
/// substitutes with them, writes them, or multiplies their diagonal. Cholesky factors are always lower.
struct LinearCall {
  Operation operation = {};
  Operand a = {};
  Operand b = {};
  Operand x = {};  ///< The result: solution, inverse, factors, determinant or its sign.
  Operand pivots = {};
  Operand diagonal = {};  ///< In place of A's. If A's region has none and this is absent, it is one.
  Operand scale = {};     ///< Where absent, `common_scale` serves. Likewise the shift.
  Operand shift = {};
  Operand logarithm = {};
  Operand status = {};
  algo::Complex<double> common_scale = {1, 0};
  algo::Complex<double> common_shift = {0, 0};
  bool shifted = false;    ///< Whether to take scale A + shift I for A.
  bool conjugate = false;  ///< Whether to take conj(A) for A.

  auto operands() { return std::array{&a, &b, &pivots, &diagonal, &scale, &shift, &x, &logarithm, &status}; }
};

/// C <- alpha A B + beta C, or for `copy` C <- A.
struct ProductCall {
  Operand a = {};
  Operand b = {};
  Operand c = {};
  algo::Complex<double> alpha = {1, 0};
  algo::Complex<double> beta = {0, 0};
  bool conjugate_a = false;
  bool conjugate_b = false;

  /// Multiplying by a complex one would turn an infinity into NaN.
  [[nodiscard]] SHOAL_INLINE bool is_scaled() const { return alpha.re != 1 || alpha.im != 0; }

  auto operands() { return std::array{&a, &b, &c}; }
};

/// The Hermitian product of a triangle, which is always the lower one of `a`: L^H L for `lauum`, and the same of L^-1
/// for `cho_inverse`, which writes all of it. Where the regions of a `lauum` are whole matrices, the strict triangle
/// of `x` that the product does not take becomes that of `a`.
struct TriangleCall {
  Operation operation = {};
  Operand a = {};
  Operand x = {};
  Operand status = {};
  bool opposite = false;  ///< Whether the product goes to the upper triangle of `x`.

  [[nodiscard]] SHOAL_INLINE bool inverts() const { return operation == Operation::cho_inverse; }
  [[nodiscard]] SHOAL_INLINE bool writes_lower() const { return !opposite; }
  [[nodiscard]] SHOAL_INLINE bool writes_upper() const { return opposite || inverts(); }
  [[nodiscard]] SHOAL_INLINE bool copies_rest() const { return a.region.side == 0; }

  auto operands() { return std::array{&a, &x, &status}; }
};

using Call = std::variant<EighCall, EigCall, LinearCall, ProductCall, TriangleCall>;

/// The operands of any kind of call that are present, in their order.
class PresentOperands {
 public:
  template <class Specific>
    requires requires(Specific call) { call.operands(); }
  explicit PresentOperands(Specific& call) {
    for (Operand* operand : call.operands()) {
      if (operand->present()) {
        operands_.at(count_++) = operand;
      }
    }
  }
  explicit PresentOperands(Call& call)
      : PresentOperands(std::visit([](auto& specific) { return PresentOperands(specific); }, call)) {}

  [[nodiscard]] Operand* const* begin() const { return operands_.data(); }
  [[nodiscard]] Operand* const* end() const { return begin() + count_; }

 private:
  std::array<Operand*, 9> operands_{};
  std::size_t count_ = 0;
};

/// Calls `f` on each operand that is present.
template <class AnyCall, class F>
void for_each_operand(AnyCall& call, F f) {
  for (Operand* operand : PresentOperands(call)) {
    f(*operand);
  }
}

/// Row-major members with no gaps.
inline Operand dense_operand(const void* data, ElementType type, Index batch, Index rows, Index cols) {
  return {.data = data,
          .kind = Operand::Kind::strided,
          .type = type,
          .batch = batch,
          .rows = rows,
          .cols = cols,
          .row_stride = cols,
          .col_stride = 1,
          .axes = {{batch, rows * cols}}};
}

inline Operand as_output(Operand x) {
  x.written = true;
  return x;
}

/// Members `begin` to `begin + count`, with the operands classified.
template <class Specific>
Specific slice(Specific call, Index begin, Index count) {
  for (Operand* operand : call.operands()) {
    operand->first += begin;
    operand->batch = count;
    if (operand->present()) {
      operand->classify();
    }
  }
  return call;
}

inline constexpr Operation last_operation = Operation::cho_inverse;

constexpr bool is_generalized(Operation operation) {
  return operation == Operation::generalized_eigh || operation == Operation::generalized_eigvalsh;
}
constexpr bool is_eigh(Operation operation) { return operation <= Operation::eigvalsh || is_generalized(operation); }
constexpr bool is_eig(Operation operation) {
  return Operation::eig <= operation && operation <= Operation::spectral_abscissa;
}
constexpr bool is_product(Operation operation) {
  return operation == Operation::matmul || operation == Operation::copy;
}
constexpr bool is_triangle_product(Operation operation) {
  return operation == Operation::lauum || operation == Operation::cho_inverse;
}
constexpr bool finds_vectors(Operation operation) {
  return operation == Operation::eigh || operation == Operation::generalized_eigh || operation == Operation::eig;
}

/// The columns that substitution finds.
constexpr Index result_columns(const Problem& problem) {
  return problem.operation == Operation::inv ? problem.n : problem.columns;
}

/// Returns `f(std::type_identity<Specific>())` for the operation's kind of call.
template <class F>
auto with_call_type(Operation operation, F f) {
  if (is_eigh(operation)) {
    return f(std::type_identity<EighCall>());
  }
  if (is_eig(operation)) {
    return f(std::type_identity<EigCall>());
  }
  if (is_triangle_product(operation)) {
    return f(std::type_identity<TriangleCall>());
  }
  return is_product(operation) ? f(std::type_identity<ProductCall>()) : f(std::type_identity<LinearCall>());
}

/// Gives member b of an output of single numbers, of any type, this value.
SHOAL_INLINE void store_integer(const Operand& output, Index b, int value) {
  const algo::Complex<double> number{static_cast<double>(value), 0};
  switch (output.type) {
    case ElementType::float32:
      output.at<float>(b) = rounded<float>(number);
      break;
    case ElementType::float64:
      output.at<double>(b) = number.re;
      break;
    case ElementType::complex64:
      output.at<algo::Complex<float>>(b) = rounded<algo::Complex<float>>(number);
      break;
    case ElementType::complex128:
      output.at<algo::Complex<double>>(b) = number;
      break;
    default:
      output.at<std::int32_t>(b) = value;
  }
}

/// One route, made ready for one problem.
class Solver {
 public:
  virtual ~Solver() = default;

  [[nodiscard]] virtual std::size_t workspace_bytes() const { return 0; }
  [[nodiscard]] virtual bool capturable() const { return false; }

  /// The call has from 1 to the problem's `batch` members, and the workspace has `workspace_alignment`.
  virtual void run(const Call& call, std::byte* workspace, CUstream_st* stream) const = 0;
};

}  // namespace shoal::detail
