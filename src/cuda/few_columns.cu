// A block takes one row of tiles and a group of columns. It subtracts each tile's share as soon as the unknowns above
// have been found, solves with its diagonal tile, and posts its own unknowns. Blocks draw their rows from a counter, so
// that each waits only for blocks that are already running.
#include "core/sizes.hpp"
#include "cuda/few_columns.hpp"
#include "cuda/mailbox.cuh"
#include "cuda/numbers.cuh"
#include "shoal/algo/scalar/divisor.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr int tile = 64;
constexpr int side = 16;  ///< The threads form a square, and each takes every 16th row and column of a tile.
constexpr int each = tile / side;
constexpr int threads = side * side;

constexpr int widest_group(std::size_t element_bytes) { return element_bytes > 8 ? 2 : 4; }

/// Always lower: an upper triangle is taken from its last row and column backwards.
template <class S>
struct System {
  const S* a;
  Index row_stride;
  Index col_stride;
  S* x;
  Index x_row_stride;
  Index x_col_stride;
  Operand diagonal;
  int n;
  int columns;
  bool backwards;
  bool by_rows;
  bool conjugate;
  bool unit;
  unsigned* last_ticket;
  S* posted;  ///< Mailboxes, by columns of whole tiles.
};

template <class S, int Group>
struct Scratch {
  S diagonal_tile[tile][tile + 1];
  algo::Divisor<S> divisors[tile];
  S known[2][Group][tile];
  S sums[Group][side][tile + 1];
  unsigned ticket;
};

template <class S, int Group>
class TileRow {
 public:
  __device__ TileRow(const System<S>& system, Scratch<S, Group>& scratch)
      : system_(system),
        scratch_(scratch),
        top_(static_cast<int>(scratch.ticket / groups()) * tile),
        first_column_(static_cast<int>(scratch.ticket % groups()) * Group),
        row_(system.by_rows ? rank() / side : rank() % side),
        col_(system.by_rows ? rank() % side : rank() / side) {}

  __device__ void solve() const {
    load_diagonal_tile();
    const int column = rank() / warp_size;
    const int lane = rank() % warp_size;
    const bool substitutes = column < Group && first_column_ + column < system_.columns;
    S unknowns[tile / warp_size];
    SHOAL_UNROLL
    for (int k = 0; k < tile / warp_size; ++k) {
      const int i = top_ + lane + k * warp_size;
      unknowns[k] = substitutes && i < system_.n ? x(i, column) : algo::zero<S>();
    }
    sum_products();
    __syncthreads();
    if (substitutes) {
      substitute(unknowns, column, lane);
    }
  }

 private:
  __device__ static int rank() { return static_cast<int>(threadIdx.x); }
  [[nodiscard]] __device__ unsigned groups() const { return (system_.columns + Group - 1) / Group; }

  [[nodiscard]] __device__ S entry(Index i, Index j) const {
    return load_from_l2(system_.a + i * system_.row_stride + j * system_.col_stride);
  }
  [[nodiscard]] __device__ S taken(S stored) const { return system_.conjugate ? algo::conj(stored) : stored; }
  [[nodiscard]] __device__ S& x(Index i, int column) const {
    return system_.x[i * system_.x_row_stride + (first_column_ + column) * system_.x_col_stride];
  }
  [[nodiscard]] __device__ S* mailbox(Index i, int column) const {
    return system_.posted + (first_column_ + column) * divide_up(system_.n, tile) * tile + i;
  }

  /// Rows beyond the matrix are those of the identity.
  __device__ void load_diagonal_tile() const {
    SHOAL_UNROLL
    for (int k = 0; k < each * each; ++k) {
      const int i = row_ + k / each * side;
      const int j = col_ + k % each * side;
      scratch_.diagonal_tile[j][i] = j < i && top_ + i < system_.n ? taken(entry(top_ + i, top_ + j)) : algo::zero<S>();
    }
    if (const int i = top_ + rank(); rank() < tile) {
      S pivot = algo::one<S>();
      if (i < system_.n && system_.diagonal.present()) {
        pivot = system_.diagonal.template at<S>(0, system_.backwards ? system_.n - 1 - i : i);
      } else if (i < system_.n && !system_.unit) {
        pivot = entry(i, i);
      }
      scratch_.divisors[rank()] = algo::divisor_for(taken(pivot));
    }
  }

  __device__ void sum_products() const {
    S sums[each][Group] = {};
    for (int left = 0; left < top_; left += tile) {
      S entries[each][each];  // On their way while the block waits.
      SHOAL_UNROLL
      for (int k = 0; k < each * each; ++k) {
        entries[k / each][k % each] =
            entry(min(top_ + row_ + k / each * side, system_.n - 1), left + col_ + k % each * side);
      }
      auto& known = scratch_.known[left / tile % 2];
      if (const int column = rank() / tile; column < Group) {
        // Those far behind the front must not crowd out the block that is next.
        const unsigned patience = top_ - left > 2 * tile ? 400 : 0;
        known[column][rank() % tile] = first_column_ + column < system_.columns
                                           ? receive(mailbox(left + rank() % tile, column), patience)
                                           : algo::zero<S>();
      }
      __syncthreads();
      SHOAL_UNROLL
      for (int k = 0; k < each * each; ++k) {
        SHOAL_UNROLL
        for (int column = 0; column < Group; ++column) {
          S& sum = sums[k / each][column];
          sum = algo::mul_add(taken(entries[k / each][k % each]), known[column][col_ + k % each * side], sum);
        }
      }
    }
    SHOAL_UNROLL
    for (int k = 0; k < each * Group; ++k) {
      scratch_.sums[k % Group][col_][row_ + k / Group * side] = sums[k / Group][k % Group];
    }
  }

  /// By one warp.
  __device__ void substitute(S (&unknowns)[tile / warp_size], int column, int lane) const {
    SHOAL_UNROLL
    for (int k = 0; k < side * tile / warp_size; ++k) {
      unknowns[k / side] = unknowns[k / side] - scratch_.sums[column][k % side][lane + k / side * warp_size];
    }
    SHOAL_UNROLL
    for (int k = 0; k < tile / warp_size; ++k) {
      SHOAL_UNROLL_BY(8)
      for (int owner = 0; owner < warp_size; ++owner) {
        const int j = k * warp_size + owner;
        const S found = scratch_.divisors[j].divide(from_lane(unknowns[k], owner));
        SHOAL_UNROLL
        for (int later = k; later < tile / warp_size; ++later) {
          unknowns[later] =
              algo::neg_mul_add(scratch_.diagonal_tile[j][lane + later * warp_size], found, unknowns[later]);
        }
        unknowns[k] = lane == owner ? found : unknowns[k];
      }
      if (const int i = top_ + lane + k * warp_size; i < system_.n) {
        post(mailbox(i, column), unknowns[k]);
        x(i, column) = unknowns[k];
      }
    }
  }

  const System<S>& system_;
  Scratch<S, Group>& scratch_;
  int top_;
  int first_column_;
  int row_;
  int col_;
};

template <class S, int Group>
__global__ void __launch_bounds__(threads, sizeof(S) > 8 ? 1 : 2)
    substitute_kernel(const __grid_constant__ System<S> system) {
  extern __shared__ double2 memory[];
  auto& scratch = *reinterpret_cast<Scratch<S, Group>*>(memory);
  if (threadIdx.x == 0) {
    scratch.ticket = atomicAdd(system.last_ticket, 1U) + 1;  // It starts as all ones, like the mailboxes.
  }
  __syncthreads();
  TileRow<S, Group>(system, scratch).solve();
}

template <class S, int Group>
void launch(const System<S>& system, int shared_limit, cudaStream_t stream) {
  constexpr int bytes = sizeof(Scratch<S, Group>);
  const auto blocks = static_cast<unsigned>(divide_up(system.n, tile) * divide_up(system.columns, Group));
  allow_shared_memory(substitute_kernel<S, Group>, bytes, shared_limit);
  substitute_kernel<S, Group><<<blocks, threads, bytes, stream>>>(system);
  check(cudaGetLastError(), "launching a kernel");
}

}  // namespace

std::size_t few_columns_workspace(ElementType type, Index n, Index columns) {
  return workspace_alignment + divide_up(n, tile) * tile * columns * size_of(type);
}

void substitute_few_columns(const TriangularBlock& a, const Operand& diagonal, const DeviceBlock& x, int shared_limit,
                            std::byte* workspace, cudaStream_t stream) {
  check(cudaMemsetAsync(workspace, empty_mailbox_byte, few_columns_workspace(x.type, x.rows, x.cols), stream),
        "clearing the workspace");
  const bool backwards = a.triangle == Triangle::upper;
  const Index start = backwards ? x.rows - 1 : 0;
  const Index step = backwards ? -1 : 1;
  with_number(x.type, [&]<class S>(S) {
    const System<S> system{.a = static_cast<const S*>(a.block.block(start, start, 1, 1).data),
                           .row_stride = step * a.block.row_stride(),
                           .col_stride = step * a.block.col_stride(),
                           .x = static_cast<S*>(x.block(start, 0, 1, 1).data),
                           .x_row_stride = step * x.row_stride(),
                           .x_col_stride = x.col_stride(),
                           .diagonal = diagonal,
                           .n = static_cast<int>(x.rows),
                           .columns = static_cast<int>(x.cols),
                           .backwards = backwards,
                           .by_rows = a.block.by_rows,
                           .conjugate = a.block.conjugate,
                           .unit = a.unit,
                           .last_ticket = reinterpret_cast<unsigned*>(workspace),
                           .posted = reinterpret_cast<S*>(workspace + workspace_alignment)};
    constexpr int widest = widest_group(sizeof(S));
    const bool grouped = x.cols > 1 && sizeof(Scratch<S, widest>) <= static_cast<std::size_t>(shared_limit);
    (grouped ? launch<S, widest> : launch<S, 1>)(system, shared_limit, stream);
  });
}

}  // namespace shoal::detail::cuda
