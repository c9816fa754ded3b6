// cuBLAS's batched LU routines, and cuSOLVER's batched Cholesky.
#include <cublas_v2.h>
#include <cusolverDn.h>

#include "cuda/vendor.hpp"
#include "gpu.hpp"

namespace shoal::bench {
namespace {

std::shared_ptr<std::byte> table_of(const PeerMatrices& matrices, Index count) {
  std::vector<std::byte*> pointers;
  pointers.reserve(count);
  for (Index b = 0; b < count; ++b) {
    pointers.push_back(matrices.member(b));
  }
  auto table = test::allocate(Context::cuda(), count * sizeof(void*));
  test::copy_bytes(Context::cuda(), table.get(), static_cast<void*>(pointers.data()), count * sizeof(void*));
  return table;
}

}  // namespace

Timing linear_peer(const test::Job& job, const test::Run& own) {
  const Context context = Context::cuda();
  const Operation operation = job.problem.operation;
  const auto n = static_cast<int>(job.problem.n);
  const auto count = static_cast<int>(job.problem.batch);
  const PeerMatrices a(context, job.inputs[0]);
  const PeerMatrices x(context, job.outputs[0]);
  const auto a_table = table_of(a, count);
  const auto x_table = table_of(x, count);
  const auto integers = test::allocate(context, sizeof(int) * count * (n + 1));
  int* const info = reinterpret_cast<int*>(integers.get());
  int* const pivots = info + count;
  const auto cublas = make_handle(cublasCreate, cublasDestroy);
  const auto cusolver = make_handle(cusolverDnCreate, cusolverDnDestroy);
  const auto routines = std::tuple{
      std::tuple{&cublasSgetrfBatched, &cublasSgetrsBatched, &cublasSgetriBatched, &cusolverDnSpotrfBatched},
      std::tuple{&cublasDgetrfBatched, &cublasDgetrsBatched, &cublasDgetriBatched, &cusolverDnDpotrfBatched},
      std::tuple{&cublasCgetrfBatched, &cublasCgetrsBatched, &cublasCgetriBatched, &cusolverDnCpotrfBatched},
      std::tuple{&cublasZgetrfBatched, &cublasZgetrsBatched, &cublasZgetriBatched, &cusolverDnZpotrfBatched}};
  const auto restore = [&] {
    a.restore(own.inputs[0]);
    if (operation == Operation::solve) {
      x.restore(own.inputs[1]);
    }
  };
  const auto run = [&]<class T>(auto routine, T) {
    const auto [getrf, getrs, getri, potrf] = routine;
    T** const matrices = reinterpret_cast<T**>(a_table.get());
    T** const results = reinterpret_cast<T**>(x_table.get());
    if (operation == Operation::cholesky) {
      check_vendor(potrf(cusolver.get(), CUBLAS_FILL_MODE_LOWER, n, matrices, n, info, count));
      return;
    }
    check_vendor(getrf(cublas.get(), n, matrices, n, pivots, info, count));
    int argument_info = 0;
    check_vendor(operation == Operation::solve
                     ? getrs(cublas.get(), CUBLAS_OP_N, n, 1, matrices, n, pivots, results, n, &argument_info, count)
                     : getri(cublas.get(), n, matrices, n, pivots, results, n, info, count));
  };
  const double time =
      gpu_nanoseconds(count, restore, [&] { detail::cuda::with_routine(job.problem.type, routines, run); });
  if (operation == Operation::cholesky) {
    return {"potrf", time, peer_error(job, {a.download()})};
  }
  return {operation == Operation::solve ? "getrf+getrs" : "getrf+getri", time, peer_error(job, {x.download()})};
}

}  // namespace shoal::bench
