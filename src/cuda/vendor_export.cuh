// Writes cuSOLVER's results under Shoal's conventions. It leaves signs to chance, and close eigenvalues out of order.
#pragma once

#include "cuda/vendor_import.cuh"
#include "shoal/algo/scalar/outcome.hpp"
#include "shoal/algo/scalar/phase.hpp"

namespace shoal::detail::cuda {

inline constexpr int export_threads = 64;

/// A thread to an eigenpair.
template <class S>
__global__ void export_kernel(const VendorBatch<S> batch, const __grid_constant__ EighCall call) {
  using R = algo::LaneOf<S>;
  const int n = static_cast<int>(call.a.rows);
  const Index task = Index{blockIdx.x} * export_threads + threadIdx.x;
  const Index b = task / n;
  const int own = static_cast<int>(task % n);
  if (b >= call.a.batch) {
    return;
  }
  const VendorNote<R> note = batch.notes[b];
  const bool solved = note.finite && batch.info[b] == 0;
  if (own == 0 && call.status.present()) {
    call.status.at<Status>(b) = algo::status_of<R>({note.finite, solved, Status::no_convergence});
  }

  const R* const values = batch.values + b * n;
  const R value = values[own];
  int place = 0;
  for (int i = 0; i < n; ++i) {
    place += static_cast<int>(i < own ? values[i] <= value : values[i] < value);
  }
  const Index j = (solved ? place : own) - call.first;
  if (j < 0 || j >= call.values.rows) {
    return;
  }
  call.values.at<R>(b, j) = solved ? value * (1 / vendor_size<R>)*note.scale : algo::not_a_number<R>();
  if (call.vectors.present()) {
    const S* __restrict__ const column = batch.matrices + task * n;
    algo::LeadingComponent<S> leading;
    for (int i = 0; i < n; ++i) {
      leading.include(i, column[i]);
    }
    const S phase = leading.phase();
    for (int i = 0; i < n; ++i) {
      const S entry = solved ? leading.normalised(i, column[i], phase) : algo::not_a_number<S>();
      call.vectors.at<S>(b, i, j) = call.conjugate ? algo::conj(entry) : entry;
    }
  }
}

}  // namespace shoal::detail::cuda
