// eigh by LAPACK, a matrix at a time, inside the same screening, scaling and signs as Shoal's own kernels.
#include <climits>

#include "cpu/member_io.hpp"
#include "cpu/vendor_solvers.hpp"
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
class LapackEigh {
  using R = algo::LaneOf<S>;

 public:
  explicit LapackEigh(const Problem& problem)
      : n_(static_cast<int>(problem.n)), vectors_(problem.operation == Operation::eigh), scratch_(n_, vectors_) {}

  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_.bytes(); }

  void run(const EighCall& call, Index b, std::byte* scratch) const {
    const algo::SquareRef<S> a{scratch_.matrix(scratch), n_, n_};
    R* const values = scratch_.values(scratch);
    load_member(call.a, b, Patch::whole(call.a), a.data, n_);
    const auto scaling = algo::scale_hermitian(a);
    const bool solved = scaling.finite && lapack::heevd(vectors_, n_, a.data, values, scratch_.work(scratch)) == 0;

    for (Index j = 0; j < call.values.rows; ++j) {
      call.values.at<R>(b, j) = solved ? values[call.first + j] * scaling.up : algo::not_a_number<R>();
    }
    S* const kept = a.data + call.first * n_;
    for (Index j = 0; j < call.vectors.cols; ++j) {
      if (solved) {
        algo::normalise_phase(kept + j * n_, n_, 1);
      } else {
        std::fill_n(kept + j * n_, n_, algo::not_a_number<S>());
      }
    }
    for_each_element<S>(call.vectors, b, Patch::whole(call.vectors), kept, n_,
                        [&](S& element, S found) { element = call.conjugate ? algo::conj(found) : found; });
    if (call.status.present()) {
      call.status.at<Status>(b) = algo::status_of<R>({scaling.finite, solved, Status::no_convergence});
    }
  }

 private:
  int n_;
  bool vectors_;
  Scratch<S> scratch_;
};

}  // namespace

template <>
std::unique_ptr<Solver> make_vendor_solver<EighCall>(const Problem& problem, bool vendor_threads, int threads) {
  return make_one_by_one<EighCall, LapackEigh>(problem, vendor_threads, threads);
}

}  // namespace shoal::detail
