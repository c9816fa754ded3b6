// The operations of shoal/lauum.hpp, each as a TriangleCall.
#include "shoal/lauum.hpp"

#include "core/executor.hpp"
#include "core/signature.hpp"

namespace shoal {
namespace {

using namespace detail;

TriangleCall draft(Operation operation, const char* input, const Input& a, const char* output, const Output& x,
                   const Output& status, Triangle triangle) {
  const Signature signature(input, a);
  const Index n = signature.square_size();
  TriangleCall call{operation, signature.input(input, a, n, n), signature.output(output, x, n, n),
                    signature.status(status)};
  call.a.replaceable = true;
  if (triangle == Triangle::upper) {  // With L = U^T, (U U^H)^T is L^H L and (U^H U)^T is L L^H.
    call.a = call.a.transposed();
    call.x = call.x.transposed();
  }
  call.a.region = region_of(Triangle::lower);
  return call;
}

void run(const Launch& launch, const TriangleCall& call) {
  Executor::run(launch, {call.operation, call.a.type, call.a.batch, call.a.rows}, call);
}

}  // namespace

void lauum(const Launch& launch, const Input& a, const Output& product, const Output& status,
           const LauumOptions& options) {
  TriangleCall call = draft(Operation::lauum, "a", a, "product", product, status, options.triangle);
  call.opposite = options.write_opposite;
  if (options.copy_other_triangle) {
    call.a.region = {};
  } else {
    call.x.region = region_of(call.opposite ? Triangle::upper : Triangle::lower);
  }
  run(launch, call);
}

void cho_inverse(const Launch& launch, const Input& factor, const Output& inverse, const Output& status,
                 Triangle triangle) {
  run(launch, draft(Operation::cho_inverse, "factor", factor, "inverse", inverse, status, triangle));
}

}  // namespace shoal
