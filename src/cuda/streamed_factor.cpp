// lauum and cholesky of a matrix on the host, in however little of the GPU's memory.
//
// Both go from left to right with a panel of columns that stays on the GPU, and stream past it the slabs from its first
// column to the matrix's last. The panel is made of the first of these. Only the lower triangle crosses the bus, less
// of it for each panel, and the panels widen as they get shorter.
#include "core/host_copy.hpp"
#include "cuda/block_cholesky.hpp"
#include "cuda/cublas.hpp"
#include "cuda/solvers.hpp"
#include "cuda/streamed_slabs.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr Region lower{1, 0};

/// A slab on the GPU, from the diagonal down, beside the same rows of the panel.
struct Slab {
  Index first;        ///< Its first row and column in the matrix.
  Index panel_first;  ///< The panel's first column.
  DeviceBlock block;
  DeviceBlock panel;  ///< Up to the slab's last column, if the slab is part of it.
  bool in_panel;
  std::byte* spare;  ///< Room for as many rows of the panel as the slab has columns.
};

/// `source(panel_first)` is the matrix to read, and `work(slab, after)` returns its last mark.
template <class Source, class Work>
Mark sweep(TileMover& mover, const StreamedMemory& memory, Mark done, Source source, Work work) {
  const Operand model = source(0);
  const Index n = model.rows;
  const Index width = memory.width();
  for (Index left = 0, right = 0; left < n; left = right) {
    const Index room = memory.kept_elements() / (n - left);
    right = room >= n - left ? n : left + room / width * width;
    const auto panel = DeviceBlock::dense(memory.kept(), model.type, n - left, right - left, model.prefers_rows());
    const auto slab = [&](Index step) {
      const Index first = left + step * width;
      const Index cols = std::min(width, n - first);
      const bool in_panel = first < right;
      const DeviceBlock rows = panel.block(first - left, 0, n - first, std::min(first + cols, right) - left);
      const DeviceBlock block = in_panel
                                    ? rows.block(0, first - left, n - first, cols)
                                    : DeviceBlock::dense(memory.slot(step), model.type, n - first, cols, panel.by_rows);
      return Slab{first, left, block, rows, in_panel, memory.slot(step) + (n - first) * cols * size_of(model.type)};
    };
    done = stream_slabs(
        mover, divide_up(n - left, width), done,
        [&](Index step, const Mark& after) {
          const Slab s = slab(step);
          return mover.upload(block_of(source(left), s.first, s.first, s.block.rows, s.block.cols), s.block.operand(),
                              {after});
        },
        [&](Index step, const Mark& after) { return work(slab(step), after); });
  }
  return done;
}

/// Slab^H panel is the product's block in the slab's columns as rows, and the panel's as columns. No later panel reads
/// what it replaces.
void stream_lauum(const Context& context, const Problem& problem, const TriangleCall& whole) {
  TileMover mover(context);
  const StreamedMemory memory(mover, context, problem, problem.n, [](Index /*width*/) { return std::size_t{0}; });
  const Lease<Cublas> cublas(context.device());
  stream_members(
      mover, context, memory, whole, {whole.opposite ? -1 : 1}, [&](const TriangleCall& call, const Mark& start) {
        const Region rest{call.opposite ? 1 : -1, 1};
        const bool in_place =
            with_number(problem.type, [&]<class S>(S) { return &call.a.at<S>(0) == &call.x.at<S>(0); });
        if (call.copies_rest() && !in_place) {
          copy_on_host(with_region(call.a, rest), with_region(call.x, rest), context.threads());
        }
        const Operand x = with_region(call.opposite ? call.x.transposed() : call.x, lower);
        const auto multiply = [&](const Slab& s, const Mark& after) {
          const Index rows = s.block.cols;
          const Index cols = s.panel.cols;
          const auto product = DeviceBlock::dense(s.spare, problem.type, rows, cols, s.block.by_rows != call.opposite);
          const Mark computed = mover.compute({after}, [&](cudaStream_t stream) {
            copy_matrix(s.block.operand(lower), s.block.operand(),
                        {.zero_rest = true, .nonfinite = &memory.verdict()->nonfinite}, stream);
            if (call.opposite) {
              cublas->gemm(1, s.panel.adjoint(), s.block, 0, product.transposed(), stream);
            } else {
              cublas->gemm(1, s.block.adjoint(), s.panel, 0, product, stream);
            }
            if (s.in_panel) {
              const Operand corner = product.block(0, cols - rows, rows, rows).operand();
              copy_matrix(corner, corner, {.real_diagonal = true}, stream);
            }
            copy_matrix(product.operand(), {}, {.nonfinite = &memory.verdict()->failed}, stream);
          });
          return mover.download(product.operand(), block_of(x, s.first, s.panel_first, rows, cols), {computed});
        };
        return sweep(mover, memory, start, [&](Index /*panel_first*/) { return with_region(call.a, lower); }, multiply);
      });
}

/// A slab loses the products of the panel's finished columns, is finished itself if it is in the panel, and goes back.
void stream_cholesky(const Context& context, const Problem& problem, const LinearCall& whole) {
  TileMover mover(context);
  std::optional<BlockCholesky> corner_cholesky;
  const StreamedMemory memory(mover, context, problem, problem.n, [&](Index width) {
    return corner_cholesky.emplace(context.device(), width).workspace_bytes();
  });
  const Lease<Cublas> cublas(context.device());
  stream_members(mover, context, memory, whole, whole.x.region, [&](const LinearCall& call, const Mark& start) {
    const Operand x = with_region(call.x, lower);
    const auto eliminate = [&](const Slab& s, const Mark& after) {
      const Index rows = s.block.rows;
      const Index cols = s.block.cols;
      const Mark computed = mover.compute({after}, [&](cudaStream_t stream) {
        if (s.panel_first == 0) {
          copy_matrix(s.block.operand(lower), s.block.operand(),
                      {.real_diagonal = true, .nonfinite = &memory.verdict()->nonfinite}, stream);
        }
        const DeviceBlock finished = s.panel.block(0, 0, rows, s.panel.cols - (s.in_panel ? cols : 0));
        cublas->gemm(-1, finished, finished.block(0, 0, cols, finished.cols).adjoint(), 1, s.block, stream);
        if (s.in_panel) {
          const DeviceBlock corner = s.block.block(0, 0, cols, cols);
          corner_cholesky->run(corner, &memory.verdict()->failed, memory.scratch(), stream);
          cublas->trsm(Side::right, {corner.adjoint(), Triangle::upper}, 1, s.block.block(cols, 0, rows - cols, cols),
                       stream);
        }
      });
      return mover.download(s.block.operand(), block_of(x, s.first, s.first, rows, cols), {computed});
    };
    const Mark done =
        sweep(mover, memory, start, [&](Index panel_first) { return panel_first == 0 ? call.a : x; }, eliminate);
    if (call.x.region.side == 0) {
      fill_on_host(with_region(call.x, {-1, 1}), 0, context.threads());
    }
    return done;
  });
}

}  // namespace

void stream_factor(const Context& context, const Problem& problem, const Call& call) {
  if (problem.operation == Operation::lauum) {
    stream_lauum(context, problem, std::get<TriangleCall>(call));
  } else {
    stream_cholesky(context, problem, std::get<LinearCall>(call));
  }
}

}  // namespace shoal::detail::cuda
