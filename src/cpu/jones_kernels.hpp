// The CPU's kernels for Jones matrices, and how threads share them.
#pragma once

#include "core/jones_call.hpp"
#include "cpu/kernels.hpp"

namespace shoal::detail {

/// Some neighbours among the ordered baselines, at some channels. Its sums stay in the cache while the sources pass.
struct PredictTile {
  static constexpr Index most_samples = 4096;
  static constexpr Index most_channels = 64;
  static constexpr std::size_t scratch_bytes = most_samples * 160;

  Index first_baseline;
  Index baselines;
  Index first_channel;
  Index channels;
};

struct JonesKernels {
  /// Items count along the fastest axis first.
  void (*multiply)(const ChainCall& call, Index begin, Index end);
  /// Returns the tile's part of chi squared.
  double (*predict)(const PredictCall& call, const PredictTile& tile, std::byte* scratch);
};

/// Defined by jones_lane.cpp, which is compiled for each instruction set and precision.
template <InstructionSet Set, std::floating_point R>
JonesKernels jones_kernels();

void multiply_chain_on_cpu(JonesKernels kernels, const ChainCall& call, int threads);
std::size_t cpu_predict_scratch_bytes(const PredictCall& call, int threads);
void predict_on_cpu(JonesKernels kernels, const PredictCall& call, std::byte* scratch, int threads);

}  // namespace shoal::detail
