// The first and the last steps of pencil_stepped.cpp.
#pragma once

#include "cuda/vendor_export.cuh"
#include "shoal/algo/pencil.hpp"

namespace shoal::detail::cuda {

/// Copies B. Each block leaves the largest bulk of an entry of A where the eigenvalues will be, or infinity if A or B
/// is not finite.
template <class S>
__global__ void __launch_bounds__(vendor_threads)
    pencil_measure_kernel(const __grid_constant__ EighCall call, const PencilBatch<S> batch) {
  using R = algo::LaneOf<S>;
  const Index b = blockIdx.x;
  const Index n = call.a.rows;
  algo::Magnitude<R> magnitude;
  R metric_bulk = 0;
  for_each_lower<S>(call.a, b, [&](Index /*row*/, Index /*col*/, S entry) { magnitude.include(entry); });
  for_each_lower<S>(call.b, b, [&](Index row, Index col, S entry) {
    metric_bulk = algo::add_bulk(entry, metric_bulk);
    batch.factors[(b * n + row) * n + col] = entry;
  });
  const R bulk =
      block_max(algo::is_finite(metric_bulk) ? algo::add_bulk(magnitude.value(), R(0)) : algo::Limits<R>::infinity);
  if (threadIdx.x == 0) {
    batch.values[b * n + blockIdx.y] = bulk;
  }
}

template <class S>
__global__ void __launch_bounds__(vendor_threads)
    pencil_import_kernel(const __grid_constant__ EighCall call, const PencilBatch<S> batch) {
  using R = algo::LaneOf<S>;
  const Index b = blockIdx.x;
  const Index n = call.a.rows;
  bool has_zero = false;
  for (Index k = threadIdx.x; k < n; k += vendor_threads) {
    has_zero |= algo::real(batch.factors[(b * n + k) * n + k]) == 0;
  }
  has_zero = __syncthreads_or(static_cast<int>(has_zero)) != 0;
  const auto reduction = algo::reduction_for(largest_of_blocks(batch.values + b * n), R(0), !has_zero);
  const R down = reduction.down();
  S* const matrix = batch.matrices + b * n * n;
  for_each_lower<S>(call.a, b, [&](Index row, Index col, S entry) {
    matrix[col * n + row] = algo::conj(entry) * down;
    matrix[row * n + col] = entry * down;
  });
  if (threadIdx.x == 0 && blockIdx.y == 0) {
    batch.reductions[b] = reduction;
    batch.factor_status[b] = Status::ok;
  }
}

/// A team to an eigenpair, in two passes. The first calls a standard problem that was solved `singular` if a result is
/// out of range. The second writes the results and the status that `algo::finish_pencil` would.
template <class S, int Width>
__global__ void __launch_bounds__(export_threads<Width>)
    pencil_export_kernel(const PencilBatch<S> batch, const __grid_constant__ EighCall call, bool writes) {
  using R = algo::LaneOf<S>;
  const WarpTeam<Width> team;
  const auto n = static_cast<int>(call.a.rows);
  const Index b = export_task<Width>() / n;
  const Index j = export_task<Width>() % n;
  if (b >= call.a.batch) {
    return;
  }
  const algo::Reduction<R> reduction = batch.reductions[b];
  const Status standard = batch.eigh_status[b];
  int status =
      algo::or_failure<R>(reduction.status, batch.factor_status[b] != Status::ok, Status::not_positive_definite);
  status = algo::or_failure<R>(status, standard == Status::no_convergence, Status::no_convergence);
  status = algo::or_failure<R>(status, standard != Status::ok, Status::singular);
  if (writes && j == 0 && team.rank() == 0 && call.status.present()) {
    call.status.at<Status>(b) = static_cast<Status>(status);
  }
  if (j >= call.values.rows) {
    return;
  }

  const R value = batch.values[b * n + j] * reduction.up;
  const S* __restrict__ const column = batch.matrices + b * n * n + j;
  const int rows = call.vectors.present() ? n : 0;
  R bulk = 0;
  for (int i = team.rank(); (!writes || algo::is_complex<S>) && i < rows; i += Width) {
    bulk = algo::add_bulk(column[Index{i} * n], bulk);
  }
  bulk = team.sum(bulk);
  if (!writes) {
    if (standard == Status::ok && !algo::is_finite(algo::add_bulk(value, bulk))) {
      batch.eigh_status[b] = Status::singular;
    }
    return;
  }
  if (team.rank() == 0) {
    call.values.at<R>(b, j) = status == 0 ? value : algo::not_a_number<R>();
  }
  if (rows > 0) {
    const R down = algo::is_complex<S> ? algo::downscale(bulk) * R(0x1p-32) : R(1);  // Squares may be out of range.
    const algo::LeadingComponent<S> leading = find_leading(team, column, n, n, down);
    const S phase = leading.phase();
    for (int i = team.rank(); i < n; i += Width) {
      const S entry = status == 0 ? leading.normalised(i, column[Index{i} * n], phase) : algo::not_a_number<S>();
      call.vectors.at<S>(b, i, j) = call.conjugate ? algo::conj(entry) : entry;
    }
  }
}

}  // namespace shoal::detail::cuda
