#include "gpu_peers.hpp"

#include <numeric>

#include "core/call.hpp"
#include "cuda/vendor.hpp"

namespace shoal::sweep {
namespace {

using bench::check_vendor;

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
constexpr cublasOperation_t plain = CUBLAS_OP_N;

/// T is the vendor's type. An Entrant holds a copy of this object.
template <class T>
class Peers {
  using R = std::conditional_t<std::same_as<T, float> || std::same_as<T, cuComplex>, float, double>;

 public:
  Peers(const VendorHandles& handles, const Problem& problem, const Arguments& arguments, Arena& arena, T one)
      : blas_(handles.blas.get()),
        solver_(handles.solver.get()),
        parameters_(handles.parameters.get()),
        jacobi_(handles.jacobi.get()),
        problem_(problem),
        arguments_(&arguments),
        arena_(&arena),
        one_(one) {}

  std::vector<Entrant> list() {
    using enum Operation;
    const Operation operation = problem_.operation;
    if (operation == eigh || operation == eigvalsh) {
      return hermitian();
    }
    if (operation == matmul) {
      return product();
    }
    if (solve <= operation && operation <= solve_triangular) {
      return operation >= cholesky ? triangular() : elimination();
    }
    return count_ == 1 && !detail::is_eig(operation) ? unbatched() : std::vector<Entrant>{};
  }

 private:
  template <class... Routines>
  static auto pick(Routines... routines) {
    constexpr int index = (sizeof(R) == 8 ? 1 : 0) + (std::same_as<T, R> ? 0 : 2);
    return std::get<index>(std::tuple(routines...));
  }

  Entrant entrant(const char* name, std::function<void()> run) const {
    const auto restore = [arguments = arguments_, count = count_] {
      for (int k = 0; k < std::min(2, static_cast<int>(arguments->peer_inputs.size())); ++k) {
        arguments->restore(k, count);
      }
    };
    return {name, restore, std::move(run)};
  }

  template <class Element>
  Element* upload(const std::vector<Element>& host) const {
    auto* const device = arena_->take<Element>(host.size());
    test::copy_bytes(Context::cuda(), static_cast<void*>(device), static_cast<const void*>(host.data()),
                     host.size() * sizeof(Element));
    return device;
  }

  T** table_of(const Members& members) const {
    std::vector<T*> pointers(count_);
    std::ranges::generate(pointers, [&, b = 0]() mutable { return members.member<T>(b++); });
    return upload(pointers);
  }

  /// The sizes of a workspace on the GPU and on the host, and the memory once they are known.
  struct Workspace {
    std::size_t bytes = 0;
    std::size_t host_bytes = 0;
    std::byte* device = nullptr;
    std::shared_ptr<std::byte[]> host = {};
  };

  template <class Query>
  Workspace workspace(Query query) const {
    Workspace w;
    check_vendor(query(&w.bytes, &w.host_bytes));
    w.device = arena_->take(w.bytes);
    w.host = std::make_shared_for_overwrite<std::byte[]>(w.host_bytes);
    return w;
  }

  std::vector<Entrant> hermitian() const {
    const auto mode = problem_.operation == Operation::eigh ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
    R* const values = arguments_->outputs[0].template member<R>();
    const cudaDataType real = detail::cuda::data_type(detail::real_type(problem_.type));
    std::vector<Entrant> all;
    if (n_ <= 32) {
      int size = 0;
      check_vendor(pick(cusolverDnSsyevjBatched_bufferSize, cusolverDnDsyevjBatched_bufferSize,
                        cusolverDnCheevjBatched_bufferSize, cusolverDnZheevjBatched_bufferSize)(
          solver_, mode, lower, n_, a_, n_, values, &size, jacobi_, count_));
      all.push_back(entrant("syevjBatched", [=, *this, work = arena_->take<T>(size)] {
        check_vendor(
            pick(cusolverDnSsyevjBatched, cusolverDnDsyevjBatched, cusolverDnCheevjBatched, cusolverDnZheevjBatched)(
                solver_, mode, lower, n_, a_, n_, values, work, size, info_, jacobi_, count_));
      }));
    }
    // For long batches of small matrices it asks for more workspace than a GPU has, and is no faster.
    if (n_ > 32 || count_ <= 512) {
      const int chunk = std::min(count_, 4096);
      const Workspace w = workspace([&](auto... sizes) {
        return cusolverDnXsyevBatched_bufferSize(solver_, parameters_, mode, lower, n_, type_, a_, n_, real, values,
                                                 type_, sizes..., chunk);
      });
      all.push_back(entrant("XsyevBatched", [=, *this] {
        for (Index b = 0; b < count_; b += chunk) {
          check_vendor(cusolverDnXsyevBatched(solver_, parameters_, mode, lower, n_, type_, a_ + b * n_ * n_, n_, real,
                                              values + b * n_, type_, w.device, w.bytes, w.host.get(), w.host_bytes,
                                              info_, std::min<Index>(chunk, count_ - b)));
        }
      }));
    }
    if (count_ == 1) {
      const Workspace w = workspace([&](auto... sizes) {
        return cusolverDnXsyevd_bufferSize(solver_, parameters_, mode, lower, n_, type_, a_, n_, real, values, type_,
                                           sizes...);
      });
      all.push_back(entrant("Xsyevd", [=, *this] {
        check_vendor(cusolverDnXsyevd(solver_, parameters_, mode, lower, n_, type_, a_, n_, real, values, type_,
                                      w.device, w.bytes, w.host.get(), w.host_bytes, info_));
      }));
    }
    return all;
  }

  /// The peer of a determinant only factors.
  std::vector<Entrant> elimination() const {
    const Operation operation = problem_.operation;
    const bool factors = operation != Operation::lu_solve;
    std::vector<int> in_order(std::size_t{1} * count_ * n_);
    std::ranges::generate(in_order, [&, k = 0]() mutable { return k++ % n_ + 1; });
    int* const pivots = upload(in_order);
    T** const matrices = table_of(arguments_->peer_inputs[0]);
    T** const sides = table_of(columns_ > 0 ? arguments_->peer_inputs[1] : arguments_->outputs[0]);
    std::vector all{entrant("getrfBatched", [=, *this] {
      int argument_info = 0;
      if (factors) {
        check_vendor(pick(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched, cublasZgetrfBatched)(
            blas_, n_, matrices, n_, pivots, info_, count_));
      }
      if (operation == Operation::inv) {
        check_vendor(pick(cublasSgetriBatched, cublasDgetriBatched, cublasCgetriBatched, cublasZgetriBatched)(
            blas_, n_, matrices, n_, pivots, sides, n_, info_, count_));
      } else if (columns_ > 0) {
        check_vendor(pick(cublasSgetrsBatched, cublasDgetrsBatched, cublasCgetrsBatched, cublasZgetrsBatched)(
            blas_, plain, n_, columns_, matrices, n_, pivots, sides, n_, &argument_info, count_));
      }
    })};
    if (count_ == 1) {
      int size = 0;
      check_vendor(pick(cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize, cusolverDnCgetrf_bufferSize,
                        cusolverDnZgetrf_bufferSize)(solver_, n_, n_, a_, n_, &size));
      // For an inverse, whatever the output holds stands in for the identity.
      T* const x = columns_ > 0 ? b() : arguments_->outputs[0].template member<T>();
      all.push_back(entrant("getrf", [=, *this, work = arena_->take<T>(size)] {
        if (factors) {
          check_vendor(pick(cusolverDnSgetrf, cusolverDnDgetrf, cusolverDnCgetrf, cusolverDnZgetrf)(
              solver_, n_, n_, a_, n_, work, pivots, info_));
        }
        if (const auto columns = static_cast<int>(detail::result_columns(problem_)); columns > 0) {
          check_vendor(pick(cusolverDnSgetrs, cusolverDnDgetrs, cusolverDnCgetrs, cusolverDnZgetrs)(
              solver_, plain, n_, columns, a_, n_, pivots, x, n_, info_));
        }
      }));
    }
    return all;
  }

  std::vector<Entrant> triangular() const {
    const Operation operation = problem_.operation;
    T** const matrices = table_of(arguments_->peer_inputs[0]);
    T** const sides = table_of(arguments_->peer_inputs.back());
    std::vector<Entrant> all;
    if (operation == Operation::cholesky) {
      all.push_back(entrant("potrfBatched", [=, *this] {
        check_vendor(pick(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, cusolverDnCpotrfBatched,
                          cusolverDnZpotrfBatched)(solver_, lower, n_, matrices, n_, info_, count_));
      }));
      const Workspace w = workspace([&](auto... sizes) {
        return cusolverDnXpotrf_bufferSize(solver_, parameters_, lower, n_, type_, a_, n_, type_, sizes...);
      });
      all.push_back(entrant("Xpotrf", [=, *this] {
        check_vendor(cusolverDnXpotrf(solver_, parameters_, lower, n_, type_, a_, n_, type_, w.device, w.bytes,
                                      w.host.get(), w.host_bytes, info_));
      }));
    } else if (operation == Operation::cho_solve) {
      all.push_back(entrant("potrsBatched", [=, *this] {
        check_vendor(pick(cusolverDnSpotrsBatched, cusolverDnDpotrsBatched, cusolverDnCpotrsBatched,
                          cusolverDnZpotrsBatched)(solver_, lower, n_, 1, matrices, n_, sides, n_, info_, count_));
      }));
      all.push_back(entrant("Xpotrs", [*this] {
        check_vendor(cusolverDnXpotrs(solver_, parameters_, lower, n_, 1, type_, a_, n_, type_, b(), n_, info_));
      }));
    } else {
      all.push_back(entrant("trsmBatched", [=, *this] {
        check_vendor(pick(cublasStrsmBatched, cublasDtrsmBatched, cublasCtrsmBatched, cublasZtrsmBatched)(
            blas_, CUBLAS_SIDE_LEFT, lower, plain, CUBLAS_DIAG_NON_UNIT, n_, columns_, &one_, matrices, n_, sides, n_,
            count_));
      }));
      all.push_back(entrant("trsm", [*this] {
        check_vendor(pick(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm)(
            blas_, CUBLAS_SIDE_LEFT, lower, plain, CUBLAS_DIAG_NON_UNIT, n_, columns_, &one_, a_, n_, b(), n_));
      }));
    }
    all.resize(count_ == 1 ? 2 : 1);
    return all;
  }

  /// By columns, Shoal's own operands give C^T = B^T A^T. Where they lie in memory moves the time by up to a tenth.
  std::vector<Entrant> product() const {
    const auto multiply = [*this] {
      const T zero{};
      const Index stride = Index{n_} * n_;
      const std::vector<Members>& factors = arguments_->inputs;
      check_vendor(pick(cublasSgemmStridedBatched, cublasDgemmStridedBatched, cublasCgemmStridedBatched,
                        cublasZgemmStridedBatched)(blas_, plain, plain, n_, n_, n_, &one_, factors[1].member<T>(), n_,
                                                   stride, factors[0].member<T>(), n_, stride, &zero,
                                                   arguments_->outputs[0].template member<T>(), n_, stride, count_));
    };
    return {{"gemmStridedBatched", [*this] { arguments_->refresh(count_); }, multiply}};
  }

  /// The operations that have no batched routine.
  std::vector<Entrant> unbatched() const {
    int size = 0;
    if (problem_.operation == Operation::generalized_eigh) {
      const auto call = [*this](auto routine, auto... rest) {
        check_vendor(routine(solver_, CUSOLVER_EIG_TYPE_1, CUSOLVER_EIG_MODE_VECTOR, lower, n_, a_, n_, b(), n_,
                             arguments_->outputs[0].template member<R>(), rest...));
      };
      call(pick(cusolverDnSsygvd_bufferSize, cusolverDnDsygvd_bufferSize, cusolverDnChegvd_bufferSize,
                cusolverDnZhegvd_bufferSize),
           &size);
      return {entrant("sygvd", [=, info = info_, work = arena_->take<T>(size)] {
        call(pick(cusolverDnSsygvd, cusolverDnDsygvd, cusolverDnChegvd, cusolverDnZhegvd), work, size, info);
      })};
    }
    const bool inverts = problem_.operation == Operation::cho_inverse;
    const auto query = inverts ? pick(cusolverDnSpotri_bufferSize, cusolverDnDpotri_bufferSize,
                                      cusolverDnCpotri_bufferSize, cusolverDnZpotri_bufferSize)
                               : pick(cusolverDnSlauum_bufferSize, cusolverDnDlauum_bufferSize,
                                      cusolverDnClauum_bufferSize, cusolverDnZlauum_bufferSize);
    const auto routine = inverts ? pick(cusolverDnSpotri, cusolverDnDpotri, cusolverDnCpotri, cusolverDnZpotri)
                                 : pick(cusolverDnSlauum, cusolverDnDlauum, cusolverDnClauum, cusolverDnZlauum);
    check_vendor(query(solver_, lower, n_, a_, n_, &size));
    return {entrant(inverts ? "potri" : "lauum", [=, *this, work = arena_->take<T>(size)] {
      check_vendor(routine(solver_, lower, n_, a_, n_, work, size, info_));
    })};
  }

  [[nodiscard]] T* b() const { return arguments_->peer_inputs[1].template member<T>(); }

  cublasHandle_t blas_;
  cusolverDnHandle_t solver_;
  cusolverDnParams_t parameters_;
  syevjInfo_t jacobi_;
  Problem problem_;
  const Arguments* arguments_;
  Arena* arena_;
  T one_;
  int n_ = static_cast<int>(problem_.n);
  int count_ = static_cast<int>(problem_.batch);
  int columns_ = static_cast<int>(problem_.columns);
  cudaDataType type_ = detail::cuda::data_type(problem_.type);
  T* a_ = arguments_->peer_inputs[0].template member<T>();
  int* info_ = arena_->take<int>(count_);
};

}  // namespace

std::vector<Entrant> vendor_peers(const VendorHandles& handles, const Problem& problem, const Arguments& arguments,
                                  Arena& arena) {
  return detail::cuda::with_routine(problem.type, std::array<int, 4>{}, [&](int /*routine*/, auto one) {
    return Peers(handles, problem, arguments, arena, one).list();
  });
}

}  // namespace shoal::sweep
