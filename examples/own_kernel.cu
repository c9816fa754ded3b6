// Shoal's algorithms inside your own code: one function that runs in a CUDA kernel and in a CPU loop.
// Each cell builds the Jacobian of Robertson's reactions in registers, and solves and diagonalises with it there.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <shoal/device.hpp>
#include <vector>

namespace {

struct Cell {
  double y[3];
  double growth;  // The fastest rate at which a perturbation can grow: the largest eigenvalue of (J + J^T) / 2.
  shoal::Status status;
};

// One linearly implicit Euler step: (I - dt J) change = dt f(y).
SHOAL_INLINE void advance(Cell& cell, double dt) {
  const double y[3] = {cell.y[0], cell.y[1], cell.y[2]};
  const double jacobian[3][3] = {
      {-0.04, 1e4 * y[2], 1e4 * y[1]}, {0.04, -1e4 * y[2] - 6e7 * y[1], -1e4 * y[1]}, {0, 6e7 * y[1], 0}};
  shoal::algo::Square<double, 3> system;
  shoal::algo::Square<double, 3> symmetric;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      system(i, j) = (i == j ? 1 : 0) - dt * jacobian[i][j];
      symmetric(i, j) = (jacobian[i][j] + jacobian[j][i]) / 2;
    }
  }
  const double first = dt * (1e4 * y[1] * y[2] - 0.04 * y[0]);
  const double last = dt * 3e7 * y[1] * y[1];
  double change[3] = {first, -first - last, last};
  cell.status = status_of(shoal::algo::solve(system, change));
  for (int i = 0; i < 3; ++i) {
    cell.y[i] += change[i];
  }

  double rates[3];
  shoal::algo::eigh(symmetric, rates);  // The directions are now the columns of `symmetric`.
  cell.growth = rates[2];
}

// From t = 0 to 40, in steps that grow by a hundredth.
SHOAL_INLINE void integrate(Cell& cell) {
  double time = 0;
  while (time < 40 && cell.status == shoal::Status::ok) {
    const double dt = std::fmin(1e-6 + time / 100, 40 - time);
    advance(cell, dt);
    time += dt;
  }
}

#ifdef __CUDACC__
__global__ void integrate_cells(Cell* cells, int count) {
  if (const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < count) {
    Cell cell = cells[i];
    integrate(cell);
    cells[i] = cell;
  }
}

// Whether the kernel finds what the loop found.
bool gpu_agrees(const std::vector<Cell>& start, const std::vector<Cell>& expected) {
  const int count = static_cast<int>(start.size());
  Cell* cells = nullptr;
  if (const cudaError_t error = cudaMallocManaged(&cells, count * sizeof(Cell)); error != cudaSuccess) {
    std::printf("skipped the GPU: %s\n", cudaGetErrorString(error));
    return true;
  }
  std::copy(start.begin(), start.end(), cells);
  integrate_cells<<<(count + 127) / 128, 128>>>(cells, count);
  bool same = cudaDeviceSynchronize() == cudaSuccess;
  for (int i = 0; same && i < count; ++i) {
    same =
        std::abs(cells[i].y[0] - expected[i].y[0]) < 1e-10 && std::abs(cells[i].growth / expected[i].growth - 1) < 1e-8;
  }
  cudaFree(cells);
  std::printf("the GPU %s\n", same ? "agrees" : "DISAGREES");
  return same;
}
#endif

}  // namespace

int main() {
  std::vector<Cell> start(256);
  for (std::size_t i = 0; i < start.size(); ++i) {
    const double spent = static_cast<double>(i) / 512;
    start[i] = {{1 - spent, 0, spent}, 0, shoal::Status::ok};
  }
  std::vector<Cell> cells = start;
  for (Cell& cell : cells) {
    integrate(cell);
  }
  std::printf("cell 0 at t = 40: y = %.3f %.2e %.3f, growth %.0f\n", cells[0].y[0], cells[0].y[1], cells[0].y[2],
              cells[0].growth);
#ifdef __CUDACC__
  if (!gpu_agrees(start, cells)) {
    return 1;
  }
#endif
  return std::abs(cells[0].y[0] - 0.7158) < 1e-3 ? 0 : 1;
}
