// Real matrices that are made and probed on the GPU, since the host would take too long over them.
#pragma once

#include "shoal/shoal.hpp"
#include "support/memory.hpp"
#include "support/probe.hpp"

namespace shoal::test {

template <class T>
class Resident {
 public:
  /// By columns, and not initialised.
  Resident(const Context& context, Index rows, Index cols)
      : context_(context), rows_(rows), cols_(cols), memory_(allocate(context, rows * cols * sizeof(T))) {}

  Resident(const Context& context, const Probe& x) : Resident(context, std::ssize(x), 1) {
    std::vector<T> numbers(x.size());
    std::ranges::transform(x, numbers.begin(), narrowed<T>);
    copy_bytes(context, data(), numbers.data(), x.size() * sizeof(T));
  }

  /// A symmetric matrix with `diagonal` on its diagonal, and a random Hankel matrix of norm below one beside it.
  static Resident symmetric(const Context& context, Index n, double diagonal, Index seed = 0) {
    Probe numbers = random_probe(2 * n + seed);
    for (auto& x : numbers) {
      x *= 0.2 / std::sqrt(static_cast<double>(n));
    }
    numbers.back() = diagonal;
    const Resident source(context, numbers);
    Resident a(context, n, n);
    copy(context, MatrixView<T>{source.data(), 1, n, n, 0, 1, 1}, a.view());
    copy(context, MatrixView<T>{&source.data()[numbers.size() - 1], 1, n, 1, 0, 0, 0},
         MatrixView<T>{a.data(), 1, n, 1, 0, n + 1, 1});
    context.synchronize();
    return a;
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(memory_.get()); }
  [[nodiscard]] MatrixView<T> view() const { return {data(), 1, rows_, cols_, rows_ * cols_, 1, rows_}; }
  [[nodiscard]] MatrixView<T> transposed() const { return {data(), 1, cols_, rows_, rows_ * cols_, rows_, 1}; }

  /// Of a single column.
  [[nodiscard]] Probe download() const {
    std::vector<T> numbers(rows_);
    copy_bytes(context_, numbers.data(), data(), rows_ * sizeof(T));
    return {numbers.begin(), numbers.end()};
  }

  [[nodiscard]] Probe times(const Probe& x, bool transpose = false) const {
    const Resident product(context_, transpose ? cols_ : rows_, 1);
    const Resident given(context_, x);
    matmul(context_, transpose ? transposed() : view(), given.view(), product.view());
    return product.download();
  }

 private:
  Context context_;
  Index rows_;
  Index cols_;
  std::shared_ptr<std::byte> memory_;
};

/// The larger of the `probe_error`s of A V = B V diag(w) and of V^T B V = I. NaN is infinite.
template <class T>
double pencil_probe_error(const Resident<T>& a, const Resident<T>& b, const Probe& values, const Resident<T>& vectors) {
  const Probe mixture = random_probe(std::ssize(values));
  Probe weighted(mixture.size());
  std::ranges::transform(mixture, values, weighted.begin(), std::multiplies());
  const Probe x = vectors.times(mixture);
  const double residual = probe_error(b.times(vectors.times(weighted)), a.times(x), element_type<T>());
  const double orthogonality = probe_error(vectors.times(b.times(x), true), mixture, element_type<T>());
  return std::isnan(residual + orthogonality) ? HUGE_VAL : std::max(residual, orthogonality);
}

}  // namespace shoal::test
