// One line of the benchmark: Shoal and its peers on the same data.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "support/judge.hpp"

namespace shoal::bench {

struct Work {
  std::string id;
  bool gpu;
  ElementType type;
  Index n;
  Index batch;
  double bar;  ///< The least speed-up that is acceptable; 0 if none is set.
  double goal;
};

struct Timing {
  std::string name;
  double nanoseconds;  ///< For one matrix.
  test::EighErrors errors;
};

struct Row {
  Work work;
  Timing shoal;
  bool correct;  ///< Whether Shoal's timed answers keep its whole contract.
  std::vector<Timing> peers;

  [[nodiscard]] const Timing& fastest_peer() const {
    return *std::ranges::min_element(peers, {}, &Timing::nanoseconds);
  }
  [[nodiscard]] double speedup() const { return fastest_peer().nanoseconds / shoal.nanoseconds; }
};

Row run_on_cpu(const Work& work, int threads);
Row run_on_gpu(const Work& work);

inline double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

/// Calls `f(b)` for members spread over the batch: as many as take about a tenth of a second to judge.
template <class F>
void for_sampled_members(Index batch, Index n, F f) {
  const Index step = std::max<Index>(batch * (n + 4) * (n + 4) * (n + 4) / 40'000'000, 1) | 1;
  for (Index b = batch - 1; b >= 0; b -= step) {
    f(b);
  }
}

template <Scalar T>
test::EighErrors worst_errors(const test::Batch<T>& a, const test::Eigenpairs<T>& result) {
  test::EighErrors worst;
  for_sampled_members(a.count, a.rows, [&](Index b) { worst.include(test::eigh_errors(a, result, b)); });
  return worst;
}

template <Scalar T>
bool is_correct(const test::Batch<T>& a, const test::Eigenpairs<T>& result) {
  bool correct = std::ranges::count(result.status.entries, Status::ok) == a.count;
  for_sampled_members(a.count, a.rows, [&](Index b) { correct = correct && test::eigh_fault(a, result, b).empty(); });
  return correct;
}

/// Peers see a row-major Hermitian A as the column-major conj(A), so they leave V^H where Shoal leaves V.
template <Scalar T>
test::EighErrors worst_peer_errors(const test::Batch<T>& a, test::Eigenpairs<T> result) {
  const test::Batch<T> adjoint = result.vectors;
  for_sampled_members(a.count, a.rows, [&](Index b) {
    for (Index k = 0; k < a.rows * a.rows; ++k) {
      result.vectors(b, k / a.rows, k % a.rows) = test::narrowed<T>(std::conj(adjoint(b, k % a.rows, k / a.rows)));
    }
  });
  return worst_errors(a, result);
}

/// Returns `f(T{})` for the scalar type T that `type` names.
template <class F>
Row with_scalar(ElementType type, F f) {
  Row row{};
  test::for_each_scalar([&]<class T>(T zero) {
    if (element_type<T>() == type) {
      row = f(zero);
    }
  });
  return row;
}

}  // namespace shoal::bench
