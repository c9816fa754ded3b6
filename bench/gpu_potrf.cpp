// cholesky of one large float64 matrix by columns, in place, beside cuSOLVER's for both triangles.
#include <cusolverDn.h>

#include "gpu.hpp"
#include "support/resident.hpp"

namespace shoal::bench {
namespace {

class LargeSystem {
 public:
  explicit LargeSystem(Index n)
      : solution_(test::random_probe(n)),
        given_(Matrix::symmetric(Context::cuda(), n, 1)),
        factor_(Context::cuda(), n, n),
        product_(Context::cuda(), given_.times(solution_)) {}

  [[nodiscard]] MatrixView<double> view() const { return factor_.view(); }

  /// `run` factors that triangle of `view()`. It is judged by a solve, in units of n epsilon.
  [[nodiscard]] Timing measure(std::string name, Triangle triangle, const std::function<void()>& run) const {
    const Context context = Context::cuda();
    const double time = gpu_nanoseconds(1, [&] { copy(context, given_.view(), view()); }, run);
    const Index n = view().rows;
    const Matrix x(context, n, 1);
    cho_solve(context, view(), product_.view(), x.view(), {}, triangle);
    return {std::move(name), time,
            test::probe_error(x.download(), solution_, ElementType::float64) / std::sqrt(static_cast<double>(n))};
  }

 private:
  using Matrix = test::Resident<double>;

  test::Probe solution_;
  Matrix given_;
  Matrix factor_;
  Matrix product_;
};

Timing cusolver_potrf(const LargeSystem& system, Triangle triangle) {
  const auto handle = make_handle(cusolverDnCreate, cusolverDnDestroy);
  const bool lower = triangle == Triangle::lower;
  const cublasFillMode_t mode = lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  const MatrixView<double> a = system.view();
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check_vendor(cusolverDnXpotrf_bufferSize(handle.get(), nullptr, mode, a.rows, CUDA_R_64F, a.data, a.rows, CUDA_R_64F,
                                           &device_bytes, &host_bytes));
  const auto workspace = test::allocate(Context::cuda(), device_bytes);
  const auto info = test::allocate(Context::cuda(), sizeof(int));
  std::vector<std::byte> on_host(host_bytes);
  return system.measure(lower ? "potrf lower" : "potrf upper", triangle, [&] {
    check_vendor(cusolverDnXpotrf(handle.get(), nullptr, mode, a.rows, CUDA_R_64F, a.data, a.rows, CUDA_R_64F,
                                  workspace.get(), device_bytes, on_host.data(), host_bytes,
                                  reinterpret_cast<int*>(info.get())));
  });
}

}  // namespace

Row run_large_cholesky(const Work& work) {
  if (work.batch != 1) {
    throw std::invalid_argument(work.id + " takes one matrix, not a batch");
  }
  const Context context = Context::cuda();
  const Triangle triangle = work.task == Task::potrf ? Triangle::lower : Triangle::upper;
  const LargeSystem system(work.n);
  const Plan plan(context, {Operation::cholesky, work.type, 1, work.n}, work.route);
  const Workspace workspace(context, plan.workspace_bytes());
  const test::Placed status(context, {ElementType::int32, 1, 1, 1});
  const Timing own = system.measure(std::string(plan.route()), triangle, [&] {
    cholesky({plan, workspace}, system.view(), system.view(), status.view(), {.triangle = triangle});
  });
  Row row{work, own, status.download()(0) == 0.0};
  row.peers = {cusolver_potrf(system, Triangle::lower), cusolver_potrf(system, Triangle::upper)};
  return row;
}

}  // namespace shoal::bench
