// matmul by BLAS. An operand that it cannot take where it lies goes through a buffer, a block at a time.
#include "core/blas_layout.hpp"
#include "core/problem_size.hpp"
#include "cpu/member_io.hpp"
#include "cpu/vendor_solvers.hpp"

namespace shoal::detail {
namespace {

template <algo::Number S>
class BlasProduct {
 public:
  explicit BlasProduct(const Problem& problem)
      : side_(clipped(size_of(problem), 0, largest_block)),
        parts_({sizeof(S) * side_ * side_, sizeof(S) * side_ * side_, sizeof(S) * side_ * side_}) {}

  [[nodiscard]] std::size_t scratch_bytes() const { return parts_.bytes(); }

  void run(const ProductCall& given, Index begin, Index end, std::byte* scratch) const {
    const ProductCall call = by_columns(given);
    const Side left{call.a, call.conjugate_a, parts_.at<S>(scratch, 0)};
    const Side right{call.b, call.conjugate_b, parts_.at<S>(scratch, 1)};
    const Side result{call.c, false, parts_.at<S>(scratch, 2)};
    if (left.layout && right.layout && result.layout && call.a.cols > 0) {
      const Patch whole = Patch::whole(call.c);
      for (Index b = begin; b < end; ++b) {
        lapack::gemm(left.transform(), right.transform(), whole.rows, whole.cols, static_cast<int>(call.a.cols),
                     rounded<S>(call.alpha), left.in_place(b), right.in_place(b), rounded<S>(call.beta),
                     result.in_place(b));
      }
      return;
    }
    for (Index b = begin; b < end; ++b) {
      multiply_blocks(call, left, right, result, b);
    }
  }

 private:
  static constexpr int largest_block = 384;

  struct Side {
    const Operand& operand;
    bool conjugate;
    S* buffer;
    std::optional<BlasLayout> layout = blas_layout(operand, conjugate);

    [[nodiscard]] char transform() const { return layout ? layout->transform : 'N'; }

    [[nodiscard]] SHOAL_INLINE lapack::Matrix<S> in_place(Index b, Index row = 0, Index col = 0) const {
      return {&operand.at<S>(b, row, col), layout->pitch};  // NOLINT(bugprone-unchecked-optional-access)
    }

    [[nodiscard]] lapack::Matrix<S> block(Index b, Patch patch) const {
      if (layout) {
        return in_place(b, patch.row, patch.col);
      }
      if (operand.read) {
        for_each_element(operand, b, patch, buffer, patch.rows,
                         [&](S element, S& to) { to = conjugate ? algo::conj(element) : element; });
      }
      return {buffer, std::max(patch.rows, 1)};
    }
  };

  void multiply_blocks(const ProductCall& call, const Side& left, const Side& right, const Side& result,
                       Index b) const {
    for (Index col = 0; col < call.c.cols; col += side_) {
      for (Index row = 0; row < call.c.rows; row += side_) {
        const Patch patch{clipped(call.c.rows, row, side_), clipped(call.c.cols, col, side_), row, col};
        const lapack::Matrix<S> c = result.block(b, patch);
        for (Index k = 0; k == 0 || k < call.a.cols; k += side_) {
          const int depth = clipped(call.a.cols, k, side_);
          lapack::gemm(left.transform(), right.transform(), patch.rows, patch.cols, depth, rounded<S>(call.alpha),
                       left.block(b, {patch.rows, depth, row, k}), right.block(b, {depth, patch.cols, k, col}),
                       k == 0 ? rounded<S>(call.beta) : algo::one<S>(), c);
        }
        if (!result.layout) {
          store_member(call.c, b, patch, c.data, c.pitch);
        }
      }
    }
  }

  int side_;
  AlignedParts<3> parts_;
};

}  // namespace

template <>
std::unique_ptr<Solver> make_vendor_solver<ProductCall>(const Problem& problem, bool vendor_threads, int threads) {
  return make_one_by_one<ProductCall, BlasProduct>(problem, vendor_threads, threads);
}

}  // namespace shoal::detail
