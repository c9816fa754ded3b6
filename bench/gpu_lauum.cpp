// lauum of one large matrix in place, beside cuSOLVER's. Each is judged by a sample of its entries.
#include <cusolverDn.h>

#include <random>

#include "core/call.hpp"
#include "cuda/vendor.hpp"
#include "gpu.hpp"

namespace shoal::bench {
namespace {

/// Too large to keep twice: entry (i, j) is number i + 97 j of a random vector.
class LargeMatrix {
 public:
  LargeMatrix(ElementType type, Index n)
      : numbers_(test::random_data({type, 1, n}, (step + 1) * n, 1, 0)),
        on_device_(Context::cuda(), numbers_),
        memory_(test::allocate(Context::cuda(), n * n * detail::size_of(type))),
        matrix_(detail::dense_operand(memory_.get(), type, 1, n, n).transposed()) {}

  [[nodiscard]] Output view() const { return Output(matrix_); }
  [[nodiscard]] std::byte* data() const { return memory_.get(); }

  /// The diagonal is real, as cuSOLVER assumes.
  void restore() const {
    const Index n = matrix_.rows;
    detail::Operand source = detail::dense_operand(on_device_.operand().data, matrix_.type, 1, n, n).transposed();
    source.col_stride = step;
    copy(Context::cuda(), Output(source), view());
    if (const Index size = detail::size_of(matrix_.type); detail::is_complex(matrix_.type)) {
      test::check(cudaMemset2DAsync(data() + size / 2, (n + 1) * size, 0, size / 2, n));
    }
  }

  /// Of the lower triangle as L^H L, with every eighth sample on the diagonal, in units of n epsilon.
  [[nodiscard]] double error() const {
    const Index n = matrix_.rows;
    const Index size = detail::size_of(matrix_.type);
    const auto given = [&](Index i, Index j) {
      const std::complex<long double> entry = numbers_(0, i + step * j);
      return i == j ? entry.real() : entry;
    };
    std::mt19937_64 random(n);
    test::Data found(matrix_.type, 1, 1, 1);
    long double squares = 0;
    constexpr int samples = 512;
    for (int sample = 0; sample < samples; ++sample) {
      const auto i = static_cast<Index>(random() % n);
      const Index j = sample % 8 == 0 ? i : static_cast<Index>(random() % (i + 1));
      test::copy_bytes(Context::cuda(), found.member(0), data() + (i + j * n) * size, size);
      std::complex<long double> exact = 0;
      long double bound = 0;
      for (Index k = i; k < n; ++k) {
        const std::complex<long double> term = std::conj(given(k, i)) * given(k, j);
        exact += term;
        bound += std::abs(term.real()) + std::abs(term.imag());
      }
      squares += std::norm((std::complex<long double>(found(0)) - exact) / bound);
    }
    return static_cast<double>(std::sqrt(squares / samples)) / static_cast<double>(n) / test::epsilon_of(matrix_.type);
  }

 private:
  static constexpr Index step = 97;

  test::Data numbers_;
  test::Placed on_device_;
  std::shared_ptr<std::byte> memory_;
  detail::Operand matrix_;
};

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
  const Context context = Context::cuda();
  const LargeMatrix a(work.type, work.n);
  const Plan plan(context, {Operation::lauum, work.type, 1, work.n}, work.route);
  const Workspace workspace(context, plan.workspace_bytes());
  const test::Placed status(context, {ElementType::int32, 1, 1, 1});
  const double time =
      gpu_nanoseconds(1, [&] { a.restore(); }, [&] { lauum({plan, workspace}, a.view(), a.view(), status.view()); });
  Row row{work, {std::string(plan.route()), time, a.error()}, status.download()(0) == 0.0};
  row.peers = {cusolver_lauum(work, a)};
  return row;
}

}  // namespace shoal::bench
