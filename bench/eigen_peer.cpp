#include "eigen_peer.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>

namespace shoal::bench {
namespace {

template <int N>
struct Eigh {
  static void run(double* matrices, double* values, std::int64_t count) {
    using Matrix = Eigen::Matrix<double, N, N>;
    Eigen::SelfAdjointEigenSolver<Matrix> solver;
    for (std::int64_t b = 0; b < count; ++b) {
      solver.compute(Matrix::Map(matrices + b * N * N));
      Eigen::Matrix<double, N, 1>::Map(values + b * N) = solver.eigenvalues();
      Matrix::Map(matrices + b * N * N) = solver.eigenvectors();
    }
  }
};

template <int N>
struct Eigvals {
  static void run(double* matrices, double* values, std::int64_t count) {
    using Matrix = Eigen::Matrix<double, N, N>;
    using Complex = std::complex<double>;
    Eigen::EigenSolver<Matrix> solver;
    for (std::int64_t b = 0; b < count; ++b) {
      solver.compute(Matrix::Map(matrices + b * N * N), false);
      Eigen::Matrix<Complex, N, 1>::Map(reinterpret_cast<Complex*>(values) + b * N) = solver.eigenvalues();
    }
  }
};

template <int N>
struct Solve {
  static void run(double* matrices, double* sides, std::int64_t count) {
    using Matrix = Eigen::Matrix<double, N, N>;
    using Vector = Eigen::Matrix<double, N, 1>;
    Eigen::PartialPivLU<Matrix> solver;
    for (std::int64_t b = 0; b < count; ++b) {
      const Vector x = solver.compute(Matrix::Map(matrices + b * N * N)).solve(Vector::Map(sides + b * N));
      Vector::Map(sides + b * N) = x;
    }
  }
};

template <template <int> class Solver, int... Sizes>
EigenSolver at_size(std::int64_t n) {
  EigenSolver found = nullptr;
  ((found = n == Sizes ? Solver<Sizes>::run : found), ...);
  return found;
}

}  // namespace

EigenSolver eigen_eigh(std::int64_t n) { return at_size<Eigh, 3, 8, 16, 32>(n); }
EigenSolver eigen_eigvals(std::int64_t n) { return at_size<Eigvals, 8, 16>(n); }
EigenSolver eigen_solve(std::int64_t n) { return at_size<Solve, 4, 8, 16>(n); }

}  // namespace shoal::bench
