// A prediction with a thread to each sample, whose sum over the sources stays in its registers.
//
// A block takes neighbours among the ordered baselines, at a few channels. They have few antennas between them, and go
// through the sources together, so each antenna's term comes into the multiprocessor's cache once and is used there
// many times. Only the coherencies stream from memory.
#pragma once

#include <algorithm>
#include <bit>

#include "core/sizes.hpp"
#include "cuda/block.cuh"
#include "cuda/jones_io.cuh"

namespace shoal::detail::cuda {

template <int Threads, int Channels>
struct PredictGrid {
  explicit PredictGrid(const PredictCall& call)
      : channels(static_cast<int>(std::bit_ceil(std::clamp<std::size_t>(call.channels, 1, Channels)))),
        across(divide_up(call.channels, channels)),
        blocks(across * divide_up(call.rows, Threads / channels)) {}

  int channels;  ///< Of a block.
  Index across;
  Index blocks;
};

/// `Plain` is for the usual call: with both E and X, and all three aligned.
template <class R, int Count, bool Plain, int Unroll, int Sync>
__device__ __forceinline__ algo::Jones<R, Count> sum_sources(const PredictCall& call, const Baseline& own,
                                                             Index channel) {
  constexpr auto along = PredictCall::source_axis;
  std::intptr_t first = call.of_antenna(call.dde1, own.time, own.antenna1, channel);
  std::intptr_t middle = call.of_row(call.coherency, own.row, channel);
  std::intptr_t last = call.of_antenna(call.dde2, own.time, own.antenna2, channel);
  auto sum = algo::Jones<R, Count>::zeros();
  const auto add = [&](const algo::Jones<R, Count>& coherency) SHOAL_INLINE_LAMBDA {
    if (Plain || call.dde1.present()) {
      algo::Jones<R, Count> left = load_jones<R, Count, Plain>(call.dde1, first);
      if (Plain || call.coherency.present()) {
        left = left * coherency;
      }
      sum = algo::add_times_adjoint(sum, left, load_jones<R, Count, Plain>(call.dde2, last));
    } else {
      sum = sum + coherency;
    }
    first += call.dde1.steps[along];
    last += call.dde2.steps[along];
  };
  // The coherencies are loaded some sources ahead.
  algo::Jones<R, Count> ahead[Unroll] = {};
  const auto load = [&](algo::Jones<R, Count>& to, Index source) SHOAL_INLINE_LAMBDA {
    if ((Plain || call.coherency.present()) && source < call.sources) {
      to = load_jones<R, Count, Plain>(call.coherency, middle);
      middle += call.coherency.steps[along];
    }
  };
  SHOAL_UNROLL
  for (int k = 0; k < Unroll; ++k) {
    load(ahead[k], k);
  }
  SHOAL_NO_UNROLL
  for (Index source = 0; source < call.sources; source += Unroll) {
    SHOAL_UNROLL
    for (int k = 0; k < Unroll; ++k) {
      if (source + k < call.sources) {
        const algo::Jones<R, Count> coherency = ahead[k];
        load(ahead[k], source + k + Unroll);
        add(coherency);
      }
    }
    if (Sync > 0 && source % (Sync * Unroll) == 0) {
      __syncthreads();
    }
  }
  return sum;
}

template <class R, int Count, bool Plain, int Threads, int Channels, int Blocks, int Unroll, int Sync>
__global__ void __launch_bounds__(Threads, Blocks)
    predict_kernel(const __grid_constant__ PredictCall call, PredictGrid<Threads, Channels> grid, double* parts) {
  const Index slot = blockIdx.x / grid.across * (Threads / grid.channels) + threadIdx.x / grid.channels;
  const Index wanted_channel = blockIdx.x % grid.across * grid.channels + threadIdx.x % grid.channels;
  const Baseline own = call.baselines[min(slot, call.rows - 1)];
  const Index channel = min(wanted_channel, call.channels - 1);
  algo::Jones<R, Count> vis = sum_sources<R, Count, Plain, Unroll, Sync>(call, own, channel);
  double chi_squared = 0;
  if (slot < call.rows && wanted_channel < call.channels) {
    if (call.base.present()) {
      vis = vis + load_jones<R, Count>(call.base, call.of_row(call.base, own.row, channel));
    }
    if (call.die1.present()) {
      vis = algo::add_times_adjoint(
          algo::Jones<R, Count>::zeros(),
          load_jones<R, Count>(call.die1, call.of_antenna(call.die1, own.time, own.antenna1, channel)) * vis,
          load_jones<R, Count>(call.die2, call.of_antenna(call.die2, own.time, own.antenna2, channel)));
    }
    chi_squared = flag_and_compare(call, own.row, channel, vis);
    if (call.vis.present()) {
      store_jones(call.vis, call.of_row(call.vis, own.row, channel), vis);
    }
  }
  if (call.observed.present()) {
    chi_squared = BlockTeam<Threads>().sum(chi_squared);
    if (threadIdx.x == 0) {
      parts[blockIdx.x] = chi_squared;
    }
  }
}

}  // namespace shoal::detail::cuda
