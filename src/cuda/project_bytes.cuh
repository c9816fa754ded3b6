// W^T X for planes of bytes that are not centred. They come four times as fast as float32, so that multiply-adds would
// bound this. But a byte is exactly a bfloat16, and a float32 weight exactly the sum of three, so the tensor cores form
// every product without error.
#pragma once

#include "cuda/project.cuh"
#include "cuda/stage.hpp"

namespace shoal::detail::cuda {

/// Planes to a product. Thread 4 g + t gives planes 4 t to 4 t + 3 of its own pixels, and their weights in output g.
/// It holds outputs 2 t and 2 t + 1 of those pixels.
inline constexpr int byte_terms = 16;
inline constexpr int byte_runs = 4;  ///< Of four pixels, to a thread.

/// Two numbers that need no more than their upper halves.
__device__ __forceinline__ unsigned pack_halves(float first, float second) {
  return __byte_perm(__float_as_uint(first), __float_as_uint(second), 0x7632);
}

/// What a block needs to know of some input planes. They are padded with the last one, and with weights of zero.
struct StagedBytes {
  static constexpr int capacity = 256;

  __device__ void fill(const Planes& frames, const Operand& given_weights, Index b, int first, int first_output,
                       int outputs) {
    const int planes = clipped(frames.count, first, capacity);
    const int padded = (planes + byte_terms - 1) / byte_terms * byte_terms;
    const int thread = static_cast<int>(threadIdx.x);
    __syncthreads();
    SHOAL_UNROLL_BY(2)
    for (int from = thread / project_planes * 2; from < padded; from += project_threads / project_planes * 2) {
      const int to = thread % project_planes;
      float rest[2];
      SHOAL_UNROLL
      for (int k = 0; k < 2; ++k) {
        rest[k] = from + k < planes && to < outputs
                      ? static_cast<float>(weight_of(given_weights, 1, b, first + from + k, first_output + to))
                      : 0;
      }
      SHOAL_UNROLL
      for (auto& part : weights[from / byte_terms]) {
        part[to % 8 * 4 + from / 4 % 4][to / 8 * 2 + from / 2 % 2] = pack_halves(rest[0], rest[1]);
        SHOAL_UNROLL
        for (float& x : rest) {
          x -= __uint_as_float(__float_as_uint(x) & 0xffff0000U);
        }
      }
    }
    SHOAL_NO_UNROLL
    for (int place = thread; place < padded; place += project_threads) {
      starts[place] = frames.start<std::uint8_t>(b, first + min(place, planes - 1));
    }
    __syncthreads();
  }

  /// Adds what one group of planes gives to a run. The cores truncate their sums, so each starts from zero, and with
  /// the least parts.
  __device__ __forceinline__ void add_to(Run<float, 4> (&sums)[4], const Run<std::uint8_t, 4> (&runs)[4],
                                         const uint4 (&parts)[3]) const {
    SHOAL_UNROLL
    for (int pixel = 0; pixel < 4; pixel += 2) {
      const auto value = [&](int plane, int k) {  // A conversion would take four times as long.
        unsigned word = 0;
        memcpy(&word, &runs[plane], sizeof(word));
        return __uint_as_float(__byte_perm(word, 0x4b000000U, 0x7440 + pixel + k)) - 0x1p23F;
      };
      unsigned a[4];
      SHOAL_UNROLL
      for (int k = 0; k < 4; ++k) {
        a[k] = pack_halves(value(k / 2 * 2, k % 2), value(k / 2 * 2 + 1, k % 2));
      }
      SHOAL_UNROLL
      for (int half = 0; half < 2; ++half) {
        float c[4] = {};
        SHOAL_UNROLL
        for (int part = 2; part >= 0; --part) {
          const uint4 w = parts[part];
          asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
              "{%0, %1, %2, %3};"
              : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
              : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(half == 0 ? w.x : w.z), "r"(half == 0 ? w.y : w.w));
        }
        SHOAL_UNROLL
        for (int k = 0; k < 4; ++k) {
          sums[2 * half + k % 2].pixel[pixel + k / 2] += c[k];
        }
      }
    }
  }

  alignas(16) unsigned weights[capacity / byte_terms][3][warp_size][4];
  const std::uint8_t* starts[capacity];
};

/// Its blocks take the same pixels and outputs as those of `project_kernel`.
__global__ void __launch_bounds__(project_threads, project_residents<std::uint8_t>)
    project_bytes_kernel(const __grid_constant__ Planes frames, const __grid_constant__ Operand /*means*/,
                         const __grid_constant__ Operand weights, const __grid_constant__ Planes output,
                         ProjectShape shape, Index first_block) {
  constexpr int piece = project_threads * 4;
  __shared__ StagedBytes staged;
  __shared__ float* targets[project_planes];
  const Index block = first_block + blockIdx.x;
  const int first_output = static_cast<int>(block % shape.groups) * project_planes;
  const Index b = block / shape.groups / shape.slices;
  const int thread = static_cast<int>(threadIdx.x);
  const int lane = thread % warp_size;
  const int outputs = clipped(output.count, first_output, project_planes);
  if (thread < outputs) {
    targets[thread] = output.start<float>(b, first_output + thread);
  }

  int staged_first = -1;
  for (Index begin = block / shape.groups % shape.slices * piece; begin < frames.pixels();
       begin += shape.slices * piece) {
    const auto pixel = [&](int run) { return begin + (thread - lane + run * 8 + lane / 4) * 4; };
    Run<float, 4> sums[byte_runs][4] = {};
    for (int first = 0; first < frames.count; first += byte_terms) {
      const int place = first % staged.capacity;
      if (place == 0 && first != staged_first) {
        staged.fill(frames, weights, b, first, first_output, outputs);
        staged_first = first;
      }
      Run<std::uint8_t, 4> runs[byte_runs][4];
      SHOAL_UNROLL
      for (int run = 0; run < byte_runs; ++run) {
        load_runs(frames, shape.whole_input, staged.starts + place + lane % 4 * 4, pixel(run),
                  clipped(frames.pixels(), pixel(run), 4), runs[run]);
      }
      // Registers hold too few loads to cover the way to memory, so the warp's next pixels start toward the cache.
      if (const Index next = pixel(0) + shape.slices * piece; shape.whole_input && next < frames.pixels()) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(staged.starts[place + lane % byte_terms] + frames.offset(next)));
      }
      uint4 parts[3];
      SHOAL_UNROLL
      for (int part = 0; part < 3; ++part) {
        parts[part] = *reinterpret_cast<const uint4*>(staged.weights[place / byte_terms][part][lane]);
      }
      SHOAL_UNROLL
      for (int run = 0; run < byte_runs; ++run) {
        staged.add_to(sums[run], runs[run], parts);
      }
    }
    SHOAL_UNROLL
    for (int run = 0; run < byte_runs; ++run) {
      store_runs<float, 4>(output, shape.whole_output, pixel(run), [&](auto store) {
        SHOAL_UNROLL
        for (int k = 0; k < 4; ++k) {
          if (const int to = k / 2 * 8 + lane % 4 * 2 + k % 2; to < outputs) {
            store(targets[to], sums[run][k]);
          }
        }
      });
    }
  }
}

}  // namespace shoal::detail::cuda
