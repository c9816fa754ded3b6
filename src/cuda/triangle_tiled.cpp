// A TriangleCall of any size: a kernel for the product, after substitutions that invert the factor of a `cho_inverse`.
#include <algorithm>
#include <utility>
#include <vector>

#include "core/blocks.hpp"
#include "core/executor.hpp"
#include "cuda/kernels.hpp"
#include "cuda/runtime.hpp"
#include "cuda/solvers.hpp"
#include "cuda/triangle.hpp"
#include "cuda/vendor.hpp"

namespace shoal::detail::cuda {
namespace {

template <algo::Number S>
class TiledTriangle final : public Solver {
 public:
  TiledTriangle(const Context& context, const Problem& problem, bool by_blocks)
      : device_(context.device()),
        limits_(limits_of(device_)),
        by_blocks_(by_blocks),
        n_(problem.n),
        inverts_(problem.operation == Operation::cho_inverse),
        width_(n_ < 1024 ? n_ : divide_up(n_, 8 * 128) * 128) {
    const Index member_bytes =
        4 * (TileBoard::counters_per_member(n_) + 1) + (inverts_ ? n_ * n_ * Index{sizeof(S)} : 0);
    // The substitutions may need twice as much again.
    const Index most = std::clamp<Index>(workspace_limit / 4 / member_bytes, 1, longest_grid_column);
    chunk_ = even_share(problem.batch, most);
    const Context on_device = Context::cuda(context.stream(), device_);
    for (Index end = n_; inverts_ && end > 0; end -= width_) {
      const Problem columns{Operation::solve_triangular, problem.type, chunk_, end, std::min(width_, end)};
      substitutions_.push_back(make_plan(on_device, columns, {}).solver);
      substitution_bytes_ = std::max(substitution_bytes_, substitutions_.back()->workspace_bytes());
    }
  }

  [[nodiscard]] std::size_t workspace_bytes() const override {
    return by_blocks_ && !inverts_ ? 0 : layout(chunk_).bytes();
  }
  [[nodiscard]] bool capturable() const override { return std::ranges::all_of(substitutions_, &Solver::capturable); }

  void run(const Call& any, std::byte* workspace, cudaStream_t stream) const override {
    const DeviceScope scope(device_);
    if (!capturable()) {
      require_no_capture(stream);
    }
    for_each_chunk(std::get<TriangleCall>(any), chunk_, [&](TriangleCall call) {
      if (by_blocks_ && !inverts_) {
        check(launch_triangle_block<S>(call, nullptr, limits_, stream), "launching a kernel");
        return;
      }
      const Parts parts = layout(call.a.batch);
      check(cudaMemsetAsync(workspace, 0, parts.offset(inverse_part), stream), "clearing the workspace");
      if (inverts_) {
        call.a = invert(call.a, parts, workspace, stream);
      }
      const TileBoard board{parts.at<Status>(workspace, status_part), parts.at<int>(workspace, counter_part)};
      check(by_blocks_ ? launch_triangle_block<S>(call, board.statuses, limits_, stream)
                       : launch_triangle_tiles<S>(call, board, limits_.shared_limit, stream),
            "launching a kernel");
    });
  }

 private:
  enum Part : std::uint8_t { status_part, counter_part, identity_part, inverse_part, substitution_part };
  using Parts = AlignedParts<5>;

  [[nodiscard]] Parts layout(Index count) const {
    const std::size_t column_bytes = inverts_ ? sizeof(S) * n_ : 0;
    return Parts({sizeof(Status) * count, sizeof(int) * (1 + count * TileBoard::counters_per_member(n_)),
                  2 * column_bytes, column_bytes * n_ * count, substitution_bytes_});
  }

  /// Solves L^T X^T = I, for the reason that `algo::invert_row` gives. The first rows of X depend only on those of L.
  /// The first substitution sees all of L and gives the statuses; if a later one fails, its NaNs fail the product.
  Operand invert(const Operand& factor, const Parts& parts, std::byte* workspace, cudaStream_t stream) const {
    const Index count = factor.batch;
    // Entry (i, j) is entry i - j of a vector of zeros, with a one in its middle.
    Operand identity = dense_operand(parts.at<S>(workspace, identity_part) + n_, factor.type, 1, 1, 1);
    check(launch_fill(identity, 1, stream), "launching a kernel");
    identity.col_stride = -1;
    identity.axes[0] = {count, 0};
    Operand inverse = dense_operand(parts.at<S>(workspace, inverse_part), factor.type, count, n_, n_);
    Operand statuses =
        as_output(dense_operand(parts.at<Status>(workspace, status_part), ElementType::int32, count, 1, 1));
    for (Index end = n_; end > 0; end -= width_) {
      const Index cols = std::min(width_, end);
      const LinearCall call{.operation = Operation::solve_triangular,
                            .a = block_of(factor.transposed(), 0, 0, end, end),
                            .b = block_of(identity, 0, end - cols, end, cols),
                            .x = as_output(block_of(inverse.transposed(), 0, end - cols, end, cols)),
                            .status = std::exchange(statuses, {})};
      substitutions_.at((n_ - end) / width_)
          ->run(slice(call, 0, count), parts.at<std::byte>(workspace, substitution_part), stream);
    }
    inverse.region = factor.region;
    inverse.classify();
    return inverse;
  }

  int device_;
  DeviceLimits limits_;
  bool by_blocks_;  ///< Whether a block or cluster takes a whole matrix, and needs no TileBoard.
  Index n_;
  bool inverts_;
  Index width_;  ///< Rows of the inverse at a time.
  Index chunk_ = 1;
  std::vector<std::unique_ptr<Solver>> substitutions_;
  std::size_t substitution_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Solver> make_tiled_triangle(const Context& context, const Problem& problem, Route route) {
  return with_number(problem.type, [&]<class S>(S) -> std::unique_ptr<Solver> {
    return std::make_unique<TiledTriangle<S>>(context, problem, route == Route::cuda_block);
  });
}

}  // namespace shoal::detail::cuda
