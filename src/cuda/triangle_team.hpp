// A TriangleCall on small matrices, several to a block, in shared memory. This header also compiles for the host, where
// the tests run it.
#pragma once

#include <algorithm>

#include "core/sizes.hpp"
#include "core/triangle_call.hpp"
#include "cuda/stage.hpp"
#include "shoal/algo/lane/lauum.hpp"
#include "shoal/algo/scalar/outcome.hpp"

namespace shoal::detail::cuda {

inline constexpr int triangle_team_threads = 128;

/// Two stages of `members` matrices, and then their faults. Odd pitches spread rows and members over the banks.
struct TriangleTeamLayout {
  int members;
  int row_pitch;
  int member_pitch;

  struct Faults {
    int nonfinite;
    int out_of_range;
  };

  [[nodiscard]] int bytes(int element_bytes) const {
    return members * (2 * member_pitch * element_bytes + static_cast<int>(sizeof(Faults)));
  }
};

/// Within about 36 KiB a block, which leaves room for several on a multiprocessor.
inline TriangleTeamLayout triangle_team_layout(const TriangleCall& call) {
  const auto n = static_cast<int>(call.a.rows);
  // An inversion's threads start on the diagonal, where they lie a pitch and one apart. Small matrices have few of
  // them.
  const int pitch = (n | 1) + (call.inverts() && n > 24 && (n | 1) % 8 == 7 ? 2 : 0);
  TriangleTeamLayout layout{1, pitch, n * pitch | 1};
  const int most = std::max((36 << 10) / layout.bytes(static_cast<int>(size_of(call.a.type))), 1);
  layout.members = clipped(divide_up(call.a.batch, 1024), 0, most > 8 ? most / 8 * 8 : most);
  return layout;
}

/// One thread's part. Neighbouring threads take the same entry of neighbouring members, and so loop equally long.
template <algo::Number S, algo::Team T>
class TriangleTeam {
  using Faults = TriangleTeamLayout::Faults;
  using Matrix = algo::StridedRef<S>;

 public:
  SHOAL_INLINE TriangleTeam(const TriangleCall& call, const TriangleTeamLayout& layout, T team, Index block, S* shared)
      : call_(call),
        team_(team),
        n_(static_cast<int>(call.a.rows)),
        crew_{team.rank(), block * layout.members, clipped(call.a.batch, block * layout.members, layout.members)},
        given_{shared, layout.member_pitch, layout.row_pitch},
        spare_{shared + layout.members * layout.member_pitch, layout.member_pitch, layout.row_pitch},
        faults_(reinterpret_cast<Faults*>(shared + 2 * layout.members * layout.member_pitch)) {}

  SHOAL_INLINE void run() const {
    crew_.load(call_.a, Patch::whole(call_.a), given_);
    for_items(1, [&](int m, int /*item*/) SHOAL_INLINE_LAMBDA { faults_[m] = {}; });
    wait_for_loads(team_);
    if (call_.inverts()) {
      invert();
    }
    const Stage<S> result = call_.inverts() ? given_ : spare_;
    multiply(call_.inverts() ? spare_ : given_, result);
    team_.sync();
    for_items(n_, [&](int m, int row) SHOAL_INLINE_LAMBDA { finish_row(result, m, row); });
    team_.sync();
    crew_.store(call_.x, Patch::whole(call_.x), result);
    team_.sync();
  }

 private:
  static constexpr int group = sizeof(S) == 16 ? 2 : 4;  ///< Entries of a row that share their loads.

  /// Calls `f(member, item)` for this thread's share of so many items of each member.
  template <class F>
  SHOAL_INLINE void for_items(int items, F f) const {
    const SmallDivisor members(crew_.count);
    SHOAL_NO_UNROLL
    for (int k = team_.rank(); k < items * crew_.count; k += T::size) {
      const int item = k / members;
      f(k - item * crew_.count, item);
    }
  }

  SHOAL_INLINE static Matrix matrix(Stage<S> stage, int m) { return {&stage(m, 0, 0), stage.row_pitch, 1}; }

  /// Several threads may raise one flag.
  SHOAL_INLINE static void raise(int& flag) {
#ifdef __CUDA_ARCH__
    atomicOr(&flag, 1);
#else
    flag = 1;
#endif
  }

  SHOAL_INLINE void screen_row(int m, int row) const {
    SHOAL_NO_UNROLL
    for (int col = 0; col <= row; ++col) {
      if (!is_finite_number(given_(m, row, col))) {
        raise(faults_[m].nonfinite);
      }
    }
  }

  SHOAL_INLINE void invert() const {
    for_items(n_, [&](int m, int k) SHOAL_INLINE_LAMBDA {
      screen_row(m, k);
      given_(m, k, k) = algo::invert_pivot(given_(m, k, k));
    });
    team_.sync();
    for_items(n_, [&](int m, int i) SHOAL_INLINE_LAMBDA { algo::invert_row(matrix(given_, m), i, matrix(spare_, m)); });
    team_.sync();
  }

  /// The rows from `group` g on have g + 1 groups each. Right of the diagonal a group repeats the diagonal.
  SHOAL_INLINE void multiply(Stage<S> from, Stage<S> to) const {
    const int bands = (n_ + group - 1) / group;
    for_items(group * bands * (bands + 1) / 2, [&](int m, int item) SHOAL_INLINE_LAMBDA {
      int band = 0;
      int across = item / group;
      for (; across > band; across -= ++band) {
      }
      if (const int i = band * group + item % group; i < n_) {
        const int j = across * group;
        const Matrix l = matrix(from, m);
        S sums[group];
        algo::sum_products([&](int k, int col) SHOAL_INLINE_LAMBDA { return l(k, col < i ? col : i); }, n_, i, j, sums);
        SHOAL_UNROLL
        for (int t = 0; t < group; ++t) {
          if (j + t <= i) {
            put(to, m, i, j + t, sums[t]);
          }
        }
      }
    });
  }

  /// An entry of L that is not finite makes the same entry of L^H L so.
  SHOAL_INLINE void put(Stage<S> to, int m, int i, int j, S product) const {
    if (!is_finite_number(product)) {
      raise(call_.inverts() || is_finite_number(given_(m, i, j)) ? faults_[m].out_of_range : faults_[m].nonfinite);
    }
    if (i == j) {
      to(m, i, i) = algo::from_real<S>(algo::real(product));
      return;
    }
    if (call_.writes_lower() || call_.copies_rest()) {
      to(m, i, j) = call_.writes_lower() ? product : given_(m, i, j);
    }
    if (call_.writes_upper() || call_.copies_rest()) {
      to(m, j, i) = call_.writes_upper() ? algo::conj(product) : given_(m, j, i);
    }
  }

  SHOAL_INLINE void finish_row(Stage<S> result, int m, int row) const {
    const Status status =
        algo::status_of<float>({faults_[m].nonfinite == 0, faults_[m].out_of_range == 0, Status::singular});
    if (row == 0 && call_.status.present()) {
      call_.status.at<Status>(crew_.begin + m) = status;
    }
    SHOAL_NO_UNROLL
    for (int col = 0; status != Status::ok && col < n_; ++col) {
      if (takes_product(call_, row, col)) {
        result(m, row, col) = algo::not_a_number<S>();
      }
    }
  }

  const TriangleCall& call_;
  T team_;
  int n_;
  Crew<T::size> crew_;
  Stage<S> given_;
  Stage<S> spare_;
  Faults* faults_;
};

}  // namespace shoal::detail::cuda
