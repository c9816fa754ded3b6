// W^H X for real planes. A thread has a run of pixels of several output planes in its registers, and streams the input
// planes past them. Memory bounds this, so it needs no tensor cores, whose single precision would lose weak components.
#pragma once

#include "cuda/pixels.cuh"

namespace shoal::detail::cuda {

inline constexpr int project_threads = 128;
inline constexpr int project_planes = 16;

template <class T>
inline constexpr int project_run = 16 / sizeof(Projected<T>);

struct ProjectShape {
  Index pieces;  ///< Of the pixels, one for each block.
  int groups;    ///< Of the output planes. They run fastest, so that all but one find the input in the cache.
  bool whole_input;
  bool whole_output;
};

template <class T>
__global__ void __launch_bounds__(project_threads, sizeof(T) == 8 ? 3 : 4)
    project_kernel(const __grid_constant__ Planes frames, const __grid_constant__ Operand means,
                   const __grid_constant__ Operand weights, const __grid_constant__ Planes output, ProjectShape shape,
                   Index first_block) {
  using R = Projected<T>;
  constexpr int length = project_run<T>;
  constexpr int chunk = 64;                       // Input planes whose weights are staged at a time.
  constexpr int ahead = sizeof(T) == 1 ? 16 : 8;  // Loads in flight.
  __shared__ __align__(16) R staged[chunk][project_planes];
  __shared__ const T* starts[chunk];
  __shared__ R plane_means[chunk][2];  // In single precision a mean takes two numbers.
  __shared__ R* targets[project_planes];
  const Index block = first_block + blockIdx.x;
  const int first_plane = static_cast<int>(block % shape.groups) * project_planes;
  const Index b = block / shape.groups / shape.pieces;
  const int thread = static_cast<int>(threadIdx.x);
  const Index pixel = (block / shape.groups % shape.pieces * project_threads + thread) * length;
  const int count = clipped(frames.pixels(), pixel, length);
  const int outputs = clipped(output.count, first_plane, project_planes);
  if (thread < outputs) {
    targets[thread] = output.start<R>(b, first_plane + thread);
  }

  Run<R, length> sums[project_planes] = {};
  for (int first = 0; first < frames.count; first += chunk) {
    // Planes are padded with the last one, and with weights of zero.
    const int planes = clipped(frames.count, first, chunk);
    const int padded = (planes + ahead - 1) / ahead * ahead;
    __syncthreads();
    if (thread < padded) {
      const int plane = first + min(thread, planes - 1);
      const double mean = mean_of(means, frames.parts, b, plane);
      starts[thread] = frames.start<T>(b, plane);
      plane_means[thread][0] = static_cast<R>(mean);
      plane_means[thread][1] = static_cast<R>(mean - static_cast<R>(mean));
    }
    SHOAL_UNROLL_BY(4)
    for (int from = thread / project_planes; from < padded; from += project_threads / project_planes) {
      const int to = thread % project_planes;
      staged[from][to] = from < planes && to < outputs
                             ? static_cast<R>(weight_of(weights, frames.parts, b, first + from, first_plane + to))
                             : R(0);
    }
    __syncthreads();
    for (int base = 0; base < padded; base += ahead) {
      Run<T, length> runs[ahead];
      load_runs(frames, shape.whole_input, starts + base, pixel, count, runs);
      SHOAL_UNROLL
      for (int r = 0; r < ahead; ++r) {
        R x[length];
        SHOAL_UNROLL
        for (int k = 0; k < length; ++k) {
          x[k] = static_cast<R>(runs[r].pixel[k]);
          x[k] = means.present() ? x[k] - plane_means[base + r][0] - plane_means[base + r][1] : x[k];
        }
        SHOAL_UNROLL
        for (int e = 0; e < project_planes * length; ++e) {
          R& sum = sums[e / length].pixel[e % length];
          sum = algo::mul_add(staged[base + r][e / length], x[e % length], sum);
        }
      }
    }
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

}  // namespace shoal::detail::cuda
