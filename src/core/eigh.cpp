#include "shoal/eigh.hpp"

#include "core/executor.hpp"
#include "core/fail.hpp"
#include "core/signature.hpp"

namespace shoal {
namespace {

using namespace detail;

void run(Operation operation, const Launch& launch, const Input& a, const Output& values, const Output& vectors,
         const Output& status, const EighOptions& options) {
  const Signature signature("a", a);
  const Index n = signature.square_size();
  const auto [begin, end] = options.subset.value_or(Subset{0, n});
  require(0 <= begin && begin <= end && end <= n, "subset is (", begin, ", ", end,
          "), expected 0 <= begin <= end <= ", n);
  EighCall call{
      .a = signature.input("a", a, n, n),
      .values = signature.output("values", values, end - begin, 1, real_type(signature.type())),
      .vectors = operation == Operation::eigh ? signature.output("vectors", vectors, n, end - begin) : Operand{},
      .status = signature.status(status),
      .first = begin,
      .conjugate = options.triangle == Triangle::upper};
  call.a.region = region_of(options.triangle);
  call.a = call.conjugate ? call.a.transposed() : call.a;
  Executor::run(launch, {operation, signature.type(), signature.batch(), n}, call);
}

}  // namespace

void eigh(const Launch& launch, const Input& a, const Output& values, const Output& vectors, const Output& status,
          const EighOptions& options) {
  run(Operation::eigh, launch, a, values, vectors, status, options);
}

void eigvalsh(const Launch& launch, const Input& a, const Output& values, const Output& status,
              const EighOptions& options) {
  run(Operation::eigvalsh, launch, a, values, {}, status, options);
}

}  // namespace shoal
