// Large problems in pageable host memory, timed by the host's clock from the call to its return.
#include <cublas_v2.h>
#include <cusolverDn.h>

#include "gpu.hpp"
#include "support/large_problems.hpp"

namespace shoal::bench {
namespace {

using test::check;
using Numbers = std::vector<double>;

/// By plain cudaMalloc and cudaMemcpy.
class DeviceNumbers {
 public:
  explicit DeviceNumbers(std::size_t count)
      : bytes_(count * sizeof(double)), memory_(test::allocate(Context::cuda(), bytes_)) {}

  [[nodiscard]] double* data() const { return reinterpret_cast<double*>(memory_.get()); }
  void upload(const Numbers& from) const { check(cudaMemcpy(data(), from.data(), bytes_, cudaMemcpyHostToDevice)); }
  void download(Numbers& to) const { check(cudaMemcpy(to.data(), data(), bytes_, cudaMemcpyDeviceToHost)); }

 private:
  std::size_t bytes_;
  std::shared_ptr<std::byte> memory_;
};

/// The peer allocates, copies, multiplies, copies and frees.
Row product_row(const Work& work) {
  test::LargeProduct product(work.n, work.n, work.n);
  const Context context = Context::cuda_offload();
  const double own = wall_nanoseconds([] {}, [&] { product.solve(context); });
  Row row{work, {"offload", own, product.error()}, true};

  std::ranges::fill(product.c, NAN);
  const auto handle = make_handle(cublasCreate, cublasDestroy);
  const auto n = static_cast<int>(work.n);
  const double peer = wall_nanoseconds([] {},
                                       [&] {
                                         const DeviceNumbers a(product.a.size());
                                         const DeviceNumbers b(product.b.size());
                                         const DeviceNumbers c(product.c.size());
                                         const double one = 1;
                                         const double zero = 0;
                                         a.upload(product.a);
                                         b.upload(product.b);
                                         check_vendor(cublasDgemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one,
                                                                  a.data(), n, b.data(), n, &zero, c.data(), n));
                                         c.download(product.c);
                                       });
  row.peers = {{"copy, Dgemm", peer, product.error()}};
  return row;
}

/// The peer has its data on the GPU.
Row pencil_row(const Work& work) {
  test::LargePencil pencil(work.n);
  const Context context = Context::cuda_offload();
  Status status = Status::ok;
  const double own = wall_nanoseconds([] {}, [&] { status = pencil.solve(context); });
  Row row{work, {"offload", own, pencil.error()}, status == Status::ok};

  const auto handle = make_handle(cusolverDnCreate, cusolverDnDestroy);
  const auto n = static_cast<int>(work.n);
  const DeviceNumbers a(pencil.a.size());
  const DeviceNumbers b(pencil.b.size());
  const DeviceNumbers values(pencil.values.size());
  const DeviceNumbers info(1);
  const auto sygvd = [&](auto routine, auto... rest) {
    check_vendor(routine(handle.get(), CUSOLVER_EIG_TYPE_1, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n,
                         a.data(), n, b.data(), n, values.data(), rest...));
  };
  int size = 0;
  sygvd(cusolverDnDsygvd_bufferSize, &size);
  const DeviceNumbers workspace(size);
  const auto restore = [&] {
    a.upload(pencil.a);
    b.upload(pencil.b);
  };
  const double peer = wall_nanoseconds(
      restore, [&] { sygvd(cusolverDnDsygvd, workspace.data(), size, reinterpret_cast<int*>(info.data())); });
  a.download(pencil.vectors);
  values.download(pencil.values);
  row.peers = {{"Dsygvd", peer, pencil.error()}};
  return row;
}

}  // namespace

Row run_offloaded(const Work& work) {
  if (work.batch != 1 || !work.route.empty() || !work.matrices.empty()) {
    throw std::invalid_argument(work.id + " takes no --batch, --route or --matrices");
  }
  if (work.task == Task::host_lauum || work.task == Task::host_chol) {
    return run_out_of_core(work);
  }
  return work.task == Task::host_gemm ? product_row(work) : pencil_row(work);
}

}  // namespace shoal::bench
