// PCA of a stack of frames whose pixels are spread over MPI ranks: mpirun -n 4 mpi-pca
//
// G = X X^H is a sum over pixels. So each rank finds that of its own rows of the image, and only a matrix with a side
// of the stack's depth travels. At the end, rank 0 compares the result with that of a single process.
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <random>
#include <shoal/shoal.hpp>
#include <stdexcept>
#include <vector>

namespace {

using shoal::Index;

constexpr int depth = 16;
constexpr int height = 37;
constexpr int width = 64;
constexpr shoal::Band band{0, depth - 1};  // All but the background, which is the strongest component.
constexpr int kept = band.end - band.begin;
constexpr int root = 0;

/// Some rows of every frame.
struct Share {
  int first;
  int rows;
};

/// Shares may have any sizes. To show that, these grow with the rank, and among many ranks the first have none.
Share share_of(int rank, int ranks) {
  const auto edge = [&](Index r) { return static_cast<int>(height * r * r / ranks / ranks); };
  return {edge(rank), edge(rank + 1) - edge(rank)};
}

/// In place of a camera or a file: a faint wave and noise on a bright background, the same whichever rank asks.
std::vector<std::uint16_t> record(Share share) {
  std::vector<std::uint16_t> pixels;
  for (int frame = 0; frame < depth; ++frame) {
    for (int y = share.first; y < share.first + share.rows; ++y) {
      std::mt19937 noise(frame * height + y);
      for (int x = 0; x < width; ++x) {
        const double light = 30000 + 200 * y + 100 * x + 80 * std::sin(0.3 * x + 0.2 * y - 0.9 * frame);
        pixels.push_back(static_cast<std::uint16_t>(light + static_cast<double>(noise() % 32)));
      }
    }
  }
  return pixels;
}

struct Components {
  explicit Components(int rows) : projection(kept * rows * width) {}

  std::vector<double> values = std::vector<double>(kept);
  std::vector<double> vectors = std::vector<double>(depth * kept);
  std::vector<float> projection;
};

void require_ok(shoal::Status status) {
  if (status != shoal::Status::ok) {
    throw std::runtime_error("the stack could not be decomposed");
  }
}

/// Every rank gets the eigenvalues and eigenvectors, and the projection of its own rows.
Components pca_over_ranks(const shoal::Context& cpu, const std::vector<std::uint16_t>& pixels, int rows, int rank) {
  const auto frames = shoal::frames(pixels.data(), 1, depth, rows, width);
  std::vector<double> own(depth * depth);
  std::vector<double> sum(depth * depth);
  shoal::gram(cpu, frames, shoal::matrices(own.data(), 1, depth, depth));
  MPI_Reduce(own.data(), sum.data(), depth * depth, MPI_DOUBLE, MPI_SUM, root, MPI_COMM_WORLD);

  // One rank solves for all: unlike processors could each pick another basis where eigenvalues nearly coincide.
  Components found(rows);
  const auto vectors = shoal::matrices(found.vectors.data(), 1, depth, kept);
  if (rank == root) {
    shoal::Status status{};
    shoal::eigh(cpu, shoal::matrices(sum.data(), 1, depth, depth), shoal::vectors(found.values.data(), 1, kept),
                vectors, shoal::statuses(&status, 1), {.subset = shoal::Subset{band.begin, band.end}});
    require_ok(status);
  }
  MPI_Bcast(found.values.data(), kept, MPI_DOUBLE, root, MPI_COMM_WORLD);
  MPI_Bcast(found.vectors.data(), depth * kept, MPI_DOUBLE, root, MPI_COMM_WORLD);

  shoal::project_frames(cpu, frames, vectors, shoal::frames(found.projection.data(), 1, kept, rows, width));
  return found;
}

Components pca_in_one_process(const shoal::Context& cpu) {
  const std::vector<std::uint16_t> pixels = record({0, height});
  Components found(height);
  shoal::Status status{};
  shoal::pca(cpu, shoal::frames(pixels.data(), 1, depth, height, width), band,
             shoal::frames(found.projection.data(), 1, kept, height, width),
             shoal::vectors(found.values.data(), 1, kept), shoal::matrices(found.vectors.data(), 1, depth, kept),
             shoal::statuses(&status, 1));
  require_ok(status);
  return found;
}

/// The whole projection, on the root.
std::vector<float> gather(const std::vector<float>& own, int rank, int ranks) {
  std::vector<int> counts(ranks);
  std::vector<int> starts(ranks);
  for (int other = 0; other < ranks; ++other) {
    counts[other] = share_of(other, ranks).rows * width;
    starts[other] = share_of(other, ranks).first * width;
  }
  std::vector<float> whole(kept * height * width);
  for (int k = 0; k < kept; ++k) {
    MPI_Gatherv(own.data() + k * counts[rank], counts[rank], MPI_FLOAT, whole.data() + k * height * width,
                counts.data(), starts.data(), MPI_FLOAT, root, MPI_COMM_WORLD);
  }
  return whole;
}

/// To within that fraction of the largest number. NaN agrees with nothing.
template <class T>
bool agree(const std::vector<T>& found, const std::vector<T>& expected, double tolerance) {
  const T largest = std::abs(std::ranges::max(expected, {}, [](T x) { return std::abs(x); }));
  return std::ranges::equal(found, expected, [&](T x, T y) { return std::abs(x - y) <= tolerance * largest; });
}

bool run(int rank, int ranks) {
  const shoal::Context cpu = shoal::Context::cpu(1);  // The ranks fill the cores.
  const Share share = share_of(rank, ranks);
  const Components found = pca_over_ranks(cpu, record(share), share.rows, rank);

  const std::vector<float> projection = gather(found.projection, rank, ranks);
  if (rank != root) {
    return true;
  }
  const Components expected = pca_in_one_process(cpu);
  const bool same = agree(found.values, expected.values, 1e-9) && agree(found.vectors, expected.vectors, 1e-6) &&
                    agree(projection, expected.projection, 1e-4);
  std::cout << "Rows of each rank:";
  for (int other = 0; other < ranks; ++other) {
    std::cout << ' ' << share_of(other, ranks).rows;
  }
  std::cout << "\nThe result " << (same ? "agrees with" : "differs from") << " that of a single process.\n";
  return same;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  bool passed = false;
  try {
    passed = run(rank, ranks);
  } catch (const std::exception& error) {
    std::cerr << "rank " << rank << ": " << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 2);  // The others would wait for this one forever.
  }
  MPI_Finalize();
  return passed ? 0 : 1;
}
