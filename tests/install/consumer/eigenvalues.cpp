// Like the other programs here, this solves I + 1 1^T, of eigenvalues 1 and n + 1, at a size that goes to LAPACK.
#include <cmath>
#include <iostream>
#include <shoal/shoal.hpp>
#include <vector>

int main() {
  constexpr shoal::Index n = 100;
  std::vector<double> a(n * n, 1);
  std::vector<double> values(n);
  for (shoal::Index i = 0; i < n; ++i) {
    a[i * n + i] = 2;
  }
  shoal::eigvalsh(shoal::Context::cpu(), shoal::matrices(a.data(), 1, n, n), shoal::vectors(values.data(), 1, n), {});

  // The CUDA back end must have been installed where the library looks, even if it then finds no GPU.
  const std::string cuda = shoal::system_info().cuda;
  std::cout << cuda << '\n';
  const bool found = cuda.find("libshoal") == std::string::npos;
  return found && std::abs(values.front() - 1) < 1e-10 && std::abs(values.back() - (n + 1)) < 1e-10 ? 0 : 1;
}
