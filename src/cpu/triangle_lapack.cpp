// A TriangleCall by LAPACK, in the triangle that takes the result if it can work there, and else in a dense copy.
#include <atomic>

#include "core/blas_layout.hpp"
#include "core/triangle_call.hpp"
#include "cpu/vendor_solvers.hpp"
#include "shoal/algo/scalar/divisor.hpp"
#include "shoal/algo/scalar/outcome.hpp"

namespace shoal::detail {
namespace {

/// One member of an operand.
template <algo::Number S>
struct Member {
  Member(const Operand& x, Index b) : operand(x), address(x.member<S>(b)) {}

  S& operator()(Index row, Index col) const { return Operand::element<S>(address + operand.entry<S>(row, col)); }

  Operand operand;
  std::intptr_t address;
};

/// Calls `f(row, col)` for the lower triangle, along the lines of `x`, in squares that fit the cache whichever way the
/// other matrices lie. Returns whether it always returned true.
template <class F>
bool for_lower_triangle(const Operand& x, int threads, F f) {
  constexpr Index side = 64;
  const Index n = x.rows;
  const bool by_rows = x.prefers_rows();
  std::atomic<bool> all = true;
  parallel_for(n, 4 * side, threads, [&](Index begin, Index count, int /*thread*/) {
    bool own = true;
    for (Index top = begin; top < begin + count; top += side) {
      const Index bottom = std::min(top + side, n);
      for (Index left = 0; left <= top; left += side) {
        for (Index row = top; by_rows && row < bottom; ++row) {
          for (Index col = left; col < std::min(left + side, row + 1); ++col) {
            own &= f(row, col);
          }
        }
        for (Index col = left; !by_rows && col < std::min(left + side, n); ++col) {
          for (Index row = std::max(top, col); row < bottom; ++row) {
            own &= f(row, col);
          }
        }
      }
    }
    if (!own) {
      all = false;
    }
  });
  return all;
}

template <algo::Number S>
class LapackTriangle {
 public:
  /// Shoal's threads spin for a while after their work, which holds up LAPACK's: that repays only for large matrices.
  LapackTriangle(const Problem& problem, int threads)
      : n_(static_cast<int>(problem.n)), threads_(n_ > 4096 ? threads : 1) {}

  [[nodiscard]] std::size_t scratch_bytes() const { return n_ <= planned_limit ? matrix_bytes() : 0; }

  void run(const TriangleCall& call, Index b, std::byte* scratch) const {
    // The upper triangle of L^H L is the lower one of the same product of conj(L), transposed.
    const Member<S> a(call.a, b);
    const Member<S> x(call.opposite ? call.x.transposed() : call.x, b);
    const bool direct = blas_layout(x.operand, false).has_value();
    const Workspace own(Context::cpu(1), direct || n_ <= planned_limit ? 0 : matrix_bytes());
    void* const dense = n_ <= planned_limit ? scratch : std::span<std::byte>(own).data();
    // Only for a lower triangle by columns does ?trtri have the residual of `algo::invert_row`. An inverse fills both.
    const bool mirrored = call.inverts() && x.operand.prefers_rows();
    const Member<S> work = direct ? Member<S>(mirrored ? x.operand.transposed() : x.operand, b)
                                  : Member<S>(dense_operand(dense, call.x.type, 1, n_, n_).transposed(), 0);

    const bool finite = for_lower_triangle(x.operand, threads_, [&](Index row, Index col) {
      if (call.copies_rest() && row != col) {
        x(col, row) = call.opposite ? a(row, col) : a(col, row);
      }
      work(row, col) = call.opposite ? algo::conj(a(row, col)) : a(row, col);
      return is_finite_number(work(row, col));
    });
    const bool in_range =
        finite && multiply(work, call.inverts()) && for_lower_triangle(x.operand, threads_, [&](Index row, Index col) {
          const S product = row == col ? algo::from_real<S>(algo::real(work(row, col))) : work(row, col);
          if (call.inverts()) {
            x(col, row) = algo::conj(product);
          }
          x(row, col) = product;
          return is_finite_number(product);
        });
    finish_member<S>(call, b, algo::status_of<double>({finite, in_range, Status::singular}));
  }

 private:
  /// A larger matrix may fill most of the memory: its copy is allocated only by a call whose layout needs one. That may
  /// throw, so the routing table keeps such sizes off Shoal's threads.
  static constexpr int planned_limit = 2048;

  [[nodiscard]] std::size_t matrix_bytes() const { return sizeof(S) * n_ * n_; }

  /// Returns false if there is no inverse. By rows, LAPACK sees U = L^T, and U U^H is the transpose of L^H L.
  [[nodiscard]] bool multiply(const Member<S>& l, bool inverts) const {
    const BlasLayout layout = blas_layout(l.operand, false).value_or(BlasLayout{});
    const bool lower = layout.transform == 'N';
    const lapack::Matrix<S> matrix{&l(0, 0), layout.pitch};
    if (inverts && lapack::trtri(lower, n_, matrix) != 0) {
      return false;
    }
    make_diagonal_real(l);
    lapack::lauum(lower, n_, matrix);
    return true;
  }

  /// LAPACK takes the diagonal for real. A phase on a row of L does not change L^H L.
  void make_diagonal_real(const Member<S>& l) const {
    if constexpr (algo::is_complex<S>) {
      for (int row = 0; row < n_; ++row) {
        if (l(row, row).im != 0) {
          const S scaled = algo::divisor_for(l(row, row)).scaled;
          const S phase = algo::conj(scaled) * (1 / std::hypot(scaled.re, scaled.im));
          for (int col = 0; col <= row; ++col) {
            l(row, col) = l(row, col) * phase;
          }
          l(row, row).im = 0;
        }
      }
    }
  }

  int n_;
  int threads_;
};

}  // namespace

template <>
std::unique_ptr<Solver> make_vendor_solver<TriangleCall>(const Problem& problem, bool vendor_threads, int threads) {
  return make_one_by_one<TriangleCall, LapackTriangle>(problem, vendor_threads, threads, vendor_threads ? threads : 1);
}

}  // namespace shoal::detail
