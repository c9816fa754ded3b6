// Principal stresses, computed where they lie in a simulation's own array of cells.
#include <iostream>
#include <shoal/shoal.hpp>
#include <vector>

struct Cell {
  double stress[3][3];
  double principal[3];
  double density;
};

int main() try {
  constexpr shoal::Index count = 1000;
  std::vector<Cell> cells(count);
  for (shoal::Index i = 0; i < count; ++i) {
    const auto shear = static_cast<double>(i);
    cells[i] = {{{50, shear, 0}, {shear, 50, 0}, {0, 0, 0}}, {}, 1};
  }

  constexpr shoal::Index step = sizeof(Cell) / sizeof(double);
  const shoal::MatrixView<const double> stress{&cells[0].stress[0][0], count, 3, 3, step, 3, 1};
  const shoal::VectorView<double> principal{&cells[0].principal[0], count, 3, step, 1};
  std::vector<shoal::Status> status(count);
  shoal::eigvalsh(shoal::Context::cpu(), stress, principal, shoal::statuses(status.data(), count));

  const Cell& last = cells.back();
  std::cout << "cell 999: " << last.principal[0] << ' ' << last.principal[1] << ' ' << last.principal[2] << '\n';
  return status.back() == shoal::Status::ok ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
