// A prediction with a thread to each sample, whose sum over the sources stays in its registers.
//
// A block takes neighbours among the ordered baselines, at a few channels. They have few antennas between them, and go
// through the sources at much the same pace, so each antenna's term comes into the multiprocessor's cache once and is
// used there many times. Only the coherencies stream from memory.
#pragma once

#include <algorithm>
#include <bit>

#include "core/sizes.hpp"
#include "cuda/block.cuh"
#include "cuda/jones_io.cuh"

namespace shoal::detail::cuda {

constexpr int predict_threads = 256;

struct PredictGrid {
  /// Of a row's channels, in a block. Shorter runs waste bandwidth, and longer ones leave fewer rows to share antennas.
  static constexpr Index run_bytes = 256;

  explicit PredictGrid(const PredictCall& call)
      : channels(static_cast<int>(
            std::bit_ceil(std::clamp<std::size_t>(call.channels, 1, run_bytes / (call.count * size_of(call.type)))))),
        across(divide_up(call.channels, channels)),
        blocks(across * divide_up(call.rows, predict_threads / channels)) {}

  int channels;  ///< Of a block.
  Index across;
  Index blocks;
};

/// A sample's matrices in one array, source after source.
template <class R, int Count, bool Aligned>
struct SourceReader {
  __device__ __forceinline__ algo::Jones<R, Count> next() {
    const algo::Jones<R, Count> matrix = load_jones<R, Count, Aligned>(array, address);
    address += array.steps[PredictCall::source_axis];
    return matrix;
  }

  const PredictCall::Array& array;
  std::intptr_t address;
};

/// `Usual` promises that there are sources, and that E and X are present and aligned.
template <class R, int Count, bool Usual>
__device__ __forceinline__ algo::Jones<R, Count> sum_sources(const PredictCall& call, const Baseline& own,
                                                             Index channel) {
  using Matrix = algo::Jones<R, Count>;
  SourceReader<R, Count, Usual> first{call.dde1, call.of_antenna(call.dde1, own.time, own.antenna1, channel)};
  SourceReader<R, Count, Usual> middle{call.coherency, call.of_row(call.coherency, own.row, channel)};
  SourceReader<R, Count, Usual> last{call.dde2, call.of_antenna(call.dde2, own.time, own.antenna2, channel)};
  Matrix sum = Matrix::zeros();
  if constexpr (Usual) {
    // Each matrix is loaded as soon as its predecessor has left the registers.
    Matrix coherency = middle.next();
    Matrix left = first.next();
    Matrix right = last.next();
    SHOAL_NO_UNROLL
    for (Index later = call.sources - 1; later >= 0; --later) {
      const Matrix product = left * coherency;
      if (later > 0) {
        coherency = middle.next();
        left = first.next();
      }
      sum = algo::add_times_adjoint(sum, product, right);
      if (later > 0) {
        right = last.next();
      }
    }
  } else {
    SHOAL_NO_UNROLL
    for (Index source = 0; source < call.sources; ++source) {
      if (!call.dde1.present()) {
        sum = sum + middle.next();
      } else if (!call.coherency.present()) {
        sum = algo::add_times_adjoint(sum, first.next(), last.next());
      } else {
        sum = algo::add_times_adjoint(sum, first.next() * middle.next(), last.next());
      }
    }
  }
  return sum;
}

/// `parts` gets each block's part of chi squared.
template <class R, int Count, bool Usual>
__global__ void __launch_bounds__(predict_threads, sizeof(R) == 4 && Usual ? 4 : 2)
    predict_kernel(const __grid_constant__ PredictCall call, PredictGrid grid, double* parts) {
  const Index slot = blockIdx.x / grid.across * (predict_threads / grid.channels) + threadIdx.x / grid.channels;
  const Index channel = blockIdx.x % grid.across * grid.channels + threadIdx.x % grid.channels;
  double chi_squared = 0;
  if (slot < call.rows && channel < call.channels) {
    const Baseline own = call.baselines[slot];
    algo::Jones<R, Count> vis = sum_sources<R, Count, Usual>(call, own, channel);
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
    chi_squared = BlockTeam<predict_threads>().sum(chi_squared);
    if (threadIdx.x == 0) {
      parts[blockIdx.x] = chi_squared;
    }
  }
}

}  // namespace shoal::detail::cuda
