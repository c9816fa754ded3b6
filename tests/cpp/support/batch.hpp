// Dense row-major matrices in host memory: the form in which tests state inputs and judge results.
#pragma once

#include <algorithm>
#include <complex>
#include <cstring>
#include <limits>
#include <vector>

#include "shoal/view.hpp"

namespace shoal::test {

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, RealOf<T>>;

/// Drops the imaginary part if T has none.
template <Scalar T>
T narrowed(std::complex<double> x) {
  if constexpr (is_complex<T>) {
    return static_cast<T>(x);
  } else {
    return static_cast<T>(x.real());
  }
}

/// What memory holds before it is written.
template <class T>
T poison() {
  if constexpr (std::is_same_v<T, Status>) {
    return Status::complex_eigenvalue;
  } else if constexpr (IntegerPixel<T>) {
    return 0xa5;
  } else {
    return narrowed<T>({std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::quiet_NaN()});
  }
}

template <class T>
bool same_bits(const T* first, const T* second, Index count) {
  return count == 0 || std::memcmp(static_cast<const void*>(first), second, count * sizeof(T)) == 0;
}

template <class T>
struct Batch {
  Index count = 0;
  Index rows = 0;
  Index cols = 0;
  std::vector<T> entries = std::vector<T>(count * rows * cols, poison<T>());

  T& operator()(Index b, Index i, Index j) { return entries[(b * rows + i) * cols + j]; }
  const T& operator()(Index b, Index i, Index j) const { return entries[(b * rows + i) * cols + j]; }
  T* member(Index b) { return entries.data() + b * rows * cols; }
  [[nodiscard]] const T* member(Index b) const { return entries.data() + b * rows * cols; }
  MatrixView<T> view() { return matrices(entries.data(), count, rows, cols); }

  void set_member(Index b, const Batch& source, Index from) {
    std::copy_n(source.member(from), rows * cols, member(b));
  }

  [[nodiscard]] bool same_member(Index b, const Batch& other, Index theirs) const {
    return same_bits(member(b), other.member(theirs), rows * cols);
  }
};

/// Eigenvalues and statuses are matrices of one row here.
template <Scalar T>
struct Eigenpairs {
  Batch<RealOf<T>> values;
  Batch<T> vectors;
  Batch<Status> status;

  static Eigenpairs poisoned(Index count, Index n) { return {{count, 1, n}, {count, n, n}, {count, 1, 1}}; }

  [[nodiscard]] bool same_member(Index b, const Eigenpairs& other, Index theirs) const {
    return values.same_member(b, other.values, theirs) && vectors.same_member(b, other.vectors, theirs) &&
           status.same_member(b, other.status, theirs);
  }

  friend bool operator==(const Eigenpairs& first, const Eigenpairs& second) {
    bool same = first.status.count == second.status.count;
    for (Index b = 0; same && b < first.status.count; ++b) {
      same = first.same_member(b, second, b);
    }
    return same;
  }
};

/// Calls `f` with a value of each scalar type.
template <class F>
void for_each_scalar(F f) {
  f(float{});
  f(double{});
  f(std::complex<float>{});
  f(std::complex<double>{});
}

}  // namespace shoal::test
