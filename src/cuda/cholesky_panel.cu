#include "core/sizes.hpp"
#include "cuda/cholesky_panel.cuh"
#include "cuda/cholesky_panel.hpp"

namespace shoal::detail::cuda {

std::size_t cholesky_panel_workspace(Index rows) {
  return (1 + divide_up(rows, panel_tile<algo::Complex<double>>)) * sizeof(int);
}

void factor_panel(const DeviceBlock& panel, int* failed, int shared_limit, std::byte* workspace, cudaStream_t stream) {
  check(cudaMemsetAsync(workspace, 0, cholesky_panel_workspace(panel.rows), stream), "clearing the workspace");
  with_number(panel.type, [&]<class S>(S) {
    constexpr int bytes = sizeof(PanelScratch<S>);
    const auto tiles = [](Index count) { return static_cast<int>(divide_up(count, panel_tile<S>)); };
    int* const counters = reinterpret_cast<int*>(workspace);
    const Panel work{panel, tiles(panel.rows), tiles(panel.cols), counters, counters + 1, failed};
    allow_shared_memory(cholesky_panel_kernel<S>, bytes, shared_limit);
    const auto blocks = static_cast<unsigned>(work.tiles_in_square() + work.tiles_below());
    cholesky_panel_kernel<S><<<blocks, panel_threads, bytes, stream>>>(work);
  });
  check(cudaGetLastError(), "launching a kernel");
}

}  // namespace shoal::detail::cuda
