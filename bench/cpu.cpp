// Shoal on the CPU beside Eigen and loops over LAPACK. The peers get the same number of threads, across the batch, and
// column-major copies of the input that are made outside the timing.
#include <cstring>

#include "cpu_lapack.hpp"
#include "eigen_peer.hpp"
#include "race.hpp"

namespace shoal::bench {
namespace {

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
    add_driver("LAPACK evd", [&](Lapack& one, Index b) { one.evd(a.member(b), vector.member(b), true); });
    add_driver("LAPACK ev", [&](Lapack& one, Index b) { one.ev(a.member(b), vector.member(b), true); });
    solver = eigen_eigh(work.n);
  } else if (work.is_nonsymmetric()) {
    add_driver("LAPACK geev", [&](Lapack& one, Index b) {
      one.geev(a.member(b), vector.member(b), work.task == Task::eig ? packed_vectors.member(b) : nullptr);
    });
    solver = work.task == Task::eig ? nullptr : eigen_eigvals(work.n);
  } else {
    add_driver("LAPACK gesv", [&](Lapack& one, Index b) { one.gesv(a.member(b), vector.member(b), 1); });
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
