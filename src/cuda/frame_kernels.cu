// Launches the passes over frames.
#include <algorithm>

#include "cuda/gram.cuh"
#include "cuda/project.cuh"
#include "cuda/runtime.hpp"
#include "cuda/solvers.hpp"

namespace shoal::detail::cuda {
namespace {

/// Calls `launch(first, count)` until the blocks are covered.
template <class Launch>
void launch_blocks(Index blocks, Launch launch) {
  for (Index first = 0; first < blocks; first += largest_grid) {
    launch(first, static_cast<unsigned>(clipped(blocks, first, largest_grid)));
    check(cudaGetLastError(), "launching a kernel");
  }
}

template <class T>
class GpuFrameKernels final : public FrameKernels {
  static constexpr int length = 16 / sizeof(T);

 public:
  GpuFrameKernels(int device, const FrameShape& shape) : device_(device), batch_(shape.batch) {
    multiprocessors_ = limits_of(device).multiprocessors;
    const Index side = divide_up(shape.depth * (is_complex(shape.type) ? 2 : 1), gram_side);
    const Index pixels = std::max<Index>(shape.height * shape.width, 1);
    gram_.tiles = static_cast<int>(side * (side + 1) / 2);
    // One tile is cut into as many blocks as run at once. Tiles of two kinds take unequal times, and need smaller ones.
    const Index blocks = Index{multiprocessors_} * (gram_.tiles == 1 ? 3 : 24);
    const Index wanted = std::max<Index>(blocks / (shape.batch * gram_.tiles), 1);
    gram_.slice_pixels = divide_up(divide_up(pixels, wanted), gram_slice_unit) * gram_slice_unit;
    gram_.slice_pixels = sizeof(T) == 1 ? std::min(gram_.slice_pixels, gram_slice_limit) : gram_.slice_pixels;
    gram_.slices = divide_up(pixels, gram_.slice_pixels);
  }

  [[nodiscard]] std::size_t workspace_bytes() const override {
    return gram_.tile_offset(batch_, 0, 0) * sizeof(double);
  }

  void find_means(const Planes& frames, Index batch, const Operand& means, std::byte* /*workspace*/,
                  cudaStream_t stream) const override {
    const DeviceScope scope(device_);
    launch_blocks(batch * frames.count, [&](Index first, unsigned blocks) {
      means_kernel<T><<<blocks, mean_threads, 0, stream>>>(frames, has_whole_runs<T, length>(frames), first, means);
    });
  }

  void find_gram(const Planes& frames, Index batch, const Operand& means, const Operand& gram, std::byte* workspace,
                 cudaStream_t stream) const override {
    const DeviceScope scope(device_);
    auto* const partials = reinterpret_cast<double*>(workspace);
    using Uncentred = std::conditional_t<sizeof(T) == 1, int, double>;
    const auto kernel = means.present() ? gram_kernel<T, double> : gram_kernel<T, Uncentred>;
    launch_blocks(batch * gram_.slices * gram_.tiles, [&](Index first, unsigned blocks) {
      kernel<<<blocks, gram_warps * warp_size, 0, stream>>>(frames, has_whole_runs<T, length>(frames), means, gram_,
                                                            first, partials);
    });
    const int warps = clipped(divide_up(gram_.slices, 4), 0, warp_size);
    launch_blocks(batch * gram.rows * divide_up(frames.count, gram_side), [&](Index first, unsigned blocks) {
      gather_gram_kernel<<<blocks, warps * warp_size, 0, stream>>>(gram_, partials, frames.parts, first, gram);
    });
  }

  void project(const Planes& frames, Index batch, const Operand& means, const Operand& weights, const Planes& output,
               std::byte* /*workspace*/, cudaStream_t stream) const override {
    const DeviceScope scope(device_);
    constexpr int run = project_run<T>;
    const auto groups = static_cast<int>(divide_up(output.count, project_planes));
    // Blocks are long enough to spread the cost of staging their weights. Either all run at once, or in many waves.
    const Index residents = Index{multiprocessors_} * project_residents<T>;
    const Index wanted = batch * groups <= residents / 8 ? residents : 8 * residents;
    const Index pieces = divide_up(frames.pixels(), project_threads * run);
    const ProjectShape shape{std::min(std::max<Index>(wanted / (batch * groups), 1), pieces), groups,
                             has_whole_runs<T, run>(frames), has_whole_runs<Projected<T>, run>(output)};
    const auto kernel = means.present() ? project_kernel<T, true> : project_kernel<T, false>;
    launch_blocks(batch * shape.slices * groups, [&](Index first, unsigned blocks) {
      kernel<<<blocks, project_threads, 0, stream>>>(frames, means, weights, output, shape, first);
    });
  }

 private:
  int device_;
  int multiprocessors_ = 0;
  Index batch_;
  GramShape gram_{};
};

}  // namespace

std::unique_ptr<FrameKernels> make_frame_kernels(int device, const FrameShape& shape) {
  return with_pixel(shape.type, [&]<class T>(T) -> std::unique_ptr<FrameKernels> {
    return std::make_unique<GpuFrameKernels<T>>(device, shape);
  });
}

}  // namespace shoal::detail::cuda
