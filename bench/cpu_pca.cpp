// pca on the CPU beside the calls that NumPy makes for it: syrk, syevd and gemm, all in float32.
#include <cstring>

#include "race.hpp"

extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void ssyrk_(Text, Text, Size, Size, const float*, const void*, Size, const float*, float*, Size, Length, Length);
void sgemm_(Text, Text, Size, Size, Size, const float*, const void*, Size, const float*, Size, const float*, float*,
            Size, Length, Length);
// NOLINTEND(readability-identifier-naming)
}

namespace shoal::bench {

Row run_pca_on_cpu(const Work& work, int threads) {
  set_blas_threads(threads);
  const PcaWork pca(work, Context::cpu(threads));
  const test::Data& frames = pca.stacks.frames;
  const auto n = static_cast<int>(work.n);
  const auto count = static_cast<int>(pca.components);
  const auto pixels = static_cast<int>(frames.rows() * frames.cols());
  const int room = 2 * n * n + 80 * n;
  std::vector<float> values(n);
  std::vector<float> vectors(work.n * n);
  std::vector<float> projection(pca.components * pixels);
  std::vector<float> scratch(room);
  std::vector<int> integers(room);
  const auto peer = [&] {
    const float one = 1;
    const float zero = 0;
    int info = 0;
    for (Index b = 0; b < work.batch; ++b) {
      const std::byte* const x = frames.member(b * n);
      ssyrk_("L", "T", &n, &pixels, &one, x, &pixels, &zero, vectors.data(), &n, 1, 1);
      ssyevd_("V", "L", &n, vectors.data(), &n, values.data(), scratch.data(), &room, integers.data(), &room, &info, 1,
              1);
      sgemm_("N", "N", &pixels, &count, &n, &one, x, &pixels, vectors.data(), &n, &zero, projection.data(), &pixels, 1,
             1);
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
