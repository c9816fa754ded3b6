// cholesky, cho_solve and solve_triangular on large matrices, a member at a time, where they lie.
#include "core/linear_call.hpp"
#include "cuda/block_cholesky.hpp"
#include "cuda/block_steps.hpp"
#include "cuda/few_columns.hpp"
#include "cuda/lease.hpp"
#include "cuda/solvers.hpp"

namespace shoal::detail::cuda {
namespace {

/// The first member of an operand as a block: itself, or room from the pool if BLAS cannot take its layout.
class Place {
 public:
  Place(const Operand& x, cudaStream_t stream) : stream_(stream), own_(device_block(x)) {
    if (!own_) {
      room_ = allocate_async(x.rows * x.cols * size_of(x.type), stream);
    }
    block_ = own_.value_or(DeviceBlock::dense(room_, x.type, x.rows, x.cols, x.by_rows));
  }
  Place(const Place&) = delete;
  Place& operator=(const Place&) = delete;
  ~Place() {
    if (room_ != nullptr) {
      cudaFreeAsync(room_, stream_);
    }
  }

  [[nodiscard]] bool is_copy() const { return !own_; }
  [[nodiscard]] const DeviceBlock& block() const { return block_; }

 private:
  cudaStream_t stream_;
  std::optional<DeviceBlock> own_;
  std::byte* room_ = nullptr;
  DeviceBlock block_{};
};

/// The workspace starts with a Verdict.
class LargeSolver : public Solver {
 public:
  explicit LargeSolver(int device) : device_(device) {}

  [[nodiscard]] std::size_t workspace_bytes() const final { return workspace_alignment + scratch_bytes(); }

  void run(const Call& any, std::byte* workspace, cudaStream_t stream) const final {
    const DeviceScope scope(device_);
    require_no_capture(stream);
    // A GPU too full for cuBLAS must refuse before anything is written. The handles then wait among the idle ones.
    {
      const Lease<Cublas> first(device_);
      const Lease<Cublas> second(device_);
    }
    const auto& call = std::get<LinearCall>(any);
    auto* const verdict = reinterpret_cast<Verdict*>(workspace);
    for (Index b = 0; b < call.a.batch; ++b) {
      const LinearCall member = slice(call, b, 1);
      check(cudaMemsetAsync(verdict, 0, sizeof(Verdict), stream), "clearing the workspace");
      run_member(member, verdict, workspace + workspace_alignment, stream);
      finish_matrix(member, verdict, stream);
    }
  }

 protected:
  [[nodiscard]] int device() const { return device_; }

 private:
  [[nodiscard]] virtual std::size_t scratch_bytes() const = 0;
  virtual void run_member(const LinearCall& call, Verdict* verdict, std::byte* scratch, cudaStream_t stream) const = 0;

  int device_;
};

class LargeCholesky final : public LargeSolver {
 public:
  LargeCholesky(int device, const Problem& problem) : LargeSolver(device), cholesky_(device, problem.n) {}

 private:
  [[nodiscard]] std::size_t scratch_bytes() const override { return cholesky_.workspace_bytes(); }

  void run_member(const LinearCall& call, Verdict* verdict, std::byte* scratch, cudaStream_t stream) const override {
    const Place place(call.x, stream);
    const Operand factor = place.block().operand(call.a.region);
    const bool zero_rest = call.x.region.side == 0;
    const auto source = device_block(call.a);
    const bool is_there = source && source->data == place.block().data && !zero_rest;
    copy_matrix(call.a, is_there ? Operand{} : factor,
                {.real_diagonal = true, .zero_rest = zero_rest, .nonfinite = &verdict->nonfinite}, stream);
    cholesky_.run(place.block(), &verdict->failed, scratch, stream);
    if (place.is_copy()) {
      copy_matrix(factor, call.x, {.zero_rest = zero_rest}, stream);
    }
  }

  BlockCholesky cholesky_;
};

class LargeSubstitution final : public LargeSolver {
 public:
  LargeSubstitution(int device, const Problem& problem)
      : LargeSolver(device), problem_(problem), shared_limit_(limits_of(device).shared_limit) {}

 private:
  /// cuBLAS cannot take a diagonal that is kept apart, so it gets copies of the diagonal blocks, of this size.
  static constexpr Index leaf = 1024;

  [[nodiscard]] bool has_few_columns() const { return problem_.columns <= few_columns_limit; }

  [[nodiscard]] std::size_t scratch_bytes() const override {
    const Index side = std::min(problem_.n, leaf);
    return has_few_columns() ? few_columns_workspace(problem_.type, problem_.n, problem_.columns)
                             : side * side * size_of(problem_.type);
  }

  void run_member(const LinearCall& call, Verdict* verdict, std::byte* scratch, cudaStream_t stream) const override {
    if (const Operand pivots = call.a.region.gap == 0 ? diagonal_of(call.a) : call.diagonal; pivots.present()) {
      check_pivots(pivots, &verdict->failed, stream);
    }
    if (call.x.present()) {
      solve(call, verdict, scratch, stream);
    }
    // What is not finite in A has spoilt X or a pivot. So only a failure needs a second pass, to name its cause.
    const CopyOptions screen{.nonfinite = &verdict->nonfinite,
                             .only_if = call.x.present() ? &verdict->failed : nullptr};
    copy_matrix(call.a, {}, screen, stream);
    copy_matrix(call.diagonal, {}, screen, stream);
  }

  void solve(const LinearCall& call, Verdict* verdict, std::byte* scratch, cudaStream_t stream) const {
    const Place matrix(call.a, stream);
    const Place columns(call.x, stream);
    const DeviceBlock& x = columns.block();
    if (matrix.is_copy()) {
      copy_matrix(call.a, matrix.block().operand(), {}, stream);
    }
    // Where BLAS would have to conjugate A without transposing it, the conjugate system is solved.
    const bool twice = call.operation == Operation::cho_solve;
    const bool flipped =
        is_complex(x.type) && (matrix.block().by_rows == x.by_rows ? call.conjugate : twice && !call.conjugate);
    const TriangularBlock a{call.conjugate != flipped ? matrix.block().conjugated() : matrix.block(),
                            call.a.region.side > 0 ? Triangle::lower : Triangle::upper,
                            call.a.region.gap != 0 && !call.diagonal.present()};
    copy_matrix(call.b, x.operand(), {.conjugate = flipped, .nonfinite = &verdict->nonfinite}, stream);
    substitute(a, call.diagonal, x, scratch, stream);
    if (twice) {
      substitute({a.block.adjoint(), other(a.triangle)}, {}, x, scratch, stream);
    }
    copy_matrix(x.operand(), flipped || columns.is_copy() ? call.x : Operand{},
                {.conjugate = flipped, .nonfinite = &verdict->failed}, stream);
  }

  void substitute(const TriangularBlock& a, const Operand& diagonal, const DeviceBlock& x, std::byte* scratch,
                  cudaStream_t stream) const {
    if (has_few_columns()) {
      substitute_few_columns(a, diagonal, x, shared_limit_, scratch, stream);
    } else if (diagonal.present()) {
      substitute_by_halves(a, diagonal, x, 0, x.rows, scratch, stream);
    } else {
      Lease<Cublas>(device())->trsm(Side::left, a, 1, x, stream);
    }
  }

  /// For the unknowns from `first` on, `count` of them, when all earlier ones have been subtracted.
  void substitute_by_halves(const TriangularBlock& a, const Operand& diagonal, const DeviceBlock& x, Index first,
                            Index count, std::byte* scratch, cudaStream_t stream) const {
    const bool lower = a.triangle == Triangle::lower;
    if (count <= leaf) {
      DeviceBlock copy = DeviceBlock::dense(scratch, x.type, count, count, a.block.by_rows);
      copy.conjugate = a.block.conjugate;
      const Operand given = a.block.block(first, first, count, count).operand({lower ? 1 : -1, 1});
      copy_matrix(given, copy.operand(), {.zero_rest = true}, stream);
      copy_matrix(part_of_vector(diagonal, first, count), diagonal_of(copy.operand()), {}, stream);
      Lease<Cublas>(device())->trsm(Side::left, {copy, a.triangle}, 1, x.block(first, 0, count, x.cols), stream);
      return;
    }
    const Index top = divide_up(count, 2 * leaf) * leaf;
    const auto [early, early_count, late, late_count] =
        lower ? std::array{first, top, first + top, count - top} : std::array{first + top, count - top, first, top};
    substitute_by_halves(a, diagonal, x, early, early_count, scratch, stream);
    Lease<Cublas>(device())->gemm(-1, a.block.block(late, early, late_count, early_count),
                                  x.block(early, 0, early_count, x.cols), 1, x.block(late, 0, late_count, x.cols),
                                  stream);
    substitute_by_halves(a, diagonal, x, late, late_count, scratch, stream);
  }

  static Operand part_of_vector(Operand x, Index first, Index count) {
    if (x.kind == Operand::Kind::field) {
      x.data = static_cast<const void*>(static_cast<const void* const*>(x.data) + first * x.row_stride);
    } else {
      x.origin += first * x.row_stride;
    }
    x.rows = count;
    return x;
  }

  Problem problem_;
  int shared_limit_;
};

}  // namespace

std::unique_ptr<Solver> make_large_linear(const Context& context, const Problem& problem) {
  const DeviceScope scope(context.device());
  require_no_capture(context.stream());
  if (problem.operation == Operation::cholesky) {
    return std::make_unique<LargeCholesky>(context.device(), problem);
  }
  return std::make_unique<LargeSubstitution>(context.device(), problem);
}

}  // namespace shoal::detail::cuda
