// The two kernels of one step of the tridiagonal reduction.
//
// Step j has a reflector u = (head, tail), and turns the trailing matrix B into B - w u^H - u w^H, where
// w = weight B u - |weight|^2 (u^H B u) u / 2. These updates wait in a panel: B = A - V W^H - W V^H, with the earlier u
// in V and the earlier w in W. The head depends on the length of the tail, so the first kernel takes all products with
// the tail alone, that length among them. The second adds the head's part, which is a multiple of the next column of B.
//
// Memory bounds the product with A, so each entry of the triangle is read once and serves for its mirror image too.
// Sums are taken in a fixed order.
#pragma once

#include "cuda/block.cuh"
#include "cuda/numbers.cuh"
#include "shoal/algo/block/rows.hpp"
#include "shoal/algo/scalar/reflector.hpp"

namespace shoal::detail::cuda {

inline constexpr int reduction_tile = 128;
inline constexpr int reduction_panel = 64;
inline constexpr int multiply_threads = 256;
inline constexpr int reflect_warps = 16;
inline constexpr int reflect_rows = warp_size - 1;

template <class S>
struct ReductionStep {
  using R = algo::LaneOf<S>;

  S* a;
  S* v;  ///< By columns of n, like A.
  S* w;
  S* shares;  ///< Of A tail: for each column of tiles, its part in every row.
  R* forms;   ///< Of tail^H A tail: the part of each tile.
  S* dots;    ///< tail^H tail, and then for each waiting update w^H tail and u^H tail.
  S* heads;
  S* weights;
  R* diagonal;
  R* couplings;
  int n;
  int j = 0;
  int waiting = 0;  ///< The columns of V and W.

  [[nodiscard]] SHOAL_INLINE int end_tile() const { return (n + reduction_tile - 1) / reduction_tile; }
  [[nodiscard]] SHOAL_INLINE int first_tile() const { return (j + 1) / reduction_tile; }
  [[nodiscard]] SHOAL_INLINE int tile_count() const {
    return (end_tile() - first_tile()) * (end_tile() - first_tile() + 1) / 2;
  }
  [[nodiscard]] SHOAL_INLINE int dot_count() const { return 1 + 2 * waiting; }
  [[nodiscard]] SHOAL_INLINE S* share(int tile, int row) const {
    return shares + Index{tile} * end_tile() * reduction_tile + row;
  }
  [[nodiscard]] SHOAL_INLINE S* column(S* matrix, int col) const { return matrix + Index{col} * n; }
  [[nodiscard]] __device__ S tail(int row) const {
    return j + 1 < row && row < n ? load_from_l2(column(a, j) + row) : algo::zero<S>();
  }
};

/// Waits for the kernel before this one, and lets the next one start up. What comes before this call may thus read all
/// but the results of that one kernel.
__device__ inline void take_over() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Gives each lane the warp's sum of `x[lane / (warp_size / Count)]`, for few more shuffles than one sum takes.
template <class S, int Count>
__device__ S sum_each(S (&x)[Count]) {
  const int lane = WarpTeam<warp_size>{}.rank();
  SHOAL_UNROLL
  for (int round = 1; round <= 5; ++round) {
    const int distance = warp_size >> round;
    const int half = Count >> round;
    const bool upper = (lane & distance) != 0;
    SHOAL_UNROLL
    for (int k = 0; k < Count / 2; ++k) {
      if (k < half) {
        x[k] = (upper ? x[k + half] : x[k]) + from_lane(upper ? x[k] : x[k + half], lane ^ distance);
      }
    }
    x[0] = half == 0 ? x[0] + from_lane(x[0], lane ^ distance) : x[0];
  }
  return x[0];
}

template <class S>
__device__ void take_dot(const ReductionStep<S>& step, int which) {
  constexpr int batch = 8;
  const S* const other =
      which == 0 ? step.column(step.a, step.j) : step.column(which % 2 == 1 ? step.w : step.v, (which - 1) / 2);
  take_over();
  S sum = algo::zero<S>();
  for (int first = step.j + 2 + static_cast<int>(threadIdx.x); first < step.n; first += batch * multiply_threads) {
    SHOAL_UNROLL
    for (int k = 0; k < batch; ++k) {
      const int row = first + k * multiply_threads;
      sum = algo::mul_conj_add(step.tail(row), load_from_l2(other + min(row, step.n - 1)), sum);
    }
  }
  const BlockTeam<multiply_threads> team;
  if constexpr (algo::is_complex<S>) {
    sum = {team.sum(sum.re), team.sum(sum.im)};
  } else {
    sum = team.sum(sum);
  }
  if (threadIdx.x == 0) {
    step.dots[which] = sum;
  }
}

/// A warp takes some columns of the tile. Entries on the diagonal are halved, since they are their own mirror images.
template <class S>
__device__ void multiply_tile(const ReductionStep<S>& step, int number) {
  using R = algo::LaneOf<S>;
  constexpr int warps = multiply_threads / warp_size;
  constexpr int height = reduction_tile / warp_size;
  constexpr int width = reduction_tile / warps;
  constexpr int batch = 256 / (height * sizeof(S));  // As many columns as 64 registers hold.
  __shared__ S row_sums[warps][reduction_tile];
  __shared__ S column_sums[reduction_tile];
  __shared__ R forms[warps];

  // Tiles are numbered from the last one backwards, by columns.
  const auto from_right = static_cast<int>((sqrt(8.0 * number + 1.5) - 1) / 2);
  const int tile_col = step.end_tile() - 1 - from_right;
  const int tile_row = step.end_tile() - 1 - (number - from_right * (from_right + 1) / 2);
  const int thread = static_cast<int>(threadIdx.x);
  const int warp = thread / warp_size;
  const int lane = thread % warp_size;
  const int top = tile_row * reduction_tile + lane;
  const int left = tile_col * reduction_tile + warp * width;

  S entries[batch][height];
  const S* source = step.column(step.a, left) + top;
  const auto load = [&](int first) {
    SHOAL_UNROLL
    for (int c = 0; c < batch; ++c, source += step.n) {
      const int col = left + first + c;
      SHOAL_UNROLL
      for (int i = 0; i < height; ++i) {
        const int row = top + i * warp_size;
        entries[c][i] =
            step.j < col && col <= row && row < step.n ? load_from_l2(source + i * warp_size) : algo::zero<S>();
      }
    }
  };
  load(0);
  take_over();
  const S beside_column = step.tail(left + lane % width);
  S beside_rows[height];
  S sums[height] = {};
  SHOAL_UNROLL
  for (int i = 0; i < height; ++i) {
    beside_rows[i] = step.tail(top + i * warp_size);
  }
  SHOAL_NO_UNROLL
  for (int first = 0; first < width; first += batch) {
    S mirrored[batch] = {};
    SHOAL_UNROLL
    for (int c = 0; c < batch; ++c) {
      const S factor = from_lane(beside_column, first + c);
      SHOAL_UNROLL
      for (int i = 0; i < height; ++i) {
        const bool on_diagonal = top + i * warp_size == left + first + c;
        const S entry = on_diagonal ? algo::from_real<S>(algo::real(entries[c][i]) * R(0.5)) : entries[c][i];
        sums[i] = algo::mul_add(entry, factor, sums[i]);
        mirrored[c] = algo::mul_conj_add(beside_rows[i], entry, mirrored[c]);
      }
    }
    const S sum = sum_each(mirrored);
    if (lane % (warp_size / batch) == 0) {
      column_sums[warp * width + first + lane / (warp_size / batch)] = sum;
    }
    if (first + batch < width) {
      load(first + batch);
    }
  }
  R form = 0;
  SHOAL_UNROLL
  for (int i = 0; i < height; ++i) {
    row_sums[warp][lane + i * warp_size] = sums[i];
    form = algo::dot_add(beside_rows[i], sums[i], form);
  }
  form = WarpTeam<warp_size>{}.sum(form);
  if (lane == 0) {
    forms[warp] = form;
  }
  __syncthreads();

  if (const int k = thread % reduction_tile; thread < reduction_tile) {
    S sum = tile_row == tile_col ? column_sums[k] : algo::zero<S>();
    SHOAL_UNROLL
    for (const auto& part : row_sums) {
      sum = sum + part[k];
    }
    *step.share(tile_col, tile_row * reduction_tile + k) = sum;
  } else if (tile_row != tile_col) {
    *step.share(tile_row, tile_col * reduction_tile + k) = column_sums[k];
  }
  if (thread == multiply_threads - 1) {
    R total = 0;
    SHOAL_UNROLL
    for (const R part : forms) {
      total += part;
    }
    step.forms[number] = 2 * total;
  }
}

template <class S>
__global__ void __launch_bounds__(multiply_threads, 2) multiply_kernel(const __grid_constant__ ReductionStep<S> step) {
  const int number = static_cast<int>(blockIdx.x) - step.dot_count();
  if (number < 0) {
    take_dot(step, static_cast<int>(blockIdx.x));
  } else {
    // Steps go to and fro, so that each begins with the tiles that the last one left in the cache.
    multiply_tile(step, step.j % 2 == 0 ? number : step.tile_count() - 1 - number);
  }
}

/// Finishes the reflector and w, and brings column j + 1 up to date. A lane takes a row, and the warps share its sums.
/// Every row needs the results for row j + 1, so each block finds them for itself, in its first lane.
template <class S>
__global__ void __launch_bounds__(reflect_warps* warp_size)
    reflect_kernel(const __grid_constant__ ReductionStep<S> step) {
  using R = algo::LaneOf<S>;
  constexpr int batch = reduction_panel / reflect_warps;
  __shared__ S products[reflect_warps][warp_size];
  __shared__ S updates[reflect_warps][warp_size];
  __shared__ R forms[reflect_warps];
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const int own_row = step.j + 1 + (lane == 0 ? 0 : static_cast<int>(blockIdx.x) * reflect_rows + lane);
  const int row = min(own_row, step.n - 1);
  const auto load_if = [](bool wanted, const auto* address) {
    return wanted ? load_from_l2(address) : std::remove_cvref_t<decltype(*address)>{};
  };

  S v[batch];
  S w[batch];
  SHOAL_UNROLL
  for (int k = 0; k < batch; ++k) {
    const int col = warp + k * reflect_warps;
    v[k] = load_if(col < step.waiting, step.column(step.v, col) + row);
    w[k] = load_if(col < step.waiting, step.column(step.w, col) + row);
  }
  const S given = load_if(warp == 0, step.column(step.a, step.j) + row);
  S next = load_if(warp == 0, step.column(step.a, step.j + 1) + row);
  SHOAL_UNROLL
  for (int k = 0; k < batch; ++k) {
    next = next - algo::mul_conj_add(v[k], from_lane(w[k], 0), w[k] * algo::conj(from_lane(v[k], 0)));
  }
  updates[warp][lane] = next;
  take_over();

  const R tail_square = algo::real(load_from_l2(step.dots));
  S along_w[batch];
  S along_v[batch];
  SHOAL_UNROLL
  for (int k = 0; k < batch; ++k) {
    const int col = warp + k * reflect_warps;
    along_w[k] = load_if(col < step.waiting, step.dots + 1 + 2 * col);
    along_v[k] = load_if(col < step.waiting, step.dots + 2 + 2 * col);
  }
  S product = algo::zero<S>();
  R form = 0;
  int tile = step.first_tile() + warp;
  for (int number = static_cast<int>(threadIdx.x); tile < step.end_tile() || number < step.tile_count();) {
    SHOAL_UNROLL
    for (int k = 0; k < batch; ++k, tile += reflect_warps, number += reflect_warps * warp_size) {
      product = product + load_if(tile < step.end_tile(), step.share(tile, row));
      form += load_if(number < step.tile_count(), step.forms + number);
    }
  }
  form = WarpTeam<warp_size>{}.sum(form);
  SHOAL_UNROLL
  for (int k = 0; k < batch; ++k) {
    product = algo::neg_mul_add(v[k], along_w[k], algo::neg_mul_add(w[k], along_v[k], product));
    form = algo::dot_add(along_w[k], along_v[k] * R(-2), form);
  }
  products[warp][lane] = product;
  if (lane == 0) {
    forms[warp] = form;
  }
  __syncthreads();
  if (warp != 0) {
    return;
  }

  SHOAL_UNROLL
  for (int other = 1; other < reflect_warps; ++other) {
    product = product + products[other][lane];
    next = next + updates[other][lane];
    form += forms[other];
  }
  next = lane == 0 ? algo::from_real<S>(algo::real(next)) : next;
  const algo::Reflector<S> h = algo::make_reflector(from_lane(given, 0), tail_square);
  const S u = lane == 0 ? h.head : given;
  const S whole_product = algo::mul_add(next, h.head, product);
  form = algo::dot_add(h.head, from_lane(product + whole_product, 0), form);
  const R correction = algo::dot_add(h.weight, h.weight * form, R(0)) * R(0.5);
  const S own_w = algo::neg_mul_add(u, correction, h.weight * whole_product);
  next = next - algo::mul_conj_add(own_w, h.head, u * algo::conj(from_lane(own_w, 0)));
  if (lane != 0 && own_row < step.n) {
    step.column(step.v, step.waiting)[row] = u;
    step.column(step.w, step.waiting)[row] = own_w;
    step.column(step.a, step.j + 1)[row] = next;
  } else if (lane == 0 && blockIdx.x == 0) {
    step.heads[step.j] = h.head;
    step.weights[step.j] = h.weight;
    step.couplings[step.j] = h.beta;
    step.diagonal[step.j + 1] = algo::real(next);
  }
}

}  // namespace shoal::detail::cuda
