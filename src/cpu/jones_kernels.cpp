#include "cpu/jones_kernels.hpp"

#include <numeric>

#include "core/parallel.hpp"
#include "core/sizes.hpp"

namespace shoal::detail {
namespace {

/// The tiles do not depend on the threads, and so neither does the order in which chi squared is summed.
struct PredictTiling {
  PredictTiling(const PredictCall& call, int most_threads)
      : channels(std::clamp<Index>(call.channels, 1, PredictTile::most_channels)),
        baselines(PredictTile::most_samples / channels),
        down(divide_up(call.rows, baselines)),
        tiles(down * divide_up(call.channels, channels)),
        threads(static_cast<int>(std::clamp<Index>(tiles, 1, most_threads))),
        parts({sizeof(double) * tiles, PredictTile::scratch_bytes * threads}) {}

  Index channels;
  Index baselines;
  Index down;
  Index tiles;
  int threads;
  AlignedParts<2> parts;
};

}  // namespace

void multiply_chain_on_cpu(JonesKernels kernels, const ChainCall& call, int threads) {
  parallel_for(call.items(), 1 << 13, threads,
               [&](Index begin, Index count, int /*thread*/) { kernels.multiply(call, begin, begin + count); });
}

std::size_t cpu_predict_scratch_bytes(const PredictCall& call, int threads) {
  return PredictTiling(call, threads).parts.bytes() + workspace_alignment;
}

void predict_on_cpu(JonesKernels kernels, const PredictCall& call, std::byte* scratch, int threads) {
  const PredictTiling tiling(call, threads);
  auto* const sums = tiling.parts.at<double>(aligned(scratch), 0);
  parallel_for(tiling.tiles, 1, tiling.threads, [&](Index begin, Index count, int thread) {
    for (Index tile = begin; tile < begin + count; ++tile) {
      const Index baseline = tile % tiling.down * tiling.baselines;
      const Index channel = tile / tiling.down * tiling.channels;
      sums[tile] =
          kernels.predict(call,
                          {baseline, std::min(tiling.baselines, call.rows - baseline), channel,
                           std::min(tiling.channels, call.channels - channel)},
                          tiling.parts.at<std::byte>(aligned(scratch), 1) + thread * PredictTile::scratch_bytes);
    }
  });
  if (call.chi_squared != nullptr) {
    *call.chi_squared = std::accumulate(sums, sums + tiling.tiles, 0.0);
  }
}

}  // namespace shoal::detail
