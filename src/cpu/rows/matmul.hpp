// `matmul` of one member at a time. An operand that does not lie by rows, or is to be conjugated, goes through scratch.
#pragma once

#include "core/blas_layout.hpp"
#include "core/problem_size.hpp"
#include "cpu/rows/matmul_tiles.hpp"
#include "cpu/rows/moves.hpp"

namespace shoal::detail::SHOAL_ISA {

template <algo::Number S>
class RowMatmul {
  static constexpr int least_cols = MatmulTiles<S, false>::least_cols;

 public:
  static std::size_t scratch_bytes(const Problem& problem) { return 3 * part_bytes(size_of(problem)); }

  /// Whether it needs no scratch. An empty factor has no place of its own.
  static bool works_in_place(const ProductCall& call) {
    return call.a.cols > 0 && (copies(call) == 0 || copies(transposed(call)) == 0);
  }

  /// It takes C^T = B^T A^T if that has fewer entries to copy, or as few and longer rows.
  static void run(const ProductCall& call, Index begin, Index end, std::byte* scratch) {
    const ProductCall other = transposed(call);
    if (std::pair(copies(other), call.c.cols) < std::pair(copies(call), other.c.cols)) {
      multiply<algo::is_complex<S>>(other, begin, end, scratch);
    } else {
      multiply<false>(call, begin, end, scratch);
    }
  }

 private:
  /// One operand by rows: where it lies, or else in `room`.
  class Side {
   public:
    Side(const Operand& x, bool conjugate, int least, std::byte* room)
        : x_(x),
          conjugate_(algo::is_complex<S> && conjugate),
          in_place_(x.rows * x.cols > 0 && copies(x, conjugate, least) == 0),
          even_(in_place_ && x.evenly_spaced()),
          dense_(in_place_ && x.is_dense(true)),
          first_(even_ ? &x.at<S>(0) : reinterpret_cast<S*>(room)) {}

    [[nodiscard]] Index pitch() const { return in_place_ ? x_.row_stride : ByRows<S>::pitch_for(x_.cols); }

    /// Of a member, if it is read in place and the batch is one run of memory. Otherwise zero.
    [[nodiscard]] SHOAL_INLINE Index run_bytes() const { return dense_ ? x_.rows * x_.cols * Index{sizeof(S)} : 0; }
    [[nodiscard]] SHOAL_INLINE Lines lines(Index b) const {
      return dense_ && b < x_.batch ? Lines{reinterpret_cast<const std::byte*>(open(b)), run_bytes()} : Lines{};
    }

    /// Member b. A copy is filled only if it is to be `read`.
    [[nodiscard]] SHOAL_INLINE S* open(Index b, bool read = true) const {
      return even_ ? first_ + b * x_.axes[0].stride : find(b, read);
    }

    SHOAL_INLINE void close(Index b) const {
      if (!in_place_) {
        MemberView<S>(x_, b).store(copy(), rows(), cols());
      }
    }

   private:
    [[nodiscard]] SHOAL_INLINE int rows() const { return static_cast<int>(x_.rows); }
    [[nodiscard]] SHOAL_INLINE int cols() const { return static_cast<int>(x_.cols); }
    [[nodiscard]] SHOAL_INLINE ByRows<S> copy() const { return {first_, pitch()}; }

    [[nodiscard, gnu::noinline]] S* find(Index b, bool read) const {
      if (in_place_) {
        return &x_.at<S>(b);
      }
      if (read && rows() * cols() > 0) {
        MemberView<S>(x_, b).load(copy(), rows(), cols());
        copy().conjugate(conjugate_ ? rows() : 0, cols());
      }
      return first_;
    }

    const Operand& x_;
    bool conjugate_;
    bool in_place_;
    bool even_;
    bool dense_;
    S* first_;
  };

  static std::size_t part_bytes(Index side) { return aligned_size(padded_bytes<S>(side, side)); }

  /// The entries of a member that go through scratch, if its rows must have at least so many.
  static Index copies(const Operand& x, bool conjugate, int least) {
    const bool by_rows = x.kind != Operand::Kind::field && (x.col_stride == 1 || x.cols == 1);
    return by_rows && x.cols >= least && !(algo::is_complex<S> && conjugate) ? 0 : x.rows * x.cols;
  }

  static Index copies(const ProductCall& call) {
    return copies(call.a, call.conjugate_a, 1) + copies(call.b, call.conjugate_b, least_cols) +
           copies(call.c, false, least_cols);
  }

  /// In a batch that comes from memory, what lies a page or a member ahead is fetched, a share before each tile.
  template <bool Exchanged>
  static void multiply(const ProductCall& call, Index begin, Index end, std::byte* scratch) {
    const std::size_t part = scratch == nullptr ? 0 : part_bytes(std::max({call.c.rows, call.c.cols, call.a.cols}));
    const Side a(call.a, call.conjugate_a, 1, scratch);
    const Side b(call.b, call.conjugate_b, least_cols, scratch + part);
    const Side c(call.c, false, least_cols, scratch + 2 * part);
    const MatmulTiles<S, Exchanged> tiles(call, {a.pitch(), b.pitch(), c.pitch()});
    const auto run_members = [&](auto before_member, auto before_tile) SHOAL_INLINE_LAMBDA {
      for (Index member = begin; member < end; ++member) {
        before_member(member);
        tiles.run(a.open(member), b.open(member), c.open(member, call.c.read), before_tile);
        c.close(member);
      }
    };
    const Index bytes = std::max({a.run_bytes(), b.run_bytes(), c.run_bytes()});
    if (bytes == 0 || !outgrows(Cache::shared, call.c)) {
      return run_members([](Index /*member*/) {}, [] {});
    }
    const Index distance = divide_up(4096, bytes);
    const auto share = static_cast<int>(divide_up(bytes, Lines::line * tiles.count()));
    std::array<Lines, 3> next;
    run_members(
        [&](Index member) SHOAL_INLINE_LAMBDA {
          next = {a.lines(member + distance), b.lines(member + distance), c.lines(member + distance)};
        },
        [&]() SHOAL_INLINE_LAMBDA {
          for (Lines& lines : next) {
            lines.fetch(share);
          }
        });
  }
};

}  // namespace shoal::detail::SHOAL_ISA
