// matmul for sides up to 32, with a warp to each 16 x 16 tile of the result. The factors go from memory straight into
// the tensor cores' fragments. This header also compiles for the host, where the tests run it.
#pragma once

#include "cuda/direct_views.hpp"
#include "cuda/stage.hpp"
#include "cuda/tile_sums.hpp"

namespace shoal::detail::cuda {

template <algo::Number S, class View>
struct DirectProduct {
  explicit DirectProduct(const ProductCall& call)
      : a(View::template of<S>(call.a)),
        b(View::template of<S>(call.b)),
        c(View::template of<S>(call.c)),
        batch(static_cast<int>(call.c.batch)),
        rows(static_cast<int>(call.c.rows)),
        cols(static_cast<int>(call.c.cols)),
        inner(static_cast<int>(call.a.cols)),
        conjugate_a(call.conjugate_a),
        conjugate_b(call.conjugate_b),
        scaled(call.is_scaled()),
        adds(call.c.read),
        alpha(rounded<S>(call.alpha)),
        beta(rounded<S>(call.beta)) {}

  [[nodiscard]] int tiles() const { return (rows > tile_side ? 2 : 1) * (cols > tile_side ? 2 : 1); }

  /// Beyond the result a tile repeats the last row or column, and drops those sums.
  SHOAL_INLINE void multiply(int member, int tile, int lane) const {
    const int top = (cols > tile_side ? tile / 2 : tile) * tile_side;
    const int first = (cols > tile_side ? tile % 2 : 0) * tile_side;
    const auto within = [](int k, int count) SHOAL_INLINE_LAMBDA { return k < count ? k : count - 1; };
    TileSums<S, tile_side> sums = {};
    SHOAL_NO_UNROLL
    for (int start = 0; start < inner; start += tile_side) {
      LeftTile<S> left;
      RightTile<S> right;
      SHOAL_UNROLL
      for (int k = 0; k < static_cast<int>(std::size(left.entry)); ++k) {
        const int term = start + left.term(lane, k);
        const S entry = a.template at<S>(member, within(top + left.row(lane, k), rows), within(term, inner));
        left.entry[k] = algo::select(term < inner, entry, algo::zero<S>());
      }
      SHOAL_UNROLL
      for (int k = 0; k < static_cast<int>(std::size(right.entry)); ++k) {
        const int term = start + right.term(lane, k);
        const S entry = b.template at<S>(member, within(term, inner), within(first + right.col(lane, k), cols));
        right.entry[k] =
            algo::select(term < inner, algo::select(conjugate_b, algo::conj(entry), entry), algo::zero<S>());
      }
      sums.subtract(left, conjugate_a, right);
    }
    sums.for_each(lane, [&](int i, int j, Wide<S> minus_sum) SHOAL_INLINE_LAMBDA {
      if (top + i < rows && first + j < cols) {
        S& element = c.template at<S>(member, top + i, first + j);
        S sum = algo::zero<S>() - narrowed<S>(minus_sum);
        sum = scaled ? sum * alpha : sum;
        store_element(element, adds ? algo::mul_add(beta, element, sum) : sum);
      }
    });
  }

  View a;
  View b;
  View c;
  int batch;
  int rows;
  int cols;
  int inner;
  bool conjugate_a;
  bool conjugate_b;
  bool scaled;
  bool adds;
  S alpha;
  S beta;
};

}  // namespace shoal::detail::cuda
