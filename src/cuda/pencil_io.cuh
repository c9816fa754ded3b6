// The first and the last step of pencil_vendor.cpp, with a block to a member.
#pragma once

#include "cuda/block.cuh"
#include "cuda/vendor_import.cuh"
#include "shoal/algo/pencil.hpp"

namespace shoal::detail::cuda {

inline constexpr int pencil_export_threads = 128;

template <class S>
__global__ void __launch_bounds__(vendor_threads)
    pencil_import_kernel(const __grid_constant__ EighCall call, const PencilBatch<S> batch) {
  using R = algo::LaneOf<S>;
  const BlockTeam<vendor_threads> team;
  const Index b = blockIdx.x;
  const Index n = call.a.rows;
  S* const matrix = batch.matrices + b * n * n;
  S* const factor = batch.factors + b * n * n;
  R bulk = 0;
  R metric_bulk = 0;
  bool has_zero = false;
  for_each_lower<S>(call.a, b, [&](Index /*row*/, Index /*col*/, S entry) { bulk = algo::add_bulk(entry, bulk); });
  for_each_lower<S>(call.b, b, [&](Index row, Index col, S entry) {
    metric_bulk = algo::add_bulk(entry, metric_bulk);
    has_zero |= row == col && algo::real(entry) == 0;
    factor[row * n + col] = entry;
  });
  bulk = team.sum(bulk);
  metric_bulk = team.sum(metric_bulk);
  const auto reduction = algo::reduction_for(bulk, metric_bulk, !team.lockstep_any(has_zero));
  const R down = reduction.down();
  for_each_lower<S>(call.a, b, [&](Index row, Index col, S entry) {
    matrix[col * n + row] = algo::conj(entry) * down;
    matrix[row * n + col] = entry * down;
  });
  if (threadIdx.x == 0) {
    batch.reductions[b] = reduction;
    batch.factor_status[b] = Status::ok;
  }
}

template <class S>
__global__ void __launch_bounds__(pencil_export_threads)
    pencil_export_kernel(const PencilBatch<S> batch, const __grid_constant__ EighCall call) {
  using R = algo::LaneOf<S>;
  const BlockTeam<pencil_export_threads> team;
  const Index b = blockIdx.x;
  const auto n = static_cast<int>(call.a.rows);
  const auto columns = static_cast<int>(call.vectors.cols);
  const algo::StridedRef<S> x{batch.matrices + b * n * n, n, 1};
  R* const values = batch.values + b * n;
  algo::Reduction<R> reduction = batch.reductions[b];
  reduction.status =
      algo::or_failure<R>(reduction.status, batch.factor_status[b] != Status::ok, Status::not_positive_definite);
  const int status = algo::finish_pencil(team, values, static_cast<int>(call.values.rows), x, n, columns, reduction,
                                         static_cast<int>(batch.eigh_status[b]));

  if (threadIdx.x == 0 && call.status.present()) {
    call.status.at<Status>(b) = static_cast<Status>(status);
  }
  for (int j = team.rank(); j < call.values.rows; j += team.size) {
    call.values.at<R>(b, j) = values[j];
  }
  if (columns > 0) {
    const std::intptr_t member = call.vectors.member<S>(b);
    for (int i = team.rank() / warp_size; i < n; i += team.size / warp_size) {
      for (int j = team.rank() % warp_size; j < columns; j += warp_size) {
        Operand::element<S>(member + call.vectors.entry<S>(i, j)) = call.conjugate ? algo::conj(x(i, j)) : x(i, j);
      }
    }
  }
}

}  // namespace shoal::detail::cuda
