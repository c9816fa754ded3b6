// One large matrix in place: lauum beside cuSOLVER's, and lauum and cholesky from the host beside the same on the GPU.
// Each is judged by a sample of its entries.
#include <cusolverDn.h>

#include <random>

#include "core/blocks.hpp"
#include "cuda/vendor.hpp"
#include "gpu.hpp"
#include "support/reference.hpp"

namespace shoal::bench {
namespace {

using test::Wide;

/// Too large to keep twice: below the diagonal, entry (i, j) is number i + 97 j of a random vector. The diagonal is
/// real, as cuSOLVER assumes, and dominates if the matrix is to be factored.
class LargeMatrix {
 public:
  /// In the memory of `home`.
  LargeMatrix(const Context& home, Operation operation, ElementType type, Index n)
      : home_(home),
        problem_{operation, type, 1, n},
        numbers_(test::random_data({type, 1, n}, (step + 1) * n, 1, 0)),
        diagonal_(type, 1, 1, 1),
        memory_(test::allocate(home, n * n * detail::size_of(type))),
        matrix_(detail::dense_operand(memory_.get(), type, 1, n, n).transposed()) {
    diagonal_.set(0, 0, 0, operation == Operation::lauum ? 0.75 : 2 * static_cast<double>(n));
  }

  [[nodiscard]] std::byte* data() const { return memory_.get(); }

  void restore() const {
    const auto spread = [&](const test::Data& numbers, const detail::Operand& to, Index down, Index across) {
      const test::Placed placed(home_, numbers);
      detail::Operand from = detail::dense_operand(placed.operand().data, to.type, 1, to.rows, to.cols);
      from.row_stride = down;
      from.col_stride = across;
      copy(home_, Output(from), Output(to));
    };
    spread(numbers_, matrix_, 1, step);
    detail::Operand diagonal = detail::block_of(matrix_, 0, 0, problem_.n, 1);
    diagonal.row_stride = problem_.n + 1;
    spread(diagonal_, diagonal, 0, 0);
  }

  /// Shoal in place, as `timer(prepare, run)` finds it.
  template <class Timer>
  [[nodiscard]] Row row(const Work& work, const Context& context, Timer timer) const {
    const Plan plan(context, problem_, work.route);
    const Workspace workspace(context, plan.workspace_bytes());
    const test::Placed status(home_, {ElementType::int32, 1, 1, 1});
    const Output view(matrix_);
    const double time = timer([&] { restore(); },
                              [&] {
                                problem_.operation == Operation::lauum
                                    ? lauum({plan, workspace}, view, view, status.view())
                                    : cholesky({plan, workspace}, view, view, status.view());
                              });
    return {work, {std::string(plan.route()), time, error()}, status.download()(0) == 0.0};
  }

  /// The root mean square over entries of L^H L or L L^H, each relative to its terms, in units of n epsilon.
  [[nodiscard]] double error() const {
    const Index n = problem_.n;
    const bool multiplied = problem_.operation == Operation::lauum;
    std::mt19937_64 random(n);
    long double squares = 0;
    constexpr int samples = 256;
    for (int sample = 0; sample < samples; ++sample) {
      const auto i = static_cast<Index>(random() % n);
      const Index j = sample % 8 == 0 ? i : static_cast<Index>(random() % (i + 1));
      const test::Data first = row_of(i);
      const test::Data second = row_of(j);
      Wide off = multiplied ? Wide(first(0, 0, j)) : given(i, j);
      long double size = 0;
      for (Index k = multiplied ? i : 0; k < (multiplied ? n : j + 1); ++k) {
        const Wide term =
            multiplied ? std::conj(given(k, i)) * given(k, j) : Wide(first(0, 0, k)) * std::conj(Wide(second(0, 0, k)));
        off -= term;
        size += std::abs(term.real()) + std::abs(term.imag());
      }
      squares += std::norm(off / size);
    }
    return static_cast<double>(std::sqrt(squares / samples)) / static_cast<double>(n) / test::epsilon_of(problem_.type);
  }

 private:
  static constexpr Index step = 97;

  [[nodiscard]] Wide given(Index i, Index j) const { return i == j ? diagonal_(0) : numbers_(0, i + step * j); }

  [[nodiscard]] test::Data row_of(Index i) const {
    const test::Placed row(home_, {problem_.type, 1, 1, i + 1});
    copy(home_, Output(detail::block_of(matrix_, i, 0, 1, i + 1)), row.view());
    return row.download();
  }

  Context home_;
  Problem problem_;
  test::Data numbers_;
  test::Data diagonal_;
  std::shared_ptr<std::byte> memory_;
  detail::Operand matrix_;
};

double one_gpu_call(const std::function<void()>& prepare, const std::function<void()>& run) {
  return gpu_nanoseconds(1, prepare, run);
}

Timing cusolver_lauum(const Work& work, const LargeMatrix& a) {
  const auto handle = make_handle(cusolverDnCreate, cusolverDnDestroy);
  const auto n = static_cast<int>(work.n);
  const auto routines = std::tuple{std::pair{&cusolverDnSlauum_bufferSize, &cusolverDnSlauum},
                                   std::pair{&cusolverDnDlauum_bufferSize, &cusolverDnDlauum},
                                   std::pair{&cusolverDnClauum_bufferSize, &cusolverDnClauum},
                                   std::pair{&cusolverDnZlauum_bufferSize, &cusolverDnZlauum}};
  const double time = detail::cuda::with_routine(work.type, routines, [&]<class T>(auto routine, T) {
    T* const matrix = reinterpret_cast<T*>(a.data());
    int count = 0;
    check_vendor(routine.first(handle.get(), CUBLAS_FILL_MODE_LOWER, n, matrix, n, &count));
    const auto workspace = test::allocate(Context::cuda(), sizeof(T) * (count + 1));
    T* const numbers = reinterpret_cast<T*>(workspace.get());
    return gpu_nanoseconds(
        1, [&] { a.restore(); },
        [&] {
          check_vendor(routine.second(handle.get(), CUBLAS_FILL_MODE_LOWER, n, matrix, n, numbers, count,
                                      reinterpret_cast<int*>(numbers + count)));
        });
  });
  return {"lauum", time, a.error()};
}

}  // namespace

Row run_large_lauum(const Work& work) {
  const LargeMatrix a(Context::cuda(), Operation::lauum, work.type, work.n);
  Row row = a.row(work, Context::cuda(), one_gpu_call);
  row.peers = {cusolver_lauum(work, a)};
  return row;
}

Row run_out_of_core(const Work& work) {
  const Operation operation = work.task == Task::host_lauum ? Operation::lauum : Operation::cholesky;
  const Context offload = Context::cuda_offload(Context::current_device, 0, {.memory_budget = std::size_t{2} << 30});
  Row row = LargeMatrix(Context::cpu(), operation, work.type, work.n).row(work, offload, wall_nanoseconds);
  row.peers = {
      LargeMatrix(Context::cuda(), operation, work.type, work.n).row(work, Context::cuda(), one_gpu_call).shoal};
  row.peers[0].name = "on the GPU";
  return row;
}

}  // namespace shoal::bench
