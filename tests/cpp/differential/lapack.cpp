#include "differential/lapack.hpp"

#include <cmath>

#include "support/reference.hpp"

// Every argument is an address, but for the lengths of characters, which follow them.
#define SHOAL_DECLARE(real, complex) void s##real##_(...), d##real##_(...), c##complex##_(...), z##complex##_(...)
#define SHOAL_ROUTINES(real, complex) \
  Routines { s##real##_, d##real##_, c##complex##_, z##complex##_ }

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
SHOAL_DECLARE(syevd, heevd);
SHOAL_DECLARE(sygvd, hegvd);
SHOAL_DECLARE(geevx, geevx);
SHOAL_DECLARE(getrf, getrf);
SHOAL_DECLARE(getrs, getrs);
SHOAL_DECLARE(getri, getri);
SHOAL_DECLARE(potrf, potrf);
SHOAL_DECLARE(potrs, potrs);
SHOAL_DECLARE(potri, potri);
SHOAL_DECLARE(trtrs, trtrs);
SHOAL_DECLARE(lauum, lauum);
SHOAL_DECLARE(gemm, gemm);
[[gnu::weak]] void openblas_set_num_threads(int);
}
// NOLINTEND(readability-identifier-naming)

namespace shoal::test {
namespace {

using Routines = std::array<void (*)(...), 4>;
using Number = std::complex<double>;

/// Member b by columns: its entry (i, j) is the copy's (j, i).
Data by_columns(const Data& data, Index b) {
  Data copy(data.type(), 1, data.cols(), data.rows());
  copy.fill(0, [&](Index j, Index i) { return data(b, i, j); });
  return copy;
}

void* address(Data& data) { return data.member(0); }
const void* address(const char* letter) { return letter; }
const void* address(const int& number) { return &number; }
template <class T>
void* address(std::vector<T>& work) {
  return work.data();
}

/// The calls for one member, and whether all has gone well.
class Driver {
 public:
  Driver(const Data& a, Index b) : type_(a.type()), n_(static_cast<int>(a.rows())), b_(b), a_(by_columns(a, b)) {}

  [[nodiscard]] bool succeeded() const { return succeeded_; }

  void hermitian_eigenproblem(const Job& job, Results& results) {
    const bool vectors = results.size() == 3;
    Data values(detail::real_type(type_), 1, 1, n_);
    const auto solve = [&](auto... reals) {
      if (job.inputs.size() == 1) {
        call(SHOAL_ROUTINES(syevd, heevd), vectors ? "V" : "N", "L", n_, a_, n_, values, work(), work_size(), reals...,
             pivots_, 5 * n_ + 3);
      } else {
        call(SHOAL_ROUTINES(sygvd, hegvd), 1, vectors ? "V" : "N", "L", n_, a_, n_, second(job), n_, values, work(),
             work_size(), reals..., pivots_, 5 * n_ + 3);
      }
    };
    detail::is_complex(type_) ? solve(std::vector<double>(work_size()), work_size()) : solve();
    store(values, results[0]);
    if (vectors) {
      store_vectors(a_, results[1]);
    }
  }

  void eigenproblem(Results& results, bool balance) {
    const bool wanted = results.size() == 3;
    Data values(detail::complex_type(type_), 1, 1, n_);
    Data vectors(type_, 1, n_, n_);
    std::vector<double> scales(n_);
    std::vector<double> unused(2 * n_);
    const auto solve = [&](auto&... parts) {
      call(SHOAL_ROUTINES(geevx, geevx), balance ? "B" : "N", "N", wanted ? "V" : "N", "N", n_, a_, n_, parts...,
           unused, 1, vectors, n_, std::vector<int>(1), std::vector<int>(1), scales, std::vector<double>(1), unused,
           unused, work(), work_size(), unused);
    };
    if (detail::is_complex(type_)) {
      solve(values);
    } else {
      Data real(type_, 1, 1, n_);
      Data imaginary = real;
      solve(real, imaginary);
      values.fill(0, [&](Index /*i*/, Index j) { return Number(real(0, 0, j).real(), imaginary(0, 0, j).real()); });
      vectors = wanted && succeeded_ ? unpacked(vectors, values) : vectors;
    }
    store(values, results[0]);
    if (wanted) {
      store_vectors(vectors, results[1]);
    }
  }

  void eliminate() { call(SHOAL_ROUTINES(getrf, getrf), n_, n_, a_, n_, pivots_); }

  void lu_factor(Data& lu, Data& pivots) {
    eliminate();
    store(a_, lu);
    pivots.fill(b_, [&](Index k, Index /*j*/) { return pivots_[k] - 1; });
  }

  void lu_solve(const Job& job, Data& x) {
    for (int k = 0; job.inputs.size() == 3 && k < n_; ++k) {
      pivots_[k] = static_cast<int>(job.inputs[2](b_, k).real()) + 1;
    }
    Data columns = second(job);
    call(SHOAL_ROUTINES(getrs, getrs), "N", n_, static_cast<int>(x.cols()), a_, n_, pivots_, columns, n_);
    store(columns, x);
  }

  void inv(Data& inverse) {
    eliminate();
    call(SHOAL_ROUTINES(getri, getri), n_, a_, n_, pivots_, work(), work_size());
    store(a_, inverse);
  }

  /// LAPACK has none. This is the product of its pivots, in extended precision.
  void determinant(Results& results) {
    eliminate();
    Wide sign = 1;
    long double logarithm = 0;
    for (int k = 0; k < n_ && sign != 0.0L; ++k) {
      const Wide pivot = a_(0, k, k);
      const long double modulus = std::sqrt(std::norm(pivot));
      sign *= modulus == 0 ? 0 : pivot / (pivots_[k] == k + 1 ? modulus : -modulus);
      logarithm += std::log(modulus);
    }
    succeeded_ = logarithm < HUGE_VALL;
    if (results.size() == 3) {
      results[1].set(b_, 0, 0, static_cast<double>(logarithm));
    }
    results[0].set(b_, 0, 0, Number(results.size() == 3 ? sign : sign * std::exp(std::min(logarithm, 1000.0L))));
  }

  void cholesky(Data& factor) {
    call(SHOAL_ROUTINES(potrf, potrf), "L", n_, a_, n_);
    store(a_, factor, true);
  }

  void substitute(const Job& job, Data& x) {
    Data columns = second(job);
    const auto count = static_cast<int>(x.cols());
    if (job.problem.operation == Operation::cho_solve) {
      call(SHOAL_ROUTINES(potrs, potrs), "L", n_, count, a_, n_, columns, n_);
    } else {
      call(SHOAL_ROUTINES(trtrs, trtrs), "L", "N", "N", n_, count, a_, n_, columns, n_);
    }
    store(columns, x);
  }

  void triangle_product(Data& product, bool inverse) {
    call(inverse ? SHOAL_ROUTINES(potri, potri) : SHOAL_ROUTINES(lauum, lauum), "L", n_, a_, n_);
    a_.fill(0, [&](Index j, Index i) { return i == j ? a_(0, i, i).real() : i > j ? a_(0, j, i) : conj(a_(0, i, j)); });
    store(a_, product, !inverse);
  }

  void matmul(const Job& job, Data& product) {
    Data right = second(job);
    Data c(type_, 1, product.cols(), n_);
    Data one_and_zero(type_, 2, 1, 1);
    one_and_zero.set(0, 0, 0, 1);
    one_and_zero.set(1, 0, 0, 0);
    const auto columns = static_cast<int>(product.cols());
    SHOAL_ROUTINES(gemm, gemm)
        .at(static_cast<std::size_t>(type_))("N", "N", &n_, &columns, &n_, one_and_zero.member(0), address(a_), &n_,
                                             address(right), &n_, one_and_zero.member(1), address(c), &n_, length,
                                             length);
    store(c, product);
  }

 private:
  static constexpr std::size_t length = 1;

  /// Does nothing after a failure.
  template <class... Arguments>
  void call(const Routines& routines, Arguments&&... arguments) {
    if (succeeded_) {
      int info = 0;
      routines.at(static_cast<std::size_t>(type_))(address(arguments)..., &info, length, length, length, length);
      succeeded_ = info == 0;
    }
  }

  [[nodiscard]] Data second(const Job& job) const { return by_columns(job.inputs[1], b_); }
  [[nodiscard]] int work_size() const { return 2 * n_ * n_ + 70 * n_; }
  [[nodiscard]] std::vector<Number> work() const { return std::vector<Number>(work_size()); }

  /// A real matrix's conjugate pair of vectors is stored as the real and the imaginary part of the first.
  static Data unpacked(const Data& vectors, const Data& values) {
    Data complex(values.type(), 1, vectors.rows(), vectors.cols());
    complex.fill(0, [&](Index j, Index i) {
      const double side = values(0, 0, j).imag();
      const auto part = [&](Index column) { return vectors(0, column, i).real(); };
      return side > 0 ? Number(part(j), part(j + 1)) : side < 0 ? Number(part(j - 1), -part(j)) : part(j);
    });
    return complex;
  }

  void store(const Data& columns, Data& to, bool only_lower = false) {
    to.fill(b_, [&](Index i, Index j) {
      if (only_lower && j > i) {
        return not_a_number;
      }
      const Number x = columns(0, j, i);
      succeeded_ &= std::isfinite(x.real()) && std::isfinite(x.imag());
      return x;
    });
  }

  /// Each with its largest component real and positive.
  void store_vectors(Data& vectors, Data& to) {
    for (int j = 0; j < n_; ++j) {
      int lead = 0;
      for (int i = 1; i < n_; ++i) {
        lead = std::norm(Wide(vectors(0, j, i))) > std::norm(Wide(vectors(0, j, lead))) ? i : lead;
      }
      const double modulus = std::abs(vectors(0, j, lead));
      const Number turn = std::conj(vectors(0, j, lead)) / modulus;
      for (int i = 0; i < n_; ++i) {
        vectors.set(0, j, i, i == lead ? modulus : vectors(0, j, i) * turn);
      }
    }
    store(vectors, to);
  }

  ElementType type_;
  int n_;
  Index b_;
  Data a_;
  std::vector<int> pivots_ = std::vector<int>(5 * n_ + 3);  ///< Also the integer workspace.
  bool succeeded_ = true;
};

}  // namespace

bool solve_by_lapack(const Job& job, Results& results, Index b, bool balance) {
  using enum Operation;
  Driver driver(job.inputs[0], b);
  switch (job.problem.operation) {
    case eig:
    case eigvals:
      driver.eigenproblem(results, balance);
      break;
    case solve:
      driver.eliminate();
      [[fallthrough]];
    case lu_solve:
      driver.lu_solve(job, results[0]);
      break;
    case lu_factor:
      driver.lu_factor(results[0], results[1]);
      break;
    case inv:
      driver.inv(results[0]);
      break;
    case det:
    case slogdet:
      driver.determinant(results);
      break;
    case cholesky:
      driver.cholesky(results[0]);
      break;
    case cho_solve:
    case solve_triangular:
      driver.substitute(job, results[0]);
      break;
    case lauum:
    case cho_inverse:
      driver.triangle_product(results[0], job.problem.operation == cho_inverse);
      break;
    case matmul:
      driver.matmul(job, results[0]);
      break;
    default:
      driver.hermitian_eigenproblem(job, results);
  }
  return driver.succeeded();
}

bool factor_by_lapack(Data& a, Data* pivots, Index b) {
  Driver driver(a, b);
  pivots != nullptr ? driver.lu_factor(a, *pivots) : driver.cholesky(a);
  return driver.succeeded();
}

void use_serial_lapack() {
  if (openblas_set_num_threads != nullptr) {
    openblas_set_num_threads(1);
  }
}

}  // namespace shoal::test
