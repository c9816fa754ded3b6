// W^H X for real planes. A thread has a run of pixels of several output planes in its registers, and streams the input
// planes past them. Memory bounds this, so it needs no tensor cores, whose single precision would lose weak components.
#pragma once

#include "cuda/pixels.cuh"

namespace shoal::detail::cuda {

inline constexpr int project_threads = 128;
inline constexpr int project_planes = 16;

template <class T>
inline constexpr int project_run = 16 / sizeof(Projected<T>);

/// Blocks that a multiprocessor holds.
template <class T>
inline constexpr int project_residents = sizeof(T) == 8 ? 3 : 4;

struct ProjectShape {
  Index slices;  ///< Blocks that take turns along the pixels of a stack.
  int groups;    ///< Of the output planes. They run fastest, so that all but one find the input in the cache.
  bool whole_input;
  bool whole_output;
};

/// What a block needs to know of some input planes. They are padded with the last one, and with weights of zero.
template <class T>
struct StagedPlanes {
  using R = Projected<T>;
  static constexpr int capacity = 256;
  static constexpr int ahead = sizeof(T) == 1 ? 16 : 8;  ///< Loads in flight.

  __device__ void fill(const Planes& frames, const Operand& given_means, const Operand& given_weights, Index b,
                       int first, int first_output, int outputs) {
    const int planes = clipped(frames.count, first, capacity);
    const int padded = (planes + ahead - 1) / ahead * ahead;
    const int thread = static_cast<int>(threadIdx.x);
    __syncthreads();
    SHOAL_UNROLL_BY(4)
    for (int from = thread / project_planes; from < padded; from += project_threads / project_planes) {
      const int to = thread % project_planes;
      weights[from][to] =
          from < planes && to < outputs
              ? static_cast<R>(weight_of(given_weights, frames.parts, b, first + from, first_output + to))
              : R(0);
    }
    SHOAL_NO_UNROLL
    for (int place = thread; place < padded; place += project_threads) {
      const int plane = first + min(place, planes - 1);
      const double mean = mean_of(given_means, frames.parts, b, plane);
      starts[place] = frames.start<T>(b, plane);
      means[place][0] = static_cast<R>(mean);
      means[place][1] = static_cast<R>(mean - static_cast<R>(mean));
    }
    __syncthreads();
  }

  /// Adds what the first `planes` give to `count` pixels from `pixel` on.
  template <bool Centered, int Length>
  __device__ __forceinline__ void add_to(Run<R, Length> (&sums)[project_planes], const Planes& frames, bool whole,
                                         int planes, Index pixel, int count) const {
    SHOAL_NO_UNROLL
    for (int base = 0; base < planes; base += ahead) {
      Run<T, Length> runs[ahead];
      load_runs(frames, whole, starts + base, pixel, count, runs);
      SHOAL_UNROLL
      for (int r = 0; r < ahead; ++r) {
        R x[Length];
        SHOAL_UNROLL
        for (int k = 0; k < Length; ++k) {
          x[k] = static_cast<R>(runs[r].pixel[k]);
          x[k] = Centered ? x[k] - means[base + r][0] - means[base + r][1] : x[k];
        }
        SHOAL_UNROLL
        for (int e = 0; e < project_planes * Length; ++e) {
          R& sum = sums[e / Length].pixel[e % Length];
          sum = algo::mul_add(weights[base + r][e / Length], x[e % Length], sum);
        }
      }
    }
  }

  alignas(16) R weights[capacity][project_planes];
  const T* starts[capacity];
  R means[capacity][2];  ///< In single precision a mean takes two numbers.
};

template <class T, bool Centered>
__global__ void __launch_bounds__(project_threads, project_residents<T>)
    project_kernel(const __grid_constant__ Planes frames, const __grid_constant__ Operand means,
                   const __grid_constant__ Operand weights, const __grid_constant__ Planes output, ProjectShape shape,
                   Index first_block) {
  using R = Projected<T>;
  constexpr int length = project_run<T>;
  constexpr int piece = project_threads * length;
  __shared__ StagedPlanes<T> staged;
  __shared__ R* targets[project_planes];
  const Index block = first_block + blockIdx.x;
  const int first_output = static_cast<int>(block % shape.groups) * project_planes;
  const Index b = block / shape.groups / shape.slices;
  const int thread = static_cast<int>(threadIdx.x);
  const int outputs = clipped(output.count, first_output, project_planes);
  if (thread < outputs) {
    targets[thread] = output.start<R>(b, first_output + thread);
  }

  int staged_first = -1;
  for (Index begin = block / shape.groups % shape.slices * piece; begin < frames.pixels();
       begin += shape.slices * piece) {
    const Index pixel = begin + thread * length;
    const int count = clipped(frames.pixels(), pixel, length);
    Run<R, length> sums[project_planes] = {};
    for (int first = 0; first < frames.count; first += staged.capacity) {
      if (first != staged_first) {
        staged.fill(frames, means, weights, b, first, first_output, outputs);
        staged_first = first;
      }
      staged.template add_to<Centered>(sums, frames, shape.whole_input, clipped(frames.count, first, staged.capacity),
                                       pixel, count);
    }

    const auto for_each_target = [&](auto store) {
      SHOAL_UNROLL
      for (int to = 0; to < project_planes; ++to) {
        if (to < outputs) {
          store(targets[to], sums[to]);
        }
      }
    };
    if (!shape.whole_output) {
      for_each_pixel<length>(output, pixel, count, [&](int k, Index offset) {
        for_each_target([&](R* target, const Run<R, length>& sum) { target[offset] = sum.pixel[k]; });
      });
    } else if (count > 0) {
      const Index offset = output.offset(pixel);
      for_each_target([&](R* target, const Run<R, length>& sum) {
        uint4 bits;
        memcpy(&bits, &sum, sizeof(bits));
        __stcs(reinterpret_cast<uint4*>(target + offset), bits);  // The cache is better spent on the input.
      });
    }
  }
}

}  // namespace shoal::detail::cuda
