// Shares the passes over frames among threads. A stack is cut into slices by its shape alone, and their sums are added
// in order, so the number of threads changes no bit.
#include <algorithm>

#include "core/parallel.hpp"
#include "core/patch.hpp"
#include "core/sizes.hpp"
#include "cpu/frame_tiles.hpp"

namespace shoal::detail {
namespace {

class CpuFrameKernels final : public FrameKernels {
 public:
  CpuFrameKernels(const FrameShape& shape, FrameTiles tiles, int threads)
      : tiles_(tiles),
        padded_(padded_planes(static_cast<int>(shape.depth) * (is_complex(shape.type) ? 2 : 1))),
        square_(Index{padded_} * padded_) {
    constexpr Index most_bytes = Index{256} << 20;
    const Index pixels = std::max<Index>(shape.height * shape.width, 1);
    const Index room = std::max<Index>(most_bytes / (square_ * Index{sizeof(double)}), 1);
    const Index wanted = std::clamp<Index>(pixels * square_ >> 23, 1, std::min<Index>(room, 64));
    slice_pixels_ = divide_up(divide_up(pixels, wanted), tile_pixels) * tile_pixels;
    slices_ = divide_up(pixels, slice_pixels_);
    group_ = std::clamp<Index>(std::min<Index>(room, 16 * threads) / slices_, 1, shape.batch);
    threads_ = static_cast<int>(std::min<Index>(threads, group_ * slices_));
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return layout().bytes(); }

  void find_means(const Planes& frames, Index batch, const Operand& means, std::byte* workspace,
                  CUstream_st* /*stream*/) const override {
    for_each_task(batch * frames.count, workspace, [&](Index task, std::byte* tile) {
      const Index b = task / frames.count;
      const auto plane = static_cast<int>(task % frames.count);
      moment_part(means, b, frame_of(plane, frames.parts), 0, part_of(plane, frames.parts)) =
          tiles_.sum({frames, b, {}, 0, frames.pixels()}, plane, tile) /
          static_cast<double>(std::max<Index>(frames.pixels(), 1));
    });
  }

  void find_gram(const Planes& frames, Index batch, const Operand& means, const Operand& gram, std::byte* workspace,
                 CUstream_st* /*stream*/) const override {
    auto* const products = layout().at<double>(workspace, 1);
    for (Index first = 0; first < batch; first += group_) {
      const Index stacks = std::min(group_, batch - first);
      for_each_task(stacks * slices_, workspace, [&](Index task, std::byte* tile) {
        std::fill_n(products + task * square_, square_, 0.0);
        tiles_.multiply(range_of(frames, first, means, task), products + task * square_, tile);
      });
      for_each_task(stacks * gram.rows, workspace, [&](Index task, std::byte* /*tile*/) {
        const Index stack = task / gram.rows;
        const auto row = static_cast<int>(task % gram.rows);
        for (int col = 0; col <= row; ++col) {
          store_gram(gram, first + stack, row, col, [&](int p, int q) {
            double sum = 0;
            for (Index slice = 0; slice < slices_; ++slice) {
              sum += products[(stack * slices_ + slice) * square_ + product_index(p, q, padded_)];
            }
            return sum;
          });
        }
      });
    }
  }

  void project(const Planes& frames, Index batch, const Operand& means, const Operand& weights, const Planes& output,
               std::byte* workspace, CUstream_st* /*stream*/) const override {
    auto* const packed = layout().at<double>(workspace, 1);
    const auto pack = [&]<class R>(Index b, R* to) {
      for (int plane = 0; plane < padded_planes(output.count); ++plane) {
        for (int from = 0; from < frames.count; ++from) {
          to[(Index{plane} / plane_padding * frames.count + from) * plane_padding + plane % plane_padding] =
              plane < output.count ? static_cast<R>(weight_of(weights, frames.parts, b, from, plane)) : 0;
        }
      }
    };
    for (Index first = 0; first < batch; first += group_) {
      const Index stacks = std::min(group_, batch - first);
      for_each_task(stacks, workspace, [&](Index stack, std::byte* /*tile*/) {
        if (real_type(output.images.type) == ElementType::float32) {
          pack(first + stack, reinterpret_cast<float*>(packed + stack * square_));
        } else {
          pack(first + stack, packed + stack * square_);
        }
      });
      for_each_task(stacks * slices_, workspace, [&](Index turn, std::byte* tile) {
        const Index task = stacks * slices_ - 1 - turn;  // Backwards, as within a range.
        tiles_.project(range_of(frames, first, means, task), packed + task / slices_ * square_, output, tile);
      });
    }
  }

 private:
  [[nodiscard]] std::size_t tile_bytes() const {
    return aligned_size(sizeof(double) * (padded_ + plane_padding) * tile_pitch);
  }

  [[nodiscard]] AlignedParts<2> layout() const {
    return AlignedParts<2>({threads_ * tile_bytes(), group_ * slices_ * square_ * sizeof(double)});
  }

  /// The slices of the stacks from `first` on are numbered through.
  [[nodiscard]] PixelRange range_of(const Planes& frames, Index first, const Operand& means, Index task) const {
    const Index begin = task % slices_ * slice_pixels_;
    return {frames, first + task / slices_, means, begin, std::min(begin + slice_pixels_, frames.pixels())};
  }

  template <class F>
  void for_each_task(Index tasks, std::byte* workspace, F f) const {
    parallel_for(tasks, 1, threads_, [&](Index begin, Index count, int thread) {
      for (Index task = begin; task < begin + count; ++task) {
        f(task, workspace + thread * tile_bytes());
      }
    });
  }

  FrameTiles tiles_;
  int padded_;
  Index square_;
  Index slice_pixels_ = 0;
  Index slices_ = 0;
  Index group_ = 0;  ///< Stacks that are in hand at a time.
  int threads_ = 0;
};

}  // namespace

std::unique_ptr<FrameKernels> make_cpu_frame_kernels(const FrameShape& shape, FrameTiles tiles, int threads) {
  return std::make_unique<CpuFrameKernels>(shape, tiles, threads);
}

}  // namespace shoal::detail
