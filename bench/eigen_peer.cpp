#include "eigen_peer.hpp"

#include <Eigen/Eigenvalues>

namespace shoal::bench {
namespace {

template <int N>
void solve(const double* matrices, double* values, double* vectors, std::int64_t count) {
  using Matrix = Eigen::Matrix<double, N, N>;
  Eigen::SelfAdjointEigenSolver<Matrix> solver;
  for (std::int64_t b = 0; b < count; ++b) {
    solver.compute(Eigen::Map<const Matrix>(matrices + b * N * N));
    Eigen::Matrix<double, N, 1>::Map(values + b * N) = solver.eigenvalues();
    Matrix::Map(vectors + b * N * N) = solver.eigenvectors();
  }
}

}  // namespace

EigenSolver eigen_solver(std::int64_t n) {
  switch (n) {
    case 3:
      return solve<3>;
    case 8:
      return solve<8>;
    case 16:
      return solve<16>;
    case 32:
      return solve<32>;
    default:
      return nullptr;
  }
}

}  // namespace shoal::bench
