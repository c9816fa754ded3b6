#include "shoal/eig.hpp"

#include "core/executor.hpp"
#include "core/fail.hpp"
#include "core/signature.hpp"

namespace shoal {
namespace {

using namespace detail;

struct EigDraft {
  EigDraft(const Input& a, const Output& status, bool balance)
      : signature("a", a),
        n(signature.square_size()),
        call{.a = signature.input("a", a, n, n), .status = signature.status(status), .balance = balance} {}

  [[nodiscard]] Operand reals(const char* name, const Output& view, Index size) const {
    return signature.output(name, view, size, 1, real_type(signature.type()));
  }

  [[nodiscard]] Operand complex_columns(const char* name, const Output& view, Index columns) const {
    return signature.output(name, view, n, columns, complex_type(signature.type()));
  }

  void run(const Launch& launch, Operation operation) const {
    Executor::run(launch, {operation, signature.type(), signature.batch(), n}, call);
  }

  Signature signature;
  Index n;
  EigCall call;
};

}  // namespace

void eig(const Launch& launch, const Input& a, const Output& values, const Output& vectors, const Output& status,
         const EigOptions& options) {
  EigDraft draft(a, status, options.balance);
  draft.call.values = draft.complex_columns("values", values, 1);
  draft.call.vectors = draft.complex_columns("vectors", vectors, draft.n);
  draft.run(launch, Operation::eig);
}

void eigvals(const Launch& launch, const Input& a, const Output& values, const Output& status,
             const EigvalsOptions& options) {
  EigDraft draft(a, status, options.balance);
  if (options.imaginary == Imaginary::keep) {
    draft.call.values = draft.complex_columns("values", values, 1);
  } else {
    draft.call.real = draft.reals("values", values, draft.n);
  }
  draft.call.real_only = options.imaginary == Imaginary::error;
  draft.run(launch, Operation::eigvals);
}

void eigvals_split(const Launch& launch, const Input& a, const Output& real_parts, const Output& imaginary_parts,
                   const Output& status, const EigOptions& options) {
  EigDraft draft(a, status, options.balance);
  draft.call.real = draft.reals("real_parts", real_parts, draft.n);
  draft.call.imaginary = draft.reals("imaginary_parts", imaginary_parts, draft.n);
  draft.run(launch, Operation::eigvals);
}

void spectral_abscissa(const Launch& launch, const Input& a, const Output& abscissa, const Output& status,
                       const EigOptions& options) {
  EigDraft draft(a, status, options.balance);
  require(draft.n > 0 || draft.signature.batch() == 0, draft.call.a.name, " has shape ", shape_of(draft.call.a),
          ", expected matrices with at least one eigenvalue");
  draft.call.abscissa = draft.reals("abscissa", abscissa, 1);
  draft.run(launch, Operation::spectral_abscissa);
}

}  // namespace shoal
