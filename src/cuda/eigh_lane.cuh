// eigh with a matrix in each thread's registers.
#pragma once

#include "core/call.hpp"
#include "core/sizes.hpp"
#include "cuda/warp.cuh"
#include "shoal/algo/lane/eigh.hpp"
#include "shoal/algo/lane/pencil.hpp"

namespace shoal::detail::cuda {

template <class S, int N, class Lower>
__device__ __forceinline__ void load_lower(const Operand& x, Index b, Lower to) {
  const std::intptr_t member = x.member<S>(b);
  const auto load = [&](auto entry) {
    SHOAL_UNROLL
    for (int i = 0; i < N; ++i) {
      SHOAL_UNROLL
      for (int j = 0; j <= i; ++j) {
        to(i, j) = Operand::element<S>(member + entry(i * x.row_stride + j * x.col_stride));
      }
    }
  };
  if (x.kind == Operand::Kind::field) {
    load([&](Index offset) { return x.table(offset); });
  } else {
    load([](Index offset) { return offset * Index{sizeof(S)}; });
  }
}

/// Results go through shared memory: on their own, the threads would write parts of 32 sectors with every store.
/// Reading needs no such help beside this much arithmetic. A thread beyond the batch solves a copy of the last matrix.
template <class S, int N, bool Vectors, bool Generalized, int Warps>
__global__ void __launch_bounds__(Warps* warp_size, 1) eigh_lane_kernel(const __grid_constant__ EighCall call) {
  using R = algo::LaneOf<S>;
  constexpr int vectors_pitch = Vectors ? N * N | 1 : 1;  // Odd, so that the threads start in different banks.
  constexpr int values_pitch = N | 1;
  __shared__ Aligned<S> staged_vectors[Warps][warp_size * vectors_pitch];
  __shared__ R staged_values[Warps][warp_size * values_pitch];
  const int warp = Warps == 1 ? 0 : static_cast<int>(threadIdx.x / warp_size);
  const int lane = static_cast<int>(threadIdx.x % warp_size);
  const Index begin = (Index{blockIdx.x} * Warps + warp) * warp_size;
  if (begin >= call.a.batch) {
    return;
  }
  const Crew<warp_size> crew{lane, begin, clipped(call.a.batch, begin, warp_size)};
  const Index own = begin + min(lane, crew.count - 1);

  algo::Square<S, N> a;
  [[maybe_unused]] const algo::StridedRef<S> entries{a.entry, 1, N};
  load_lower<S, N>(call.a, own, a.ref());
  // The factor of a generalized problem waits where this thread's vectors will be staged.
  [[maybe_unused]] const algo::PackedLower<S> parked{&staged_vectors[warp][lane * vectors_pitch].value};
  [[maybe_unused]] algo::Reduction<R> reduction{};
  if constexpr (Generalized) {
    S factor[algo::PackedLower<S>::size(N)];
    load_lower<S, N>(call.b, own, algo::PackedLower<S>{factor});
    reduction = algo::reduce_pencil(N, entries, algo::PackedLower<S>{factor}, call.factored);
    SHOAL_UNROLL
    for (int k = 0; Vectors && k < parked.size(N); ++k) {
      parked.data[k] = factor[k];
    }
  }
  R values[N];
  Status status = algo::status_of(Vectors ? algo::eigh(a, values) : algo::eigvalsh(a, values));
  if constexpr (Generalized) {
    if constexpr (Vectors) {
      __syncwarp();  // Nothing is shared: this makes the compiler load the factor rather than spill to hold it.
      algo::restore_vectors(N, entries, parked);
    }
    status = static_cast<Status>(
        algo::finish_pencil(algo::Solo{}, values, N, entries, N, Vectors ? N : 0, reduction, static_cast<int>(status)));
  }

  if (lane < crew.count && call.status.present()) {
    call.status.at<Status>(own) = status;
  }
  if constexpr (N == 1) {  // Neighbouring threads have neighbouring results as it is.
    if (lane < crew.count && call.values.present()) {
      call.values.at<R>(own) = values[0];
      if constexpr (Vectors) {
        store_element(call.vectors.at<S>(own), call.conjugate ? algo::conj(a(0, 0)) : a(0, 0));
      }
    }
    return;
  }
  const Stage<R> w{staged_values[warp], values_pitch, 1};
  const Stage<S> v{&staged_vectors[warp][0].value, vectors_pitch, N};
  SHOAL_UNROLL
  for (int j = 0; j < N; ++j) {
    w(lane, j, 0) = values[j];
    SHOAL_UNROLL
    for (int i = 0; Vectors && i < N; ++i) {
      v(lane, i, j) = call.conjugate ? algo::conj(a(i, j)) : a(i, j);
    }
  }
  __syncwarp();
  if (call.values.present()) {
    const int kept = static_cast<int>(call.values.rows);
    crew.store(call.values, {kept, 1}, Stage<R>{w.data + call.first, values_pitch, 1});
    if constexpr (Vectors) {
      crew.store(call.vectors, {N, kept}, Stage<S>{v.data + call.first, vectors_pitch, N});
    }
  }
}

template <class S, int N, bool Vectors, bool Generalized, int Warps>
cudaError_t launch_eigh_lane_as(const EighCall& call, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(divide_up(call.a.batch, Warps * warp_size));
  eigh_lane_kernel<S, N, Vectors, Generalized, Warps><<<blocks, Warps * warp_size, 0, stream>>>(call);
  return cudaGetLastError();
}

}  // namespace shoal::detail::cuda
