// eigh on the CPU beside Eigen and two LAPACK drivers. The peers get the same number of threads, across the batch.
#include <chrono>
#include <functional>

#include "eigen_peer.hpp"
#include "row.hpp"
#include "support/eigh_run.hpp"
#include "support/families.hpp"

// Fortran takes every argument by address, and then the lengths of the two character arguments.
using Text = const char*;
using Size = const int*;
using Length = std::size_t;
using Syev = void(Text, Text, Size, void*, Size, void*, void*, Size, int*, Length, Length);
using Heev = void(Text, Text, Size, void*, Size, void*, void*, Size, void*, int*, Length, Length);
using Syevd = void(Text, Text, Size, void*, Size, void*, void*, Size, int*, Size, int*, Length, Length);
using Heevd = void(Text, Text, Size, void*, Size, void*, void*, Size, void*, Size, int*, Size, int*, Length, Length);
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
Syev ssyev_, dsyev_;
Heev cheev_, zheev_;
Syevd ssyevd_, dsyevd_;
Heevd cheevd_, zheevd_;
// NOLINTEND(readability-identifier-naming)
[[gnu::weak]] void openblas_set_num_threads(int threads);
}

namespace shoal::bench {
namespace {

/// ?syevd or ?syev (?heevd, ?heev), with workspace made once.
template <Scalar T>
class LapackPeer {
 public:
  LapackPeer(int n, bool divide_and_conquer)
      : n_(n),
        divide_(divide_and_conquer),
        size_(2 * n * n + 80 * n + 4200),
        work_(size_),
        reals_(size_),
        integers_(size_) {}

  void solve(T* a, RealOf<T>* w) {
    int info = 0;
    T* const work = work_.data();
    int* const integers = integers_.data();
    RealOf<T>* const reals = reals_.data();
    constexpr bool single = sizeof(RealOf<T>) == 4;
    if (test::is_complex<T> && divide_) {
      (single ? cheevd_ : zheevd_)("V", "L", &n_, a, &n_, w, work, &size_, reals, &size_, integers, &size_, &info, 1,
                                   1);
    } else if (test::is_complex<T>) {
      (single ? cheev_ : zheev_)("V", "L", &n_, a, &n_, w, work, &size_, reals, &info, 1, 1);
    } else if (divide_) {
      (single ? ssyevd_ : dsyevd_)("V", "L", &n_, a, &n_, w, work, &size_, integers, &size_, &info, 1, 1);
    } else {
      (single ? ssyev_ : dsyev_)("V", "L", &n_, a, &n_, w, work, &size_, &info, 1, 1);
    }
  }

 private:
  int n_;
  bool divide_;
  int size_;
  std::vector<T> work_;
  std::vector<RealOf<T>> reals_;
  std::vector<int> integers_;
};

struct Contender {
  std::string name;
  std::function<void()> run;
  std::vector<double> nanoseconds = {};
};

/// Contenders take turns, so that a machine whose speed drifts treats them alike. The first round warms up.
void race(std::vector<Contender>& contenders, Index batch) {
  constexpr int rounds = 15;
  for (int round = 0; round <= rounds; ++round) {
    for (Contender& contender : contenders) {
      const auto start = std::chrono::steady_clock::now();
      contender.run();
      const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
      if (round > 0) {
        contender.nanoseconds.push_back(taken.count() / static_cast<double>(batch));
      }
    }
  }
}

template <Scalar T>
Row run(const Work& work, int threads) {
  const auto a = test::random_hermitian<T>(work.batch, work.n);
  const test::EighRun<T> own(Context::cpu(threads), a, {});
  auto result = test::Eigenpairs<T>::poisoned(work.batch, work.n);
  const auto on_threads = [&](const auto& body) {
    return [=, &work] {
#pragma omp parallel for num_threads(threads)
      for (int thread = 0; thread < threads; ++thread) {
        body(thread, work.batch * thread / threads, work.batch * (thread + 1) / threads);
      }
    };
  };

  std::vector<Contender> contenders{{std::string(own.plan.route()), [&] { own.start(); }}};
  for (const bool divide : {true, false}) {
    const auto peers =
        std::make_shared<std::vector<LapackPeer<T>>>(threads, LapackPeer<T>(static_cast<int>(work.n), divide));
    contenders.push_back(
        {divide ? "LAPACK evd" : "LAPACK ev", on_threads([&, peers](int thread, Index begin, Index end) {
           for (Index b = begin; b < end; ++b) {
             result.vectors.set_member(b, a, b);
             (*peers)[thread].solve(result.vectors.member(b), result.values.member(b));
           }
         })});
  }
  if constexpr (std::same_as<T, double>) {
    if (const EigenSolver solver = eigen_solver(work.n)) {
      contenders.push_back({"Eigen", on_threads([&, solver](int /*thread*/, Index begin, Index end) {
                              solver(a.member(begin), result.values.member(begin), result.vectors.member(begin),
                                     end - begin);
                            })});
    }
  }
  race(contenders, work.batch);

  const auto answers = own.result();
  Row row{work,
          {contenders[0].name, median(contenders[0].nanoseconds), worst_errors(a, answers)},
          is_correct(a, answers),
          {}};
  for (const Contender& peer : std::span(contenders).subspan(1)) {
    peer.run();
    row.peers.push_back({peer.name, median(peer.nanoseconds), worst_peer_errors(a, result)});
  }
  return row;
}

}  // namespace

Row run_on_cpu(const Work& work, int threads) {
  if (openblas_set_num_threads != nullptr) {
    openblas_set_num_threads(1);  // At these sizes its own threads only slow it down.
  }
  return with_scalar(work.type, [&]<class T>(T) { return run<T>(work, threads); });
}

}  // namespace shoal::bench
