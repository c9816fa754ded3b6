// The very algorithms that the GPU runs, in its shapes, without a GPU.
#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "core/element.hpp"
#include "core/routing.hpp"
#include "cuda/eigh_team_shapes.hpp"
#include "shoal/algo/block/secular.hpp"
#include "shoal/algo/lane/eigh.hpp"
#include "shoal/algo/lane_team.hpp"
#include "shoal/algo/team/eigh.hpp"
#include "shoal/eigh.hpp"
#include "support/emulated_gpu.hpp"
#include "support/families.hpp"
#include "support/judge.hpp"

namespace shoal::test {
namespace {

template <class T>
using Number = detail::NumberFor<element_type<T>()>;

template <class S, class T>
S as_number(T x) {
  if constexpr (is_complex<T>) {
    return {x.real(), x.imag()};
  } else {
    return x;
  }
}

/// Writes member b of `result` from a solver's `entry(i, j)` and `values`.
template <class T, class Entry>
void collect(Eigenpairs<T>& result, Index b, Status status, const RealOf<T>* values, Entry entry) {
  const auto n = static_cast<int>(result.vectors.rows);
  result.status(b, 0, 0) = status;
  std::copy_n(values, n, result.values.member(b));
  for (int k = 0; k < n * n; ++k) {
    result.vectors.member(b)[k] = std::bit_cast<T>(entry(k / n, k % n));
  }
}

template <class T, int N>
Eigenpairs<T> solve_in_one_thread(const Batch<T>& a) {
  auto result = Eigenpairs<T>::poisoned(a.count, N);
  for (Index b = 0; b < a.count; ++b) {
    algo::Square<Number<T>, N> z;
    for (int k = 0; k < N * N; ++k) {
      z(k / N, k % N) = as_number<Number<T>>(k % N <= k / N ? a.member(b)[k] : poison<T>());
    }
    RealOf<T> values[N];
    const auto outcome = algo::eigh(z, values);
    collect(result, b, algo::status_of(outcome), values, z);
  }
  return result;
}

template <class T, int N, int Threads>
Eigenpairs<T> solve_in_a_team(const Batch<T>& a, Schedule schedule, bool vectors) {
  const auto n = static_cast<int>(a.rows);
  auto result = Eigenpairs<T>::poisoned(a.count, n);
  for (Index b = 0; b < a.count; ++b) {
    algo::EighScratch<Number<T>, N> scratch;
    std::memset(&scratch, 0xff, sizeof(scratch));
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= i; ++j) {
        scratch.matrix(i, j) = as_number<Number<T>>(a(b, i, j));
      }
    }
    std::array<Status, Threads> statuses{};
    run_team<Threads>(schedule, scratch, [&](auto team, auto& shared) {
      statuses.at(team.rank()) = algo::eigh(team, n, vectors, shared);
    });
    EXPECT_EQ(std::ranges::count(statuses, statuses[0]), Threads);
    collect(result, b, statuses[0], scratch.values, [&](int i, int j) { return scratch.matrix(i, j); });
  }
  return result;
}

template <class T, bool Stages = false>
Eigenpairs<T> solve_in_a_block(const Batch<T>& a, Schedule schedule, bool vectors) {
  const Index n = a.rows;
  auto result = Eigenpairs<T>::poisoned(a.count, n);
  const Plan plan = emulated_plan({vectors ? Operation::eigh : Operation::eigvalsh, element_type<T>(), a.count, n},
                                  Stages ? "cuda-stages" : "cuda-block", schedule);
  const auto input = matrices(a.entries.data(), a.count, n, n);
  const auto values = shoal::vectors(result.values.entries.data(), a.count, n);
  const auto status = statuses(result.status.entries.data(), a.count);
  if (vectors) {
    eigh(plan, input, values, matrices(result.vectors.entries.data(), a.count, n, n), status);
  } else {
    eigvalsh(plan, input, values, status);
  }
  return result;
}

template <class T>
void check_team(Index n, Eigenpairs<T> (*solve)(const Batch<T>&, Schedule, bool)) {
  SCOPED_TRACE("n = " + std::to_string(n));
  const auto hard = hard_hermitian<T>(n);
  const auto result = solve(hard, Schedule::ascending, true);
  EXPECT_EQ(eigh_fault(hard, result), "");
  EXPECT_TRUE(solve(hard, Schedule::shuffled, true) == result);

  auto pair = random_hermitian<T>(2, n);
  pair(1, n - 1, 0) = poison<T>();
  const auto expected = solve(pair, Schedule::ascending, true);
  EXPECT_EQ(eigh_fault(pair, expected, 0), "");
  EXPECT_EQ(expected.status(1, 0, 0), Status::nonfinite);
  EXPECT_TRUE(expected.values.same_member(1, Batch<RealOf<T>>{1, 1, n}, 0));
  EXPECT_TRUE(expected.vectors.same_member(1, Batch<T>{1, n, n}, 0));
  for (const Schedule schedule : {Schedule::descending, Schedule::isolated}) {
    EXPECT_TRUE(solve(pair, schedule, true) == expected);
    EXPECT_TRUE(solve(pair, schedule, false).values.same_member(0, expected.values, 0));
  }
}

template <class T>
class EighAlgorithm : public testing::Test {};
using Scalars = testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(EighAlgorithm, Scalars);

TYPED_TEST(EighAlgorithm, OneThreadSolvesEverySizeThatFitsItsRegisters) {
  const auto check = []<int N>() {
    for (const auto& a : {hard_hermitian<TypeParam>(N), random_hermitian<TypeParam>(200, N)}) {
      EXPECT_EQ(eigh_fault(a, solve_in_one_thread<TypeParam, N>(a)), "") << "n = " << N;
    }
  };
  [&]<int... K>(std::integer_sequence<int, K...>) {
    (check.template operator()<K + 1>(), ...);
  }(std::make_integer_sequence<int, detail::cuda_eigh_lane_limit(sizeof(TypeParam))>());
}

TYPED_TEST(EighAlgorithm, ATeamGivesTheSameRightAnswerUnderEverySchedule) {
  static constexpr auto shapes = detail::cuda::team_shapes<Number<TypeParam>>();
  const auto check = []<std::size_t K>() {
    const Index smallest = K == 0 ? 1 : shapes.at(K - 1).n + 1;
    for (const Index n : {smallest, Index{shapes[K].n}}) {
      check_team<TypeParam>(n, solve_in_a_team<TypeParam, shapes[K].n, shapes[K].threads>);
    }
  };
  [&]<std::size_t... K>(std::index_sequence<K...>) {
    (check.template operator()<K>(), ...);
  }(std::make_index_sequence<shapes.size()>());
}

TYPED_TEST(EighAlgorithm, ABlockGivesTheSameRightAnswerUnderEverySchedule) {
  for (const Index n : {3, 13}) {
    check_team<TypeParam>(n, solve_in_a_block<TypeParam>);
  }
  for (const Index n : {32, is_complex<TypeParam> ? 37 : 64}) {
    const auto hard = hard_hermitian<TypeParam>(n);
    EXPECT_EQ(eigh_fault(hard, solve_in_a_block(hard, Schedule::descending, true)), "") << "n = " << n;
  }
}

TYPED_TEST(EighAlgorithm, StagesGiveTheSameRightAnswerUnderEveryScheduleInAnyCluster) {
  for (const Index n : {1, 2, 13}) {
    check_team<TypeParam>(n, solve_in_a_block<TypeParam, true>);
  }
  for (const Index n : {32, 33, is_complex<TypeParam> ? 37 : 64}) {
    const auto hard = hard_hermitian<TypeParam>(n);
    EXPECT_EQ(eigh_fault(hard, solve_in_a_block<TypeParam, true>(hard, Schedule::descending, true)), "") << "n = " << n;
  }
}

struct TeamOfOne : algo::Solo {
  static double broadcast(double x, int /*from*/) { return x; }
  static int argmax(double /*size*/, int label) { return label; }
  static std::uint32_t highest(std::uint32_t word) { return word; }
  static std::uint32_t ballot(bool vote) { return vote ? 1 : 0; }
  static std::uint32_t lockstep_or(std::uint32_t bits) { return bits; }
};

/// Iterations that go round in a circle are too rare to meet in whole matrices.
template <class R>
void check_secular_roots() {
  constexpr int count = 6;
  std::mt19937 generator(1);  // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<R> exponent(-1, 0);
  for (int trial = 0; trial < 30000; ++trial) {
    const auto size = [&] { return std::pow(R(10), static_cast<R>(1 + trial % 5) * exponent(generator)); };
    algo::Pole<R> poles[count];
    for (int l = 0; l < count; ++l) {
      poles[l] = {l == 0 ? R(-1) : poles[l - 1].d + size(), size() / 2, 0, 0};
    }
    const R rho = 4 * size();
    for (int r = 0; r < count; ++r) {
      algo::Root<R> root{};
      ASSERT_TRUE(algo::solve_secular(TeamOfOne{}, poles, count, rho, r, root)) << "trial " << trial;
      const auto sums = algo::detail::evaluate_secular(TeamOfOne{}, poles, count, rho, r, root);
      ASSERT_LE(std::abs(sums.value), 8 * algo::Limits<R>::epsilon * sums.size) << "trial " << trial;
      ASSERT_TRUE(root.distance_to(poles[r].d) < 0 && (r + 1 == count || root.distance_to(poles[r + 1].d) > 0));
    }
  }
}

TEST(SecularEquation, EveryRootIsFoundBetweenItsPoles) {
  check_secular_roots<float>();
  check_secular_roots<double>();
}

}  // namespace
}  // namespace shoal::test
