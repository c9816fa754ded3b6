// eigh by LAPACK, a matrix at a time, inside the same screening, scaling and signs as Shoal's own kernels.
#include <climits>
#include <optional>

#include "cpu/batch_split.hpp"
#include "cpu/eigh.hpp"
#include "cpu/lapack.hpp"
#include "shoal/algo/lane/eigh.hpp"

namespace shoal::detail {
namespace {

/// One thread's scratch: the matrix, its eigenvalues and LAPACK's work arrays. Each starts aligned, because BLAS
/// kernels may round differently at another alignment.
template <algo::Number S>
class Scratch {
  using R = algo::LaneOf<S>;

 public:
  Scratch(int n, bool vectors) : n_(n) {
    S numbers{};
    R reals = 0;
    S unused_matrix{};
    R unused_values = 0;
    lapack::heevd<S>(vectors, n, &unused_matrix, &unused_values, {&numbers, -1, &reals, -1, &integer_count_, -1});
    // The least that ?heevd accepts leaves its back-transformation unblocked.
    number_count_ = count_from(algo::real(numbers) + R(64) * (n + 65));
    real_count_ = count_from(reals);
  }

  [[nodiscard]] std::size_t bytes() const { return layout().bytes(); }
  [[nodiscard]] S* matrix(std::byte* base) const { return layout().template at<S>(base, 0); }
  [[nodiscard]] R* values(std::byte* base) const { return layout().template at<R>(base, 1); }
  [[nodiscard]] lapack::HeevdWork<S> work(std::byte* base) const {
    const AlignedParts<5> parts = layout();
    return {parts.at<S>(base, 2), number_count_,          parts.at<R>(base, 3),
            real_count_,          parts.at<int>(base, 4), integer_count_};
  }

 private:
  /// LAPACK reports sizes as floating-point numbers, which in single precision may have been rounded down.
  static int count_from(double size) { return static_cast<int>(std::min<double>(size * (1 + 0x1p-22) + 1, INT_MAX)); }

  [[nodiscard]] AlignedParts<5> layout() const {
    return AlignedParts<5>({n_ * n_ * sizeof(S), n_ * sizeof(R), number_count_ * sizeof(S), real_count_ * sizeof(R),
                            integer_count_ * sizeof(int)});
  }

  std::size_t n_;
  int number_count_ = 0;
  int real_count_ = 0;
  int integer_count_ = 0;
};

template <algo::Number S>
class LapackEigh final : public EighSolver {
  using R = algo::LaneOf<S>;

 public:
  LapackEigh(const EighProblem& problem, bool lapack_threads, int threads)
      : n_(static_cast<int>(problem.n)),
        vectors_(problem.vectors),
        lapack_threads_(lapack_threads && threads > 1),
        scratch_(n_, vectors_),
        split_(problem.batch, problem.n, 1, scratch_.bytes(), lapack_threads ? 1 : threads) {}

  [[nodiscard]] std::size_t workspace_bytes() const override { return split_.workspace_bytes(); }

  void run(const EighCall& call, std::byte* workspace, CUstream_st* /*stream*/) const override {
    std::optional<lapack::SingleThreaded> single_threaded;
    if (!lapack_threads_ || fork_depth() > 0) {
      single_threaded.emplace();
    }
    split_.run(call.a.batch, workspace, [&](Index begin, Index count, std::byte* scratch) {
      for (Index b = begin; b < begin + count; ++b) {
        solve(typed_slice<S>(call, b, 1), scratch);
      }
    });
  }

 private:
  void solve(const TypedEighCall<S>& call, std::byte* scratch) const {
    const algo::SquareRef<S> a{scratch_.matrix(scratch), n_, n_};
    R* const values = scratch_.values(scratch);
    for (int j = 0; j < n_; ++j) {
      for (int i = j; i < n_; ++i) {
        a(i, j) = call.a(0, i, j);
      }
    }
    const auto scaling = algo::scale_hermitian(a);
    const bool solved = scaling.finite && lapack::heevd(vectors_, n_, a.data, values, scratch_.work(scratch)) == 0;

    for (Index j = 0; j < call.values.size; ++j) {
      call.values(0, j) = solved ? values[call.first + j] * scaling.up : algo::not_a_number<R>();
    }
    for (Index j = 0; j < call.vectors.cols; ++j) {
      S* const column = &a(0, static_cast<int>(call.first + j));
      if (solved) {
        algo::normalise_phase(column, n_, 1);
      } else {
        std::fill_n(column, n_, algo::not_a_number<S>());
      }
      for (int i = 0; i < n_; ++i) {
        call.vectors(0, i, j) = call.conjugate ? algo::conj(column[i]) : column[i];
      }
    }
    if (call.status.data != nullptr) {
      call.status(0) = algo::status_of(scaling.finite, solved);
    }
  }

  int n_;
  bool vectors_;
  bool lapack_threads_;
  Scratch<S> scratch_;
  BatchSplit split_;
};

}  // namespace

std::unique_ptr<EighSolver> make_lapack_eigh(const EighProblem& problem, bool lapack_threads, int threads) {
  return with_number(problem.type, [&]<class S>(S) -> std::unique_ptr<EighSolver> {
    return std::make_unique<LapackEigh<S>>(problem, lapack_threads, threads);
  });
}

}  // namespace shoal::detail
