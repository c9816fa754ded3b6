// eigh in three launches: a cluster reduces a matrix, a block finds its eigenvalues, and a block to each slab of
// columns finds those eigenvectors. This header also compiles for the host, where the tests run it.
#pragma once

#include "core/call.hpp"
#include "core/routing.hpp"
#include "core/sizes.hpp"
#include "cuda/back_transform.hpp"
#include "shoal/algo/block/eigh.hpp"
#include "shoal/algo/block/merge_log.hpp"

namespace shoal::detail::cuda {

inline constexpr int most_cluster_blocks = 8;
/// Threads to an eigenvalue.
inline constexpr int root_group_size = 4;

/// What passes from stage to stage, for a chunk of the batch.
template <algo::Number S>
class StageMemory {
  using R = algo::LaneOf<S>;

 public:
  struct Note {
    R scale;  ///< The matrix over this has size one.
    Status status;
  };

  static AlignedParts<5> layout(std::size_t count, std::size_t n, bool vectors) {
    const std::size_t rows = count * n;
    const std::size_t vector_rows = vectors ? rows : 0;
    return AlignedParts<5>({count * sizeof(Note), rows * sizeof(algo::ReducedRow<S>), vector_rows * n * sizeof(S),
                            vector_rows * sizeof(int),
                            vector_rows * algo::merge_levels(static_cast<int>(n)) * sizeof(algo::LoggedColumn<R>)});
  }

  StageMemory(std::byte* workspace, Index count, Index n, bool vectors)
      : StageMemory(workspace, layout(count, n, vectors), static_cast<int>(n), vectors) {}

  [[nodiscard]] SHOAL_INLINE Note& note(Index b) const { return notes_[b]; }
  [[nodiscard]] SHOAL_INLINE Reduced<S> reduced(Index b) const {
    return {first_.rows + b * n_, vectors_ ? first_.reflectors + b * n_ * n_ : nullptr};
  }
  /// The columns of the log's eigenvectors, by ascending eigenvalue.
  [[nodiscard]] SHOAL_INLINE int* order(Index b) const { return order_ + b * n_; }
  [[nodiscard]] SHOAL_INLINE algo::LoggedColumn<R>* log(Index b) const {
    return vectors_ ? log_ + b * n_ * algo::merge_levels(n_) : nullptr;
  }

 private:
  StageMemory(std::byte* workspace, const AlignedParts<5>& parts, int n, bool vectors)
      : n_(n),
        vectors_(vectors),
        notes_(parts.at<Note>(workspace, 0)),
        first_{parts.at<algo::ReducedRow<S>>(workspace, 1), parts.at<S>(workspace, 2)},
        order_(parts.at<int>(workspace, 3)),
        log_(parts.at<algo::LoggedColumn<R>>(workspace, 4)) {}

  int n_;
  bool vectors_;
  Note* notes_;
  Reduced<S> first_;
  int* order_;
  algo::LoggedColumn<R>* log_;
};

/// A block's share of the rows follows this in its shared memory.
template <algo::Number S, int N>
struct alignas(16) ReductionScratch {
  algo::ReductionStep<S, N> steps[2];
  algo::ReducedRow<S> reduced[N];
  std::uint32_t sizes[most_cluster_blocks * 16];  ///< The leading bits of each warp's largest entry.

  static constexpr std::size_t bytes(Index n, int blocks) {
    return sizeof(ReductionScratch) + divide_up(n, blocks) * algo::reduction_pitch(static_cast<int>(n)) * sizeof(S);
  }
};

/// The fewest whose shared memories hold the matrix, or zero.
template <algo::Number S>
constexpr int least_cluster_blocks(Index n, int shared_limit) {
  for (int blocks = 1; blocks <= most_cluster_blocks; ++blocks) {
    if (ReductionScratch<S, cuda_eigh_stages_limit>::bytes(n, blocks) <= static_cast<std::size_t>(shared_limit)) {
      return blocks;
    }
  }
  return 0;
}

template <int Rows, algo::Number S, int N, class Cluster, algo::SmallTeam Warp>
SHOAL_INLINE void run_reduction(const EighCall& call, const StageMemory<S>& memory, Index b, Cluster cluster, Warp warp,
                                ReductionScratch<S, N>& scratch) {
  using R = algo::LaneOf<S>;
  const auto n = static_cast<int>(call.a.rows);
  S* const rows = reinterpret_cast<S*>(&scratch + 1);
  const int pitch = algo::reduction_pitch(n);
  // Calls `f(entry, i, j)`, with a negative j for the padding.
  const auto for_each_own = [&](auto f) SHOAL_INLINE_LAMBDA {
    SHOAL_NO_UNROLL
    for (int local = cluster.warp; local * cluster.blocks + cluster.block < n; local += cluster.warps) {
      SHOAL_UNROLL_BY(4)
      for (int j = warp.rank(); j < pitch; j += Warp::size) {
        f(rows[local * pitch + j], n - 1 - (local * cluster.blocks + cluster.block), n - 1 - j);
      }
    }
  };
  const std::intptr_t member = call.a.member<S>(b);
  for_each_own([&](S& entry, int i, int j) SHOAL_INLINE_LAMBDA {
    if (j >= 0) {
      load_async(entry, Operand::element<S>(member + call.a.entry<S>(i < j ? j : i, i < j ? i : j)));
    } else {
      entry = algo::zero<S>();
    }
  });
  wait_for_loads(cluster);  // Also, no block's memory may be touched before it has started.
  algo::Magnitude<R> magnitude;
  for_each_own([&](S& entry, int i, int j) SHOAL_INLINE_LAMBDA {
    entry = i == j ? algo::from_real<S>(algo::real(entry)) : algo::select(i < j, algo::conj(entry), entry);
    magnitude.include(entry);
  });
  std::uint32_t size = warp.highest(algo::leading_bits(magnitude.value()));
  if (warp.rank() < cluster.blocks) {
    cluster.in(warp.rank(), scratch.sizes[cluster.block * cluster.warps + cluster.warp]) = size;
  }
  cluster.sync();
  for (int k = warp.rank(); k < cluster.blocks * cluster.warps; k += Warp::size) {
    size = scratch.sizes[k] > size ? scratch.sizes[k] : size;
  }
  const algo::Scaling<R> scaling = algo::scaling_for(algo::detail::from_leading_bits<R>(warp.highest(size)));
  for_each_own([&](S& entry, int /*i*/, int /*j*/)
                   SHOAL_INLINE_LAMBDA { entry = scaling.finite ? entry * scaling.down : algo::zero<S>(); });
  if (cluster.block == 0 && cluster.warp == 0 && warp.rank() == 0) {
    memory.note(b) = {scaling.up, scaling.finite ? Status::ok : Status::nonfinite};
  }
  cluster.sync();
  algo::ClusterReduction<Cluster, Warp, S, N, Rows>(cluster, warp, n, rows, scratch.steps, scratch.reduced).run();

  const Reduced<S> reduced = memory.reduced(b);
  for (int h = cluster.warp * Warp::size + warp.rank(); cluster.block == 0 && h < n; h += cluster.warps * Warp::size) {
    reduced.rows[h] = scratch.reduced[n - 1 - h];
  }
  if (call.vectors.present()) {
    for_each_own([&](const S& entry, int i, int j) SHOAL_INLINE_LAMBDA {
      if (j >= i) {
        reduced.reflectors[i * n + j] = entry;
      }
    });
  }
}

/// Whole warps of groups, and one group for each row of a pair.
constexpr int eigenvalue_threads(Index n) {
  return static_cast<int>(divide_up(n * root_group_size, warp_size)) * warp_size;
}

template <algo::Number S, int N, algo::SmallTeam Group>
SHOAL_INLINE void run_eigenvalues(const EighCall& call, const StageMemory<S>& memory, Index b, int thread, Group group,
                                  algo::MergeScratch<algo::LaneOf<S>, N>& scratch) {
  using R = algo::LaneOf<S>;
  const auto n = static_cast<int>(call.a.rows);
  const int own = thread / Group::size;
  const Reduced<S> reduced = memory.reduced(b);
  const auto note = memory.note(b);
  if (group.rank() == 0) {
    scratch.values[own] = own < n ? reduced.rows[own].diagonal : R(0);
    scratch.couplings[own] = own + 1 < n ? reduced.rows[own + 1].coupling : R(0);
  }
  group.sync();
  const bool converged = algo::divide_and_conquer(group, own, n, scratch, algo::MergeLog<R>{memory.log(b), n});
  const Status status = algo::status_of<R>({note.status == Status::ok, converged, Status::no_convergence});
  const int before = algo::place_of_column(group, own, n, scratch);
  const int place = status == Status::ok ? before : own;
  if (group.rank() != 0 || own >= n) {
    return;
  }
  if (const Index kept = place - call.first; 0 <= kept && kept < call.values.rows) {
    call.values.at<R>(b, kept) = status == Status::ok ? scratch.poles[own].d * note.scale : algo::not_a_number<R>();
  }
  if (call.vectors.present()) {
    memory.order(b)[place] = own;
  }
  if (own == 0) {
    memory.note(b).status = status;
    if (call.status.present()) {
      call.status.at<Status>(b) = status;
    }
  }
}

/// For a block of N threads, whose 16 groups have `Columns` each.
template <algo::Number S, int N, int Columns>
union SlabScratch {
  static constexpr int group_size = N / 16;
  static constexpr int width = 16 * Columns;

  algo::Slab<algo::LaneOf<S>, N, width> slab;
  ReflectedSlab<S, N, width> reflected;
};

/// Finds the columns of the output from `first` on.
template <algo::Number S, int N, int Columns, class Block, algo::SmallTeam Group>
SHOAL_INLINE void run_eigenvectors(const EighCall& call, const StageMemory<S>& memory, Index b, int first, Block block,
                                   Group group, SlabScratch<S, N, Columns>& scratch) {
  const auto n = static_cast<int>(call.a.rows);
  const auto count = static_cast<int>(call.vectors.cols);
  const int thread = block.rank();
  if (thread < scratch.width) {
    scratch.slab.columns[thread] = memory.order(b)[call.first + (first + thread < count ? first + thread : first)];
  }
  algo::replay_merges(block, n, memory.log(b), scratch.slab);

  // The two slabs share their memory.
  const auto own = scratch.slab.rows[thread];
  block.sync();
  SHOAL_UNROLL
  for (int c = 0; c < scratch.width; ++c) {
    scratch.reflected.x().aligned_row(thread, 0)[c] = algo::from_real<Wide<S>>(thread < n ? own.entry[c] : 0);
  }
  scratch.reflected.reflect(block, n, memory.reduced(b));

  const bool solved = memory.note(b).status == Status::ok;
  const std::intptr_t member = call.vectors.member<S>(b);
  SHOAL_NO_UNROLL
  for (int c = thread / Group::size; c < scratch.width; c += 16) {
    algo::BlockRow<Group, S, N> x;
    x.fill(group, [&](int i) SHOAL_INLINE_LAMBDA { return narrowed<S>(scratch.reflected.x()(i, c)); });
    algo::detail::normalise_column(group, x);
    x.for_each(group, [&](int i, S entry) SHOAL_INLINE_LAMBDA {
      if (const int j = first + c; i < n && j < count) {
        entry = solved ? entry : algo::not_a_number<S>();
        store_element(Operand::element<S>(member + call.vectors.entry<S>(i, j)),
                      call.conjugate ? algo::conj(entry) : entry);
      }
    });
  }
}

}  // namespace shoal::detail::cuda
