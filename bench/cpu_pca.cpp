// pca on the CPU beside the calls that NumPy makes for it: syrk, syevd and gemm, all in float32.
#include <cstring>

#include "cpu_lapack.hpp"
#include "race.hpp"

namespace shoal::bench {

Row run_pca_on_cpu(const Work& work, int threads) {
  set_blas_threads(threads);
  const PcaWork pca(work, Context::cpu(threads));
  const test::Data& frames = pca.stacks.frames;
  const auto n = static_cast<int>(work.n);
  const auto count = static_cast<int>(pca.components);
  const auto pixels = static_cast<int>(frames.rows() * frames.cols());
  std::vector<float> values(n);
  std::vector<float> vectors(work.n * n);
  std::vector<float> projection(pca.components * pixels);
  Lapack lapack(ElementType::float32, n);
  const auto peer = [&] {
    for (Index b = 0; b < work.batch; ++b) {
      const std::byte* const x = frames.member(b * n);
      lapack.ssyrk(pixels, x, vectors.data());
      lapack.evd(vectors.data(), values.data(), true);
      lapack.gemm(pixels, count, x, vectors.data(), projection.data());
    }
  };
  std::vector<std::byte> copied(n * frames.member_bytes());
  std::vector<Contender> contenders{
      {"", [] {}, [&] { pca.own.start(); }},
      {"BLAS float32", [] {}, peer},
      {"copy", [] {}, [&] { std::memcpy(copied.data(), frames.member(0), copied.size()); }}};
  race(contenders, work.batch);
  const double per_byte =
      median(contenders[2].nanoseconds) * static_cast<double>(work.batch) / static_cast<double>(2 * copied.size());
  Row row = pca.start_row(work, median(contenders[0].nanoseconds), per_byte);
  row.peers = {{contenders[1].name, median(contenders[1].nanoseconds),
                pca.peer_error(values.data(), vectors.data(), projection.data())}};
  return row;
}

}  // namespace shoal::bench
