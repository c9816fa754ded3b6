#include "shoal/matmul.hpp"

#include "core/executor.hpp"
#include "core/signature.hpp"

namespace shoal {

using namespace detail;

void matmul(const Launch& launch, const Input& a, const Input& b, const Output& c, const MatmulOptions& options) {
  const Signature signature("a", a);
  const Operand& given = b.operand();
  ProductCall call{.a = signature.input("a", a, a.operand().rows, a.operand().cols),
                   .alpha = signature.constant("alpha", options.alpha),
                   .beta = signature.constant("beta", options.beta),
                   .conjugate_a = conjugates(options.transform_a),
                   .conjugate_b = conjugates(options.transform_b)};
  call.a = transposes(options.transform_a) ? call.a.transposed() : call.a;
  call.b = transposes(options.transform_b) ? signature.input("b", b, given.rows, call.a.cols).transposed()
                                           : signature.input("b", b, call.a.cols, given.cols);
  call.c = signature.output("c", c, call.a.rows, call.b.cols);
  call.c.read = options.beta != 0.0;
  Executor::run(launch, {Operation::matmul, signature.type(), signature.batch(), call.c.rows, call.c.cols, call.a.cols},
                call);
}

void copy(const Launch& launch, const Input& from, const Output& to) {
  const Signature signature("from", from);
  const Index rows = from.operand().rows;
  const Index cols = from.operand().cols;
  Executor::run(
      launch, {Operation::copy, signature.type(), signature.batch(), rows, cols},
      ProductCall{.a = signature.input("from", from, rows, cols), .c = signature.output("to", to, rows, cols)});
}

}  // namespace shoal
