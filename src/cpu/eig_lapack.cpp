// eig by LAPACK, a matrix at a time, inside the same screening, balancing and conventions as Shoal's own kernels.
#include "core/host_eig.hpp"
#include "core/spectrum.hpp"
#include "cpu/lines.hpp"
#include "cpu/member_io.hpp"
#include "cpu/vendor_solvers.hpp"
#include "shoal/algo/eig/eig.hpp"
#include "shoal/algo/scalar/bulk.hpp"

namespace shoal::detail {
namespace {

template <algo::Number S>
class LapackEig {
  using R = algo::LaneOf<S>;
  using C = algo::Complex<R>;

 public:
  LapackEig(const Problem& problem, GeevDriver driver)
      : n_(static_cast<int>(problem.n)),
        pitch_(driver || n_ > padding_limit ? n_ : static_cast<int>(odd_lines(n_ * sizeof(S)) / sizeof(S))),
        vectors_(problem.operation == Operation::eig),
        work_count_(lapack::geev_work_count<S>(vectors_, n_)),
        driver_(std::move(driver)) {}

  [[nodiscard]] std::size_t scratch_bytes() const {
    return std::max(layout().bytes(), n_ <= second_try_limit ? own_scratch(nullptr).size() * sizeof(S) : 0);
  }

  void run(const EigCall& call, Index b, std::byte* scratch) const {
    const Parts parts = layout();
    const algo::SquareRef<S> a{parts.at<S>(scratch, 0), n_, pitch_};
    S* const found_vectors = vectors_ ? parts.at<S>(scratch, 1) : nullptr;
    R* const found_values = parts.at<R>(scratch, 2);
    const algo::Balancing<R> balancing{parts.at<R>(scratch, 3), parts.at<R>(scratch, 3) + n_};
    C* const values = parts.at<C>(scratch, 4);

    load_member(call.a, b, Patch::whole(call.a), a.data, pitch_);
    algo::Prepared<R> prepared = algo::prepare_eig(algo::Solo{}, a, call.balance, balancing);
    const bool converged = driver_ && call.balance
                               ? driver_(a.data, found_values, found_vectors)
                               : lapack::geev<S>(n_, {a.data, pitch_}, found_values, found_vectors,
                                                 {parts.at<S>(scratch, 5), work_count_, parts.at<R>(scratch, 6)}) == 0;
    R bulk = 0;
    for (int j = 0; j < n_; ++j) {
      values[j] = algo::is_complex<S> ? C{found_values[2 * j], found_values[2 * j + 1]}
                                      : C{found_values[j], found_values[n_ + j]};
      bulk = algo::add_bulk(values[j], bulk);
    }
    const algo::SquareRef<S> found{found_vectors, n_, pitch_};
    for (int j = 0; vectors_ && j < n_; ++j) {
      R column_bulk = 0;
      for (int i = 0; i < n_; ++i) {
        column_bulk = algo::add_bulk(found(i, j), column_bulk);
      }
      bulk += column_bulk;
    }
    const bool failed = !converged || !algo::is_finite(bulk);
    if (failed && prepared.status == 0 && n_ <= second_try_limit) {
      solve_again(call, b, own_scratch(scratch));
      return;
    }
    prepared.status = algo::or_failure<R>(prepared.status, failed, Status::no_convergence);

    C* const v = values + n_;
    for (int j = 0; vectors_ && j < n_; ++j) {
      for (int i = 0; prepared.status == 0 && i < n_; ++i) {
        v[static_cast<int>(balancing.rows[i])] = component(found, i, j, values[j]) * balancing.scales[i];
      }
      algo::normalise_vector(algo::Solo{}, n_, prepared.status == 0, v);
      store_column(call.vectors, b, j, 0, 1, [&](int i) { return v[i]; });
    }
    const int status = algo::finish_eigenvalues(algo::Solo{}, n_, values, prepared, call.real_only);
    store_spectrum(call, b, 0, 1, static_cast<Status>(status), [&](int j) { return values[j]; });
  }

 private:
  using Parts = AlignedParts<7>;
  static constexpr int second_try_limit = 4096;
  static constexpr int padding_limit = 1 << 15;  ///< Keeps the places of all entries within LAPACK's 32 bits.

  [[nodiscard]] algo::EigScratch<S> own_scratch(std::byte* memory) const {
    return {reinterpret_cast<S*>(memory), n_, vectors_};
  }

  /// By Shoal's own, unblocked algorithm. With some of OpenBLAS's kernels, the vectors of a nilpotent matrix overflow.
  static void solve_again(const EigCall& call, Index b, algo::EigScratch<S> scratch) {
    load_member(call.a, b, Patch::whole(call.a), scratch.matrix().data, scratch.pitch());
    const int status = algo::eig(algo::Solo{}, scratch, {call.balance, call.real_only}, [&](int j) {
      store_column(call.vectors, b, j, 0, 1, [&](int i) { return scratch.vector()[i]; });
    });
    store_spectrum(call, b, 0, 1, static_cast<Status>(status), [&](int j) { return scratch.values()[j]; });
  }

  /// LAPACK gives a real matrix's conjugate vectors as two columns: the real and the imaginary part of the first.
  static C component(algo::SquareRef<S> found, int i, int j, C value) {
    if constexpr (!algo::is_complex<S>) {
      if (value.im != 0) {
        return value.im > 0 ? C{found(i, j), found(i, j + 1)} : C{found(i, j - 1), -found(i, j)};
      }
    }
    return algo::as_complex(found(i, j));
  }

  [[nodiscard]] Parts layout() const {
    const std::size_t list = n_ * sizeof(C);
    const std::size_t square = sizeof(S) * n_ * pitch_;
    return Parts({square, vectors_ ? square : 0, list, list, 2 * list, work_count_ * sizeof(S), 3 * list});
  }

  int n_;
  int pitch_;
  bool vectors_;
  int work_count_;
  GeevDriver driver_;
};

}  // namespace

std::unique_ptr<Solver> make_host_eig(const Problem& problem, bool vendor_threads, int threads,
                                      const GeevDriver& driver) {
  return make_one_by_one<EigCall, LapackEig>(problem, vendor_threads, threads, driver);
}

template <>
std::unique_ptr<Solver> make_vendor_solver<EigCall>(const Problem& problem, bool vendor_threads, int threads) {
  return make_host_eig(problem, vendor_threads, threads, {});
}

}  // namespace shoal::detail
