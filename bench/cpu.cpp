// Shoal on the CPU beside Eigen and loops over LAPACK. The peers get the same number of threads, across the batch, and
// column-major copies of the input that are made outside the timing.
#include <cstring>

#include "eigen_peer.hpp"
#include "race.hpp"

using Syev = void(Text, Text, Size, void*, Size, void*, void*, Size, int*, Length, Length);
using Heev = void(Text, Text, Size, void*, Size, void*, void*, Size, void*, int*, Length, Length);
using Heevd = void(Text, Text, Size, void*, Size, void*, void*, Size, void*, Size, int*, Size, int*, Length, Length);
using Gesv = void(Size, Size, void*, Size, int*, void*, Size, int*);
using RealGeev = void(Text, Text, Size, void*, Size, void*, void*, void*, Size, void*, Size, void*, Size, int*, Length,
                      Length);
using ComplexGeev = void(Text, Text, Size, void*, Size, void*, void*, Size, void*, Size, void*, Size, void*, int*,
                         Length, Length);
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
Syev ssyev_, dsyev_;
Heev cheev_, zheev_;
Heevd cheevd_, zheevd_;
RealGeev sgeev_, dgeev_;
ComplexGeev cgeev_, zgeev_;
Gesv sgesv_, dgesv_, cgesv_, zgesv_;
// NOLINTEND(readability-identifier-naming)
}

namespace shoal::bench {
namespace {

/// LAPACK's drivers for one thread, with workspace made once.
class Lapack {
 public:
  Lapack(ElementType type, int n)
      : type_(type), n_(n), size_(2 * n * n + 80 * n + 4200), work_(size_), reals_(size_), integers_(size_) {}

  void evd(void* a, void* w) {
    if (detail::is_complex(type_)) {
      (test::is_single(type_) ? cheevd_ : zheevd_)("V", "L", &n_, a, &n_, w, work_.data(), &size_, reals_.data(),
                                                   &size_, integers_.data(), &size_, &info_, 1, 1);
    } else {
      (test::is_single(type_) ? ssyevd_ : dsyevd_)("V", "L", &n_, a, &n_, w, work_.data(), &size_, integers_.data(),
                                                   &size_, &info_, 1, 1);
    }
  }

  void ev(void* a, void* w) {
    if (detail::is_complex(type_)) {
      (test::is_single(type_) ? cheev_ : zheev_)("V", "L", &n_, a, &n_, w, work_.data(), &size_, reals_.data(), &info_,
                                                 1, 1);
    } else {
      (test::is_single(type_) ? ssyev_ : dsyev_)("V", "L", &n_, a, &n_, w, work_.data(), &size_, &info_, 1, 1);
    }
  }

  /// With vectors unless `v` is null.
  void geev(void* a, void* w, void* v) {
    const char* const job = v != nullptr ? "V" : "N";
    const auto from_parts = [&]<class R>(RealGeev* routine, std::complex<R>* values) {
      auto* const parts = reinterpret_cast<R*>(reals_.data());
      routine("N", job, &n_, a, &n_, parts, parts + n_, v, &n_, v, &n_, work_.data(), &size_, &info_, 1, 1);
      for (int j = 0; j < n_; ++j) {
        values[j] = {parts[j], parts[n_ + j]};
      }
    };
    if (detail::is_complex(type_)) {
      (test::is_single(type_) ? cgeev_ : zgeev_)("N", job, &n_, a, &n_, w, v, &n_, v, &n_, work_.data(), &size_,
                                                 reals_.data(), &info_, 1, 1);
    } else if (test::is_single(type_)) {
      from_parts(sgeev_, static_cast<std::complex<float>*>(w));
    } else {
      from_parts(dgeev_, static_cast<std::complex<double>*>(w));
    }
  }

  void gesv(void* a, void* b) {
    const int one = 1;
    std::array{sgesv_, dgesv_, cgesv_, zgesv_}.at(static_cast<std::size_t>(type_))(&n_, &one, a, &n_, integers_.data(),
                                                                                   b, &n_, &info_);
  }

 private:
  ElementType type_;
  int n_;
  int size_;
  int info_ = 0;
  std::vector<std::complex<double>> work_;
  std::vector<double> reals_;
  std::vector<int> integers_;
};

/// Of a real matrix, `geev` gives the vectors of a conjugate pair as two columns: the real part and the imaginary.
test::Data unpacked(const test::Data& packed, const test::Data& values) {
  if (detail::is_complex(packed.type())) {
    return packed;
  }
  test::Data vectors(values.type(), packed.count(), packed.rows(), packed.cols());
  for (Index b = 0; b < packed.count(); ++b) {
    vectors.fill(b, [&](Index i, Index j) -> std::complex<double> {
      const double imaginary = values(b, j).imag();
      const auto part = [&](Index col) { return packed(b, i, col).real(); };
      if (imaginary < 0) {
        return {part(j - 1), -part(j)};
      }
      return {part(j), imaginary > 0 ? part(j + 1) : 0};
    });
  }
  return vectors;
}

}  // namespace

Row run_on_cpu(const Work& work, int threads) {
  set_blas_threads(1);  // At these sizes its own threads only slow it down.
  const Context context = Context::cpu(threads);
  const test::Job job = job_for(work);
  const test::Run own(Plan(context, job.problem, work.route), job);
  // Every peer overwrites a matrix and a vector.
  const PeerMatrices a(context, job.inputs[0]);
  const PeerMatrices vector(context, job.outputs[0]);
  const PeerMatrices packed_vectors(context, job.inputs[0]);
  const auto restore = [&] {
    a.restore(own.inputs[0]);
    if (work.task == Task::solve) {
      vector.restore(own.inputs[1]);
    }
  };
  const auto on_threads = [&](const auto& body) {
    return [=, &work] {
#pragma omp parallel for num_threads(threads)
      for (int thread = 0; thread < threads; ++thread) {
        body(thread, work.batch * thread / threads, work.batch * (thread + 1) / threads);
      }
    };
  };

  std::vector<Contender> contenders{{"", [] {}, [&] { own.start(); }}};
  std::vector<Lapack> lapack(threads, Lapack(work.type, static_cast<int>(work.n)));
  const auto add_driver = [&](const char* name, auto driver) {
    contenders.push_back({name, restore, on_threads([&, driver](int thread, Index begin, Index end) {
                            for (Index b = begin; b < end; ++b) {
                              driver(lapack[thread], b);
                            }
                          })});
  };
  EigenSolver solver = nullptr;
  if (work.task == Task::eigh) {
    add_driver("LAPACK evd", [&](Lapack& one, Index b) { one.evd(a.member(b), vector.member(b)); });
    add_driver("LAPACK ev", [&](Lapack& one, Index b) { one.ev(a.member(b), vector.member(b)); });
    solver = eigen_eigh(work.n);
  } else if (work.is_nonsymmetric()) {
    add_driver("LAPACK geev", [&](Lapack& one, Index b) {
      one.geev(a.member(b), vector.member(b), work.task == Task::eig ? packed_vectors.member(b) : nullptr);
    });
    solver = work.task == Task::eig ? nullptr : eigen_eigvals(work.n);
  } else {
    add_driver("LAPACK gesv", [&](Lapack& one, Index b) { one.gesv(a.member(b), vector.member(b)); });
    solver = eigen_solve(work.n);
  }
  if (solver != nullptr && work.type == ElementType::float64) {
    contenders.push_back({"Eigen", restore, on_threads([&, solver](int /*thread*/, Index begin, Index end) {
                            solver(reinterpret_cast<double*>(a.member(begin)),
                                   reinterpret_cast<double*>(vector.member(begin)), end - begin);
                          })});
  }
  // Half of the least bytes are read, and half written.
  std::vector<std::byte> source(static_cast<std::size_t>(least_bytes(job) / 2) * work.batch);
  std::vector<std::byte> target = source;
  const std::size_t share = source.size() / work.batch;
  contenders.push_back({"copy", [] {}, on_threads([&](int /*thread*/, Index begin, Index end) {
                          std::memcpy(&target[begin * share], &source[begin * share], (end - begin) * share);
                        })});
  race(contenders, work.batch);

  Row row = start_row(work, job, own, median(contenders[0].nanoseconds));
  row.share_of_copy = median(contenders.back().nanoseconds) / row.shoal.nanoseconds;
  contenders.pop_back();
  for (const Contender& peer : std::span(contenders).subspan(1)) {
    peer.prepare();
    peer.run();
    const test::Data values = vector.download();
    const test::Data matrices = work.task == Task::eig ? unpacked(packed_vectors.download(), values) : a.download();
    row.peers.push_back({peer.name, median(peer.nanoseconds), peer_error(job, {values, matrices})});
  }
  return row;
}

}  // namespace shoal::bench
