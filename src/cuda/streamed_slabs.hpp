// What the operations that stream a triangle through the GPU share. A slab is some columns of it, at their full height.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/host_copy.hpp"
#include "core/linear_call.hpp"
#include "core/routing.hpp"
#include "cuda/block_steps.hpp"
#include "cuda/device_block.hpp"
#include "cuda/tile_mover.hpp"

namespace shoal::detail::cuda {

/// One for each of upload, computation and download.
inline constexpr Index slab_slots = 3;

inline Operand with_region(Operand x, Region region) {
  x.region = region;
  return x;
}

/// Gives every part of each entry in the region of one matrix this value.
inline void fill_on_host(const Operand& x, double value, int threads) {
  with_number(x.type, [&]<class S>(S) {
    const S number = rounded<S>({value, value});
    Operand same = dense_operand(&number, x.type, 1, x.rows, x.cols);
    same.row_stride = same.col_stride = 0;
    copy_on_host(with_region(same, x.region), x, threads);
  });
}

/// The GPU's memory for one call: slots for the slabs that pass, and the rest for columns that stay.
class StreamedMemory {
 public:
  /// At most `kept_columns` are of use, and the work needs `scratch_bytes(width)` besides.
  template <class ScratchBytes>
  StreamedMemory(TileMover& mover, const Context& context, const Problem& problem, Index kept_columns,
                 ScratchBytes scratch_bytes) {
    const Index size = size_of(problem.type);
    const auto available = static_cast<Index>(available_bytes(context));
    // Wider slabs multiply faster, but each column that stays saves traffic, and many slabs overlap better.
    width_ = std::clamp<Index>(std::min(available / (16 * problem.n * size), problem.n / 8) / 32 * 32, 32, 1024);
    slot_bytes_ = aligned_size((problem.n + width_) * width_ * size);
    const auto parts_for = [&](Index kept) {
      return Parts(
          {sizeof(Verdict), scratch_bytes(width_), slab_slots * slot_bytes_, static_cast<std::size_t>(kept * size)});
    };
    const Index spare = available - static_cast<Index>(parts_for(0).bytes() + workspace_alignment);
    // What is free cannot all be had, and the vendors' libraries allocate some too.
    const Index usable = available == static_cast<Index>(context.offload().memory_budget) ? spare : spare / 8 * 7;
    kept_elements_ = std::clamp(usable / size, problem.n * std::min(width_, kept_columns), problem.n * kept_columns);
    parts_ = parts_for(kept_elements_);
    memory_ = mover.allocate(parts_.bytes(), describe(problem));
  }

  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] Index kept_elements() const { return kept_elements_; }
  [[nodiscard]] Verdict* verdict() const { return parts_.at<Verdict>(memory_, 0); }
  [[nodiscard]] std::byte* scratch() const { return parts_.at<std::byte>(memory_, 1); }
  /// It has room for `width` more rows than a slab has.
  [[nodiscard]] std::byte* slot(Index step) const {
    return parts_.at<std::byte>(memory_, 2) + step % slab_slots * slot_bytes_;
  }
  [[nodiscard]] std::byte* kept() const { return parts_.at<std::byte>(memory_, 3); }

 private:
  using Parts = AlignedParts<4>;

  Index width_ = 0;
  std::size_t slot_bytes_ = 0;
  Index kept_elements_ = 0;
  Parts parts_{{}};
  std::byte* memory_ = nullptr;
};

/// Runs `upload(step, after)` ahead of `work(step, after)`; both return their last mark. The result follows them all.
template <class Upload, class Work>
Mark stream_slabs(TileMover& mover, Index steps, const Mark& start, Upload upload, Work work) {
  Marks latest(slab_slots, start);
  for (Index step = 0, uploaded = 0; step < steps; ++step) {
    for (; uploaded < std::min(step + slab_slots, steps); ++uploaded) {
      latest[uploaded % slab_slots] = upload(uploaded, latest[uploaded % slab_slots]);
    }
    latest[step % slab_slots] = work(step, latest[step % slab_slots]);
  }
  return mover.compute(latest, [](cudaStream_t /*stream*/) {});
}

/// Calls `solve(member, start)`, which returns its last mark, for each member of a call on the host, and finishes the
/// member by the verdict: a failure puts NaN in that region of its `x`.
template <class Specific, class Solve>
void stream_members(TileMover& mover, const Context& context, const StreamedMemory& memory, const Specific& call,
                    Region result, Solve solve) {
  for (Index b = 0; b < call.a.batch; ++b) {
    const Specific member = slice(call, b, 1);
    const Mark cleared = mover.compute({}, [&](cudaStream_t stream) {
      check(cudaMemsetAsync(memory.verdict(), 0, sizeof(Verdict), stream), "clearing the workspace");
    });
    Verdict verdict{};
    mover.compute({solve(member, cleared)},
                  [&](cudaStream_t stream) { transfer(&verdict, memory.verdict(), sizeof(verdict), stream); });
    const Status status =
        algo::status_of<float>({verdict.nonfinite == 0, verdict.failed == 0, failure_of(call.operation)});
    if (member.status.present()) {
      member.status.template at<Status>(0) = status;
    }
    if (status != Status::ok && member.x.present()) {
      fill_on_host(with_region(member.x, result), NAN, context.threads());
    }
  }
  mover.finish();
}

}  // namespace shoal::detail::cuda
