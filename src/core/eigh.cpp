#include "shoal/eigh.hpp"

#include "core/executor.hpp"
#include "core/fail.hpp"
#include "core/signature.hpp"

namespace shoal {
namespace {

using namespace detail;

void run(Operation operation, const Launch& launch, const Input& a, const Input& b, const Output& values,
         const Output& vectors, const Output& status, const GeneralizedOptions& options) {
  const Signature signature("a", a);
  const Index n = signature.square_size();
  const auto [begin, end] = options.subset.value_or(Subset{0, n});
  require(0 <= begin && begin <= end && end <= n, "subset is (", begin, ", ", end,
          "), expected 0 <= begin <= end <= ", n);
  EighCall call{.a = signature.input("a", a, n, n),
                .b = is_generalized(operation) ? signature.input("b", b, n, n) : Operand{},
                .values = signature.output("values", values, end - begin, 1, real_type(signature.type())),
                .vectors = finds_vectors(operation) ? signature.output("vectors", vectors, n, end - begin) : Operand{},
                .status = signature.status(status),
                .first = begin,
                .conjugate = options.triangle == Triangle::upper,
                .factored = options.factored};
  // B = U^H U is B^T = L L^H with L = U^T, so a factor is transposed like the matrices.
  for (Operand* matrix : {&call.a, &call.b}) {
    matrix->region = region_of(options.triangle);
    *matrix = call.conjugate ? matrix->transposed() : *matrix;
  }
  Executor::run(launch, {operation, signature.type(), signature.batch(), n}, call);
}

}  // namespace

void eigh(const Launch& launch, const Input& a, const Output& values, const Output& vectors, const Output& status,
          const EighOptions& options) {
  run(Operation::eigh, launch, a, {}, values, vectors, status, {options.triangle, options.subset});
}

void eigvalsh(const Launch& launch, const Input& a, const Output& values, const Output& status,
              const EighOptions& options) {
  run(Operation::eigvalsh, launch, a, {}, values, {}, status, {options.triangle, options.subset});
}

void generalized_eigh(const Launch& launch, const Input& a, const Input& b, const Output& values, const Output& vectors,
                      const Output& status, const GeneralizedOptions& options) {
  run(Operation::generalized_eigh, launch, a, b, values, vectors, status, options);
}

void generalized_eigvalsh(const Launch& launch, const Input& a, const Input& b, const Output& values,
                          const Output& status, const GeneralizedOptions& options) {
  run(Operation::generalized_eigvalsh, launch, a, b, values, {}, status, options);
}

}  // namespace shoal
