// Writes cuSOLVER's results under Shoal's conventions. It leaves signs to chance, and close eigenvalues out of order.
#pragma once

#include "cuda/vendor_import.cuh"
#include "shoal/algo/scalar/outcome.hpp"
#include "shoal/algo/scalar/phase.hpp"

namespace shoal::detail::cuda {

/// For teams of one thread, or of a warp.
template <int Width>
inline constexpr int export_threads = Width == 1 ? 64 : vendor_threads;

/// The place of this thread's team in the grid.
template <int Width>
__device__ Index export_task() {
  return (Index{blockIdx.x} * export_threads<Width> + threadIdx.x) / Width;
}

/// Of the vector `x[0] down`, `x[stride] down`, ... For a team of one thread it shuffles nothing.
template <int Width, class S>
__device__ algo::LeadingComponent<S> find_leading(WarpTeam<Width> team, const S* x, int n, Index stride,
                                                  algo::LaneOf<S> down) {
  using R = algo::LaneOf<S>;
  R largest = 0;
  int row = 0;
  for (int i = team.rank(); i < n; i += Width) {
    const S entry = x[i * stride] * down;
    const R size = algo::is_complex<S> ? algo::dot_add(entry, entry, R(0)) : algo::abs(algo::real(entry));
    row = size > largest ? i : row;
    largest = size > largest ? size : largest;
  }
  row = team.argmax(largest, row);
  algo::LeadingComponent<S> leading;
  leading.include(row, x[row * stride] * down);
  return leading;
}

/// A team to an eigenpair. `size` is that of the import.
template <class S, int Width>
__global__ void __launch_bounds__(export_threads<Width>)
    export_kernel(const VendorBatch<S> batch, const __grid_constant__ EighCall call, algo::LaneOf<S> size) {
  using R = algo::LaneOf<S>;
  const WarpTeam<Width> team;
  const int n = static_cast<int>(call.a.rows);
  const Index task = export_task<Width>();
  const Index b = task / n;
  const int own = static_cast<int>(task % n);
  if (b >= call.a.batch) {
    return;
  }
  const VendorNote<R> note = batch.notes[b];
  const bool solved = note.finite && batch.info[b] == 0;
  if (own == 0 && team.rank() == 0 && call.status.present()) {
    call.status.at<Status>(b) = algo::status_of<R>({note.finite, solved, Status::no_convergence});
  }

  const R* const values = batch.values + b * n;
  const R value = values[own];
  int place = 0;
  for (int i = team.rank(); i < n; i += Width) {
    place += static_cast<int>(i < own ? values[i] <= value : values[i] < value);
  }
  const Index j = (solved ? team.sum(place) : own) - call.first;
  if (j < 0 || j >= call.values.rows) {
    return;
  }
  if (team.rank() == 0) {
    call.values.at<R>(b, j) = solved ? value * (1 / size) * note.scale : algo::not_a_number<R>();
  }
  if (call.vectors.present()) {
    const S* __restrict__ const column = batch.matrices + task * n;
    const algo::LeadingComponent<S> leading = find_leading(team, column, n, 1, R(1));
    const S phase = leading.phase();
    for (int i = team.rank(); i < n; i += Width) {
      const S entry = solved ? leading.normalised(i, column[i], phase) : algo::not_a_number<S>();
      call.vectors.at<S>(b, i, j) = call.conjugate ? algo::conj(entry) : entry;
    }
  }
}

}  // namespace shoal::detail::cuda
