// Jones chains and predictions on host arrays, in chunks along one axis.
#include <numeric>

#include "cuda/jones.hpp"
#include "cuda/streamed_slabs.hpp"

namespace shoal::detail::cuda {
namespace {

/// The part of a host array that a chunk needs, and its copy on the GPU: without gaps, and with its axes in the same
/// order.
template <int Rank>
class Mirror {
 public:
  /// `extents` are the chunk's. The array becomes the copy, at `memory`.
  Mirror(JonesArray<Rank>& x, std::span<const Index> extents, std::byte* memory) {
    struct Axis {
      Index extent;
      Index* step;
    };
    std::vector<Axis> axes{{std::min(x.count, 2), &x.col_step}, {x.count / 4 + 1, &x.row_step}};
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      axes.push_back({extents[axis], &x.steps[axis]});
    }
    std::erase_if(axes, [](Axis axis) { return *axis.step == 0; });
    std::ranges::stable_sort(axes, {}, [](Axis axis) { return std::abs(*axis.step); });

    const Index size = size_of(x.type);
    std::vector<Operand::Axis> runs;
    Index count = 1;
    for (const auto [extent, step] : axes) {
      if (!runs.empty() && *step == runs.back().extent * runs.back().stride * size) {
        runs.back().extent *= extent;
      } else if (extent > 1) {
        runs.push_back({extent, *step / size});
      }
      *step = count * size;
      count *= extent;
    }
    runs.resize(std::max<std::size_t>(runs.size(), 2), {1, count});
    on_host_ = dense_operand(&Operand::element<const std::byte>(x.address), x.type, 1, runs[1].extent, runs[0].extent);
    on_host_.row_stride = runs[1].stride;
    on_host_.col_stride = runs[0].stride;
    std::for_each(runs.begin() + 2, runs.end(),
                  [&](Operand::Axis run) { add_batch_axis(on_host_, run.extent, run.stride); });
    on_gpu_ = dense_operand(memory, x.type, on_host_.batch, on_host_.rows, on_host_.cols);
    x.address = reinterpret_cast<std::intptr_t>(memory);
    x.classify();
  }

  [[nodiscard]] std::size_t bytes() const { return aligned_size(bytes_of(on_gpu_)); }
  [[nodiscard]] Mark upload(TileMover& mover, const Mark& after) const {
    return mover.upload(on_host_, on_gpu_, {after});
  }
  [[nodiscard]] Mark download(TileMover& mover, const Mark& after) const {
    return mover.download(on_gpu_, on_host_, {after});
  }

 private:
  Operand on_host_;
  Operand on_gpu_;
};

/// A chunk of a call, on the GPU.
template <class Call, int Rank>
struct JonesChunk {
  Call call;
  std::vector<Mirror<Rank>> inputs = {};
  std::optional<Mirror<Rank>> output = {};
  std::size_t bytes = 0;

  void add(JonesArray<Rank>& x, bool written, std::span<const Index> extents, int axis, Index first,
           std::byte* memory) {
    if (x.present()) {
      x.address += first * x.steps[axis];
      const Mirror<Rank> mirror(x, extents, memory != nullptr ? memory + bytes : nullptr);
      bytes += mirror.bytes();
      written ? output.emplace(mirror) : inputs.emplace_back(mirror);
    }
  }
};

/// `chunk(first, count, memory)` gives a JonesChunk. Chunks are at least `wanted` long, if memory allows.
template <class MakeChunk>
class ChunkedJones {
 public:
  ChunkedJones(TileMover& mover, const Context& context, const char* what, Index length, Index wanted,
               std::size_t own_bytes, MakeChunk chunk)
      : mover_(mover), length_(length), size_(length), chunk_(chunk) {
    constexpr std::size_t enough_bytes = std::size_t{64} << 20;
    const auto needed = [&] {
      return std::min(divide_up(length, size_), slab_slots) * slot_bytes_ + aligned_size(own_bytes);
    };
    const std::size_t available = available_bytes(context);
    for (;; size_ = divide_up(size_, 2)) {
      slot_bytes_ = chunk(0, size_, nullptr).bytes;
      if (size_ == 1 || (needed() <= available && (slot_bytes_ <= enough_bytes || size_ < 2 * wanted))) {
        break;
      }
    }
    own_ = mover.allocate(needed(), what);
    slots_ = own_ + aligned_size(own_bytes);
  }

  [[nodiscard]] std::byte* own_memory() const { return own_; }
  [[nodiscard]] Index count() const { return divide_up(length_, size_); }

  /// `launch(call, number, stream)` returns CUDA's result.
  template <class Launch>
  [[nodiscard]] Mark run(const Mark& start, Launch launch) const {
    const auto chunk = [&](Index step) {
      return chunk_(step * size_, std::min(size_, length_ - step * size_), slots_ + step % slab_slots * slot_bytes_);
    };
    const auto upload = [&](Index step, Mark after) {
      const auto own = chunk(step);
      for (const auto& input : own.inputs) {
        after = input.upload(mover_, after);
      }
      return after;
    };
    return stream_slabs(mover_, count(), start, upload, [&](Index step, const Mark& after) {
      const auto own = chunk(step);
      const Mark computed = mover_.compute(
          {after}, [&](cudaStream_t stream) { check(launch(own.call, step, stream), "launching a kernel"); });
      return own.output ? own.output->download(mover_, computed) : computed;
    });
  }

 private:
  TileMover& mover_;
  Index length_;
  Index size_;
  MakeChunk chunk_;
  std::size_t slot_bytes_ = 0;
  std::byte* own_ = nullptr;
  std::byte* slots_ = nullptr;
};

}  // namespace

void offload_chain(const Context& context, const ChainCall& call) {
  const int slowest = call.rank - 1;
  const auto chunk = [&](Index first, Index count, std::byte* memory) {
    JonesChunk<ChainCall, ChainCall::most_axes> part{call};
    part.call.extents[slowest] = count;
    const std::span<const Index> extents(part.call.extents, call.rank);
    for (int k = 0; k < call.term_count; ++k) {
      part.add(part.call.terms[k], false, extents, slowest, first, memory);
    }
    part.add(part.call.product, true, extents, slowest, first, memory);
    return part;
  };
  TileMover mover(context);
  (void)ChunkedJones(mover, context, "jones_multiply", call.extents[slowest], 1, 0, chunk)
      .run({}, [](const ChainCall& part, Index /*number*/, cudaStream_t stream) { return launch_chain(part, stream); });
  mover.finish();
}

/// Channels are the one axis that every term has. Several of them make a run that the host can copy quickly.
void offload_predict(const Context& context, const PredictCall& call) {
  std::vector<double> sums;
  if (call.rows > 0 && call.channels > 0) {
    const auto chunk = [&](Index first, Index count, std::byte* memory) {
      JonesChunk<PredictCall, 4> part{call};
      PredictCall& own = part.call;
      own.channels = count;
      for (PredictCall::Array* x : own.arrays()) {
        const bool of_sources = x == &own.dde1 || x == &own.coherency || x == &own.dde2;
        const bool of_antennas = x == &own.dde1 || x == &own.dde2 || x == &own.die1 || x == &own.die2;
        *x = of_sources && call.sources == 0 ? PredictCall::Array{} : *x;
        part.add(*x, x == &own.vis,
                 std::array{count, of_antennas ? call.antennas : call.rows, call.times, call.sources},
                 PredictCall::channel_axis, first, memory);
      }
      return part;
    };
    const AlignedParts<3> parts(
        {sizeof(Baseline) * call.rows, sizeof(double) * call.channels, predict_scratch_bytes(call)});
    TileMover mover(context);
    const ChunkedJones chunks(mover, context, "predict_vis", call.channels, 16, parts.bytes(), chunk);
    auto* const baselines = parts.at<Baseline>(chunks.own_memory(), 0);
    auto* const totals = parts.at<double>(chunks.own_memory(), 1);
    const Mark start = mover.compute(
        {}, [&](cudaStream_t stream) { transfer(baselines, call.baselines, sizeof(Baseline) * call.rows, stream); });
    const Mark done = chunks.run(start, [&](PredictCall part, Index number, cudaStream_t stream) {
      part.baselines = baselines;
      part.chi_squared = call.chi_squared != nullptr ? totals + number : nullptr;
      return launch_predict(part, parts.at<std::byte>(chunks.own_memory(), 2), stream);
    });
    if (call.chi_squared != nullptr) {
      sums.resize(chunks.count());
      mover.compute({done},
                    [&](cudaStream_t stream) { transfer(sums.data(), totals, sizeof(double) * sums.size(), stream); });
    }
    mover.finish();
  }
  if (call.chi_squared != nullptr) {
    *call.chi_squared = std::accumulate(sums.begin(), sums.end(), 0.0);
  }
}

}  // namespace shoal::detail::cuda
