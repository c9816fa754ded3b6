// solve_triangular and cho_solve with a triangle on the host, in however little of the GPU's memory. As many right-hand
// sides as fit stay there, and the triangle streams past them in slabs.
#include "cuda/cublas.hpp"
#include "cuda/solvers.hpp"
#include "cuda/streamed_slabs.hpp"

namespace shoal::detail::cuda {
namespace {

class StreamedSubstitution {
 public:
  StreamedSubstitution(const Context& context, const Problem& problem)
      : context_(context),
        mover_(context),
        memory_(mover_, context, problem, std::max<Index>(problem.columns, 1),
                [&](Index /*width*/) { return static_cast<std::size_t>(problem.n * size_of(problem.type)); }),
        cublas_(context.device()),
        n_(problem.n),
        columns_(problem.columns),
        diagonal_(DeviceBlock::dense(memory_.scratch(), problem.type, n_, 1)) {}

  void run(const LinearCall& whole) {
    stream_members(mover_, context_, memory_, whole, {}, [&](const LinearCall& call, Mark done) {
      if (call.diagonal.present()) {
        done = mover_.upload(call.diagonal, diagonal_.operand(), {done});
      }
      // Without right-hand sides the triangle still passes once, for its status.
      const Index room = memory_.kept_elements() / n_;
      for (Index first = 0; first == 0 || first < columns_; first += room) {
        const auto x = DeviceBlock::dense(memory_.kept(), call.a.type, n_, std::min(room, columns_ - first),
                                          call.b.prefers_rows());
        if (!x.empty()) {
          done = mover_.compute({mover_.upload(block_of(call.b, 0, first, n_, x.cols), x.operand(), {done})},
                                [&](cudaStream_t stream) { screen(x, &memory_.verdict()->nonfinite, stream); });
        }
        LinearCall pass = call;
        pass.x = block_of(call.x, 0, first, n_, x.cols);
        if (call.operation == Operation::cho_solve) {
          done = substitute(pass, x, false, done);
          pass.a = call.a.transposed();
          pass.conjugate = !call.conjugate;
        }
        done = substitute(pass, x, true, done);
      }
      return done;
    });
  }

 private:
  static void screen(const DeviceBlock& x, int* flag, cudaStream_t stream) {
    if (!x.empty()) {
      copy_matrix(x.operand(), {}, {.nonfinite = flag}, stream);
    }
  }

  /// A slab's corner on the diagonal solves for some rows of X, and its remainder takes them out of the rows to come.
  Mark substitute(const LinearCall& call, const DeviceBlock& x, bool is_last, const Mark& start) {
    const bool lower = call.a.region.side > 0;
    const Index steps = divide_up(n_, memory_.width());
    struct Slab {
      Index first;  ///< Column.
      Index top;
      Operand on_host;
      DeviceBlock block;
    };
    const auto slab = [&](Index step) {
      const Index first = (lower ? step : steps - 1 - step) * memory_.width();
      const Index cols = std::min(memory_.width(), n_ - first);
      const Index top = lower ? first : 0;
      const Index rows = lower ? n_ - first : first + cols;
      return Slab{first, top, block_of(call.a, top, first, rows, cols),
                  DeviceBlock::dense(memory_.slot(step), x.type, rows, cols, call.a.prefers_rows())};
    };
    const auto upload = [&](Index step, const Mark& after) {
      return mover_.upload(slab(step).on_host, slab(step).block.operand(), {after});
    };
    return stream_slabs(mover_, steps, start, upload, [&](Index step, const Mark& after) {
      const Slab s = slab(step);
      const Index cols = s.block.cols;
      const DeviceBlock solved = x.block(s.first, 0, cols, x.cols);
      const Mark computed = mover_.compute({after}, [&](cudaStream_t stream) {
        const CopyOptions as_meant{.conjugate = call.conjugate, .nonfinite = &memory_.verdict()->nonfinite};
        copy_matrix(s.block.operand(s.on_host.region), s.block.operand(), as_meant, stream);
        const DeviceBlock corner = s.block.block(s.first - s.top, 0, cols, cols);
        if (call.diagonal.present()) {
          copy_matrix(diagonal_.block(s.first, 0, cols, 1).operand(), diagonal_of(corner.operand()), as_meant, stream);
        }
        const bool unit = call.a.region.gap != 0 && !call.diagonal.present();
        if (!unit) {
          check_pivots(diagonal_of(corner.operand()), &memory_.verdict()->failed, stream);
        }
        cublas_->trsm(Side::left, {corner, lower ? Triangle::lower : Triangle::upper, unit}, 1, solved, stream);
        screen(solved, &memory_.verdict()->failed, stream);
        const Index rest = s.block.rows - cols;
        cublas_->gemm(-1, s.block.block(lower ? cols : 0, 0, rest, cols), solved, 1,
                      x.block(lower ? s.first + cols : 0, 0, rest, x.cols), stream);
      });
      return is_last && !x.empty()
                 ? mover_.download(solved.operand(), block_of(call.x, s.first, 0, cols, x.cols), {computed})
                 : computed;
    });
  }

  Context context_;
  TileMover mover_;
  StreamedMemory memory_;
  Lease<Cublas> cublas_;
  Index n_;
  Index columns_;
  DeviceBlock diagonal_;
};

}  // namespace

void stream_substitution(const Context& context, const Problem& problem, const Call& call) {
  StreamedSubstitution(context, problem).run(std::get<LinearCall>(call));
}

}  // namespace shoal::detail::cuda
