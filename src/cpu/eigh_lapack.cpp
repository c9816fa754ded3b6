// eigh by LAPACK, a matrix at a time, inside the same screening, scaling and signs as Shoal's own kernels.
#include "cpu/dispatch.hpp"
#include "cpu/lines.hpp"
#include "cpu/long_columns.hpp"
#include "cpu/member_io.hpp"
#include "cpu/row_kernels.hpp"
#include "cpu/vendor_solvers.hpp"
#include "shoal/algo/pencil.hpp"

namespace shoal::detail {
namespace {

/// One thread's scratch: the matrices, the eigenvalues and LAPACK's work arrays. Each starts aligned, because BLAS
/// kernels may round differently at another alignment.
template <algo::Number S>
class Scratch {
  using R = algo::LaneOf<S>;

 public:
  Scratch(int n, bool vectors, bool generalized) : n_(n), generalized_(generalized) {
    S numbers{};
    R reals = 0;
    S unused_matrix{};
    R unused_values = 0;
    lapack::heevd<S>(vectors, n, {&unused_matrix, n}, &unused_values, {&numbers, -1, &reals, -1, &integer_count_, -1});
    // The least that ?heevd accepts leaves its back-transformation unblocked.
    number_count_ = lapack::count_from(algo::real(numbers) + R(64) * (n + 65));
    real_count_ = lapack::count_from(reals);
  }

  /// Columns of a small matrix start aligned too, an odd number of lines apart.
  [[nodiscard]] int pitch() const { return static_cast<int>(n_ > 2048 ? n_ : odd_lines(n_ * sizeof(S)) / sizeof(S)); }

  [[nodiscard]] std::size_t bytes() const { return layout().bytes(); }
  [[nodiscard]] S* matrix(std::byte* base) const { return layout().template at<S>(base, 0); }
  [[nodiscard]] S* metric(std::byte* base) const { return layout().template at<S>(base, 5); }
  [[nodiscard]] R* values(std::byte* base) const { return layout().template at<R>(base, 1); }
  [[nodiscard]] TridiagonalForm<S> form(std::byte* base) const {
    const Parts parts = layout();
    return {{matrix(base), static_cast<int>(n_), pitch()},
            values(base),
            parts.at<R>(base, 6),
            parts.at<S>(base, 7),
            parts.at<S>(base, 8)};
  }
  [[nodiscard]] lapack::HeevdWork<S> work(std::byte* base) const {
    const Parts parts = layout();
    return {parts.at<S>(base, 2), number_count_,          parts.at<R>(base, 3),
            real_count_,          parts.at<int>(base, 4), integer_count_};
  }

 private:
  using Parts = AlignedParts<9>;

  [[nodiscard]] Parts layout() const {
    return Parts({n_ * pitch() * sizeof(S), n_ * sizeof(R), number_count_ * sizeof(S), real_count_ * sizeof(R),
                  integer_count_ * sizeof(int), generalized_ ? n_ * pitch() * sizeof(S) : 0, n_ * sizeof(R),
                  n_ * sizeof(S), sizeof(S) * TridiagonalForm<S>::work_columns * pitch()});
  }

  std::size_t n_;
  bool generalized_;
  int number_count_ = 0;
  int real_count_ = 0;
  int integer_count_ = 0;
};

template <algo::Number S>
class LapackEigh {
  using R = algo::LaneOf<S>;

 public:
  explicit LapackEigh(const Problem& problem)
      : n_(static_cast<int>(problem.n)),
        vectors_(finds_vectors(problem.operation)),
        scratch_(n_, vectors_, is_generalized(problem.operation)) {}

  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_.bytes(); }

  void run(const EighCall& call, Index b, std::byte* scratch) const {
    const algo::SquareRef<S> a{scratch_.matrix(scratch), n_, pitch_};
    R* const values = scratch_.values(scratch);
    const algo::SquareRef<S> l{scratch_.metric(scratch), n_, pitch_};
    load_member(call.a, b, Patch::whole(call.a), a.data, pitch_);
    const algo::Reduction<R> reduction = call.b.present() ? reduce(call, b, a, l) : algo::Reduction<R>{};
    const auto scaling = scale_long_hermitian(a);
    const bool solved = scaling.finite && solve(scratch) == 0;
    Status status = algo::status_of<R>({scaling.finite, solved, Status::no_convergence});

    const auto count = static_cast<int>(call.values.rows);
    const auto columns = static_cast<int>(call.vectors.cols);
    R* const kept_values = values + call.first;
    S* const kept = a.data + call.first * pitch_;
    for (int j = 0; j < count; ++j) {
      kept_values[j] = solved ? kept_values[j] * scaling.up : algo::not_a_number<R>();
    }
    if (call.b.present()) {
      if (solved && !restore(l, kept, columns)) {
        status = Status::singular;
      }
      status = static_cast<Status>(algo::finish_pencil(algo::Solo{}, kept_values, count, algo::StridedRef<S>{}, n_, 0,
                                                       reduction, static_cast<int>(status)));
    } else {
      for (int j = 0; solved && j < columns; ++j) {
        normalise_long_phase(kept + j * pitch_, n_);
      }
    }
    if (status != Status::ok) {
      std::fill_n(kept, columns * pitch_, algo::not_a_number<S>());
    }
    store_member(call.values, b, Patch::whole(call.values), kept_values, 1);
    for_each_element<S>(call.vectors, b, Patch::whole(call.vectors), kept, pitch_,
                        [&](S& element, S found) { element = call.conjugate ? algo::conj(found) : found; });
    if (call.status.present()) {
      call.status.at<Status>(b) = status;
    }
  }

 private:
  /// Returns LAPACK's `info`. Its own reduction works in blocks and on threads, which pays for large matrices.
  [[nodiscard]] int solve(std::byte* scratch) const {
    const TridiagonalForm<S> form = scratch_.form(scratch);
    const lapack::Matrix<S> a{form.a.data, pitch_};
    const bool large = n_ > 256;
    if (n_ == 1 || (large && vectors_)) {
      return lapack::heevd(vectors_, n_, a, form.diagonal, scratch_.work(scratch));
    }
    if (large) {
      lapack::hetrd(n_, a, form.diagonal, form.couplings, form.weights, scratch_.work(scratch));
    } else {
      with_instruction_set([&]<InstructionSet Set>() { tridiagonalize_in_strips<Set>(form); });
    }
    return vectors_
               ? lapack::finish_heevd(n_, a, form.diagonal, form.couplings, form.weights, scratch_.work(scratch))
               : lapack::tridiagonal_values(n_, form.diagonal, form.couplings, reinterpret_cast<double*>(form.work));
  }

  /// As `algo::reduce_pencil`, but `l` keeps the diagonal of L itself.
  [[nodiscard]] algo::Reduction<R> reduce(const EighCall& call, Index b, algo::SquareRef<S> a,
                                          algo::SquareRef<S> l) const {
    load_member(call.b, b, Patch::whole(call.b), l.data, pitch_);
    const R metric_bulk = hermitian_bulk(l);
    bool definite = call.factored || lapack::potrf<S>(n_, {l.data, pitch_}) == 0;
    for (int j = 0; j < n_; ++j) {
      l(j, j) = algo::from_real<S>(algo::real(l(j, j)));
      definite = definite && algo::is_regular(l(j, j));
    }
    const auto reduction = algo::reduction_for(hermitian_bulk(a), metric_bulk, definite);
    multiply_lower(a, reduction.down());
    if (reduction.status == 0) {
      lapack::hegst<S>(n_, {a.data, pitch_}, {l.data, pitch_});
    }
    return reduction;
  }

  /// From vectors of the reduced problem to those of the pencil. Returns whether they are finite.
  [[nodiscard]] bool restore(algo::SquareRef<S> l, S* vectors, int columns) const {
    if (columns > 0) {
      lapack::trsm<S>(true, false, n_, columns, {l.data, pitch_}, {vectors, pitch_}, true);
    }
    R total = 0;
    for (int j = 0; j < columns; ++j) {
      const R bulk = bulk_of_run(vectors + j * pitch_, n_);
      normalise_long_phase(vectors + j * pitch_, n_, algo::downscale(bulk) * R(0x1p-32));
      total += bulk;
    }
    return algo::is_finite(total);
  }

  int n_;
  bool vectors_;
  Scratch<S> scratch_;
  int pitch_ = scratch_.pitch();
};

}  // namespace

template <>
std::unique_ptr<Solver> make_vendor_solver<EighCall>(const Problem& problem, bool vendor_threads, int threads) {
  return make_one_by_one<EighCall, LapackEigh>(problem, vendor_threads, threads);
}

}  // namespace shoal::detail
